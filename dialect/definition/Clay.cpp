// The dialect's hooks, and the C functions behind `src/lib.rs`.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"

#include "ClayDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "ClayAttributes.h.inc"

#include "ClayDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "ClayAttributes.cpp.inc"

using namespace mlir;
using namespace clay;

// Defined in Rust, which has the language's parser. Answers with the text as it is printed and returns null,
// or answers with a message and returns the place of the mistake.
extern "C" const char *kilnClayParse(MlirStringRef text, MlirStringCallback answer, void *data);

void ClayDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ClayAttributes.cpp.inc"
      >();
}

LogicalResult ClayDialect::verifyOperationAttribute(Operation *operation, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  if (name == "clay.fused")
    return success();
  if (name == "clay.name" || name == "clay.arrays" || name == "clay.source")
    return isa<StringAttr>(attribute.getValue())
               ? success()
               : operation->emitError() << "`" << name << "` must be a string";
  if (name != "clay.script" && name != "clay.applied")
    return operation->emitError() << "`" << name
                                  << "` is not `clay.script`, `clay.applied`, `clay.name`, `clay.arrays`, "
                                     "`clay.source` or `clay.fused`";
  if (!isa<ScriptAttr>(attribute.getValue()))
    return operation->emitError() << "`" << name << "` must be a `#clay.script<...>`";
  return success();
}

Attribute ClayDialect::parseAttribute(DialectAsmParser &parser, Type) const {
  // MLIR has found where the attribute ends, and goes on from there.
  StringRef written = parser.getFullSymbolSpec();
  std::string answer;
  auto keep = [](MlirStringRef text, void *into) { *static_cast<std::string *>(into) = unwrap(text); };
  if (const char *mistake = kilnClayParse(wrap(written), keep, &answer))
    return parser.emitError(SMLoc::getFromPointer(mistake), answer), Attribute();
  if (StringRef(answer).starts_with("script"))
    return ScriptAttr::get(getContext(), answer);
  return PartAttr::get(getContext(), answer);
}

void ClayDialect::printAttribute(Attribute attribute, DialectAsmPrinter &printer) const {
  if (auto part = dyn_cast<PartAttr>(attribute))
    return void(printer << part.getText());
  auto [items, end] = cast<ScriptAttr>(attribute).getText().rsplit('\n');
  printer.increaseIndent();
  llvm::interleave(
      llvm::split(items, '\n'), [&](StringRef line) { printer << line; }, [&] { printer.printNewline(); });
  printer.decreaseIndent();
  printer.printNewline();
  printer << end;
}

extern "C" void kilnClayRegister(MlirDialectRegistry registry) { unwrap(registry)->insert<ClayDialect>(); }

extern "C" MlirAttribute kilnClayScriptGet(MlirContext context, MlirStringRef text) {
  return wrap(ScriptAttr::get(unwrap(context), unwrap(text)));
}

// Empty for any other attribute.
extern "C" MlirStringRef kilnClayScriptText(MlirAttribute attribute) {
  auto script = dyn_cast<ScriptAttr>(unwrap(attribute));
  return wrap(script ? script.getText() : "");
}
