// Registers the plugin. Its parts are headers, so that clang's own are compiled only once.

#include "declarations.h"
#include "expressions.h"
#include "statements.h"
#include "strays.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace {

struct Writer : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    if (!context.getDiagnostics().hasErrorOccurred())
      llvm::outs() << Outline(context).program().text << '\n';
    llvm::outs().flush();
  }
};

struct Action : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override {
    return std::make_unique<Writer>();
  }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override { return true; }
  ActionType getActionType() override { return AddAfterMainAction; }
};

FrontendPluginRegistry::Add<Action> registration("kiln-outline", "write an outline for the race check");

} // namespace
