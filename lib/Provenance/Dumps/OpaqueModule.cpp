//===- OpaqueModule.cpp - IR for scanned text -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LocationParser.h"
#include "etymon/Provenance/Dumps/Scanner.h"
#include "etymon/Support/Opaque.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;

/// Splits a list of types at its own commas.
static SmallVector<StringRef> splitTypes(StringRef text) {
  if (text.starts_with('(') && text.ends_with(')'))
    text = text.drop_front().drop_back();
  SmallVector<StringRef> types;
  const char *begin = text.begin();
  int64_t open = 0;
  for (MlirLexer lexer(text); !lexer.atEnd();) {
    MlirLexer::Token token = lexer.take();
    open += token.isOneOf("([{<") - token.isOneOf(")]}>");
    if (open == 0 && token.is(",")) {
      types.emplace_back(begin, token.text.begin() - begin);
      begin = token.text.end();
    }
  }
  types.emplace_back(begin, text.end() - begin);
  return types;
}

static bool isFunction(const ScannedOp &op) {
  return StringRef(op.name).ends_with("func") && !op.symbol.empty() &&
         op.results.empty() && op.regions.size() <= 1;
}

namespace {
class ModuleBuilder {
public:
  ModuleBuilder(MLIRContext *context, const ScannedText &text, StringRef file)
      : b(context), text(text), locations(context, text.aliases),
        file(b.getStringAttr(file)) {}

  Error buildOps(ArrayRef<ScannedOp> ops, Block &block);

private:
  using Values = llvm::ScopedHashTable<StringRef, ValueRange>;

  Error buildOp(const ScannedOp &op);
  Operation *createOp(const ScannedOp &op, Location loc, ValueRange operands);
  Error buildRegion(const ScannedRegion &scanned, Region &region,
                    ArrayRef<ScannedOp::Use> arguments);
  Type getType(StringRef spelling);

  OpBuilder b;
  const ScannedText &text;
  LocationParser locations;
  StringAttr file;
  Values values;
  Values::ScopeTy outermost{values};
  DenseMap<StringRef, Type> types;
};
} // namespace

/// Types are only shown, so one that cannot be read is `none`.
Type ModuleBuilder::getType(StringRef spelling) {
  constexpr size_t kLongestType = 1024;
  spelling = spelling.trim();
  if (auto alias = text.aliases.find(spelling); alias != text.aliases.end())
    spelling = alias->second;
  Type &type = types[spelling];
  if (type)
    return type;
  type = b.getNoneType();
  if (spelling.empty() || spelling.size() > kLongestType)
    return type;
  // mlir::parseType prints its errors, whatever handler is installed.
  ScopedDiagnosticHandler quiet(b.getContext(), [](Diagnostic &) {});
  OwningOpRef<ModuleOp> holder = parseSourceString<ModuleOp>(
      ("module attributes {of = tuple<" + spelling + ">} {}").str(),
      ParserConfig(b.getContext(), /*verifyAfterParse=*/false));
  auto parsed = holder ? (*holder)->getAttrOfType<TypeAttr>("of") : nullptr;
  auto tuple = parsed ? dyn_cast<TupleType>(parsed.getValue()) : nullptr;
  if (tuple && tuple.size() == 1)
    type = tuple.getType(0);
  return type;
}

Operation *ModuleBuilder::createOp(const ScannedOp &op, Location loc,
                                   ValueRange operands) {
  if (op.name == "builtin.module" && op.results.empty() &&
      op.regions.size() == 1) {
    Operation *module = ModuleOp::create(b, loc);
    module->getRegion(0).getBlocks().clear();
    if (!op.symbol.empty())
      SymbolTable::setSymbolName(module, op.symbol);
    return module;
  }
  if (isFunction(op))
    return func::FuncOp::create(b, loc, op.symbol, b.getFunctionType({}, {}));

  size_t count = 0;
  for (const ScannedOp::Results &group : op.results)
    count += group.count;
  OperationState state(loc, getOpaqueName(b.getContext(), op.name));
  state.addOperands(operands);
  // Where types are listed for operands too, those of the results come last.
  SmallVector<StringRef> spellings = splitTypes(op.types);
  for (StringRef spelling : ArrayRef(spellings).take_back(count))
    state.addTypes(getType(spelling));
  state.types.resize(count, spellings.size() == 1 ? getType(spellings.front())
                                                  : b.getNoneType());
  for (size_t i = 0; i < op.regions.size(); ++i)
    state.addRegion();
  Operation *opaque = b.create(state);
  opaque->setAttr(kScannedLine, b.getI64IntegerAttr(op.line));
  SmallVector<Attribute> symbols;
  if (!op.symbol.empty())
    symbols.push_back(b.getStringAttr(op.symbol));
  for (StringRef reference : op.references)
    if (std::string name = getSymbolName(reference); name != op.symbol)
      symbols.push_back(b.getStringAttr(name));
  if (!symbols.empty())
    opaque->setAttr(kScannedSymbols, b.getArrayAttr(symbols));
  return opaque;
}

Error ModuleBuilder::buildRegion(const ScannedRegion &scanned, Region &region,
                                 ArrayRef<ScannedOp::Use> arguments) {
  Values::ScopeTy scope(values);
  for (const ScannedBlock &source : scanned.blocks) {
    Block &block = region.emplaceBlock();
    ArrayRef<ScannedOp::Use> own = source.arguments;
    if (own.empty() && block.isEntryBlock())
      own = arguments;
    for (const ScannedOp::Use &argument : own)
      block.addArgument(getType(argument.type), b.getUnknownLoc());
    for (auto [index, argument] : llvm::enumerate(own))
      values.insert(argument.name, block.getArguments().slice(index, 1));
    if (Error error = buildOps(source.ops, block))
      return error;
  }
  return Error::success();
}

Error ModuleBuilder::buildOp(const ScannedOp &op) {
  LocationAttr loc = FileLineColLoc::get(file, op.line, op.column);
  if (!op.location.empty()) {
    llvm::Expected<Location> parsed = locations.parse(op.location);
    if (!parsed)
      return llvm::createStringError("line " + Twine(op.line) + ": " +
                                     toString(parsed.takeError()));
    loc = *parsed;
  }
  // A name that nothing has defined is an argument of the op's regions.
  SmallVector<Value> operands;
  SmallVector<ScannedOp::Use, 0> arguments;
  for (const ScannedOp::Use &use : op.uses) {
    ValueRange group = isFunction(op) ? ValueRange() : values.lookup(use.name);
    if (use.number < group.size())
      operands.push_back(group[use.number]);
    else
      arguments.push_back(use);
  }

  Operation *built = createOp(op, loc, operands);
  for (auto [scanned, region] : llvm::zip(op.regions, built->getRegions()))
    if (Error error = buildRegion(scanned, region, arguments))
      return error;
  if (isa<ModuleOp>(built) && built->getRegion(0).empty())
    built->getRegion(0).emplaceBlock();
  if (auto function = dyn_cast<func::FuncOp>(built)) {
    if (op.isPrivate || function.isExternal())
      function.setPrivate();
    if (!function.isExternal())
      function.setType(
          b.getFunctionType(function.front().getArgumentTypes(), {}));
  }
  ResultRange results = built->getResults();
  for (const ScannedOp::Results &group : op.results) {
    values.insert(group.name, results.take_front(group.count));
    results = results.drop_front(group.count);
  }
  return Error::success();
}

Error ModuleBuilder::buildOps(ArrayRef<ScannedOp> ops, Block &block) {
  for (const ScannedOp &op : ops) {
    b.setInsertionPointToEnd(&block);
    if (Error error = buildOp(op))
      return error;
  }
  return Error::success();
}

llvm::Expected<OwningOpRef<ModuleOp>>
etymon::buildOpaqueModule(MLIRContext *context, const ScannedText &text,
                          StringRef file) {
  context->loadDialect<func::FuncDialect>();
  context->allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module =
      ModuleOp::create(FileLineColLoc::get(context, file, 0, 0));
  if (Error error = ModuleBuilder(context, text, file)
                        .buildOps(text.ops, *module->getBody()))
    return error;
  // As with MLIR's parser, a file that is one module gets no other around it.
  if (auto only = llvm::hasSingleElement(*module->getBody())
                      ? dyn_cast<ModuleOp>(module->getBody()->front())
                      : nullptr) {
    only->remove();
    module = only;
  }
  return module;
}
