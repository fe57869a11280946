// `maxval(abs(a - b))` and its like look at their operand twice, so flang first computes it into a temporary.
// Here each cell is computed where it is read.

#include "flang.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace PatternMatch;

namespace {
constexpr unsigned mostInstructions = 200;

// What stands in for the values of the loops that fill the temporary.
using StandIns = DenseMap<Value *, Value *>;

struct Filling {
  StoreInst *store;
  // Those that run up to the store, but not up to the reads. The innermost is first.
  SmallVector<Loop *> loops;

  bool isInside(Value *value) const {
    auto *own = dyn_cast<Instruction>(value);
    return own && loops.back()->contains(own);
  }

  // Finds the counters with which the store would have the address `read`.
  bool unify(Value *written, Value *read, StandIns &counters) const {
    if (!isInside(written))
      return written == read;
    if (isa<PHINode>(written))
      return isa<PHINode>(read) && counters.try_emplace(written, read).first->second == read;
    auto *own = cast<Instruction>(written), *other = dyn_cast<Instruction>(read);
    return other && isa<BinaryOperator, GetElementPtrInst>(own) && own->isSameOperationAs(other) &&
           all_of(zip(own->operands(), other->operands()),
                  [&](auto pair) { return unify(std::get<0>(pair), std::get<1>(pair), counters); });
  }

  // The counters of the first iteration.
  StandIns start() const {
    StandIns counters;
    for (Loop *loop : loops)
      for (PHINode &phi : loop->getHeader()->phis())
        counters[&phi] = phi.getIncomingValueForBlock(loop->getLoopPreheader());
    return counters;
  }

  // Adds what has to be repeated in front of `read` for `value`, operands first.
  bool slice(Value *value, LoadInst *read, const StandIns &counters, DominatorTree &dominators,
             SetVector<Instruction *> &found, unsigned depth = 0) const {
    auto *own = dyn_cast<Instruction>(value);
    if (!own || counters.count(own) || found.contains(own) ||
        (!isInside(own) && dominators.dominates(own, read)))
      return true;
    auto *load = dyn_cast<LoadInst>(own);
    // A function of the library may have had vectors in a loop of its own.
    bool isQuick = !isa<CallBase>(own) || match(own, m_FAbs(m_Value()));
    if (isa<PHINode>(own) || !isQuick || (load ? !load->isSimple() : own->mayReadOrWriteMemory()) ||
        depth + found.size() > mostInstructions || !all_of(own->operands(), [&](Value *it) {
          return slice(it, read, counters, dominators, found, depth + 1);
        }))
      return false;
    found.insert(own);
    return true;
  }
};

bool testsStrides(Value *condition) {
  Value *left, *right;
  if (match(condition, m_And(m_Value(left), m_Value(right))))
    return testsStrides(left) && testsStrides(right);
  return match(condition, m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(), m_ConstantInt()));
}

// Of the two versions that flang may have of a loop, the one for any strides.
StoreInst *generalVersion(ArrayRef<StoreInst *> stores, DominatorTree &dominators, LoopInfo &loops) {
  if (stores.size() != 2)
    return stores.size() == 1 ? stores[0] : nullptr;
  BasicBlock *fork = dominators.findNearestCommonDominator(stores[0]->getParent(), stores[1]->getParent());
  BasicBlock *unit, *general;
  Value *condition;
  if (!match(fork->getTerminator(), m_Br(m_Value(condition), unit, general)) || !testsStrides(condition))
    return nullptr;
  auto isIn = [&](StoreInst *store, BasicBlock *side) {
    return dominators.dominates(BasicBlockEdge(fork, side), store->getParent()) &&
           loops.getLoopDepth(store->getParent()) == loops.getLoopDepth(fork) + 1;
  };
  for (size_t number : {0, 1})
    if (isIn(stores[number], general) && isIn(stores[1 - number], unit))
      return stores[number];
  return nullptr;
}

// Whether nothing but the temporary is written between its allocation and this read.
bool isUndisturbed(Instruction &allocation, LoadInst *read, ArrayRef<StoreInst *> stores) {
  SetVector<Instruction *> before;
  before.insert(read);
  for (size_t next = 0; next < before.size(); ++next) {
    Instruction *own = before[next];
    if (own == &allocation)
      continue;
    if (own->mayHaveSideEffects() && !is_contained(stores, own))
      return false;
    if (own->getPrevNode())
      before.insert(own->getPrevNode());
    else
      for (BasicBlock *earlier : predecessors(own->getParent()))
        before.insert(earlier->getTerminator());
  }
  return true;
}

SmallVector<Loop *> loopsInside(Instruction &allocation, Instruction *access, LoopInfo &loops) {
  SmallVector<Loop *> found;
  for (Loop *loop = loops.getLoopFor(access->getParent()); loop && !loop->contains(&allocation);
       loop = loop->getParentLoop())
    found.push_back(loop);
  return found;
}

// Whether it could run for no step, and only its stores would be missed.
bool canBeSkipped(Loop *loop) {
  auto isPrivate = [&](Instruction &own) {
    return all_of(own.users(), [&](User *user) { return loop->contains(cast<Instruction>(user)); });
  };
  return loop->isLoopSimplifyForm() && tripsLeft(*loop) &&
         all_of(loop->blocks(), [&](BasicBlock *block) { return all_of(*block, isPrivate); });
}

struct Replacement {
  LoadInst *read;
  StandIns standIns;
  SetVector<Instruction *> slice;

  void apply(Value *stored) {
    for (Instruction *own : slice) {
      Instruction *copy = own->clone();
      copy->insertBefore(read->getIterator());
      for (Use &operand : copy->operands())
        operand.set(standIns.lookup_or(operand, operand));
      standIns[own] = copy;
    }
    read->replaceAllUsesWith(standIns.lookup_or(stored, stored));
  }
};

bool inlineOperand(Instruction &allocation, LoopInfo &loops, DominatorTree &dominators) {
  std::optional<Cells> cells = cellsOf(allocation);
  if (!cells || !all_of(cells->accesses, [](Instruction *it) { return reachesTemporary(*it); }))
    return false;
  SmallVector<StoreInst *> stores;
  SmallVector<Replacement> replacements;
  for (Instruction *access : cells->accesses)
    if (auto *store = dyn_cast<StoreInst>(access))
      stores.push_back(store);
    else
      replacements.push_back({cast<LoadInst>(access), StandIns(), {}});
  StoreInst *store = generalVersion(stores, dominators, loops);
  if (!store || replacements.size() != 2)
    return false;
  Filling filling{store, loopsInside(allocation, store, loops)};
  auto isPlain = [&](StoreInst *it) {
    SmallVector<Loop *> own = loopsInside(allocation, it, loops);
    return !own.empty() && all_of(own, canBeSkipped) && it->getParent() == own[0]->getLoopLatch();
  };
  if (!all_of(stores, isPlain))
    return false;

  for (auto &[read, counters, slice] : replacements) {
    size_t depth = loopsInside(allocation, read, loops).size();
    // flang reads the first cell under a test that there is one.
    BasicBlock *test = read->getParent()->getSinglePredecessor();
    bool isFirst =
        depth == 0 && read->getPointerOperand() == &allocation && test && !test->getSingleSuccessor();
    if (isFirst)
      counters = filling.start();
    else if (depth != filling.loops.size() ||
             !filling.unify(store->getPointerOperand(), read->getPointerOperand(), counters))
      return false;
    if (filling.isInside(read) || read->getType() != store->getValueOperand()->getType() ||
        !isUndisturbed(allocation, read, stores) ||
        !filling.slice(store->getValueOperand(), read, counters, dominators, slice))
      return false;
  }
  for (Replacement &own : replacements)
    own.apply(store->getValueOperand());
  for (StoreInst *own : stores) {
    auto *exit = cast<BranchInst>(loopsInside(allocation, own, loops).back()->getHeader()->getTerminator());
    exit->setCondition(ConstantInt::getFalse(own->getContext()));
  }
  for (Instruction *access : cells->accesses)
    access->eraseFromParent();
  cells->release->eraseFromParent();
  allocation.replaceAllUsesWith(PoisonValue::get(allocation.getType()));
  allocation.eraseFromParent();
  return true;
}
} // namespace

bool inlineOperands(Function &function, FunctionAnalysisManager &analyses) {
  bool hasChanged = false;
  for (Instruction *allocation : allocationsOf(function))
    hasChanged |= inlineOperand(*allocation, analyses.getResult<LoopAnalysis>(function),
                                analyses.getResult<DominatorTreeAnalysis>(function));
  return hasChanged;
}
