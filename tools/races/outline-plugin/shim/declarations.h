// Functions, variables and types.

#pragma once

#include "outline.h"

inline Json Outline::program() {
  survey(context.getTranslationUnitDecl());
  findStrays();
  List functionList, variableList, exposedList;
  // Writing either kind can bring up more of both.
  while (functionList.size() < functions.keys.size() || variableList.size() < variables.keys.size()) {
    if (functionList.size() < functions.keys.size())
      functionList.push_back(function(functions.keys[functionList.size()]));
    else
      variableList.push_back(variable(variables.keys[variableList.size()]));
  }
  for (size_t function : exposed)
    exposedList.push_back(function);
  return Record{{"functions", std::move(functionList)},
                {"variables", std::move(variableList)},
                {"exposed", std::move(exposedList)},
                {"sites", std::move(sites)},
                {"strays", std::move(strays)}};
}

// Finds the user's functions, and every parallel construct in them.
inline void Outline::survey(const Decl *decl) {
  if (sources.isInSystemHeader(decl->getLocation()))
    return;
  if (auto *function = dyn_cast<FunctionDecl>(decl)) {
    if (!function->doesThisDeclarationHaveABody())
      return;
    if (!function->isDependentContext())
      number(function);
    survey(function->getBody(), function);
  } else if (auto *variable = dyn_cast<VarDecl>(decl)) {
    survey(variable->getInit(), nullptr);
    if (!variable->isTemplated())
      expose(variable->getInit());
  } else if (auto *pattern = dyn_cast<FunctionTemplateDecl>(decl)) {
    survey(pattern->getTemplatedDecl());
    for (const FunctionDecl *instance : pattern->specializations())
      survey(instance);
  } else if (auto *pattern = dyn_cast<ClassTemplateDecl>(decl)) {
    survey(pattern->getTemplatedDecl());
    for (const Decl *instance : pattern->specializations())
      survey(instance);
  } else if (auto *befriended = dyn_cast<FriendDecl>(decl); befriended && befriended->getFriendDecl()) {
    survey(befriended->getFriendDecl());
  } else if (auto *scope = dyn_cast<DeclContext>(decl)) {
    for (const Decl *inner : scope->decls())
      if (auto *record = dyn_cast<CXXRecordDecl>(inner); !record || !record->isLambda())
        survey(inner);
  }
}

inline void Outline::survey(const Stmt *root, const FunctionDecl *owner) {
  for (std::vector<const Stmt *> pending{root}; !pending.empty();) {
    const Stmt *stmt = pending.back();
    pending.pop_back();
    if (!stmt)
      continue;
    if (auto *lambda = dyn_cast<LambdaExpr>(stmt)) {
      survey(lambda->getCallOperator());
      continue;
    }
    if (auto *group = dyn_cast<DeclStmt>(stmt))
      for (const Decl *decl : group->decls())
        if (isa<CXXRecordDecl>(decl))
          survey(decl);
    auto *directive = dyn_cast<OMPExecutableDirective>(stmt);
    if (!directive) {
      pending.insert(pending.end(), stmt->child_begin(), stmt->child_end());
      continue;
    }
    OpenMPDirectiveKind kind = directive->getDirectiveKind();
    if (isa<OMPLoopDirective>(directive) || isOpenMPParallelDirective(kind) || isOpenMPTeamsDirective(kind)) {
      size_t index = siteNumbers(directive->getBeginLoc());
      if (index == sites.size())
        sites.push_back(site(directive, owner ? owner->getQualifiedNameAsString() : ""));
      if (owner && !owner->isDependentContext())
        sitesIn[number(owner)].push_back(index);
    }
    if (directive->hasAssociatedStmt())
      pending.push_back(directive->getRawStmt());
  }
}

inline Json Outline::site(const OMPExecutableDirective *directive, const std::string &function) {
  return Record{{"construct", "omp " + getOpenMPDirectiveName(directive->getDirectiveKind()).str()},
                {"function", function},
                {"position", position(directive->getBeginLoc())},
                {"is_loop", isa<OMPLoopDirective>(directive)}};
}

inline Json Outline::function(const FunctionDecl *decl) {
  const FunctionDecl *defined = nullptr, *latest = decl->getMostRecentDecl();
  unsigned builtin = latest->getBuiltinID();
  bool isLibrary = builtin || (decl->isExternC() && sources.isInSystemHeader(decl->getLocation()));
  bool isPure = latest->hasAttr<ConstAttr>() ||
                (builtin && (context.BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin) ||
                             context.BuiltinInfo.isConstWithoutExceptions(builtin)));
  // The C library's headers define some of its functions, for speed.
  bool hasBody = decl->hasBody(defined) && !(isLibrary && sources.isInSystemHeader(defined->getLocation()));
  List parameters, called;
  callees.clear();
  current = decl;
  Json body = hasBody ? statement(defined->getBody()) : nullptr;
  for (const VarDecl *parameter : hasBody ? defined->parameters() : ArrayRef<ParmVarDecl *>())
    parameters.push_back(number(parameter));
  for (size_t callee : callees)
    called.push_back(callee);
  auto *method = dyn_cast<CXXMethodDecl>(decl);
  if (method && (method->isVirtual() || isa<CXXConstructorDecl, CXXDestructorDecl>(method)))
    exposed.insert(number(decl));
  return Record{{"name", decl->getQualifiedNameAsString()},
                {"is_method", method && method->isImplicitObjectMemberFunction()},
                {"is_public", decl->isExternallyVisible() && !sources.isInSystemHeader(decl->getLocation())},
                {"is_library", isLibrary},
                {"is_pure", isPure},
                {"returns", !latest->isNoReturn()},
                {"parameters", std::move(parameters)},
                {"callees", std::move(called)},
                {"sites", std::move(sitesIn[number(decl)])},
                {"body", std::move(body)}};
}

inline Json Outline::variable(const VarDecl *decl) {
  const VarDecl *latest = decl->getMostRecentDecl(), *initialized = nullptr;
  const Expr *init = decl->getAnyInitializer(initialized);
  QualType declared = latest->getType();
  bool isGlobal = decl->hasGlobalStorage();
  bool isPerThread = decl->getTLSKind() != VarDecl::TLS_None || latest->hasAttr<OMPThreadPrivateDeclAttr>();
  Json initial = nullptr;
  if (isGlobal && init && init->isConstantInitializer(context, declared->isReferenceType()))
    initial = initializer(init, declared);
  else if (isGlobal && !init && decl->hasDefinition())
    initial = List();
  return Record{{"name", decl->getNameAsString()},
                {"storage", isPerThread ? "Thread"
                            : isGlobal  ? "Global"
                                        : "Local"},
                {"is_public", decl->isExternallyVisible()},
                {"is_constant", declared.isConstant(context)},
                {"is_reference", declared->isReferenceType()},
                {"ty", type(declared)},
                {"size", size(declared.getNonReferenceType())},
                {"pitches", pitches(declared)},
                {"initial", std::move(initial)}};
}

inline Json Outline::initializer(const Expr *init, QualType declared) {
  List stores;
  initialize(init, declared, 0, stores);
  return stores;
}

// Lists each part of a variable that may not be zero.
inline void Outline::initialize(const Expr *init, QualType declared, int64_t offset, List &stores) {
  auto *parts = dyn_cast<InitListExpr>(init->IgnoreParens());
  auto *array = context.getAsConstantArrayType(declared);
  auto *record = declared->getAsRecordDecl();
  auto *derived = dyn_cast_or_null<CXXRecordDecl>(record);
  if (isa<ImplicitValueInitExpr>(init))
    return;
  bool isSplit = parts && !parts->isTransparent() && !parts->isStringLiteralInit() &&
                 stores.size() + parts->getNumInits() <= MaxInitializers;
  if (isSplit && array && (!parts->hasArrayFiller() || isa<ImplicitValueInitExpr>(parts->getArrayFiller()))) {
    QualType element = array->getElementType();
    for (unsigned index = 0; index < parts->getNumInits(); ++index)
      initialize(parts->getInit(index), element, offset + index * bytes(element), stores);
  } else if (isSplit && record && !record->isUnion() && !(derived && derived->getNumBases()) &&
             llvm::none_of(record->fields(), [](const FieldDecl *field) { return field->isBitField(); })) {
    for (auto [field, part] : llvm::zip(record->fields(), parts->inits()))
      initialize(part, field->getType(), offset + context.getFieldOffset(field) / 8, stores);
  } else {
    stores.push_back(list(offset, type(declared), expression(init)));
  }
}

inline int64_t Outline::bytes(QualType of) {
  bool isSized = !of->isIncompleteType() && !of->isFunctionType() && !of->isPlaceholderType() &&
                 !of->isDependentType() && !of->isSizelessType() && of->isConstantSizeType();
  return isSized ? context.getTypeSizeInChars(of).getQuantity() : 1;
}

inline Json Outline::type(QualType of) {
  if (of->isPointerType() || of->isReferenceType())
    return node("Pointer", of.isRestrictQualified());
  bool isFollowed = !of.isVolatileQualified() && !of->isBitIntType() && bytes(of) <= 8;
  if (of->isIntegralOrEnumerationType() && isFollowed)
    return node("Integer", bytes(of), of->isSignedIntegerOrEnumerationType());
  return node("Other", bytes(of));
}

inline Json Outline::size(QualType of) {
  auto *array = context.getAsVariableArrayType(of);
  if (!array || !array->getSizeExpr())
    return node("Constant", bytes(of));
  Json extent = node("Extent", expressions(array->getSizeExpr()), expression(array->getSizeExpr()));
  return node("Binary", "*", type(context.LongLongTy), std::move(extent), size(array->getElementType()));
}

// The bytes that a step of each subscript covers.
inline Json Outline::pitches(QualType of) {
  List all;
  of = of.getNonReferenceType();
  if (of->isPointerType())
    all.push_back(size(of = of->getPointeeType()));
  while (auto *array = context.getAsArrayType(of))
    all.push_back(size(of = array->getElementType()));
  return all;
}

inline Json Outline::position(SourceLocation location) {
  PresumedLoc at = sources.getPresumedLoc(sources.getFileLoc(location));
  if (at.isInvalid())
    return Record{{"file", ""}, {"line", 0}, {"column", 0}};
  return Record{{"file", StringRef(at.getFilename())}, {"line", at.getLine()}, {"column", at.getColumn()}};
}
