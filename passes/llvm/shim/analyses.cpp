// LLVM's analyses, its inliner, and the few changes to IR that the C API cannot make.

#include "shim.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/KnownFPClass.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

static FunctionAnalysisManager &manager(KilnAnalyses analyses) {
  return *reinterpret_cast<FunctionAnalysisManager *>(analyses);
}

// Only one of the two will be left, so they share their debug information. `CloneFunction` would describe a
// second function, without the statics and the local types of the first.
LLVMValueRef kilnCloneFunction(LLVMValueRef function) {
  Function &old = *unwrap<Function>(function);
  Function *copy = Function::Create(old.getFunctionType(), old.getLinkage(), old.getAddressSpace(),
                                    old.getName(), old.getParent());
  copy->copyAttributesFrom(&old);
  copy->copyMetadata(&old, 0);
  ValueToValueMapTy copies;
  for (auto [from, to] : zip(old.args(), copy->args())) {
    to.setName(from.getName());
    copies[&from] = &to;
  }
  SmallVector<ReturnInst *> returns;
  CloneFunctionBodyInto(*copy, old, copies, RF_NoModuleLevelChanges, returns);
  DenseMap<DIAssignID *, DIAssignID *> assignments;
  for (Instruction &instruction : instructions(copy))
    at::remapAssignID(assignments, instruction);
  return wrap(copy);
}

void kilnReplaceFunction(KilnAnalyses analyses, LLVMValueRef function, LLVMValueRef replacement) {
  Function *old = unwrap<Function>(function), *copy = unwrap<Function>(replacement);
  copy->setComdat(old->getComdat());
  copy->takeName(old);
  old->replaceAllUsesWith(copy);
  auto &functions = old->getParent()->getFunctionList();
  functions.splice(old->getIterator(), functions, copy->getIterator());
  kilnEraseFunction(analyses, function);
}

void kilnEraseFunction(KilnAnalyses analyses, LLVMValueRef function) {
  kilnForget(analyses, function);
  unwrap<Function>(function)->eraseFromParent();
}

void kilnForget(KilnAnalyses analyses, LLVMValueRef function) {
  manager(analyses).clear(*unwrap<Function>(function), "");
}

bool kilnMayInline(KilnAnalyses analyses, LLVMValueRef instruction) {
  auto &call = *unwrap<CallBase>(instruction);
  Function *callee = call.getCalledFunction();
  if (!callee || callee->isDeclaration() || !isInlineViable(*callee).isSuccess())
    return false;
  auto libraries = [&](Function &function) -> const TargetLibraryInfo & {
    return manager(analyses).getResult<TargetLibraryAnalysis>(function);
  };
  auto &target = manager(analyses).getResult<TargetIRAnalysis>(*callee);
  auto decision = getAttributeBasedInliningDecision(call, callee, target, libraries);
  return !decision || decision->isSuccess();
}

bool kilnInline(LLVMValueRef call) {
  InlineFunctionInfo unused;
  return InlineFunction(*unwrap<CallBase>(call), unused, /*MergeAttributes=*/true).isSuccess();
}

// SimplifyCFG makes a switch of `x == 2 || x == 3`, and will do so again later.
static void expandShortSwitch(BasicBlock &block) {
  constexpr unsigned mostCases = 8;
  auto *choice = dyn_cast<SwitchInst>(block.getTerminator());
  if (!choice || choice->getNumCases() > mostCases)
    return;
  for (BasicBlock *rest = &block; choice->getNumCases() > 0;) {
    BasicBlock *test = rest, *target = choice->case_begin()->getCaseSuccessor();
    rest = test->splitBasicBlock(choice);
    test->getTerminator()->eraseFromParent();
    IRBuilder<> builder(test);
    builder.SetCurrentDebugLocation(choice->getDebugLoc());
    builder.CreateCondBr(builder.CreateICmpEQ(choice->getCondition(), choice->case_begin()->getCaseValue()),
                         target, rest);
    for (PHINode &phi : target->phis())
      phi.setIncomingBlock(phi.getBasicBlockIndex(rest), test);
    choice->removeCase(choice->case_begin());
  }
  IRBuilder<>(choice).CreateBr(choice->getDefaultDest());
  choice->eraseFromParent();
}

// Nothing here rotates a loop, moves an access or reassociates arithmetic.
void kilnSimplify(KilnAnalyses analyses, LLVMValueRef function) {
  auto run = [&](auto pass) {
    Function &body = *unwrap<Function>(function);
    manager(analyses).invalidate(body, pass.run(body, manager(analyses)));
  };
  kilnForget(analyses, function);
  for (int round = 0; round < 2; ++round) {
    run(SROAPass(SROAOptions::ModifyCFG));
    run(EarlyCSEPass(/*UseMemorySSA=*/false));
    run(SimplifyCFGPass(SimplifyCFGOptions()));
  }
  for (Loop *nest : manager(analyses).getResult<LoopAnalysis>(*unwrap<Function>(function)))
    for (BasicBlock *block : nest->blocks())
      expandShortSwitch(*block);
  kilnForget(analyses, function);
  run(LoopSimplifyPass());
}

KilnLoop kilnLoopAround(KilnAnalyses analyses, LLVMBasicBlockRef block) {
  auto &loops = manager(analyses).getResult<LoopAnalysis>(*unwrap(block)->getParent());
  return reinterpret_cast<KilnLoop>(loops.getLoopFor(unwrap(block)));
}

KilnLoopParts kilnLoopParts(KilnLoop handle) {
  Loop &loop = *reinterpret_cast<Loop *>(handle);
  return {wrap(loop.getLoopPreheader()), wrap(loop.getHeader()),
          wrap(loop.getLoopLatch()),     wrap(loop.getExitingBlock()),
          wrap(loop.getExitBlock()),     reinterpret_cast<KilnLoop>(loop.getParentLoop()),
          wrap(loop.getStartLoc().get())};
}

bool kilnLoopIsParallel(KilnLoop loop) {
  return findOptionMDForLoop(reinterpret_cast<Loop *>(loop), "llvm.loop.parallel_accesses");
}

LLVMBasicBlockRef kilnJoinAfter(KilnAnalyses analyses, LLVMBasicBlockRef block) {
  auto &tree = manager(analyses).getResult<PostDominatorTreeAnalysis>(*unwrap(block)->getParent());
  auto *node = tree.getNode(unwrap(block));
  return node && node->getIDom() ? wrap(node->getIDom()->getBlock()) : nullptr;
}

bool kilnMayOverwrite(KilnAnalyses analyses, LLVMValueRef store, LLVMValueRef instruction) {
  auto *load = unwrap<LoadInst>(instruction);
  auto &aliases = manager(analyses).getResult<AAManager>(*load->getFunction());
  return isModSet(aliases.getModRefInfo(unwrap<Instruction>(store), MemoryLocation::get(load)));
}

bool kilnHasNoEffects(LLVMValueRef instruction) {
  return isSafeToSpeculativelyExecute(unwrap<Instruction>(instruction));
}

bool kilnCallsLibrary(KilnAnalyses analyses, LLVMValueRef instruction) {
  auto &call = *unwrap<CallBase>(instruction);
  LibFunc known;
  return manager(analyses).getResult<TargetLibraryAnalysis>(*call.getFunction()).getLibFunc(call, known);
}

bool kilnIsSameOperation(LLVMValueRef left, LLVMValueRef right) {
  return unwrap<Instruction>(left)->isSameOperationAs(unwrap<Instruction>(right));
}

bool kilnIsNeverNegative(LLVMValueRef number, LLVMModuleRef module) {
  return cannotBeOrderedLessThanZero(unwrap(number), SimplifyQuery(unwrap(module)->getDataLayout()));
}

KilnEffects kilnCallEffects(LLVMValueRef instruction) {
  auto &call = *unwrap<CallBase>(instruction);
  MemoryEffects effects = call.getMemoryEffects();
  if (!call.willReturn() || !call.doesNotThrow() || call.isConvergent() || call.hasOperandBundles() ||
      !effects.getWithoutLoc(IRMemLocation::ErrnoMem).doesNotAccessMemory())
    return KilnEffectsUnknown;
  return effects.doesNotAccessMemory() ? KilnEffectsNone : KilnEffectsErrno;
}

LLVMValueRef kilnCopyWithoutPromises(LLVMValueRef instruction) {
  Instruction *copy = unwrap<Instruction>(instruction)->clone();
  copy->dropUBImplyingAttrsAndMetadata();
  copy->dropPoisonGeneratingAnnotations();
  return wrap(copy);
}

LLVMBasicBlockRef kilnSplitBefore(LLVMValueRef instruction) {
  auto *first = unwrap<Instruction>(instruction);
  return wrap(first->getParent()->splitBasicBlock(first));
}

void kilnReplaceUse(LLVMUseRef use, LLVMValueRef value) { unwrap(use)->set(unwrap(value)); }

char *kilnSourceName(LLVMValueRef global) {
  std::string name = unwrap(global)->getName().str();
  ItaniumPartialDemangler demangler;
  if (!StringRef(name).starts_with("_Z") || demangler.partialDemangle(name.c_str()))
    return strdup(name.c_str());
  if (!demangler.isFunction())
    return demangler.finishDemangle(nullptr, nullptr);
  return demangler.getFunctionName(nullptr, nullptr);
}
