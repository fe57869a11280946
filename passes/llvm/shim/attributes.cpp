// What the new functions take over from the function whose loops they run, and what its callers may assume of
// them.

#include "shim.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

// String attributes hold the processor, the floating-point modes and ways of hardening code. These few do
// not.
static bool isInherited(StringRef key) {
  return !key.ends_with("vector-width") && !key.starts_with("dontcall-") &&
         !is_contained({"target-features", "warn-stack-size", "alloc-family", "modular-format"}, key);
}

static bool isInherited(Attribute::AttrKind kind) {
  return is_contained({Attribute::DisableSanitizerInstrumentation, Attribute::FnRetThunkExtern,
                       Attribute::NoProfile, Attribute::NoRedZone, Attribute::NoSanitizeBounds,
                       Attribute::NoSanitizeCoverage, Attribute::NullPointerIsValid, Attribute::SafeStack,
                       Attribute::SanitizeMemTag, Attribute::ShadowCallStack, Attribute::SkipProfile,
                       Attribute::SpeculativeLoadHardening, Attribute::StackAlignment,
                       Attribute::StackProtect, Attribute::StackProtectReq, Attribute::StackProtectStrong,
                       Attribute::UWTable, Attribute::VScaleRange},
                      kind);
}

void kilnInheritSettings(LLVMValueRef from, LLVMValueRef to) {
  Function &source = *unwrap<Function>(from), &target = *unwrap<Function>(to);
  for (Attribute attribute : source.getAttributes().getFnAttrs()) {
    bool isString = attribute.isStringAttribute();
    if (isString ? isInherited(attribute.getKindAsString()) : isInherited(attribute.getKindAsEnum()))
      target.addFnAttr(attribute);
  }
  if (!target.hasFnAttribute("target-features") && source.hasFnAttribute("target-features"))
    target.addFnAttr(source.getFnAttribute("target-features"));
  target.setSection(source.getSection());
}

void kilnDeclareEffects(LLVMValueRef instruction, const KilnPointerUse *uses, bool setsErrno) {
  auto &call = *unwrap<CallBase>(instruction);
  ModRefInfo all = ModRefInfo::NoModRef;
  for (unsigned number = 0; number < call.arg_size(); ++number) {
    if (!call.getArgOperand(number)->getType()->isPointerTy())
      continue;
    auto [reads, writes] = uses[number];
    all |=
        (reads ? ModRefInfo::Ref : ModRefInfo::NoModRef) | (writes ? ModRefInfo::Mod : ModRefInfo::NoModRef);
    call.addParamAttr(number, Attribute::getWithCaptureInfo(call.getContext(), CaptureInfo::none()));
    if (!reads || !writes)
      call.addParamAttr(number, reads    ? Attribute::ReadOnly
                                : writes ? Attribute::WriteOnly
                                         : Attribute::ReadNone);
  }
  call.setMemoryEffects(MemoryEffects::argMemOnly(all) |
                        MemoryEffects::errnoMemOnly(setsErrno ? ModRefInfo::Mod : ModRefInfo::NoModRef));
  for (auto kind : {Attribute::NoCallback, Attribute::NoFree, Attribute::NoSync, Attribute::NoUnwind,
                    Attribute::WillReturn})
    call.addFnAttr(kind);
}
