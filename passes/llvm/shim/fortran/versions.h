// Gives a stretch of code a second version, for which a test in front makes sure of something.

#pragma once

#include "flang.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"
#include <map>

// Blocks that are entered through the first, and left for `exit`.
struct Stretch {
  SetVector<BasicBlock *> blocks;
  BasicBlock *exit;
  // It ends where the test is to stand. In a loop it starts the body, so that any step can change over.
  BasicBlock *test;
  // If the stretch is one.
  Loop *loop;
};

// Gives the branch to the copy, whose condition is still to be set.
BranchInst *addVersion(const Stretch &stretch, ValueToValueMapTy &copies);

// Finds and computes the values of a stretch that the test can know.
class Foresight {
public:
  // `stores` are those that the second version keeps. The `doubtful` places stay the same only if the test
  // passes.
  Foresight(const Stretch &stretch, SmallVector<Instruction *> stores, SmallVector<MemoryLocation> doubtful,
            AAResults &aliases, PostDominatorTree &postDominators)
      : stretch(stretch), stores(stores), doubtful(doubtful), aliases(aliases),
        postDominators(postDominators) {}

  bool knows(Value *value, unsigned depth = 0);
  // Whether the test can read what `user` finds at this place.
  bool canRead(const MemoryLocation &place, Instruction &user, unsigned depth = 0);

  // For what it `knows`.
  Value *compute(IRBuilder<> &builder, Value *value);
  // The value that stands for all reads of a place, null until there is one.
  Value *&contents(IRBuilder<> &builder, Value *pointer, int64_t offset, Type *type);
  Value *read(IRBuilder<> &builder, Value *pointer, int64_t offset, Type *type, AAMDNodes tags);

private:
  bool isDoubtful(Value *address, unsigned depth);

  const Stretch &stretch;
  SmallVector<Instruction *> stores;
  SmallVector<MemoryLocation> doubtful;
  AAResults &aliases;
  PostDominatorTree &postDominators;
  DenseMap<Value *, bool> isKnown;
  DenseMap<Value *, Value *> computed;
  std::map<std::tuple<Value *, int64_t, Type *>, Value *> places;
};
