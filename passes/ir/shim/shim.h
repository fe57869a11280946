// What Kiln needs of MLIR and LLVM that their C APIs do not offer.

#include "mlir-c/AffineExpr.h"
#include "mlir-c/AffineMap.h"
#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"
#include "mlir-c/IntegerSet.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

bool kilnOperationIsEffectFree(MlirOperation operation);
bool kilnOperationIsSpeculatable(MlirOperation operation);
bool kilnOperationIsElementwise(MlirOperation operation);
bool kilnOperationIsIsolated(MlirOperation operation);
// Also for an operation whose results are still used inside itself or by others about to be erased.
void kilnOperationErase(MlirOperation operation);

void kilnEmit(MlirLocation location, MlirDiagnosticSeverity severity, MlirStringRef message);

// Registers every upstream dialect and pass, as mlir-opt does.
void kilnRegisterUpstream(MlirDialectRegistry registry);
// Parses text or bytecode into a verified module; null after reporting errors.
MlirOperation kilnParseModule(MlirContext context, MlirStringRef name, MlirStringRef contents);
// A lowered module as an `LLVMModuleRef` in this `LLVMContextRef`; null after reporting errors.
void *kilnTranslate(MlirOperation module, void *llvmContext);

typedef struct {
  MlirStringRef name, initial, description;
} KilnPassOption;

// A pass on modules. All that it points to lives forever.
typedef struct {
  MlirStringRef name, description;
  // Upstream passes that it runs, whose dialects must be loaded beforehand.
  MlirStringRef pipeline;
  const KilnPassOption *options;
  intptr_t optionCount;
  void (*addDialects)(MlirDialectRegistry registry);
  bool (*run)(const void *data, MlirOperation module, const MlirStringRef *optionValues);
  const void *data;
} KilnPass;

void kilnRegisterPass(KilnPass pass);
// Adds the dialects that generated code is made of.
void kilnAddGeneratedDialects(MlirDialectRegistry registry);

// Calls back with the target triple, the CPU's name and then each feature, as `+name` or `-name`. An empty
// triple or name means the host's. Returns false for a CPU that LLVM does not know.
bool kilnDescribeCpu(MlirStringRef triple, MlirStringRef cpu, MlirStringCallback callback, void *data);
bool kilnSameArchitecture(MlirStringRef left, MlirStringRef right);

#ifdef __cplusplus
}
#endif
