// What flang's debug information says of variables.

#include "flang.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"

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
