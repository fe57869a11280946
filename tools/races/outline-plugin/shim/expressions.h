// Expressions. An lvalue is written as its address, so `&` and `*` vanish.

#pragma once

#include "outline.h"

inline Json Outline::expression(const Expr *expr) {
  llvm::SaveAndRestore deeper(nesting, nesting + 1);
  if (nesting > MaxNesting)
    return unsupported(expr, "code that is nested beyond the limit");
  return plainExpression(expr->IgnoreParens());
}

inline Json Outline::plainExpression(const Expr *expr) {
  if (auto *it = dyn_cast<DeclRefExpr>(expr)) {
    if (auto *decl = dyn_cast<VarDecl>(it->getDecl())) {
      if (isa<OMPCapturedExprDecl>(decl) && decl->getName().starts_with(".capture_expr"))
        return node("Temporary", type(decl->getType()), expression(decl->getInit()));
      return decl->getType()->isReferenceType() ? pointerIn(number(decl), expr)
                                                : node("Variable", number(decl));
    }
    if (isa<FunctionDecl>(it->getDecl()))
      return expose(expr), node("Opaque", List());
  }
  if (auto *it = dyn_cast<UnaryExprOrTypeTraitExpr>(expr); it && it->getKind() == UETT_SizeOf)
    return size(it->getTypeOfArgument().getNonReferenceType());
  if (auto *it = dyn_cast<UnaryOperator>(expr))
    return unary(it);
  if (auto *it = dyn_cast<BinaryOperator>(expr))
    return binary(it);
  if (auto *it = dyn_cast<CastExpr>(expr))
    return cast(it);
  if (auto *it = dyn_cast<MemberExpr>(expr))
    return member(it);
  if (auto *it = dyn_cast<CallExpr>(expr))
    return call(it);
  if (auto *it = dyn_cast<ArraySubscriptExpr>(expr))
    return node("Offset", expression(it->getBase()), expression(it->getIdx()), size(it->getType()));
  if (auto *it = dyn_cast<ConditionalOperator>(expr))
    return node("Conditional", expression(it->getCond()), expression(it->getTrueExpr()),
                expression(it->getFalseExpr()));
  if (auto *it = dyn_cast<StmtExpr>(expr))
    return node("Statement", statement(it->getSubStmt()));
  if (auto *it = dyn_cast<MaterializeTemporaryExpr>(expr))
    return node("Temporary", type(it->getType()), expression(it->getSubExpr()));
  if (auto *it = dyn_cast<CompoundLiteralExpr>(expr))
    return node("Temporary", type(it->getType()), expression(it->getInitializer()));
  if (auto *it = dyn_cast<FullExpr>(expr))
    return expression(it->getSubExpr());
  if (auto *it = dyn_cast<CXXDefaultArgExpr>(expr))
    return expression(it->getExpr());
  if (auto *it = dyn_cast<SubstNonTypeTemplateParmExpr>(expr))
    return expression(it->getReplacement());
  if (auto *it = dyn_cast<InitListExpr>(expr))
    return it->getNumInits() == 1 && it->getType()->isScalarType() ? expression(it->getInit(0)) : opaque(it);
  if (auto *it = dyn_cast<CXXNewExpr>(expr);
      it && !it->getNumPlacementArgs() && it->getAllocatedType().isTrivialType(context))
    return node("New", opaque(it));
  if (auto *it = dyn_cast<CXXDeleteExpr>(expr); it && it->getDestroyedType().isTrivialType(context))
    return opaque(it);
  if (auto *it = dyn_cast<CXXConstructExpr>(expr)) {
    if (!it->getConstructor()->isTrivial())
      return node("UnknownCall", it->getConstructor()->getQualifiedNameAsString(), opaque(it),
                  position(expr->getBeginLoc()));
    return it->getNumArgs() ? node("Load", place(it->getArg(0))) : opaque(it);
  }
  if (isa<CXXThisExpr>(expr))
    return node("This");
  if (isa<StringLiteral, PredefinedExpr>(expr))
    return node("Text");
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr, ImplicitValueInitExpr, CXXScalarValueInitExpr>(expr))
    return node("Constant", 0);
  if (Expr::EvalResult known; expr->getType()->isIntegralOrEnumerationType() &&
                              expr->EvaluateAsInt(known, context) &&
                              known.Val.getInt().isRepresentableByInt64())
    return node("Constant", known.Val.getInt().getExtValue());
  return isa<IntegerLiteral, FloatingLiteral, ImaginaryLiteral>(expr) ? opaque(expr) : unsupported(expr);
}

inline Json Outline::place(const Expr *expr) {
  std::string text;
  llvm::raw_string_ostream out(text);
  expr->IgnoreParenImpCasts()->printPretty(out, nullptr, context.getPrintingPolicy());
  // In a parallel region, the name of a variable loses its qualifiers.
  auto *name = dyn_cast<DeclRefExpr>(expr->IgnoreParens());
  QualType held = name ? name->getDecl()->getType().getNonReferenceType() : expr->getType();
  llvm::FoldingSetNodeID shape;
  if (atomicTarget)
    expr->IgnoreParenImpCasts()->Profile(shape, context, true);
  return Record{{"address", expr->refersToBitField() ? unsupported(expr, "a bit-field") : expression(expr)},
                {"ty", type(held)},
                {"is_float", expr->getType()->isFloatingType()},
                {"is_atomic", expr->getType()->isAtomicType() || (atomicTarget && shape == *atomicTarget)},
                {"text", text},
                {"position", position(expr->getBeginLoc())}};
}

inline Json Outline::pointerIn(size_t variable, const Expr *use) {
  return node("Referent", node("Variable", variable), variables.keys[variable]->getNameAsString(),
              position(use->getBeginLoc()));
}

inline Json Outline::assign(const Expr *whole, const Expr *target, bool reads, Json value, bool givesOld) {
  const char *result = whole->isGLValue() ? "Address" : givesOld ? "Old" : "New";
  return node("Assign", place(target), reads, std::move(value), result);
}

inline Json Outline::arithmetic(BinaryOperatorKind kind, QualType result, QualType leftType, Json left,
                                const Expr *right) {
  StringRef sign = BinaryOperator::getOpcodeStr(kind);
  Json other = expression(right), offset = type(context.LongLongTy);
  bool isLeftPointer = leftType->isPointerType(), isRightPointer = right->getType()->isPointerType();
  if (!BinaryOperator::isAdditiveOp(kind) || (!isLeftPointer && !isRightPointer))
    return node("Binary", sign, type(result), std::move(left), std::move(other));
  if (!isLeftPointer)
    return node("Offset", std::move(other), std::move(left), size(right->getType()->getPointeeType()));
  Json pitch = size(leftType->getPointeeType());
  if (isRightPointer)
    return node("Binary", "/", offset, node("Binary", "-", offset, std::move(left), std::move(other)), pitch);
  return node("Offset", std::move(left), node("Binary", sign, offset, node("Constant", 0), std::move(other)),
              pitch);
}

inline Json Outline::unary(const UnaryOperator *expr) {
  const Expr *operand = expr->getSubExpr();
  QualType of = operand->getType();
  if (expr->isIncrementDecrementOp()) {
    Json step = node("Constant", expr->isIncrementOp() ? 1 : -1);
    Json value = of->isPointerType()   ? node("Offset", node("Old"), step, size(of->getPointeeType()))
                 : of->isBooleanType() ? node("Opaque", List())
                                       : node("Binary", "+", type(of), node("Old"), step);
    return assign(expr, operand, true, std::move(value), expr->isPostfix());
  }
  switch (expr->getOpcode()) {
  case UO_AddrOf:
  case UO_Deref:
  case UO_Plus:
    return expression(operand);
  case UO_Minus:
    return node("Binary", "-", type(of), node("Constant", 0), expression(operand));
  case UO_Not:
    return node("Binary", "-", type(of), node("Constant", -1), expression(operand));
  case UO_LNot:
    return node("Binary", "==", type(of), expression(operand), node("Constant", 0));
  default:
    return opaque(expr);
  }
}

inline Json Outline::binary(const BinaryOperator *expr) {
  const Expr *left = expr->getLHS(), *right = expr->getRHS();
  if (auto *update = dyn_cast<CompoundAssignOperator>(expr)) {
    QualType wide = update->getComputationLHSType(), result = update->getComputationResultType();
    Json old = node("Convert", type(left->getType()), type(wide), node("Old"));
    Json value = arithmetic(BinaryOperator::getOpForCompoundAssignment(expr->getOpcode()), result, wide,
                            std::move(old), right);
    if (left->getType()->isBooleanType())
      value = node("Binary", "!=", type(result), std::move(value), node("Constant", 0));
    return assign(expr, left, true, node("Convert", type(result), type(left->getType()), std::move(value)));
  }
  if (expr->isAssignmentOp())
    return assign(expr, left, false, expression(right));
  if (expr->isPtrMemOp())
    return unsupported(expr);
  QualType computed = expr->isComparisonOp() ? left->getType() : expr->getType();
  return arithmetic(expr->getOpcode(), computed, left->getType(), expression(left), right);
}

inline Json Outline::cast(const CastExpr *expr) {
  const Expr *operand = expr->getSubExpr();
  switch (expr->getCastKind()) {
  case CK_LValueToRValue:
    return node("Load", place(operand));
  case CK_NoOp:
  case CK_ArrayToPointerDecay:
  case CK_LValueBitCast:
  case CK_NullToPointer:
  case CK_UserDefinedConversion:
  case CK_ConstructorConversion:
    return expression(operand);
  case CK_BitCast:
  case CK_IntegralCast:
    return node("Convert", type(operand->getType()), type(expr->getType()), expression(operand));
  case CK_IntegralToBoolean:
  case CK_PointerToBoolean:
    return node("Binary", "!=", type(operand->getType()), expression(operand), node("Constant", 0));
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase: {
    QualType from = operand->getType();
    const CXXRecordDecl *derived =
        (from->isPointerType() ? from->getPointeeType() : from)->getAsCXXRecordDecl();
    int64_t offset = 0;
    for (const CXXBaseSpecifier *step : expr->path()) {
      if (step->isVirtual())
        return opaque(expr);
      const CXXRecordDecl *base = step->getType()->getAsCXXRecordDecl();
      offset += context.getASTRecordLayout(derived).getBaseClassOffset(base).getQuantity();
      derived = base;
    }
    return node("Offset", expression(operand), node("Constant", offset), node("Constant", 1));
  }
  default:
    return opaque(expr);
  }
}

inline Json Outline::member(const MemberExpr *expr) {
  if (auto *decl = dyn_cast<VarDecl>(expr->getMemberDecl()); decl && !decl->getType()->isReferenceType())
    return node("Binary", ",", type(context.IntTy), expression(expr->getBase()),
                node("Variable", number(decl)));
  auto *field = dyn_cast<FieldDecl>(expr->getMemberDecl());
  if (!field)
    return unsupported(expr);
  if (!expr->isArrow() && expr->getBase()->isPRValue())
    return opaque(expr);
  Json address = node("Offset", expression(expr->getBase()),
                      node("Constant", int64_t(context.getFieldOffset(field) / 8)), node("Constant", 1));
  if (!field->getType()->isReferenceType())
    return address;
  return node("Referent", std::move(address), field->getNameAsString(), position(expr->getBeginLoc()));
}

inline Json Outline::call(const CallExpr *expr) {
  const FunctionDecl *callee = expr->getDirectCallee();
  auto *method = dyn_cast_or_null<CXXMethodDecl>(callee);
  auto *memberCall = dyn_cast<CXXMemberCallExpr>(expr);
  if (method && method->isTrivial() && isa<CXXOperatorCallExpr>(expr) && expr->getNumArgs() == 2)
    return assign(expr, expr->getArg(0), false, node("Load", place(expr->getArg(1))));
  if (method && method->getParent()->isLambda())
    return exposed.insert(number(callee)), unsupported(expr, "the call of a lambda");
  List arguments;
  if (memberCall)
    arguments.push_back(expression(memberCall->getImplicitObjectArgument()));
  for (const Expr *argument : expr->arguments())
    arguments.push_back(expression(argument));
  if (!callee || (method && method->isVirtual())) {
    if (!callee && !memberCall)
      arguments.push_back(expression(expr->getCallee()));
    return node("UnknownCall", callee ? callee->getQualifiedNameAsString() : "a function pointer",
                node("Opaque", std::move(arguments)), position(expr->getBeginLoc()));
  }
  List roles;
  for (const Expr *argument : expr->arguments()) {
    QualType target = argument->getType()->getPointeeType();
    roles.push_back(target.isNull()                  ? "Value"
                    : target->isFunctionType()       ? "Callback"
                    : target.getAsString() == "FILE" ? "Value"
                    : target.isConstQualified()      ? "Source"
                                                     : "Target");
  }
  callees.insert(number(callee));
  return node("Call", Record{{"function", number(callee)},
                             {"arguments", std::move(arguments)},
                             {"roles", std::move(roles)},
                             {"ty", type(expr->getCallReturnType(context))},
                             {"position", position(expr->getBeginLoc())}});
}

// For an operation with no effect of its own, whose value is not followed.
inline Json Outline::opaque(const Stmt *stmt) {
  List operands;
  for (const Stmt *child : stmt->children())
    if (auto *operand = dyn_cast_or_null<Expr>(child))
      operands.push_back(expression(operand));
  return node("Opaque", std::move(operands));
}

inline Json Outline::unsupported(const Stmt *stmt, const char *what) {
  expose(stmt);
  return node("Unsupported", what ? what : "clang's `" + std::string(stmt->getStmtClassName()) + "`",
              position(stmt->getBeginLoc()));
}

inline void Outline::expose(const Stmt *root) {
  for (std::vector<const Stmt *> pending{root}; !pending.empty();) {
    const Stmt *stmt = pending.back();
    pending.pop_back();
    if (!stmt)
      continue;
    const Decl *named = nullptr;
    if (auto *it = dyn_cast<DeclRefExpr>(stmt))
      named = it->getDecl();
    else if (auto *it = dyn_cast<MemberExpr>(stmt))
      named = it->getMemberDecl();
    else if (auto *it = dyn_cast<CapturedStmt>(stmt))
      pending.push_back(it->getCapturedStmt());
    if (auto *function = dyn_cast_or_null<FunctionDecl>(named); function && !function->isDependentContext())
      exposed.insert(number(function));
    pending.insert(pending.end(), stmt->child_begin(), stmt->child_end());
  }
}
