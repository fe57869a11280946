// The dialect's text form, and the C functions behind `src/raw.rs`.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/JSON.h"

#include "ClayDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "ClayAttributes.h.inc"

#include "ClayDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "ClayAttributes.cpp.inc"

using namespace mlir;
using namespace clay;
using Attributes = SmallVector<Attribute>;

// Defined in Rust, which has the language's signatures. Calls back once, if the call is wrong.
extern "C" void kilnClayCheck(const MlirAttribute *parts, MlirStringCallback complain, void *data);

void ClayDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ClayAttributes.cpp.inc"
      >();
}

LogicalResult ClayDialect::verifyOperationAttribute(Operation *operation, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  if (name == "clay.name" || name == "clay.arrays")
    return isa<StringAttr>(attribute.getValue())
               ? success()
               : operation->emitError() << "`" << name << "` must be a string";
  if (name != "clay.script" && name != "clay.applied")
    return operation->emitError() << "`" << name
                                  << "` is not `clay.script`, `clay.applied`, `clay.name` or `clay.arrays`";
  if (!isa<ScriptAttr>(attribute.getValue()))
    return operation->emitError() << "`" << name << "` must be a `#clay.script<...>`";
  return success();
}

LogicalResult DirectiveAttr::verify(function_ref<InFlightDiagnostic()> emitError, StringAttr variable,
                                    StringAttr callee, ArrayAttr arguments, StringAttr reason) {
  auto parts =
      llvm::map_to_vector(Attributes{variable, callee, arguments, reason}, [](auto it) { return wrap(it); });
  std::string complaint;
  auto keep = [](MlirStringRef text, void *into) { *static_cast<std::string *>(into) = unwrap(text); };
  kilnClayCheck(parts.data(), keep, &complaint);
  if (complaint.empty())
    return success();
  return emitError() << complaint;
}

// Printing.

static void printValue(AsmPrinter &printer, Attribute value) {
  auto printAll = [&](Attribute items) {
    llvm::interleaveComma(cast<ArrayAttr>(items), printer,
                          [&](Attribute item) { printValue(printer, item); });
  };
  TypeSwitch<Attribute>(value)
      .Case([&](IntegerAttr number) { printer.getStream() << number.getInt(); })
      .Case([&](StringAttr text) { printer.printString(text); })
      .Case([&](NameAttr name) { printer << name.getText().getValue(); })
      .Case([&](ArrayAttr items) { printer << "[", printAll(items), printer << "]"; })
      .Case([&](ConstraintAttr constraint) {
        printer << "{", llvm::interleave(constraint.getGroups(), printer, printAll, "|"), printer << "}";
      });
}

static void printDirective(AsmPrinter &printer, DirectiveAttr directive) {
  bool assigns = !directive.getVariable().empty(), isCall = !assigns || directive.getCallee() != "let";
  if (assigns)
    printer << directive.getVariable().getValue() << " = ";
  if (isCall)
    printer << directive.getCallee().getValue() << "(";
  llvm::interleaveComma(directive.getArguments(), printer,
                        [&](Attribute value) { printValue(printer, value); });
  if (isCall)
    printer << ")";
  if (!directive.getReason().empty())
    printer << "  " << directive.getReason();
}

void NameAttr::print(AsmPrinter &printer) const {
  printer << "<", printValue(printer, *this), printer << ">";
}

void ConstraintAttr::print(AsmPrinter &printer) const {
  printer << "<", printValue(printer, *this), printer << ">";
}

void DirectiveAttr::print(AsmPrinter &printer) const {
  printer << "<", printDirective(printer, *this), printer << ">";
}

void ScriptAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printer.increaseIndent();
  for (Attribute note : getNotes())
    printer.printNewline(), printer << "note " << note;
  if (!getFingerprint().empty())
    printer.printNewline(), printer << "fingerprint " << getFingerprint();
  for (Attribute directive : getDirectives())
    printer.printNewline(), printDirective(printer, cast<DirectiveAttr>(directive));
  printer.decreaseIndent();
  printer.printNewline();
  printer << ">";
}

// Parsing. Each function gives null after an error.

static Attribute parseInteger(AsmParser &parser) {
  int64_t number;
  return parser.parseInteger(number) ? Attribute() : parser.getBuilder().getI64IntegerAttr(number);
}

static bool isAt(AsmParser &parser, StringRef letters) {
  return letters.contains(*parser.getCurrentLocation().getPointer());
}

// MLIR's escapes can spell any bytes, but a script is text.
static StringAttr parseText(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  std::string text;
  if (parser.parseString(&text))
    return {};
  if (!llvm::json::isUTF8(text))
    return parser.emitError(start, "this string is not valid UTF-8"), StringAttr();
  return parser.getBuilder().getStringAttr(text);
}

// The name that starts with `word`. MLIR's lexer takes the `0.` of `S1:0.k` for a float.
static Attribute parseName(AsmParser &parser, StringRef word) {
  Builder &builder = parser.getBuilder();
  if (word == "true" || word == "false")
    return builder.getI64IntegerAttr(word == "true");
  if (parser.parseOptionalColon())
    return NameAttr::get(parser.getContext(), builder.getStringAttr(word));
  const char *start = parser.getCurrentLocation().getPointer(), *end = start;
  // All that those tokens can hold is kept, for the verifier to judge.
  while (llvm::isAlnum(*end) || StringRef("_.$+-").contains(*end))
    ++end;
  StringRef piece(start, end - start), loop;
  double ignored;
  if (piece.contains('.') ? failed(parser.parseFloat(ignored)) : !parseInteger(parser))
    return {};
  if (parser.getCurrentLocation().getPointer() < end && parser.parseKeyword(&loop))
    return {};
  return NameAttr::get(parser.getContext(), builder.getStringAttr(word + ":" + piece));
}

static Attribute parseItem(AsmParser &parser) {
  StringRef word;
  return parser.parseOptionalKeyword(&word) ? parseInteger(parser) : parseName(parser, word);
}

static ArrayAttr parseList(AsmParser &parser, AsmParser::Delimiter delimiter,
                           Attribute (*parse)(AsmParser &)) {
  Attributes items;
  auto next = [&] { return success(items.emplace_back(parse(parser)) != nullptr); };
  return parser.parseCommaSeparatedList(delimiter, next) ? ArrayAttr()
                                                         : parser.getBuilder().getArrayAttr(items);
}

static Attribute parseConstraint(AsmParser &parser) {
  Attributes groups;
  if (parser.parseLBrace())
    return {};
  do {
    if (!groups.emplace_back(isAt(parser, "|}")
                                 ? parser.getBuilder().getArrayAttr({})
                                 : parseList(parser, AsmParser::Delimiter::None, parseInteger)))
      return {};
  } while (succeeded(parser.parseOptionalVerticalBar()));
  if (parser.parseRBrace())
    return {};
  return ConstraintAttr::get(parser.getContext(), parser.getBuilder().getArrayAttr(groups));
}

static Attribute parseValue(AsmParser &parser) {
  if (isAt(parser, "\""))
    return parseText(parser);
  if (isAt(parser, "["))
    return parseList(parser, AsmParser::Delimiter::Square, parseItem);
  return isAt(parser, "{") ? parseConstraint(parser) : parseItem(parser);
}

// The directive that starts with `word`.
static Attribute parseDirective(AsmParser &parser, SMLoc start, StringRef word) {
  Builder &builder = parser.getBuilder();
  StringRef variable;
  Attribute assigned;
  if (succeeded(parser.parseOptionalEqual())) {
    variable = word;
    bool isWord = succeeded(parser.parseOptionalKeyword(&word));
    if (!isWord || !isAt(parser, "(")) {
      if (!(assigned = isWord ? parseName(parser, word) : parseValue(parser)))
        return {};
      word = "let";
    }
  }
  ArrayAttr arguments =
      assigned ? builder.getArrayAttr(assigned) : parseList(parser, AsmParser::Delimiter::Paren, parseValue);
  if (!arguments)
    return {};
  StringAttr reason = isAt(parser, "\"") ? parseText(parser) : builder.getStringAttr("");
  if (!reason)
    return {};
  return parser.getChecked<DirectiveAttr>(start, parser.getContext(), builder.getStringAttr(variable),
                                          builder.getStringAttr(word), arguments, reason);
}

static Attribute parseBracketed(AsmParser &parser, Attribute (*parseFrom)(AsmParser &, SMLoc, StringRef)) {
  SMLoc start = parser.getCurrentLocation();
  StringRef word;
  if (parser.parseLess() || parser.parseKeyword(&word))
    return {};
  Attribute parsed = parseFrom(parser, start, word);
  return !parsed || parser.parseGreater() ? Attribute() : parsed;
}

// A value on its own must be one that a directive could hold.
static Attribute checked(AsmParser &parser, SMLoc start, Attribute value) {
  Builder &builder = parser.getBuilder();
  StringAttr none = builder.getStringAttr("");
  auto complain = [&] { return parser.emitError(start); };
  return value && succeeded(DirectiveAttr::verify(complain, none, builder.getStringAttr("let"),
                                                  builder.getArrayAttr(value), none))
             ? value
             : Attribute();
}

Attribute NameAttr::parse(AsmParser &parser, Type) {
  return parseBracketed(parser, [](AsmParser &parser, SMLoc start, StringRef word) {
    if (word == "true" || word == "false")
      return parser.emitError(start) << "`" << word << "` is not a name", Attribute();
    return checked(parser, start, parseName(parser, word));
  });
}

Attribute DirectiveAttr::parse(AsmParser &parser, Type) { return parseBracketed(parser, parseDirective); }

Attribute ConstraintAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  Attribute parsed = parser.parseLess() ? Attribute() : checked(parser, start, parseConstraint(parser));
  return !parsed || parser.parseGreater() ? Attribute() : parsed;
}

// MLIR's lexer would only say "unexpected character" of these habits from script files. The text ends in a
// zero.
static ParseResult refuseFileSyntax(AsmParser &parser) {
  bool isQuoted = false, isComment = false;
  for (const char *at = parser.getCurrentLocation().getPointer(); *at; ++at) {
    if (isComment)
      isComment = *at != '\n';
    else if (isQuoted && *at == '\\' && at[1])
      ++at;
    else if (isQuoted || *at == '"')
      isQuoted ^= *at == '"';
    else if (*at == ';' || *at == '#')
      return parser.emitError(SMLoc::getFromPointer(at),
                              "in the IR, a directive has no `;`, and its reason is a string");
    else if (*at == '>')
      break;
    else
      isComment = *at == '/';
  }
  return success();
}

Attribute ScriptAttr::parse(AsmParser &parser, Type) {
  Builder &builder = parser.getBuilder();
  Attributes notes, directives;
  StringAttr fingerprint = builder.getStringAttr("");
  if (refuseFileSyntax(parser) || parser.parseLess())
    return {};
  while (parser.parseOptionalGreater()) {
    SMLoc start = parser.getCurrentLocation();
    StringRef word;
    if (parser.parseOptionalKeyword(&word))
      return parser.emitError(start, "expected a directive"), Attribute();
    Attribute parsed;
    if (word == "note" && isAt(parser, "\""))
      parsed = notes.emplace_back(parseText(parser));
    else if (word == "fingerprint" && isAt(parser, "\""))
      parsed = fingerprint = parseText(parser);
    else
      parsed = directives.emplace_back(parseDirective(parser, start, word));
    if (!parsed)
      return {};
  }
  return get(parser.getContext(), builder.getArrayAttr(notes), fingerprint, builder.getArrayAttr(directives));
}

// An attribute crosses to Rust as its kind and its parameters, in the order of `Clay.td`.

enum Kind : int { Other, Name, Constraint, Directive, Script };

extern "C" void kilnClayRegister(MlirDialectRegistry registry) { unwrap(registry)->insert<ClayDialect>(); }

extern "C" MlirAttribute kilnClayJoin(Kind kind, const MlirAttribute *parts) {
  MLIRContext *context = unwrap(parts[0]).getContext();
  auto text = [&](int index) { return cast<StringAttr>(unwrap(parts[index])); };
  auto array = [&](int index) { return cast<ArrayAttr>(unwrap(parts[index])); };
  if (kind == Name)
    return wrap(NameAttr::get(context, text(0)));
  if (kind == Constraint)
    return wrap(ConstraintAttr::get(context, array(0)));
  if (kind == Directive)
    return wrap(DirectiveAttr::get(context, text(0), text(1), array(2), text(3)));
  return wrap(ScriptAttr::get(context, array(0), text(1), array(2)));
}

extern "C" Kind kilnClaySplit(MlirAttribute attribute, MlirAttribute *parts) {
  auto give = [&](Kind kind, auto... values) { return ((*parts++ = wrap(Attribute(values))), ...), kind; };
  return TypeSwitch<Attribute, Kind>(unwrap(attribute))
      .Case([&](NameAttr it) { return give(Name, it.getText()); })
      .Case([&](ConstraintAttr it) { return give(Constraint, it.getGroups()); })
      .Case([&](DirectiveAttr it) {
        return give(Directive, it.getVariable(), it.getCallee(), it.getArguments(), it.getReason());
      })
      .Case(
          [&](ScriptAttr it) { return give(Script, it.getNotes(), it.getFingerprint(), it.getDirectives()); })
      .Default([](Attribute) { return Other; });
}
