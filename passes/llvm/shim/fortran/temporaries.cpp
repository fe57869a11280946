// The arrays that flang allocates for one statement.

#include "flang.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace PatternMatch;

std::optional<Cells> cellsOf(Instruction &allocation, const User *allowed) {
  Cells cells;
  for (SmallVector<Value *> pointers = {&allocation}; !pointers.empty();)
    for (Use &use : pointers.pop_back_val()->uses()) {
      auto *user = cast<Instruction>(use.getUser());
      if (calls(user, "free") && use == &allocation && !cells.release)
        cells.release = cast<CallInst>(user);
      else if (isa<GetElementPtrInst>(user))
        pointers.push_back(user);
      else if (isa<LoadInst>(user) ||
               (isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex()))
        cells.accesses.push_back(user);
      else if (user != allowed)
        return std::nullopt;
    }
  return cells.release ? std::optional(cells) : std::nullopt;
}

SmallVector<Instruction *> allocationsOf(Function &function) {
  SmallVector<Instruction *> allocations;
  for (Instruction &own : instructions(function))
    if (calls(&own, "malloc"))
      allocations.push_back(&own);
  return allocations;
}

PHINode *tripsLeft(Loop &loop) {
  Value *left;
  BasicBlock *body;
  auto test =
      m_Br(m_SpecificICmp(ICmpInst::ICMP_SGT, m_Value(left), m_Zero()), m_BasicBlock(body), m_BasicBlock());
  if (loop.getExitingBlock() != loop.getHeader() || !match(loop.getHeader()->getTerminator(), test))
    return nullptr;
  auto *phi = dyn_cast<PHINode>(left);
  return phi && phi->getParent() == loop.getHeader() && loop.contains(body) ? phi : nullptr;
}

// A push or a pop, with its counter's phi in each loop, outermost first.
struct StackAccess {
  Instruction *access;
  SmallVector<std::pair<Loop *, PHINode *>> counters;
};

static std::optional<StackAccess> asStackAccess(Instruction *access, Value *stack, LoopInfo &loops) {
  auto *cell = dyn_cast<GetElementPtrInst>(getLoadStorePointerOperand(access));
  Value *counter;
  if (!reachesTemporary(*access) || !cell || cell->getPointerOperand() != stack ||
      cell->getNumIndices() != 1 || !match(cell->getOperand(1), m_Sub(m_Value(counter), m_One())))
    return std::nullopt;
  StackAccess found{access, {}};
  for (Loop *loop = loops.getLoopFor(access->getParent()); !match(counter, m_One());
       loop = loop->getParentLoop()) {
    auto *phi = dyn_cast<PHINode>(counter);
    if (!loop || !phi || phi->getParent() != loop->getHeader() || !loop->isLoopSimplifyForm() ||
        !tripsLeft(*loop))
      return std::nullopt;
    found.counters.insert(found.counters.begin(), {loop, phi});
    counter = phi->getIncomingValueForBlock(loop->getLoopPreheader());
  }
  if (found.counters.empty())
    return std::nullopt;
  // The variable of a loop steps without wrapping, and a stack's counter makes no such promise.
  PHINode *innermost = found.counters.back().second;
  bool stepsHere = any_of(*access->getParent(), [&](Instruction &own) {
    return match(&own, m_Add(m_Specific(innermost), m_One())) && !own.hasNoSignedWrap();
  });
  bool isRectangular = all_of(found.counters, [&](auto &level) {
    Value *trips = tripsLeft(*level.first)->getIncomingValueForBlock(level.first->getLoopPreheader());
    bool hasMoved = false;
    return found.counters[0].first->makeLoopInvariant(trips, hasMoved);
  });
  return stepsHere && isRectangular ? std::optional(found) : std::nullopt;
}

// A mask is kept as a bit in each byte, and arrays have whole bytes.
static Instruction *inWholeBytes(Instruction *access) {
  if (!getLoadStoreType(access)->isIntegerTy(1))
    return access;
  IRBuilder<> builder(access);
  if (auto *store = dyn_cast<StoreInst>(access)) {
    store->setOperand(0, builder.CreateZExt(store->getValueOperand(), builder.getInt8Ty()));
    return store;
  }
  LoadInst *byte = builder.CreateLoad(builder.getInt8Ty(), getLoadStorePointerOperand(access));
  byte->setAAMetadata(access->getAAMetadata());
  access->replaceAllUsesWith(builder.CreateIsNotNull(byte));
  access->eraseFromParent();
  return byte;
}

static void indexByIteration(const StackAccess &own) {
  auto *cell = cast<GetElementPtrInst>(getLoadStorePointerOperand(own.access));
  Loop *innermost = own.counters.back().first;
  auto *store = dyn_cast<StoreInst>(own.access);
  // With every cell written, none is seen to keep what it held before.
  if (store && store->getParent() != innermost->getLoopLatch()) {
    SSAUpdater pushed;
    pushed.Initialize(store->getValueOperand()->getType(), "");
    pushed.AddAvailableValue(innermost->getHeader(),
                             Constant::getNullValue(store->getValueOperand()->getType()));
    pushed.AddAvailableValue(store->getParent(), store->getValueOperand());
    store->moveBefore(innermost->getLoopLatch()->getTerminator()->getIterator());
    store->setOperand(0, pushed.GetValueAtEndOfBlock(innermost->getLoopLatch()));
  }
  IRBuilder<> builder(own.access);
  Value *index = nullptr;
  for (auto [loop, counter] : own.counters) {
    Value *trips = tripsLeft(*loop)->getIncomingValueForBlock(loop->getLoopPreheader());
    Value *done = builder.CreateNSWSub(trips, tripsLeft(*loop));
    index = index ? builder.CreateNSWAdd(builder.CreateNSWMul(index, trips), done) : done;
  }
  own.access->replaceUsesOfWith(
      cell, builder.CreateGEP(cell->getSourceElementType(), cell->getPointerOperand(), index));
}

// A counter that only feeds itself.
static void eraseIfUnused(ArrayRef<Instruction *> phis) {
  SetVector<Instruction *> web(phis.begin(), phis.end());
  for (size_t next = 0; next < web.size(); ++next) {
    if (!isa<PHINode, BinaryOperator, GetElementPtrInst>(web[next]))
      return;
    for (User *user : web[next]->users())
      web.insert(cast<Instruction>(user));
  }
  for (Instruction *own : web)
    own->dropAllReferences();
  for (Instruction *own : web)
    own->eraseFromParent();
}

// `where` and `forall` push their values in one nest, and pop them in another of the same shape and mask.
// flang allocates a cell for each iteration, so each can have its own.
void indexStacksByIteration(Function &function, FunctionAnalysisManager &analyses) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  for (Instruction *allocation : allocationsOf(function)) {
    std::optional<Cells> cells = cellsOf(*allocation);
    if (!cells)
      continue;
    SmallVector<StackAccess> all;
    for (Instruction *access : cells->accesses)
      if (std::optional<StackAccess> own = asStackAccess(access, allocation, loops))
        all.push_back(*own);
    auto isAsDeep = [&](StackAccess &own) { return own.counters.size() == all[0].counters.size(); };
    if (all.size() != cells->accesses.size() || !all_of(all, isAsDeep))
      continue;
    SmallVector<Instruction *> counters;
    for (StackAccess &own : all) {
      own.access = inWholeBytes(own.access);
      indexByIteration(own);
      append_range(counters, make_second_range(own.counters));
    }
    eraseIfUnused(counters);
  }
}

// Moves what a `do` loop computes alike in each step in front of it.
struct Hoister {
  Loop &loop;
  LoopInfo &loops;
  DominatorTree &dominators;
  AAResults &aliases;

  bool isInEachStep(Instruction &own) {
    return loops.getLoopFor(own.getParent()) == &loop &&
           dominators.dominates(own.getParent(), loop.getLoopLatch());
  }

  bool hasAny(function_ref<bool(Instruction &)> test) {
    return any_of(loop.blocks(), [&](BasicBlock *block) { return any_of(*block, test); });
  }

  bool hoist(Value *value, unsigned depth = 0) {
    auto *own = dyn_cast<Instruction>(value);
    if (!own || !loop.contains(own))
      return true;
    auto *load = dyn_cast<LoadInst>(own);
    auto overwrites = [&](Instruction &other) {
      return isModSet(aliases.getModRefInfo(&other, MemoryLocation::get(load)));
    };
    bool isReadable =
        load && testsForAbsence(addressOf(load->getPointerOperand(), load->getDataLayout()).root);
    bool mayMove = load ? load->isSimple() && load->getType()->isIntegerTy() && load->getAlign() <= 16 &&
                              (isReadable || (isInEachStep(*load) && load->getParent() != loop.getHeader() &&
                                              tripsLeft(loop))) &&
                              !hasAny(overwrites)
                        : !isa<PHINode>(own) && !own->getType()->isFloatingPointTy() &&
                              !own->mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(own);
    if (!mayMove || depth > 32 || !all_of(own->operands(), [&](Value *it) { return hoist(it, depth + 1); }))
      return false;
    IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
    if (load && !isReadable) {
      // The source reads nothing if there is no step.
      Value *count = tripsLeft(loop)->getIncomingValueForBlock(loop.getLoopPreheader());
      Value *isIdle = builder.CreateICmpSLE(count, Constant::getNullValue(count->getType()));
      load->setOperand(0, builder.CreateSelect(isIdle, zeros(*load->getModule()), load->getOperand(0)));
    }
    own->moveBefore(builder.GetInsertPoint());
    return true;
  }
};

// The temporary of an array assignment is allocated in each step of a time loop, which could then not be
// modelled.
void hoistTemporaries(Function &function, FunctionAnalysisManager &analyses) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  for (Instruction *allocation : allocationsOf(function)) {
    std::optional<Cells> cells = cellsOf(*allocation);
    if (!cells)
      continue;
    CallInst *release = cells->release;
    while (Loop *loop = loops.getLoopFor(allocation->getParent())) {
      Hoister hoister{*loop, loops, analyses.getResult<DominatorTreeAnalysis>(function),
                      analyses.getResult<AAManager>(function)};
      BasicBlock *before = loop->getLoopPreheader(), *after = loop->getExitBlock();
      // It might need the memory that the temporary would now hold on to.
      auto isCall = [](Instruction &own) {
        return isa<CallBase>(own) && !isa<IntrinsicInst>(own) && own.mayWriteToMemory() &&
               !calls(&own, "free") && !calls(&own, "malloc");
      };
      // Temporaries that take turns would all be alive at once.
      auto takesTurns = [&](Instruction &other) {
        SmallPtrSet<BasicBlock *, 1> nextStep = {loop->getHeader()};
        return (calls(&other, "malloc") && &other != allocation &&
                isPotentiallyReachable(release, &other, &nextStep)) ||
               (calls(&other, "free") && &other != release &&
                isPotentiallyReachable(&other, allocation, &nextStep));
      };
      if (!before || !after || findOptionMDForLoop(loop, "llvm.loop.parallel_accesses") ||
          hoister.hasAny(takesTurns) || !after->getSinglePredecessor() || !loop->getLoopLatch() ||
          loops.getLoopFor(release->getParent()) != loop || hoister.hasAny(isCall) ||
          !hoister.hoist(allocation->getOperand(0)))
        break;
      allocation->moveBefore(before->getTerminator()->getIterator());
      release->moveBefore(after->getFirstInsertionPt());
    }
  }
}
