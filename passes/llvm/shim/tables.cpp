// Unrolls the short loops that take offsets from a constant table, so that their subscripts become affine.

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/GlobalStatus.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

// A neighbourhood of 3 x 3 x 3 fits.
constexpr unsigned mostTrips = 27, mostInstructions = 1200;

static GlobalVariable *asConstantTable(Value *object) {
  auto *global = dyn_cast<GlobalVariable>(object);
  if (!global || !global->hasDefinitiveInitializer())
    return nullptr;
  GlobalStatus status;
  bool isNeverWritten = global->hasLocalLinkage() && !GlobalStatus::analyzeGlobal(global, status) &&
                        status.StoredType == GlobalStatus::NotStored;
  return global->isConstant() || isNeverWritten ? global : nullptr;
}

// The table that a pointer leads into. A local one is a copy, which nothing else writes.
static GlobalVariable *tableBehind(Value *pointer) {
  Value *object = getUnderlyingObject(pointer);
  if (!isa<AllocaInst>(object))
    return asConstantTable(object);
  GlobalVariable *table = nullptr;
  for (SmallVector<Value *> pointers = {object}; !pointers.empty();)
    for (User *user : pointers.pop_back_val()->users()) {
      auto *copy = dyn_cast<MemCpyInst>(user);
      if (isa<GetElementPtrInst>(user))
        pointers.push_back(user);
      else if (copy && !table && copy->getRawDest() == object && asConstantTable(copy->getRawSource()))
        table = cast<GlobalVariable>(copy->getRawSource());
      else if (!isa<LoadInst, LifetimeIntrinsic>(user))
        return nullptr;
    }
  return table;
}

static bool leadsToAddress(Instruction &entry) {
  SetVector<Value *> values;
  values.insert(&entry);
  for (size_t next = 0; next < values.size() && next < mostInstructions; ++next)
    for (User *user : values[next]->users()) {
      if (isa<GetElementPtrInst>(user))
        return true;
      if (isa<BinaryOperator, CastInst, SelectInst, PHINode>(user) && user->getType()->isIntegerTy())
        values.insert(user);
    }
  return false;
}

// LLVM evaluates a function of constants itself, and not always to the library's last bit.
static bool mayFoldInexactly(Instruction &own) {
  auto *call = dyn_cast<CallBase>(&own);
  return call &&
         (!isa<IntrinsicInst>(call) ||
          (call->getType()->isFloatingPointTy() &&
           !is_contained({Intrinsic::fmuladd, Intrinsic::fabs, Intrinsic::sqrt}, call->getIntrinsicID())));
}

// Empty unless the loop is worth unrolling.
static SmallVector<GlobalVariable *> tablesOf(Loop &loop, unsigned trips, ScalarEvolution &evolution) {
  SmallVector<GlobalVariable *> tables;
  unsigned size = 0;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &own : *block) {
      size += trips;
      if (size > mostInstructions || mayFoldInexactly(own))
        return {};
      auto *load = dyn_cast<LoadInst>(&own);
      GlobalVariable *table = load && load->isSimple() && load->getType()->isIntegerTy()
                                  ? tableBehind(load->getOperand(0))
                                  : nullptr;
      auto *entries =
          table
              ? dyn_cast<SCEVAddRecExpr>(evolution.removePointerBase(evolution.getSCEV(load->getOperand(0))))
              : nullptr;
      if (entries && entries->getLoop() == &loop && all_of(entries->operands(), IsaPred<SCEVConstant>) &&
          leadsToAddress(own))
        tables.push_back(table);
    }
  return tables;
}

struct LoopOverTables {
  Loop *loop;
  // The test at the top runs once more than the body.
  unsigned tests;
  SmallVector<GlobalVariable *> tables;
};

// Those that leave a nest around them.
static SmallVector<LoopOverTables> loopsOverTables(FunctionAnalysisManager &analyses, Function &function) {
  SmallVector<LoopOverTables> found;
  for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (!loop->isInnermost() || loop->getLoopDepth() < 3 || !loop->isLoopSimplifyForm())
      continue;
    auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    if (unsigned tests = evolution.getSmallConstantTripCount(loop); tests > 0 && tests <= mostTrips + 1)
      if (SmallVector<GlobalVariable *> tables = tablesOf(*loop, tests, evolution); !tables.empty())
        found.push_back({loop, tests, tables});
  }
  return found;
}

extern "C" {

bool kilnHasLoopOverTables(FunctionAnalysisManager &analyses, Function &function) {
  return !loopsOverTables(analyses, function).empty();
}

void kilnUnrollOverTables(FunctionAnalysisManager &analyses, Function &function, Function &mark) {
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  auto &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  for (auto [loop, tests, tables] : loopsOverTables(analyses, function)) {
    for (GlobalVariable *table : tables)
      table->setConstant(true);
    IRBuilder<>(loop->getLoopPreheader()->getTerminator()).CreateCall(&mark);
    formLCSSA(*loop, dominators, &loops, &evolution);
    UnrollLoopOptions options = {};
    options.Count = tests;
    options.Force = options.ForgetAllSCEV = true;
    UnrollLoop(loop, options, &loops, &evolution, &dominators,
               &analyses.getResult<AssumptionAnalysis>(function),
               &analyses.getResult<TargetIRAnalysis>(function), nullptr, /*PreserveLCSSA=*/false);
  }
  analyses.clear(function, "");
}
}
