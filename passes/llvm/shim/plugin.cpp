// The pass, its options and its diagnostics.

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
    cl::opt<std::string>("kiln-preprocessed", cl::desc("From kiln cc: a source that has its scripts"),
                         cl::Hidden),
    cl::opt<std::string>("kiln-record", cl::desc("From kiln tune: regions report their inputs"), cl::Hidden),
    cl::opt<std::string>("kiln-functions", cl::desc("The only functions to optimize, with commas between")),
    cl::opt<std::string>("kiln-strategy", cl::desc("locality or sync-free"), cl::init("locality")),
    cl::opt<std::string>("kiln-machine", cl::desc("Figures for the cost model, such as l2=2M,cores=16")),
    cl::opt<std::string>("kiln-threads", cl::desc("on or off; by default, as -fopenmp says")),
    cl::opt<std::string>("kiln-scripted-only", cl::desc("Whether regions without a script are left alone"),
                         cl::init("false")),
    cl::opt<std::string>("kiln-instrument", cl::desc("Whether the program reports to kiln profile"),
                         cl::init("false")),
    cl::opt<std::string>("kiln-thresholds", cl::desc("Whether small sizes take the original loops"),
                         cl::init("true")),
    cl::opt<std::string>("kiln-trace-fallbacks",
                         cl::desc("Whether the program says when the original loops run"), cl::init("false")),
};

using Run = bool (*)(Module &, FunctionAnalysisManager &, bool optimizes);

struct KilnPass : PassInfoMixin<KilnPass> {
  Run body;
  bool optimizes;

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    auto &functions = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
    return body(module, functions, optimizes) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};
} // namespace

extern "C" {

// Before inlining and loop passes, loops and subscripts are still as the source has them.
void kilnAddPasses(PassBuilder &builder, Run early, Run late) {
  auto adding = [](Run run) {
    return [run](ModulePassManager &passes, OptimizationLevel level, ThinOrFullLTOPhase phase) {
      bool isLinking =
          phase == ThinOrFullLTOPhase::ThinLTOPostLink || phase == ThinOrFullLTOPhase::FullLTOPostLink;
      // At -O0 it only says which scripts are not applied.
      if (!isLinking)
        passes.addPass(KilnPass{{}, run, level != OptimizationLevel::O0});
    };
  };
  builder.registerPipelineEarlySimplificationEPCallback(adding(early));
  builder.registerOptimizerLastEPCallback(adding(late));
}

const char *kilnOption(const char *name) {
  auto *found = find_if(options, [&](const auto &option) { return option.ArgStr == name; });
  return found == std::end(options) ? nullptr : found->c_str();
}

bool kilnWantsRemarks(Module &module) {
  LLVMContext &context = module.getContext();
  return context.getLLVMRemarkStreamer() || context.getDiagHandlerPtr()->isAnyRemarkEnabled("kiln");
}

void kilnRemark(BasicBlock *block, DILocation *location, bool passed, const char *message) {
  DebugLoc place(location);
  LLVMContext &context = block->getContext();
  if (passed)
    context.diagnose(OptimizationRemark("kiln", "Transformed", place, block) << message);
  else
    context.diagnose(OptimizationRemarkMissed("kiln", "LeftAlone", place, block) << message);
}

void kilnReport(Module &module, bool isError, const char *message) {
  module.getContext().diagnose(DiagnosticInfoGeneric(message, isError ? DS_Error : DS_Warning));
}

void kilnReportInFile(Module &module, bool isError, const char *file, const char *text, size_t offset,
                      const char *message) {
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(text, file), {});
  SMDiagnostic diagnostic =
      sources.GetMessage(SMLoc::getFromPointer(text + std::min(offset, strlen(text))),
                         isError ? SourceMgr::DK_Error : SourceMgr::DK_Warning, message);
  module.getContext().diagnose(DiagnosticInfoSrcMgr(diagnostic, file, /*InlineAsmDiag=*/false));
}
}
