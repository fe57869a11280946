#include "shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <deque>
#include <mutex>

using namespace mlir;

bool kilnOperationIsEffectFree(MlirOperation operation) { return isMemoryEffectFree(unwrap(operation)); }

bool kilnOperationIsSpeculatable(MlirOperation operation) { return isSpeculatable(unwrap(operation)); }

bool kilnOperationIsElementwise(MlirOperation operation) {
  return OpTrait::hasElementwiseMappableTraits(unwrap(operation)) ||
         unwrap(operation)->getName().getStringRef() == "llvm.intr.fmuladd";
}

bool kilnOperationIsIsolated(MlirOperation operation) {
  return unwrap(operation)->hasTrait<OpTrait::IsIsolatedFromAbove>();
}

MlirStringRef kilnAttributeBytes(MlirAttribute attribute) {
  ArrayRef<char> bytes;
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(attribute)))
    bytes = dense.getRawData();
  else if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute)))
    bytes = resource.getData();
  return {bytes.empty() ? "" : bytes.data(), bytes.size()};
}

void kilnEmit(MlirLocation location, MlirDiagnosticSeverity severity, MlirStringRef message) {
  if (severity == MlirDiagnosticError)
    emitError(unwrap(location), unwrap(message));
  else if (severity == MlirDiagnosticWarning)
    emitWarning(unwrap(location), unwrap(message));
  else
    emitRemark(unwrap(location), unwrap(message));
}

MlirModule kilnParseModule(MlirContext context, MlirStringRef name, MlirStringRef contents) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(unwrap(contents), unwrap(name)), {});
  return wrap(parseSourceFile<ModuleOp>(sources, unwrap(context)).release());
}

namespace {
class RustPass : public PassWrapper<RustPass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RustPass)

  explicit RustPass(KilnPass pass) : pass(pass) {
    for (const KilnPassOption &option : ArrayRef(pass.options, pass.optionCount))
      options.emplace_back(*this, unwrap(option.name), llvm::cl::desc(unwrap(option.description)),
                           llvm::cl::init(unwrap(option.initial).str()));
  }
  // MLIR copies the options' values afterwards.
  RustPass(const RustPass &other) : RustPass(other.pass) {}

  StringRef getName() const override { return unwrap(pass.name); }
  StringRef getArgument() const override { return unwrap(pass.name); }
  StringRef getDescription() const override { return unwrap(pass.description); }

  void getDependentDialects(DialectRegistry &registry) const override {
    pass.addDialects(pass.data, wrap(&registry));
    OpPassManager upstream(ModuleOp::getOperationName());
    if (succeeded(parsePassPipeline(unwrap(pass.pipeline), upstream)))
      upstream.getDependentDialects(registry);
  }

  void runOnOperation() override {
    SmallVector<MlirStringRef> values;
    for (const auto &option : options)
      values.push_back(wrap(StringRef(option.getValue())));
    if (!pass.run(pass.data, wrap(getOperation()), values.data()))
      signalPassFailure();
  }

private:
  KilnPass pass;
  std::deque<Option<std::string>> options;
};
} // namespace

void kilnRegisterPass(KilnPass pass) {
  registerPass([pass] { return std::make_unique<RustPass>(pass); });
}

bool kilnSameArchitecture(MlirStringRef left, MlirStringRef right) {
  return llvm::Triple(unwrap(left)).getArch() == llvm::Triple(unwrap(right)).getArch();
}

bool kilnDescribeCpu(MlirStringRef given, MlirStringRef cpu, MlirStringCallback callback, void *data) {
  static std::once_flag targets;
  std::call_once(targets, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargetMCs();
  });
  llvm::Triple triple(given.length ? unwrap(given).str() : llvm::sys::getDefaultTargetTriple());
  auto report = [&](const Twine &text) { callback(wrap(StringRef(text.str())), data); };
  report(triple.str());
  if (cpu.length == 0) {
    report(llvm::sys::getHostCPUName());
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      report((feature.second ? "+" : "-") + feature.first());
    return true;
  }
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  using Info = std::unique_ptr<llvm::MCSubtargetInfo>;
  if (!target || !Info(target->createMCSubtargetInfo(triple, "", ""))->isCPUStringValid(unwrap(cpu)))
    return false;
  report(unwrap(cpu));
  for (const auto &feature :
       Info(target->createMCSubtargetInfo(triple, unwrap(cpu), ""))->getEnabledProcessorFeatures())
    report(Twine("+") + feature.Key);
  return true;
}
