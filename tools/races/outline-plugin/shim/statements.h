// Statements and OpenMP directives.

#pragma once

#include "outline.h"

inline Json Outline::statement(const Stmt *stmt) {
  llvm::SaveAndRestore deeper(nesting, nesting + 1);
  auto block = [](auto... parts) { return node("Block", list(std::move(parts)...)); };
  auto optional = [&](const Expr *expr) { return expr ? expression(expr) : nullptr; };
  auto loop = [&](const Expr *test, const Expr *step, Json body, bool testsFirst) {
    return node("Loop", Record{{"test", test ? expression(test) : node("Constant", 1)},
                               {"step", step ? expression(step) : node("Constant", 0)},
                               {"body", std::move(body)},
                               {"tests_first", testsFirst},
                               {"position", position(stmt->getBeginLoc())}});
  };
  if (!stmt || isa<NullStmt>(stmt))
    return block();
  if (nesting > MaxNesting)
    return node("Evaluate", unsupported(stmt, "code that is nested beyond the limit"));
  if (auto *it = dyn_cast<Expr>(stmt))
    return node("Evaluate", expression(it));
  if (auto *it = dyn_cast<DeclStmt>(stmt))
    return declarations(it);
  if (auto *it = dyn_cast<OMPExecutableDirective>(stmt))
    return directive(it);
  if (auto *it = dyn_cast<CompoundStmt>(stmt)) {
    List parts;
    for (const Stmt *part : it->body())
      parts.push_back(statement(part));
    return node("Block", std::move(parts));
  }
  if (auto *it = dyn_cast<IfStmt>(stmt); it && it->getCond())
    return block(statement(it->getInit()), statement(it->getConditionVariableDeclStmt()),
                 node("If", expression(it->getCond()), statement(it->getThen()), statement(it->getElse())));
  if (auto *it = dyn_cast<ForStmt>(stmt); it && !it->getConditionVariable())
    return node("For", statement(it->getInit()),
                loop(it->getCond(), it->getInc(), statement(it->getBody()), true));
  if (auto *it = dyn_cast<WhileStmt>(stmt); it && !it->getConditionVariable())
    return loop(it->getCond(), nullptr, statement(it->getBody()), true);
  if (auto *it = dyn_cast<DoStmt>(stmt))
    return loop(it->getCond(), nullptr, statement(it->getBody()), false);
  if (auto *it = dyn_cast<CXXForRangeStmt>(stmt))
    return block(statement(it->getInit()), statement(it->getRangeStmt()), statement(it->getBeginStmt()),
                 statement(it->getEndStmt()),
                 loop(it->getCond(), it->getInc(),
                      block(statement(it->getLoopVarStmt()), statement(it->getBody())), true));
  if (auto *it = dyn_cast<SwitchStmt>(stmt)) {
    List cases;
    for (const SwitchCase *label = it->getSwitchCaseList(); label; label = label->getNextSwitchCase())
      if (auto *one = dyn_cast<CaseStmt>(label))
        cases.push_back(list(expression(one->getLHS()), optional(one->getRHS())));
    return block(statement(it->getInit()), statement(it->getConditionVariableDeclStmt()),
                 node("Switch", expression(it->getCond()), std::move(cases), statement(it->getBody())));
  }
  if (auto *it = dyn_cast<CaseStmt>(stmt))
    return block(node("Case", list(expression(it->getLHS()), optional(it->getRHS()))),
                 statement(it->getSubStmt()));
  if (auto *it = dyn_cast<DefaultStmt>(stmt))
    return block(node("Case", nullptr), statement(it->getSubStmt()));
  if (auto *it = dyn_cast<LabelStmt>(stmt))
    return block(node("Label", position(it->getBeginLoc())), statement(it->getSubStmt()));
  if (auto *it = dyn_cast<AttributedStmt>(stmt))
    return statement(it->getSubStmt());
  if (auto *it = dyn_cast<ReturnStmt>(stmt))
    return node("Return", optional(it->getRetValue()));
  if (auto *it = dyn_cast<CXXTryStmt>(stmt))
    return block(statement(it->getTryBlock()), node("Evaluate", unsupported(it->getHandler(0), "`catch`")));
  if (isa<GotoStmt>(stmt))
    return node("Goto");
  if (isa<BreakStmt>(stmt))
    return node("Break");
  if (isa<ContinueStmt>(stmt))
    return node("Continue");
  return node("Evaluate", unsupported(stmt));
}

inline Json Outline::declarations(const DeclStmt *stmt) {
  List parts;
  for (const Decl *decl : stmt->decls()) {
    if (auto *alias = dyn_cast<TypedefNameDecl>(decl))
      parts.push_back(
          node("Evaluate", node("Opaque", pitches(context.getPointerType(alias->getUnderlyingType())))));
    auto *variable = dyn_cast<VarDecl>(decl);
    if (!variable || variable->hasGlobalStorage())
      continue;
    const Expr *init = variable->getInit();
    parts.push_back(
        node("Declare", number(variable), init ? initializer(init, variable->getType()) : nullptr));
    if (variable->needsDestruction(context) || variable->hasAttr<CleanupAttr>())
      parts.push_back(node("Cleanup", number(variable), position(variable->getLocation())));
  }
  return node("Group", std::move(parts));
}

inline Json Outline::directive(const OMPExecutableDirective *stmt) {
  List clauses, counters;
  for (const OMPClause *one : stmt->clauses())
    clauses.push_back(clause(one));
  auto add = [&](const Expr *counter) {
    auto *use = dyn_cast_or_null<DeclRefExpr>(counter);
    if (auto *decl = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr)
      counters.push_back(number(decl));
  };
  auto *loop = dyn_cast<OMPLoopDirective>(stmt);
  if (loop)
    llvm::for_each(loop->counters(), add);
  size_t collapsed = counters.size();
  if (auto *ordered = stmt->getSingleClause<OMPOrderedClause>(); ordered && ordered->getNumForLoops())
    for (size_t depth = collapsed; depth < ordered->getLoopNumIterations().size(); ++depth)
      add(ordered->getLoopCounter(depth));

  llvm::SaveAndRestore outer(atomicTarget);
  if (auto *atomic = dyn_cast<OMPAtomicDirective>(stmt); atomic && atomic->getX())
    atomic->getX()->IgnoreParenImpCasts()->Profile(atomicTarget.emplace(), context, true);
  auto *critical = dyn_cast<OMPCriticalDirective>(stmt);
  // Of a system header, only what the user's code calls counts.
  if (sources.isInSystemHeader(stmt->getBeginLoc()) && !siteNumbers.numbers.contains(stmt->getBeginLoc()))
    addStray(stmt, current ? current->getQualifiedNameAsString() : "");
  auto numberIn = [&](const Numbering<SourceLocation> &all) {
    auto found = all.numbers.find(stmt->getBeginLoc());
    return found == all.numbers.end() ? Json(nullptr) : Json(found->second);
  };
  return node("Directive",
              Record{{"name", getOpenMPDirectiveName(stmt->getDirectiveKind()).str()},
                     {"label", critical ? critical->getDirectiveName().getAsString() : ""},
                     {"site", numberIn(siteNumbers)},
                     {"stray", numberIn(strayNumbers)},
                     {"clauses", std::move(clauses)},
                     {"counters", std::move(counters)},
                     {"collapsed", collapsed},
                     {"body", statement(stmt->hasAssociatedStmt() ? stmt->getRawStmt() : nullptr)},
                     {"position", position(stmt->getBeginLoc())}});
}

inline Json Outline::clause(const OMPClause *clause) {
  std::string name = llvm::omp::getOpenMPClauseName(clause->getClauseKind()).str(), modifier;
  const Expr *value = nullptr;
  if (auto *it = dyn_cast<OMPIfClause>(clause)) {
    value = it->getCondition();
    if (it->getNameModifier() != llvm::omp::OMPD_unknown)
      modifier = getOpenMPDirectiveName(it->getNameModifier()).str();
  } else if (auto *it = dyn_cast<OMPScheduleClause>(clause)) {
    value = it->getChunkSize();
    modifier = getOpenMPSimpleClauseTypeName(it->getClauseKind(), it->getScheduleKind());
  } else if (auto *it = dyn_cast<OMPLinearClause>(clause)) {
    value = it->getStep();
  } else if (auto *it = dyn_cast<OMPNumThreadsClause>(clause)) {
    value = it->getNumThreads();
  } else if (auto *it = dyn_cast<OMPNumTeamsClause>(clause)) {
    value = it->getNumTeams().back();
  } else if (auto *it = dyn_cast<OMPThreadLimitClause>(clause)) {
    value = it->getThreadLimit().front();
  } else if (auto *it = dyn_cast<OMPSafelenClause>(clause)) {
    value = it->getSafelen();
  } else if (auto *it = dyn_cast<OMPFilterClause>(clause)) {
    value = it->getThreadID();
  } else if (clause->isImplicit()) {
    modifier = "implicit";
  }

  List items;
  if (isa<OMPPrivateClause, OMPFirstprivateClause, OMPLastprivateClause, OMPReductionClause, OMPLinearClause>(
          clause))
    for (const Stmt *child : clause->children()) {
      const Expr *whole = llvm::cast<Expr>(child)->IgnoreParenImpCasts(), *base = whole;
      while (isa<ArraySectionExpr, ArraySubscriptExpr>(base))
        base = llvm::cast<Expr>(*base->child_begin())->IgnoreParenImpCasts();
      auto *use = dyn_cast<DeclRefExpr>(base);
      if (auto *decl = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr)
        items.push_back(Record{{"variable", number(decl)}, {"is_section", base != whole}});
      else
        name = "unsupported";
    }
  return Record{{"name", name},
                {"modifier", modifier},
                {"value", value ? expression(value) : nullptr},
                {"items", std::move(items)}};
}
