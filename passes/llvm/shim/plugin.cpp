// The pass, its options and its diagnostics.

#include "shim.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace {
cl::opt<std::string> options[] = {
    cl::opt<std::string>("kiln-script", cl::desc("A file of Clay scripts, for the regions that it names")),
    cl::opt<std::string>("kiln-emit-scripts", cl::desc("A folder to write the applied scripts to")),
    cl::opt<std::string>("kiln-emit-mlir", cl::desc("A file to write the raised loops to")),
    cl::opt<std::string>("kiln-comments", cl::desc("From kiln cc: the scripts in each source"), cl::Hidden),
    cl::opt<std::string>("kiln-record", cl::desc("From kiln tune: regions report their inputs"), cl::Hidden),
    cl::opt<std::string>("kiln-functions", cl::desc("The only functions to optimize, with commas between")),
    cl::opt<std::string>("kiln-strategy", cl::desc("locality or sync-free"), cl::init("locality")),
    cl::opt<std::string>("kiln-machine", cl::desc("Figures for the cost model, such as l2=2M,cores=16")),
    cl::opt<std::string>("kiln-thresholds", cl::desc("Whether small sizes take the original loops"),
                         cl::init("true")),
    cl::opt<std::string>("kiln-trace-fallbacks",
                         cl::desc("Whether the program says when the original loops run"), cl::init("false")),
};

struct KilnPass : PassInfoMixin<KilnPass> {
  bool (*body)(LLVMModuleRef, KilnAnalyses, bool);
  bool optimizes;

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    auto &functions = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
    bool changed = body(wrap(&module), reinterpret_cast<KilnAnalyses>(&functions), optimizes);
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};
} // namespace

// Before inlining and loop passes, loops and subscripts are still as the source has them.
void kilnAddPass(void *passBuilder, bool (*run)(LLVMModuleRef, KilnAnalyses, bool)) {
  static_cast<PassBuilder *>(passBuilder)
      ->registerPipelineEarlySimplificationEPCallback(
          [run](ModulePassManager &passes, OptimizationLevel level, ThinOrFullLTOPhase phase) {
            bool isLinking =
                phase == ThinOrFullLTOPhase::ThinLTOPostLink || phase == ThinOrFullLTOPhase::FullLTOPostLink;
            // At -O0 it only says which scripts are not applied.
            if (!isLinking)
              passes.addPass(KilnPass{{}, run, level != OptimizationLevel::O0});
          });
}

const char *kilnOption(const char *name) {
  auto *found = find_if(options, [&](const auto &option) { return option.ArgStr == name; });
  return found == std::end(options) ? nullptr : found->c_str();
}

bool kilnWantsRemarks(LLVMModuleRef module) {
  LLVMContext &context = unwrap(module)->getContext();
  return context.getLLVMRemarkStreamer() || context.getDiagHandlerPtr()->isAnyRemarkEnabled("kiln");
}

void kilnRemark(LLVMBasicBlockRef block, LLVMMetadataRef location, bool passed, const char *message) {
  DebugLoc place(cast_or_null<DILocation>(unwrap(location)));
  LLVMContext &context = unwrap(block)->getContext();
  if (passed)
    context.diagnose(OptimizationRemark("kiln", "Transformed", place, unwrap(block)) << message);
  else
    context.diagnose(OptimizationRemarkMissed("kiln", "LeftAlone", place, unwrap(block)) << message);
}

void kilnReport(LLVMModuleRef module, bool isError, const char *message) {
  unwrap(module)->getContext().diagnose(DiagnosticInfoGeneric(message, isError ? DS_Error : DS_Warning));
}

void kilnReportInFile(LLVMModuleRef module, bool isError, const char *file, const char *text, size_t offset,
                      const char *message) {
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text, file), {});
  SMDiagnostic diagnostic =
      sources.GetMessage(SMLoc::getFromPointer(text + std::min(offset, strlen(text))),
                         isError ? SourceMgr::DK_Error : SourceMgr::DK_Warning, message);
  unwrap(module)->getContext().diagnose(DiagnosticInfoSrcMgr(diagnostic, file, /*InlineAsmDiag=*/false));
}
