// flang assigns a whole allocatable array by a call of its runtime, which may reallocate it. The value comes
// in a temporary. Where the array has its shape already, a second version writes its cells in plain loops.

#include "versions.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

constexpr StringLiteral assign = "_FortranAAssign";

// The fields of a descriptor, and the codes in them, as in `ISO_Fortran_binding.h`.
constexpr int64_t baseField = 0, rankField = 20, typeField = 21, attributeField = 22;
constexpr uint8_t allocatable = 2;
static int64_t extentField(unsigned dimension) { return dimensionBytes * (dimension + 1) + 8; }
static int64_t strideField(unsigned dimension) { return extentField(dimension) + 8; }

static Type *cellType(LLVMContext &context, uint64_t code) {
  Type *single = Type::getFloatTy(context), *twice = Type::getDoubleTy(context);
  switch (code) {
  case 9:
    return Type::getInt32Ty(context);
  case 10:
    return Type::getInt64Ty(context);
  case 27:
    return single;
  case 28:
    return twice;
  case 34:
    return ArrayType::get(single, 2);
  case 35:
    return ArrayType::get(twice, 2);
  default:
    return nullptr;
  }
}

// Statements that share a version, unless a loop holds more. And the versions of one function.
constexpr unsigned mostStatements = 16, mostVersions = 64;

namespace {

using Fields = std::map<int64_t, StoreInst *>;

struct Assignment {
  CallInst *call;
  // Those of the value's descriptor.
  Fields fields;
  unsigned rank;
  Type *cell;
  // Null unless the value is in a temporary.
  Instruction *temporary;
  Cells cells;

  Value *target() const { return call->getArgOperand(0); }
  Value *field(int64_t offset) const { return fields.at(offset)->getValueOperand(); }
  Instruction *first() const { return temporary ? temporary : call; }
  Instruction *last() const { return temporary ? cells.release : call; }
  AAMDNodes tags() const { return fields.at(baseField)->getAAMetadata(); }
  MemoryLocation descriptor() const {
    return MemoryLocation(target(), LocationSize::precise(dimensionBytes * (rank + 1)), tags());
  }
};

// How one assignment is made in the second version.
struct Plan {
  const Assignment *assignment;
  // Whether the target takes the temporary's place. If not, the value is copied.
  bool isInPlace;
  // The arrays that it reads: the target, by whatever value, and those that must be others.
  SetVector<Value *> own, others;
};

} // namespace

// Empty unless the descriptor is made for this call alone.
static Fields fieldsOf(Value *descriptor, CallInst &call, DominatorTree &dominators) {
  Fields fields;
  for (SmallVector<Value *> pointers = {descriptor}; !pointers.empty();)
    for (User *user : pointers.pop_back_val()->users()) {
      auto *store = dyn_cast<StoreInst>(user);
      Address place = addressOf(store ? store->getPointerOperand() : descriptor, call.getDataLayout());
      if (isa<GetElementPtrInst>(user))
        pointers.push_back(user);
      else if (user != &call && !(store && place.root == descriptor && dominators.dominates(store, &call) &&
                                  fields.emplace(place.offset, store).second))
        return {};
    }
  return isa<AllocaInst>(descriptor) ? fields : Fields();
}

static std::optional<Assignment> asAssignment(CallInst &call, DominatorTree &dominators) {
  if (!calls(&call, assign) || !isa<AllocaInst>(call.getArgOperand(1)))
    return std::nullopt;
  Assignment own{&call, fieldsOf(call.getArgOperand(1), call, dominators), 0, nullptr, nullptr, {}};
  auto constant = [&](int64_t offset) -> uint64_t {
    auto *number = own.fields.count(offset) ? dyn_cast<ConstantInt>(own.field(offset)) : nullptr;
    return number ? number->getZExtValue() : 0;
  };
  own.rank = constant(rankField);
  own.cell = cellType(call.getContext(), constant(typeField));
  auto has = [&](unsigned it) {
    return own.fields.count(extentField(it)) && own.fields.count(strideField(it));
  };
  // A target that is described for this call is a section.
  bool isSection = isa<AllocaInst>(own.target()) && !fieldsOf(own.target(), call, dominators).empty();
  if (!own.cell || own.rank == 0 || !own.fields.count(baseField) || !all_of(seq(own.rank), has) || isSection)
    return std::nullopt;
  auto *base = dyn_cast<Instruction>(own.field(baseField));
  std::optional<Cells> cells =
      base && calls(base, "malloc") ? cellsOf(*base, own.fields[baseField]) : std::nullopt;
  auto isOwn = [](Instruction *it) { return reachesTemporary(*it); };
  if (cells && cells->release == call.getNextNode() && all_of(cells->accesses, isOwn))
    std::tie(own.temporary, own.cells) = std::pair(base, *cells);
  return own;
}

// From the start of one block to the end of the other.
static SetVector<BasicBlock *> blocksBetween(BasicBlock *first, BasicBlock *last) {
  SetVector<BasicBlock *> blocks;
  blocks.insert(first);
  for (size_t next = 0; next < blocks.size(); ++next)
    if (blocks[next] != last)
      blocks.insert_range(successors(blocks[next]));
  return blocks;
}

static bool isSamePlace(Value *left, Value *right, int64_t further, const DataLayout &layout) {
  Address one = addressOf(left, layout), other = addressOf(right, layout);
  auto present = [](Value *root) { return argumentOrZeros(root) ? argumentOrZeros(root) : root; };
  return one.offset == other.offset + further && present(one.root) == present(other.root);
}

namespace {

struct Planner {
  Function &function;
  FunctionAnalysisManager &analyses;
  Stretch stretch;
  SmallVector<Plan> plans;
  std::optional<Foresight> foresight;

  // Whether a load of the target reads just the cell that its iteration goes on to write.
  bool readsOwnCell(const Assignment &own, LoadInst &load) {
    auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    ValueToSCEVMapTy equals;
    for (Instruction &other : instructions(function))
      for (unsigned dimension : seq(isa<LoadInst>(other) && other.getType()->isIntegerTy(64) ? own.rank : 0))
        for (int64_t field : {extentField(dimension), strideField(dimension)})
          if (isSamePlace(other.getOperand(0), own.target(), field, function.getDataLayout()))
            equals[&other] = evolution.getSCEV(own.field(field));
    auto place = [&](Instruction *access) {
      const SCEV *offset = evolution.removePointerBase(evolution.getSCEV(getLoadStorePointerOperand(access)));
      return std::pair(SCEVParameterRewriter::rewrite(offset, evolution, equals), getLoadStoreType(access));
    };
    Loop *loop = analyses.getResult<LoopAnalysis>(function).getLoopFor(load.getParent());
    auto stores =
        make_filter_range(own.cells.accesses, [&](Instruction *it) { return loop && loop->contains(it); });
    auto isLater = [&](Instruction *it) {
      return it->getParent() == load.getParent() ? load.comesBefore(it)
                                                 : it->getParent() == loop->getLoopLatch();
    };
    return all_of(own.cells.accesses, IsaPred<StoreInst>) && all_of(stores, isLater) &&
           any_of(stores, [&](Instruction *it) { return place(it) == place(&load); });
  }

  Plan planFor(const Assignment &own) {
    Plan plan{&own, own.temporary != nullptr, {}, {}};
    for (BasicBlock *block : blocksBetween(own.first()->getParent(), own.call->getParent()))
      for (Instruction &access : *block) {
        Value *pointer = getLoadStorePointerOperand(&access);
        plan.isInPlace &= !isa<MemIntrinsic>(access) && (&access == own.call || !calls(&access, assign));
        Value *base = pointer ? getUnderlyingObject(pointer, 0) : nullptr;
        if (!base || reachesDescriptor(access) || reachesTemporary(access) ||
            isa<AllocaInst, GlobalVariable>(base))
          continue;
        auto *load = dyn_cast<LoadInst>(&access), *described = dyn_cast<LoadInst>(base);
        bool isTarget = described && isSamePlace(described->getPointerOperand(), own.target(), baseField,
                                                 function.getDataLayout());
        plan.isInPlace =
            plan.isInPlace && foresight->knows(base) && (!isTarget || (load && readsOwnCell(own, *load)));
        (isTarget ? plan.own : plan.others).insert(base);
      }
    if (!plan.isInPlace) {
      plan = {&own, false, {}, {}};
      if (!own.temporary)
        plan.others.insert(getUnderlyingObject(own.field(baseField), 0));
    }
    return plan;
  }

  // Whether one test can speak for all the assignments of the stretch.
  bool plan(ArrayRef<Assignment> all) {
    auto inside =
        make_filter_range(all, [&](auto &it) { return stretch.blocks.contains(it.call->getParent()); });
    SmallPtrSet<Instruction *, 32> leftOut;
    SmallVector<MemoryLocation> targets;
    for (const Assignment &own : inside) {
      targets.push_back(own.descriptor());
      leftOut.insert(own.call);
      leftOut.insert_range(make_second_range(own.fields));
    }
    SmallVector<Instruction *> stores;
    for (BasicBlock *block : stretch.blocks)
      for (Instruction &own : *block) {
        auto *call = dyn_cast<CallBase>(&own);
        if (leftOut.contains(&own) || calls(&own, "malloc") || calls(&own, "free") ||
            own.isLifetimeStartOrEnd())
          continue;
        if (isa<StoreInst, MemIntrinsic>(own))
          stores.push_back(&own);
        else if (call ? !call->doesNotAccessMemory() || !call->willReturn() : own.mayWriteToMemory())
          return false;
      }
    foresight.emplace(stretch, stores, targets, analyses.getResult<AAManager>(function),
                      analyses.getResult<PostDominatorTreeAnalysis>(function));
    auto knows = [&](Value *it) { return foresight->knows(it); };
    for (const Assignment &own : inside) {
      auto hasShape = [&](unsigned it) {
        return knows(own.field(extentField(it))) && knows(own.field(strideField(it)));
      };
      if (!stretch.blocks.contains(own.first()->getParent()) ||
          !foresight->canRead(own.descriptor(), *own.call) || !all_of(seq(own.rank), hasShape) ||
          !all_of(plans.emplace_back(planFor(own)).others, knows))
        return false;
    }
    return true;
  }

  // Gives the target's cells.
  Value *addTests(IRBuilder<> &builder, const Plan &plan, SmallVectorImpl<Value *> &tests) {
    const Assignment &own = *plan.assignment;
    auto read = [&](int64_t field, Type *type) {
      return foresight->read(builder, own.target(), field, type, own.tags());
    };
    Value *cells = read(baseField, builder.getPtrTy());
    tests.append(
        {builder.CreateIsNotNull(cells),
         builder.CreateICmpEQ(read(typeField, builder.getInt8Ty()), own.field(typeField)),
         builder.CreateICmpEQ(read(attributeField, builder.getInt8Ty()), builder.getInt8(allocatable))});
    Value *bytes = builder.getInt64(function.getDataLayout().getTypeAllocSize(own.cell));
    for (unsigned dimension : seq(own.rank)) {
      Value *extent = foresight->compute(builder, own.field(extentField(dimension)));
      Value *&known = foresight->contents(builder, own.target(), extentField(dimension), extent->getType());
      bool isNew = !known;
      tests.push_back(builder.CreateICmpEQ(read(extentField(dimension), extent->getType()), extent));
      // Loops fuse best if they have one name for their length.
      known = isNew ? extent : known;
      tests.push_back(
          builder.CreateICmpEQ(foresight->compute(builder, own.field(strideField(dimension))), bytes));
      bytes = builder.CreateMul(bytes, extent);
    }
    for (Value *base : plan.own)
      tests.push_back(builder.CreateICmpEQ(foresight->compute(builder, base), cells));
    // Whatever reaches into an allocation starts in it.
    for (Value *base : plan.others) {
      Value *distance = builder.CreatePtrDiff(builder.getInt8Ty(), foresight->compute(builder, base), cells);
      tests.push_back(builder.CreateICmpUGT(distance, bytes));
    }
    return cells;
  }

  void apply() {
    SmallVector<LoadInst *> steady;
    for (BasicBlock *block : stretch.blocks)
      for (Instruction &own : *block)
        if (isa<LoadInst>(own) && reachesDescriptor(own) && foresight->knows(&own))
          steady.push_back(cast<LoadInst>(&own));
    ValueToValueMapTy copies;
    BranchInst *choice = addVersion(stretch, copies);
    IRBuilder<> builder(choice);
    SmallVector<Value *> tests, targets;
    for (const Plan &plan : plans)
      targets.push_back(addTests(builder, plan, tests));
    // An array that is not allocated may have any bounds.
    choice->setCondition(
        builder.CreateAnd(map_to_vector(tests, [&](Value *it) { return builder.CreateFreeze(it); })));
    for (LoadInst *load : steady)
      copies[load]->replaceAllUsesWith(foresight->compute(builder, load));
    for (auto [plan, cells] : zip(plans, targets))
      rewrite(plan, cells, copies);
  }

  static void rewrite(const Plan &plan, Value *cells, ValueToValueMapTy &copies);
};

} // namespace

// The target's own tag is not at hand. This one still keeps its cells apart from descriptors.
static MDNode *anyData(const Assignment &own) {
  MDBuilder builder(own.call->getContext());
  MDNode *tag = own.tags().TBAA;
  if (!tag)
    return nullptr;
  auto *anyAccess = cast<MDNode>(cast<MDNode>(tag->getOperand(0))->getOperand(1));
  MDNode *type = builder.createTBAAScalarTypeNode("any data access", anyAccess);
  return builder.createTBAAStructTagNode(type, type, 0);
}

// Leaves the builder in the body of a new loop, and gives its counter.
static Value *enterLoop(IRBuilder<> &builder, Value *trips) {
  DebugLoc location = builder.getCurrentDebugLocation();
  BasicBlock *before = builder.GetInsertBlock(), *after = before->splitBasicBlock(builder.GetInsertPoint());
  BasicBlock *header = BasicBlock::Create(before->getContext(), "", before->getParent(), after);
  BasicBlock *body = BasicBlock::Create(before->getContext(), "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, header);
  builder.SetInsertPoint(header);
  PHINode *counter = builder.CreatePHI(trips->getType(), 2);
  builder.CreateCondBr(builder.CreateICmpSLT(counter, trips), body, after);
  builder.SetInsertPoint(body);
  auto *next = cast<Instruction>(builder.CreateNSWAdd(counter, builder.getInt64(1)));
  builder.CreateBr(header);
  counter->addIncoming(builder.getInt64(0), before);
  counter->addIncoming(next, body);
  builder.SetInsertPoint(next);
  builder.SetCurrentDebugLocation(location);
  return counter;
}

void Planner::rewrite(const Plan &plan, Value *cells, ValueToValueMapTy &copies) {
  const Assignment &own = *plan.assignment;
  auto copy = [&](Instruction *it) { return cast<Instruction>(copies[it]); };
  auto field = [&](int64_t offset) { return copy(own.fields.at(offset))->getOperand(0); };
  if (plan.isInPlace) {
    for (Instruction *access : own.cells.accesses)
      copy(access)->setMetadata(LLVMContext::MD_tbaa, anyData(own));
    Instruction *temporary = copy(own.temporary);
    copy(own.cells.release)->eraseFromParent();
    temporary->replaceAllUsesWith(cells);
    temporary->eraseFromParent();
  } else {
    IRBuilder<> builder(copy(own.call));
    Value *index = nullptr;
    for (unsigned dimension : reverse(seq(own.rank))) {
      Value *extent = field(extentField(dimension)), *counter = enterLoop(builder, extent);
      index = index ? builder.CreateNSWAdd(builder.CreateNSWMul(index, extent), counter) : counter;
    }
    bool isComplex = own.cell->isArrayTy();
    Type *number = isComplex ? own.cell->getArrayElementType() : own.cell;
    for (unsigned part : seq(isComplex ? 2u : 1u)) {
      auto place = [&](Value *base) {
        Value *cell = builder.CreateGEP(own.cell, base, index);
        return isComplex ? builder.CreateConstGEP2_32(own.cell, cell, 0, part) : cell;
      };
      LoadInst *load = builder.CreateLoad(number, place(field(baseField)));
      for (Instruction *access :
           std::initializer_list<Instruction *>{load, builder.CreateStore(load, place(cells))})
        access->setMetadata(LLVMContext::MD_tbaa, anyData(own));
    }
  }
  for (StoreInst *store : make_second_range(own.fields))
    copy(store)->eraseFromParent();
  copy(own.call)->eraseFromParent();
}

// Gives each statement blocks of its own, and the loops around it one for a test.
static void separate(ArrayRef<Assignment> all, LoopInfo &loops, DominatorTree &dominators) {
  SmallPtrSet<Loop *, 8> seen;
  for (const Assignment &own : all) {
    SplitBlock(own.first()->getParent(), own.first(), &dominators, &loops);
    SplitBlock(own.last()->getParent(), own.last()->getNextNode(), &dominators, &loops);
    for (StoreInst *store : make_second_range(own.fields))
      store->moveBefore(own.call->getIterator());
    for (Loop *loop = loops.getLoopFor(own.call->getParent()); loop && seen.insert(loop).second;
         loop = loop->getParentLoop())
      for (BasicBlock *body : successors(loop->getHeader()))
        if (loop->contains(body) && loop->getExitingBlock() == loop->getHeader())
          SplitBlock(body, body->getFirstNonPHIIt(), &dominators, &loops);
  }
}

// Those that start with the first assignment, the largest first.
static SmallVector<Stretch> stretchesFrom(ArrayRef<Assignment> all, Function &function,
                                          FunctionAnalysisManager &analyses) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  BasicBlock *first = all[0].first()->getParent();
  SmallVector<Stretch> found;
  for (const Assignment &own : all.take_front(mostStatements)) {
    BasicBlock *last = own.last()->getParent();
    if (loops.getLoopFor(last) != loops.getLoopFor(first) ||
        !analyses.getResult<PostDominatorTreeAnalysis>(function).dominates(last, first))
      continue;
    // A step that skips the last statement gets to it round the loop.
    SetVector<BasicBlock *> blocks = blocksBetween(first, last);
    auto &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
    if (all_of(blocks, [&](BasicBlock *it) { return dominators.dominates(first, it); }))
      found.push_back({blocks, last->getSingleSuccessor(), first->getSinglePredecessor(), nullptr});
  }
  for (Loop *loop = loops.getLoopFor(first); loop; loop = loop->getParentLoop()) {
    BasicBlock *header = loop->getHeader();
    if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != header || !loop->getExitBlock() ||
        any_of(*header, [](Instruction &it) { return it.mayHaveSideEffects(); }))
      break;
    BasicBlock *body = *find_if(successors(header), [&](BasicBlock *it) { return loop->contains(it); });
    if (body->size() == 1 && body->getSingleSuccessor())
      found.push_back({{loop->block_begin(), loop->block_end()}, loop->getExitBlock(), body, loop});
  }
  std::reverse(found.begin(), found.end());
  return found;
}

void versionAssignments(Function &function, FunctionAnalysisManager &analyses) {
  SmallVector<Assignment> all;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &own : *block)
      if (auto *call = dyn_cast<CallInst>(&own))
        if (std::optional<Assignment> found =
                asAssignment(*call, analyses.getResult<DominatorTreeAnalysis>(function)))
          all.push_back(*found);
  if (all.empty())
    return;
  separate(all, analyses.getResult<LoopAnalysis>(function),
           analyses.getResult<DominatorTreeAnalysis>(function));
  for (unsigned count = 0; !all.empty() && count < mostVersions; ++count) {
    analyses.clear(function, "");
    SmallPtrSet<CallInst *, 16> done = {all[0].call};
    for (const Stretch &stretch : stretchesFrom(all, function, analyses)) {
      Planner planner{function, analyses, stretch, {}, {}};
      if (!planner.plan(all))
        continue;
      planner.apply();
      for (const Plan &plan : planner.plans)
        done.insert(plan.assignment->call);
      break;
    }
    erase_if(all, [&](const Assignment &own) { return done.contains(own.call); });
  }
  analyses.clear(function, "");
  analyses.invalidate(function, LoopSimplifyPass().run(function, analyses));
}
