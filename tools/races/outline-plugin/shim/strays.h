// Directives outside the text of every site. Whether they are checked depends on who calls them.

#pragma once

#include "outline.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"

// It goes everywhere, so that no directive is missed in code that the outline leaves out.
inline void Outline::findStrays() {
  struct Search : DynamicRecursiveASTVisitor {
    Outline &outline;
    std::string function;

    explicit Search(Outline &outline) : outline(outline) {}

    bool TraverseDecl(Decl *decl) override {
      if (!decl || outline.sources.isInSystemHeader(decl->getLocation()))
        return true;
      auto *owner = dyn_cast<FunctionDecl>(decl);
      llvm::SaveAndRestore inside(function, owner ? owner->getQualifiedNameAsString() : function);
      return DynamicRecursiveASTVisitor::TraverseDecl(decl);
    }

    bool dataTraverseStmtPre(Stmt *stmt) override {
      auto *directive = dyn_cast<OMPExecutableDirective>(stmt);
      if (directive && outline.siteNumbers.numbers.contains(directive->getBeginLoc()))
        return false;
      if (directive && !isa<OMPSectionDirective>(directive))
        outline.addStray(directive, function);
      return true;
    }
  };
  Search(*this).TraverseDecl(context.getTranslationUnitDecl());
}

inline void Outline::addStray(const OMPExecutableDirective *directive, const std::string &function) {
  if (strayNumbers(directive->getBeginLoc()) == strays.size())
    strays.push_back(Record{{"site", site(directive, function)},
                            {"is_deferred", directive->hasClausesOfKind<OMPNowaitClause>()}});
}
