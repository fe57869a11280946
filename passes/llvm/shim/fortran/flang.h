// What flang's IR looks like, and the rewrites of it that have files of their own.

#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

using namespace llvm;

// A descriptor has this many bytes in front of its dimensions, and as many for each of those.
constexpr int64_t dimensionBytes = 24;
constexpr StringLiteral absentName = "kiln.absent";

struct Address {
  Value *root;
  int64_t offset;
};

inline Address addressOf(Value *pointer, const DataLayout &layout) {
  APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  Value *root = pointer->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
  return {root, offset.getSExtValue()};
}

// What `root` points to, unless zeros stand in for that.
inline Value *argumentOrZeros(Value *root) {
  auto *choice = dyn_cast<SelectInst>(root);
  return choice && choice->getTrueValue()->getName() == absentName ? choice->getFalseValue() : nullptr;
}

inline bool testsForAbsence(Value *root) {
  Value *argument = argumentOrZeros(root);
  auto *test = argument ? dyn_cast<ICmpInst>(cast<SelectInst>(root)->getCondition()) : nullptr;
  return test && test->getOperand(0) == argument;
}

// Where flang's aliasing rules put what an access reaches, such as "descriptor member".
inline StringRef kindOfData(const Instruction &access) {
  MDNode *tag = access.getMetadata(LLVMContext::MD_tbaa);
  auto *type = tag ? dyn_cast<MDNode>(tag->getOperand(0)) : nullptr;
  auto *name = type ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  return name ? name->getString() : "";
}

inline bool reachesDescriptor(const Instruction &access) { return kindOfData(access) == "descriptor member"; }

// A variable of the program's would have its name behind the slash.
inline bool reachesTemporary(const Instruction &access) { return kindOfData(access) == "allocated data/"; }

inline bool calls(Value *value, StringRef name) {
  auto *call = dyn_cast<CallInst>(value);
  return call && call->getCalledFunction() && call->getCalledFunction()->getName() == name;
}

// The loads and stores of an allocation's cells, and the call that frees them.
struct Cells {
  SmallVector<Instruction *> accesses;
  CallInst *release = nullptr;
};

// Nothing if the pointer serves anything else, `allowed` aside.
std::optional<Cells> cellsOf(Instruction &allocation, const User *allowed = nullptr);

SmallVector<Instruction *> allocationsOf(Function &function);

// What counts the trips down, if the loop is left only when there are none.
PHINode *tripsLeft(Loop &loop);

GlobalVariable *zeros(Module &module);

void versionAssignments(Function &function, FunctionAnalysisManager &analyses);
// Says whether it has. The loops that it leaves without a step are then still to be removed.
bool inlineOperands(Function &function, FunctionAnalysisManager &analyses);
void indexStacksByIteration(Function &function, FunctionAnalysisManager &analyses);
void hoistTemporaries(Function &function, FunctionAnalysisManager &analyses);
