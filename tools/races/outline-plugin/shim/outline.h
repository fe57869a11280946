// Writes clang's syntax tree in the small language of tools/races/src/c/syntax.rs.

#pragma once

#include "json.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclOpenMP.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/ExprOpenMP.h"
#include "clang/AST/RecordLayout.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

// Deeper statements and expressions are written as unsupported.
constexpr unsigned MaxNesting = 1000;
// The contents of a variable with a longer initializer are not followed.
constexpr unsigned MaxInitializers = 4096;

// Numbers things in the order in which they are first seen.
template <class Key> struct Numbering {
  llvm::DenseMap<Key, size_t> numbers;
  std::vector<Key> keys;

  size_t operator()(Key key) {
    auto [entry, isNew] = numbers.try_emplace(key, keys.size());
    if (isNew)
      keys.push_back(key);
    return entry->second;
  }
};

class Outline {
public:
  explicit Outline(ASTContext &context) : context(context), sources(context.getSourceManager()) {}
  Json program();

private:
  // declarations.h
  void survey(const Decl *);
  void survey(const Stmt *, const FunctionDecl *owner);
  Json site(const OMPExecutableDirective *, const std::string &function);
  Json function(const FunctionDecl *);
  Json variable(const VarDecl *);
  Json initializer(const Expr *, QualType);
  void initialize(const Expr *, QualType, int64_t offset, List &stores);
  Json type(QualType);
  Json size(QualType);
  Json pitches(QualType);
  Json position(SourceLocation);
  size_t number(const VarDecl *decl) { return variables(decl->getCanonicalDecl()); }
  size_t number(const FunctionDecl *decl) { return functions(decl->getCanonicalDecl()); }
  int64_t bytes(QualType);

  // expressions.h
  Json expression(const Expr *);
  Json plainExpression(const Expr *);
  Json place(const Expr *);
  Json pointerIn(size_t variable, const Expr *);
  Json assign(const Expr *whole, const Expr *target, bool reads, Json value, bool givesOld = false);
  Json arithmetic(BinaryOperatorKind, QualType result, QualType leftType, Json left, const Expr *right);
  Json unary(const UnaryOperator *);
  Json binary(const BinaryOperator *);
  Json cast(const CastExpr *);
  Json member(const MemberExpr *);
  Json call(const CallExpr *);
  Json opaque(const Stmt *);
  Json unsupported(const Stmt *, const char *what = nullptr);
  void expose(const Stmt *);

  // statements.h
  Json statement(const Stmt *);
  Json declarations(const DeclStmt *);
  Json directive(const OMPExecutableDirective *);
  Json clause(const OMPClause *);

  // strays.h
  void findStrays();
  void addStray(const OMPExecutableDirective *, const std::string &function);

  ASTContext &context;
  SourceManager &sources;
  Numbering<const VarDecl *> variables;
  Numbering<const FunctionDecl *> functions;
  // The extents of variable-length arrays.
  Numbering<const Expr *> expressions;
  Numbering<SourceLocation> siteNumbers, strayNumbers;
  List sites, strays;
  // The function that is being written.
  const FunctionDecl *current = nullptr;
  // For each function, the sites in its text.
  llvm::DenseMap<size_t, List> sitesIn;
  // Functions that may be called in ways that the outline does not show.
  llvm::SetVector<size_t> exposed, callees;
  std::optional<llvm::FoldingSetNodeID> atomicTarget;
  unsigned nesting = 0;
};
