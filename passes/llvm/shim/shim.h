// What LLVM's C API has no way to do.

#include "llvm-c/Analysis.h"
#include "llvm-c/Core.h"
#include "llvm-c/DebugInfo.h"
#include "llvm-c/Linker.h"
#include "llvm-c/Target.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// A `FunctionAnalysisManager`.
typedef struct KilnOpaqueAnalyses *KilnAnalyses;
typedef struct KilnOpaqueLoop *KilnLoop;

typedef struct {
  LLVMBasicBlockRef preheader, header, latch, exiting, exit;
  KilnLoop parent;
  LLVMMetadataRef location;
} KilnLoopParts;

typedef enum { KilnEffectsNone, KilnEffectsErrno, KilnEffectsUnknown } KilnEffects;

typedef struct {
  bool reads, writes;
} KilnPointerUse;

// plugin.cpp
void kilnAddPass(void *passBuilder, bool (*run)(LLVMModuleRef, KilnAnalyses));
const char *kilnOption(const char *name);
bool kilnWantsRemarks(LLVMModuleRef module);
void kilnRemark(LLVMBasicBlockRef block, LLVMMetadataRef location, bool passed, const char *message);
void kilnReport(LLVMModuleRef module, bool isError, const char *message);
void kilnReportInFile(LLVMModuleRef module, bool isError, const char *file, const char *text, size_t offset,
                      const char *message);

// analyses.cpp
LLVMValueRef kilnCloneFunction(LLVMValueRef function);
void kilnReplaceFunction(KilnAnalyses analyses, LLVMValueRef function, LLVMValueRef replacement);
void kilnEraseFunction(KilnAnalyses analyses, LLVMValueRef function);
void kilnForget(KilnAnalyses analyses, LLVMValueRef function);
bool kilnMayInline(KilnAnalyses analyses, LLVMValueRef call);
bool kilnInline(LLVMValueRef call);
void kilnSimplify(KilnAnalyses analyses, LLVMValueRef function);
KilnLoop kilnLoopAround(KilnAnalyses analyses, LLVMBasicBlockRef block);
KilnLoopParts kilnLoopParts(KilnLoop loop);
bool kilnLoopIsParallel(KilnLoop loop);
LLVMBasicBlockRef kilnJoinAfter(KilnAnalyses analyses, LLVMBasicBlockRef block);
bool kilnMayOverwrite(KilnAnalyses analyses, LLVMValueRef store, LLVMValueRef load);
bool kilnHasNoEffects(LLVMValueRef instruction);
bool kilnCallsLibrary(KilnAnalyses analyses, LLVMValueRef call);
bool kilnIsSameOperation(LLVMValueRef left, LLVMValueRef right);
bool kilnIsNeverNegative(LLVMValueRef number, LLVMModuleRef module);
KilnEffects kilnCallEffects(LLVMValueRef call);
LLVMValueRef kilnCopyWithoutPromises(LLVMValueRef instruction);
LLVMBasicBlockRef kilnSplitBefore(LLVMValueRef instruction);
void kilnReplaceUse(LLVMUseRef use, LLVMValueRef value);
// To be freed with `LLVMDisposeMessage`.
char *kilnSourceName(LLVMValueRef global);

// attributes.cpp
void kilnInheritSettings(LLVMValueRef from, LLVMValueRef to);
// With one use for each argument.
void kilnDeclareEffects(LLVMValueRef call, const KilnPointerUse *uses, bool setsErrno);

#ifdef __cplusplus
}
#endif
