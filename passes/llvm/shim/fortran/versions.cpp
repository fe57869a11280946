#include "versions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

constexpr unsigned longestChain = 32, longestAddress = 10;

BranchInst *addVersion(const Stretch &stretch, ValueToValueMapTy &copies) {
  BasicBlock *first = stretch.blocks[0];
  Function *function = first->getParent();
  SmallVector<BasicBlock *> copied;
  for (BasicBlock *block : stretch.blocks)
    copies[block] = copied.emplace_back(CloneBasicBlock(block, copies, "", function));
  remapInstructionsInBlocks(copied, copies);

  BasicBlock *entry = BasicBlock::Create(function->getContext(), "", function, copied[0]);
  BranchInst::Create(copied[0], entry)->setDebugLoc(first->getTerminator()->getDebugLoc());
  Instruction *onward = stretch.test->getTerminator();
  IRBuilder<> builder(onward);
  BranchInst *choice = builder.CreateCondBr(builder.getFalse(), entry, onward->getSuccessor(0));
  onward->eraseFromParent();
  for (PHINode &phi : first->phis()) {
    auto *own = cast<PHINode>(copies[&phi]);
    int index = own->getBasicBlockIndex(stretch.loop->getLoopPreheader());
    own->setIncomingBlock(index, entry);
    own->setIncomingValue(index, &phi);
  }
  for (PHINode &phi : stretch.exit->phis())
    for (unsigned index : seq(phi.getNumIncomingValues()))
      if (stretch.blocks.contains(phi.getIncomingBlock(index))) {
        Value *copy = copies.lookup(phi.getIncomingValue(index));
        phi.addIncoming(copy ? copy : phi.getIncomingValue(index),
                        cast<BasicBlock>(copies[phi.getIncomingBlock(index)]));
      }

  SmallPtrSet<BasicBlock *, 16> inside(from_range, copied);
  inside.insert_range(stretch.blocks);
  inside.insert({stretch.test, entry});
  for (BasicBlock *block : stretch.blocks)
    for (Instruction &own : *block) {
      SmallVector<Use *> later;
      for (Use &use : own.uses()) {
        auto *user = cast<Instruction>(use.getUser());
        auto *phi = dyn_cast<PHINode>(user);
        if (!inside.contains(phi ? phi->getIncomingBlock(use) : user->getParent()))
          later.push_back(&use);
      }
      if (later.empty())
        continue;
      SSAUpdater joined;
      joined.Initialize(own.getType(), "");
      joined.AddAvailableValue(block, &own);
      joined.AddAvailableValue(cast<BasicBlock>(copies[block]), copies[&own]);
      for (Use *use : later)
        joined.RewriteUse(*use);
    }
  return choice;
}

bool Foresight::knows(Value *value, unsigned depth) {
  auto *own = dyn_cast<Instruction>(value);
  if (!own || !stretch.blocks.contains(own->getParent()))
    return true;
  if (auto known = isKnown.find(own); known != isKnown.end())
    return known->second;
  bool found = depth < longestChain;
  if (auto *load = dyn_cast<LoadInst>(own))
    found = found && load->isSimple() && load->getType()->isIntOrPtrTy() &&
            canRead(MemoryLocation::get(load), *load, depth + 1);
  else
    found = found && !isa<PHINode>(own) && own->getType()->isIntOrPtrTy() && !own->mayReadOrWriteMemory() &&
            isSafeToSpeculativelyExecute(own) &&
            all_of(own->operands(), [&](Value *it) { return knows(it, depth + 1); });
  return isKnown[own] = found;
}

bool Foresight::isDoubtful(Value *address, unsigned depth) {
  auto *own = dyn_cast<Instruction>(address);
  if (!own || !stretch.blocks.contains(own->getParent()))
    return false;
  auto isRead = [&](const MemoryLocation &it) { return !aliases.isNoAlias(it, MemoryLocation::get(own)); };
  return depth == 0 || (isa<LoadInst>(own) && own->getType()->isIntegerTy() && any_of(doubtful, isRead)) ||
         any_of(own->operands(), [&](Value *it) { return isDoubtful(it, depth - 1); });
}

bool Foresight::canRead(const MemoryLocation &place, Instruction &user, unsigned depth) {
  auto [root, offset] = addressOf(const_cast<Value *>(place.Ptr), user.getDataLayout());
  bool isVariable = isa<GlobalVariable, AllocaInst>(root) || testsForAbsence(root);
  bool isReached = postDominators.dominates(user.getParent(), stretch.test);
  // The cells of an array may be written, or allocated, by what the second version leaves out.
  auto *argument = dyn_cast<Argument>(root);
  bool isCell = !isVariable && !(argument && argument->hasNoAliasAttr()) && isa<LoadInst>(user) &&
                !reachesDescriptor(user);
  return (isVariable || isReached) && !isCell && knows(root, depth) && !isDoubtful(root, longestAddress) &&
         none_of(stores, [&](Instruction *store) { return isModSet(aliases.getModRefInfo(store, place)); });
}

Value *Foresight::compute(IRBuilder<> &builder, Value *value) {
  auto *own = dyn_cast<Instruction>(value);
  if (!own || !stretch.blocks.contains(own->getParent()))
    return value;
  if (auto *load = dyn_cast<LoadInst>(own))
    return read(builder, load->getPointerOperand(), 0, load->getType(), load->getAAMetadata());
  if (Value *known = computed.lookup(own))
    return known;
  Instruction *copy = own->clone();
  for (Use &operand : copy->operands())
    operand = compute(builder, operand);
  copy->dropPoisonGeneratingAnnotations();
  return computed[own] = builder.Insert(copy);
}

Value *&Foresight::contents(IRBuilder<> &builder, Value *pointer, int64_t offset, Type *type) {
  Address address = addressOf(pointer, stretch.test->getDataLayout());
  Value *argument = argumentOrZeros(address.root);
  return places[{argument ? argument : compute(builder, address.root), address.offset + offset, type}];
}

Value *Foresight::read(IRBuilder<> &builder, Value *pointer, int64_t offset, Type *type, AAMDNodes tags) {
  Value *&known = contents(builder, pointer, offset, type);
  if (!known) {
    Address address = addressOf(pointer, stretch.test->getDataLayout());
    Value *place = builder.CreateConstGEP1_64(builder.getInt8Ty(), compute(builder, address.root),
                                              address.offset + offset);
    LoadInst *load = builder.CreateAlignedLoad(type, place, Align(1));
    load->setAAMetadata(tags);
    known = load;
  }
  return known;
}
