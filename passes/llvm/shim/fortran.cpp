// What flang's IR needs before it is raised, and what its debug information says of variables.

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"

using namespace llvm;

// A descriptor has this many bytes in front of its dimensions, and as many for each of those.
constexpr int64_t dimensionBytes = 24;
// Descriptors further into a derived type are read only where the source reads them.
constexpr int64_t absentBytes = 4096;
constexpr StringLiteral absentName = "kiln.absent";

struct Address {
  Value *root;
  int64_t offset;
};

static Address addressOf(Value *pointer, const DataLayout &layout) {
  APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  Value *root = pointer->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
  return {root, offset.getSExtValue()};
}

// What `root` points to, unless zeros stand in for that.
static Value *argumentOrZeros(Value *root) {
  auto *choice = dyn_cast<SelectInst>(root);
  return choice && choice->getTrueValue()->getName() == absentName ? choice->getFalseValue() : nullptr;
}

static bool testsForAbsence(Value *root) {
  Value *argument = argumentOrZeros(root);
  auto *test = argument ? dyn_cast<ICmpInst>(cast<SelectInst>(root)->getCondition()) : nullptr;
  return test && test->getOperand(0) == argument;
}

static bool readsDescriptor(LoadInst &load) {
  MDNode *tag = load.getMetadata(LLVMContext::MD_tbaa);
  auto *type = tag ? dyn_cast<MDNode>(tag->getOperand(0)) : nullptr;
  auto *name = type ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  return name && name->getString() == "descriptor member";
}

static Type *partOfComplex(Type *type) {
  auto *pair = dyn_cast<StructType>(type);
  bool isComplex = pair && pair->getNumElements() == 2 && pair->containsHomogeneousTypes() &&
                   pair->getElementType(0)->isFloatingPointTy();
  return isComplex ? pair->getElementType(0) : nullptr;
}

// flang moves a complex number in one piece. As two cells of a row, it is like any other data.
static void splitComplexAccesses(Function &function) {
  for (Instruction &access : make_early_inc_range(instructions(function))) {
    Value *pointer = getLoadStorePointerOperand(&access);
    Type *part = pointer ? partOfComplex(getLoadStoreType(&access)) : nullptr;
    if (!part || access.isVolatile() || access.isAtomic())
      continue;
    IRBuilder<> builder(&access);
    Value *whole = PoisonValue::get(getLoadStoreType(&access));
    for (unsigned index : {0, 1}) {
      Value *cell = builder.CreateConstGEP2_32(ArrayType::get(part, 2), pointer, 0, index);
      Align alignment =
          commonAlignment(getLoadStoreAlignment(&access), index * part->getScalarSizeInBits() / 8);
      Instruction *own;
      if (auto *store = dyn_cast<StoreInst>(&access)) {
        Value *number = builder.CreateExtractValue(store->getValueOperand(), index);
        own = builder.CreateAlignedStore(number, cell, alignment);
      } else {
        own = builder.CreateAlignedLoad(part, cell, alignment);
        whole = builder.CreateInsertValue(whole, own, index);
      }
      own->copyMetadata(access, {LLVMContext::MD_tbaa, LLVMContext::MD_access_group});
    }
    if (isa<LoadInst>(access))
      access.replaceAllUsesWith(whole);
    access.eraseFromParent();
  }
}

static GlobalVariable *zeros(Module &module) {
  Type *bytes = ArrayType::get(Type::getInt8Ty(module.getContext()), absentBytes);
  return module.getOrInsertGlobal(absentName, bytes, [&] {
    auto *made = new GlobalVariable(module, bytes, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                                    Constant::getNullValue(bytes), absentName);
    made->setAlignment(Align(16));
    return made;
  });
}

// An optional argument may be null. With zeros in its place, its descriptors can be read in front of any
// loop.
static void makeDescriptorsReadable(Function &function) {
  Module &module = *function.getParent();
  DenseMap<Value *, Value *> readable;
  for (Instruction &instruction : instructions(function)) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || !load->isSimple() || !readsDescriptor(*load))
      continue;
    auto [root, offset] = addressOf(load->getPointerOperand(), module.getDataLayout());
    int64_t end = offset + module.getDataLayout().getTypeStoreSize(load->getType());
    if (!isa<Argument>(root) || offset < 0 || end > absentBytes)
      continue;
    Value *&own = readable[root];
    if (!own) {
      IRBuilder<> entry(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      own = entry.CreateSelect(entry.CreateIsNull(root), zeros(module), root);
    }
    IRBuilder<> builder(load);
    load->setOperand(0, builder.CreateConstGEP1_64(builder.getInt8Ty(), own, offset));
  }
}

// What SROA leaves of the copy that flang makes of a descriptor at each access.
static void eraseUnreadCopies(Function &function) {
  SmallVector<Instruction *> copies;
  for (Instruction &variable : function.getEntryBlock()) {
    auto onlyFills = [](Use &use) {
      auto *copy = dyn_cast<MemCpyInst>(use.getUser());
      return copy && !copy->isVolatile() && use.getOperandNo() == 0;
    };
    if (isa<AllocaInst>(variable) && all_of(variable.uses(), onlyFills))
      for (User *copy : variable.users())
        copies.push_back(cast<Instruction>(copy));
  }
  for (Instruction *copy : copies)
    copy->eraseFromParent();
}

// flang builds a descriptor on a constant, in which CSE does not look for the size of a cell.
static void foldFields(Function &function) {
  for (Instruction &own : instructions(function))
    if (auto *field = dyn_cast<ExtractValueInst>(&own))
      if (Value *known = FindInsertedValue(field->getAggregateOperand(), field->getIndices()))
        field->replaceAllUsesWith(known);
}

static bool calls(Value *value, StringRef name) {
  auto *call = dyn_cast<CallInst>(value);
  return call && call->getCalledFunction() && call->getCalledFunction()->getName() == name;
}

// Whether it serves only to reach cells, and `release` to free them.
static bool staysInSight(Value *pointer, CallInst *&release) {
  return all_of(pointer->uses(), [&](Use &use) {
    User *user = use.getUser();
    if (calls(user, "free"))
      return !std::exchange(release, cast<CallInst>(user));
    if (isa<StoreInst>(user))
      return use.getOperandNo() == StoreInst::getPointerOperandIndex();
    return isa<LoadInst>(user) || (isa<GetElementPtrInst>(user) && staysInSight(user, release));
  });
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

  // The trips that are left, if the loop is left only when there are none.
  PHINode *trips() {
    using namespace PatternMatch;
    Value *left;
    BasicBlock *body;
    auto test =
        m_Br(m_SpecificICmp(ICmpInst::ICMP_SGT, m_Value(left), m_Zero()), m_BasicBlock(body), m_BasicBlock());
    if (loop.getExitingBlock() != loop.getHeader() || !match(loop.getHeader()->getTerminator(), test))
      return nullptr;
    auto *phi = dyn_cast<PHINode>(left);
    return phi && phi->getParent() == loop.getHeader() && loop.contains(body) ? phi : nullptr;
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
                              (isReadable ||
                               (isInEachStep(*load) && load->getParent() != loop.getHeader() && trips())) &&
                              !hasAny(overwrites)
                        : !isa<PHINode>(own) && !own->getType()->isFloatingPointTy() &&
                              !own->mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(own);
    if (!mayMove || depth > 32 || !all_of(own->operands(), [&](Value *it) { return hoist(it, depth + 1); }))
      return false;
    IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
    if (load && !isReadable) {
      // The source reads nothing if there is no step.
      Value *count = trips()->getIncomingValueForBlock(loop.getLoopPreheader());
      Value *isIdle = builder.CreateICmpSLE(count, Constant::getNullValue(count->getType()));
      load->setOperand(0, builder.CreateSelect(isIdle, zeros(*load->getModule()), load->getOperand(0)));
    }
    own->moveBefore(builder.GetInsertPoint());
    return true;
  }
};

// The temporary of an array assignment is allocated in each step of a time loop, which could then not be
// modelled.
static void hoistTemporaries(Function &function, FunctionAnalysisManager &analyses) {
  SmallVector<Instruction *> allocations;
  for (Instruction &own : instructions(function))
    if (calls(&own, "malloc"))
      allocations.push_back(&own);
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  for (Instruction *allocation : allocations) {
    CallInst *release = nullptr;
    if (!staysInSight(allocation, release) || !release || release->getArgOperand(0) != allocation)
      continue;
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

struct Variable {
  std::string name;
  DIType *type;
  // Into it, in bytes.
  int64_t offset;
};

static std::optional<Variable> declaredAt(Value *root, int64_t offset) {
  if (auto *global = dyn_cast<GlobalVariable>(root)) {
    SmallVector<DIGlobalVariableExpression *> members;
    global->getDebugInfo(members);
    // A common block has several.
    std::optional<Variable> nearest;
    for (DIGlobalVariableExpression *member : members) {
      int64_t start = 0;
      member->getExpression()->extractIfOffset(start);
      if (start <= offset && (!nearest || offset - start < nearest->offset))
        nearest = {member->getVariable()->getName().str(), member->getVariable()->getType(), offset - start};
    }
    return nearest;
  }
  SmallVector<DbgVariableRecord *> records;
  if (isa<Instruction, Argument>(root))
    findDbgUsers(root, records);
  for (DbgVariableRecord *record : records) {
    auto fragment = record->getExpression()->getFragmentInfo();
    if (!record->getVariable()->isArtificial() && (!fragment || fragment->OffsetInBits == 0))
      return Variable{record->getVariable()->getName().str(), record->getVariable()->getType(), offset};
  }
  return std::nullopt;
}

// The variable, or the component of one, that a value is, points into or is read from.
static std::optional<Variable> variableOf(Value *value, const DataLayout &layout, int64_t further = 0,
                                          unsigned depth = 0) {
  auto [root, offset] = value->getType()->isPointerTy() ? addressOf(value, layout) : Address{value, 0};
  offset += further;
  if (Value *argument = argumentOrZeros(root))
    root = argument;
  std::optional<Variable> found = declaredAt(root, offset);
  if (auto *load = dyn_cast<LoadInst>(root); !found && load && depth < 8) {
    found = variableOf(load->getPointerOperand(), layout, 0, depth + 1);
    if (found && load->getType()->isPointerTy())
      found->offset = offset;
  }
  while (found) {
    if (auto *pointer = dyn_cast_or_null<DIDerivedType>(found->type)) {
      found->type = pointer->getBaseType();
      continue;
    }
    auto *whole = dyn_cast_or_null<DICompositeType>(found->type);
    DIDerivedType *component = nullptr;
    if (whole && whole->getTag() == dwarf::DW_TAG_structure_type)
      for (DINode *element : whole->getElements())
        if (auto *own = dyn_cast<DIDerivedType>(element);
            own && int64_t(own->getOffsetInBits() / 8) <= found->offset)
          component = own;
    if (!component)
      break;
    found = {found->name + "_" + component->getName().str(), component->getBaseType(),
             found->offset - int64_t(component->getOffsetInBits() / 8)};
  }
  return found;
}

extern "C" {

void kilnPrepareFortran(Function &function) { splitComplexAccesses(function); }

void kilnTidyFortran(FunctionAnalysisManager &analyses, Function &function) {
  eraseUnreadCopies(function);
  foldFields(function);
  makeDescriptorsReadable(function);
  // Sizes are read again wherever they are used, and must be seen to be the same.
  analyses.invalidate(function, EarlyCSEPass(/*UseMemorySSA=*/true).run(function, analyses));
  hoistTemporaries(function, analyses);
  analyses.clear(function, "");
}

Address kilnAddress(Value &pointer, Module &module) { return addressOf(&pointer, module.getDataLayout()); }

bool kilnIsNeverAbsent(Value &root) { return testsForAbsence(&root); }

char *kilnVariableName(Value &value, Module &module) {
  std::optional<Variable> found = variableOf(&value, module.getDataLayout());
  if (!found)
    return nullptr;
  auto *array = dyn_cast_or_null<DICompositeType>(found->type);
  if (array && array->getRawDataLocation() && found->offset >= dimensionBytes && isa<LoadInst>(value) &&
      value.getType()->isIntegerTy()) {
    const char *fields[] = {"_lbound", "_size", "_stride"};
    found->name +=
        fields[found->offset % dimensionBytes / 8] + std::to_string(found->offset / dimensionBytes);
  }
  return strdup(found->name.c_str());
}

// Gives the rank, or 0 if a bound is a variable. One that is in a descriptor comes as the least number.
size_t kilnLowerBounds(Value &base, int64_t offset, Module &module, int64_t *bounds, size_t most) {
  std::optional<Variable> found = variableOf(&base, module.getDataLayout(), offset);
  auto *array = found && found->offset == 0 ? dyn_cast_or_null<DICompositeType>(found->type) : nullptr;
  if (!array || array->getTag() != dwarf::DW_TAG_array_type || array->getElements().size() > most)
    return 0;
  for (auto [dimension, element] : enumerate(array->getElements())) {
    auto *range = dyn_cast<DISubrange>(element);
    auto *constant = range ? dyn_cast_if_present<ConstantInt *>(range->getLowerBound()) : nullptr;
    if (array->getRawAllocated() || array->getRawAssociated())
      bounds[dimension] = INT64_MIN;
    else if (range && (constant || !range->getRawLowerBound()))
      bounds[dimension] = constant ? constant->getSExtValue() : 1;
    else
      return 0;
  }
  return array->getElements().size();
}

char *kilnFileOfUnit(Module &module) {
  // The module's own list leaves out units that serve only remarks.
  NamedMDNode *units = module.getNamedMetadata("llvm.dbg.cu");
  if (!units || units->getNumOperands() == 0)
    return nullptr;
  auto *unit = cast<DICompileUnit>(units->getOperand(0));
  SmallString<128> path(unit->getFilename());
  sys::path::make_absolute(unit->getDirectory(), path);
  return strdup(path.c_str());
}
}
