// What Kiln needs of MLIR and LLVM that their C APIs do not offer.

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

bool kilnOperationIsEffectFree(MlirOperation operation);
bool kilnOperationIsSpeculatable(MlirOperation operation);
bool kilnOperationIsElementwise(MlirOperation operation);
bool kilnOperationIsIsolated(MlirOperation operation);

MlirStringRef kilnAttributeBytes(MlirAttribute attribute);

void kilnEmit(MlirLocation location, MlirDiagnosticSeverity severity, MlirStringRef message);

// Parses text or bytecode into a verified module; null after reporting errors. The C API either names no
// file in its locations, or wants the text to be one operation.
MlirModule kilnParseModule(MlirContext context, MlirStringRef name, MlirStringRef contents);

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
  void (*addDialects)(const void *data, MlirDialectRegistry registry);
  bool (*run)(const void *data, MlirOperation module, const MlirStringRef *optionValues);
  const void *data;
} KilnPass;

void kilnRegisterPass(KilnPass pass);

// Calls back with the target triple, the CPU's name and then each feature, as `+name` or `-name`. An empty
// triple or name means the host's. Returns false for a CPU that LLVM does not know.
bool kilnDescribeCpu(MlirStringRef triple, MlirStringRef cpu, MlirStringCallback callback, void *data);
bool kilnSameArchitecture(MlirStringRef left, MlirStringRef right);

#ifdef __cplusplus
}
#endif
