// LLVM's analyses, its inliner, and the few changes to IR that the C API cannot make. `src/ir` declares
// these functions with inkwell's types, which have the layout of the pointers here.

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Support/KnownFPClass.h"
#include "llvm/Transforms/IPO/MergeFunctions.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

struct LoopParts {
  BasicBlock *preheader, *header, *latch, *exiting, *exit;
  Loop *parent;
  DILocation *location;
};

enum class Effects { None, Errno, Unknown };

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

extern "C" {

// Only one of the two will be left, so they share their debug information. `CloneFunction` would describe a
// second function, without the statics and the local types of the first.
Function *kilnCloneFunction(Function &old) {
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
  return copy;
}

void kilnTakePlace(Function &copy, Function &old) {
  copy.setComdat(old.getComdat());
  copy.takeName(&old);
  old.replaceAllUsesWith(&copy);
  auto &functions = old.getParent()->getFunctionList();
  functions.splice(old.getIterator(), functions, copy.getIterator());
}

void kilnForget(FunctionAnalysisManager &analyses, Function &function) { analyses.clear(function, ""); }

bool kilnMayInline(FunctionAnalysisManager &analyses, CallBase &call) {
  Function *callee = call.getCalledFunction();
  if (!callee || callee->isDeclaration() || !isInlineViable(*callee).isSuccess())
    return false;
  auto libraries = [&](Function &function) -> const TargetLibraryInfo & {
    return analyses.getResult<TargetLibraryAnalysis>(function);
  };
  auto &target = analyses.getResult<TargetIRAnalysis>(*callee);
  auto decision = getAttributeBasedInliningDecision(call, callee, target, libraries);
  return !decision || decision->isSuccess();
}

bool kilnInline(CallBase &call) {
  InlineFunctionInfo unused;
  return InlineFunction(call, unused, /*MergeAttributes=*/true).isSuccess();
}

// Nothing here rotates a loop, moves an access or reassociates arithmetic.
void kilnSimplify(FunctionAnalysisManager &analyses, Function &function) {
  auto run = [&](auto pass) { analyses.invalidate(function, pass.run(function, analyses)); };
  kilnForget(analyses, function);
  for (int round = 0; round < 2; ++round) {
    run(SROAPass(SROAOptions::ModifyCFG));
    run(EarlyCSEPass(/*UseMemorySSA=*/false));
    run(SimplifyCFGPass(SimplifyCFGOptions()));
  }
  for (Loop *nest : analyses.getResult<LoopAnalysis>(function))
    for (BasicBlock *block : nest->blocks())
      expandShortSwitch(*block);
  kilnForget(analyses, function);
  run(LoopSimplifyPass());
}

Loop *kilnLoopAround(FunctionAnalysisManager &analyses, BasicBlock &block) {
  return analyses.getResult<LoopAnalysis>(*block.getParent()).getLoopFor(&block);
}

LoopParts kilnLoopParts(Loop &loop) {
  return {loop.getLoopPreheader(), loop.getHeader(),     loop.getLoopLatch(),     loop.getExitingBlock(),
          loop.getExitBlock(),     loop.getParentLoop(), loop.getStartLoc().get()};
}

bool kilnLoopIsParallel(Loop *loop) { return findOptionMDForLoop(loop, "llvm.loop.parallel_accesses"); }

// `#pragma nounroll` is not among them, since `-O1` and `-fno-unroll-loops` put the same on every loop.
bool kilnLoopIsExempt(Loop *loop) {
  auto is = [&](StringRef name, bool value) { return getOptionalBoolLoopAttribute(loop, name) == value; };
  auto isOne = [&](StringRef name) { return getOptionalIntLoopAttribute(loop, name) == 1; };
  return is("llvm.loop.distribute.enable", false) || is("llvm.loop.unroll_and_jam.disable", true) ||
         is("llvm.loop.vectorize.enable", false) || isOne("llvm.loop.vectorize.width") ||
         isOne("llvm.loop.interleave.count");
}

// A branch that has never run has no weights, and LLVM would guess that its loop is hot.
bool kilnIsCold(FunctionAnalysisManager &analyses, BasicBlock &block) {
  Function &function = *block.getParent();
  return function.hasProfileData() &&
         (!hasBranchWeightMD(*block.getTerminator()) ||
          ProfileSummaryInfo(*function.getParent())
              .isColdBlock(&block, &analyses.getResult<BlockFrequencyAnalysis>(function)));
}

BasicBlock *kilnJoinAfter(FunctionAnalysisManager &analyses, BasicBlock &block) {
  auto *node = analyses.getResult<PostDominatorTreeAnalysis>(*block.getParent()).getNode(&block);
  return node && node->getIDom() ? node->getIDom()->getBlock() : nullptr;
}

bool kilnMayOverwrite(FunctionAnalysisManager &analyses, Instruction *writer, LoadInst *load) {
  auto &aliases = analyses.getResult<AAManager>(*load->getFunction());
  return isModSet(aliases.getModRefInfo(writer, MemoryLocation::get(load)));
}

// For any two iterations, and any offsets from the two addresses.
bool kilnMayEverOverwrite(FunctionAnalysisManager &analyses, Instruction *writer, LoadInst *load) {
  auto *fill = dyn_cast<MemIntrinsic>(writer);
  Value *target = fill ? fill->getRawDest() : getLoadStorePointerOperand(writer);
  if (!target)
    return true;
  // The scopes of an inlined `restrict` hold within one call only.
  auto anywhere = [](Value *pointer, Instruction *access) {
    AAMDNodes types;
    types.TBAA = access->getAAMetadata().TBAA;
    return MemoryLocation::getBeforeOrAfter(pointer, types);
  };
  BatchAAResults aliases(analyses.getResult<AAManager>(*load->getFunction()));
  aliases.enableCrossIterationMode();
  MemoryLocation read = anywhere(load->getPointerOperand(), load);
  return isModSet(aliases.getModRefInfoMask(read)) && !aliases.isNoAlias(anywhere(target, writer), read);
}

bool kilnHasNoEffects(Instruction *instruction) { return isSafeToSpeculativelyExecute(instruction); }

bool kilnCallsLibrary(FunctionAnalysisManager &analyses, CallBase &call) {
  LibFunc known;
  return analyses.getResult<TargetLibraryAnalysis>(*call.getFunction()).getLibFunc(call, known);
}

bool kilnIsSameOperation(Instruction *left, Instruction *right) { return left->isSameOperationAs(right); }

bool kilnIsSameLocation(Instruction *left, Instruction *right) {
  return MemoryLocation::getOrNone(left) == MemoryLocation::getOrNone(right);
}

bool kilnIsNeverNegative(Value *number, Module &module) {
  return cannotBeOrderedLessThanZero(number, SimplifyQuery(module.getDataLayout()));
}

// Whether the front end says that both accesses are to members of one type of struct.
bool kilnShareStruct(Instruction *left, Instruction *right) {
  MDNode *own = left->getMetadata(LLVMContext::MD_tbaa), *other = right->getMetadata(LLVMContext::MD_tbaa);
  return own && other && own->getOperand(0) == other->getOperand(0) &&
         own->getOperand(0) != own->getOperand(1);
}

bool kilnIsIdentifiedObject(Value *pointer) { return isIdentifiedObject(getUnderlyingObject(pointer)); }

Effects kilnCallEffects(CallBase &call) {
  MemoryEffects effects = call.getMemoryEffects();
  if (!call.willReturn() || !call.doesNotThrow() || call.isConvergent() || call.hasOperandBundles() ||
      !effects.getWithoutLoc(IRMemLocation::ErrnoMem).doesNotAccessMemory())
    return Effects::Unknown;
  return effects.doesNotAccessMemory() ? Effects::None : Effects::Errno;
}

// A short loop that straddles two lines of code can take a fifth longer.
void kilnAlignShortLoops(FunctionAnalysisManager &analyses, Function &function) {
  constexpr size_t inHalfLine = 12, inLine = 24;
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    size_t size = 0;
    for (BasicBlock *block : loop->blocks())
      size += block->size();
    if (loop->isInnermost() && size <= inLine && !findOptionMDForLoop(loop, "llvm.loop.align"))
      addStringMetadataToLoop(loop, "llvm.loop.align", size <= inHalfLine ? 32 : 64);
  }
}

void kilnMergeEquals(FunctionAnalysisManager &analyses, Function *const *functions, size_t count) {
  for (Function *function : ArrayRef(functions, count)) {
    analyses.clear(*function, function->getName());
    function->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  }
  MergeFunctionsPass::runOnFunctions(ArrayRef(functions, count));
}

void kilnDropPromises(Instruction &instruction) {
  instruction.dropUBImplyingAttrsAndMetadata();
  instruction.dropPoisonGeneratingAnnotations();
}

BasicBlock *kilnSplitBefore(Instruction *first) { return first->getParent()->splitBasicBlock(first); }

bool kilnIsAnnotated(Function &function, const char *word) {
  GlobalVariable *all = function.getParent()->getNamedGlobal("llvm.global.annotations");
  return all && all->hasInitializer() && any_of(all->getInitializer()->operands(), [&](Value *each) {
           auto *entry = cast<Constant>(each);
           StringRef text;
           return entry->getOperand(0) == &function && getConstantStringInfo(entry->getOperand(1), text) &&
                  text == word;
         });
}

// To be freed with `LLVMDisposeMessage`.
char *kilnSourceName(Value &global) {
  std::string name = global.getName().str();
  ItaniumPartialDemangler demangler;
  if (!StringRef(name).starts_with("_Z") || demangler.partialDemangle(name.c_str()))
    return strdup(name.c_str());
  if (!demangler.isFunction())
    return demangler.finishDemangle(nullptr, nullptr);
  return demangler.getFunctionName(nullptr, nullptr);
}
}
