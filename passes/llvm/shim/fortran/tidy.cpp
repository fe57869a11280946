// What flang's IR needs before it is raised.

#include "flang.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Utils/Local.h"

// Descriptors further into a derived type are read only where the source reads them.
constexpr int64_t absentBytes = 4096;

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

GlobalVariable *zeros(Module &module) {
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
    if (!load || !load->isSimple() || !reachesDescriptor(*load))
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
  SmallVector<WeakTrackingVH> folded;
  for (Instruction &own : instructions(function))
    if (auto *field = dyn_cast<ExtractValueInst>(&own))
      if (Value *known = FindInsertedValue(field->getAggregateOperand(), field->getIndices())) {
        field->replaceAllUsesWith(known);
        folded.emplace_back(field);
      }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(folded);
}

extern "C" {

void kilnPrepareFortran(Function &function) { splitComplexAccesses(function); }

void kilnTidyFortran(FunctionAnalysisManager &analyses, Function &function) {
  eraseUnreadCopies(function);
  foldFields(function);
  makeDescriptorsReadable(function);
  // Sizes are read again wherever they are used, and must be seen to be the same.
  auto merge = [&] {
    analyses.clear(function, "");
    analyses.invalidate(function, EarlyCSEPass(/*UseMemorySSA=*/true).run(function, analyses));
  };
  merge();
  if (inlineOperands(function, analyses)) {
    for (BasicBlock &block : function)
      ConstantFoldTerminator(&block);
    removeUnreachableBlocks(function);
    merge();
  }
  indexStacksByIteration(function, analyses);
  versionAssignments(function, analyses);
  merge();
  hoistTemporaries(function, analyses);
  analyses.clear(function, "");
}

Address kilnAddress(Value &pointer, Module &module) { return addressOf(&pointer, module.getDataLayout()); }

bool kilnIsNeverAbsent(Value &root) { return testsForAbsence(&root); }
}
