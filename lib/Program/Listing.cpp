//===- Listing.cpp - A module as rows for people to read ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Listing.h"

#include "etymon/Dialect/Aten/Aten.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Opaque.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/Format.h"

using namespace mlir;
using namespace etymon;

static constexpr int64_t kMaxElements = 16;
static constexpr size_t kMaxValueLength = 200;

static bool isConstant(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() ||
         llvm::is_contained(
             {"arith.constant", "tosa.const", "tosa.const_shape"},
             getOpName(op));
}

namespace {
class Lister {
public:
  Lister(MLIRContext *context, ArrayRef<Operation *> ops)
      : state(context, OpPrintingFlags().useLocalScope()) {
    for (auto [index, op] : llvm::enumerate(ops))
      indices[op] = index;
  }

  std::vector<ListingRow> list(ModuleOp module) && {
    addRegions(module, 0);
    // A use may come before its definition, in a graph region or another block.
    for (auto [op, row] : opRows) {
      for (Value operand : op->getOperands())
        rows[row].operands.push_back(definitions.lookup(operand));
      addAttributes(op, rows[row]);
    }
    return std::move(rows);
  }

private:
  void addRegions(Operation *parent, unsigned depth) {
    for (Region &region : parent->getRegions()) {
      for (Block &block : region) {
        for (BlockArgument argument : block.getArguments())
          addArgument(argument, depth);
        for (Operation &op : block)
          addOp(&op, depth);
      }
    }
  }

  void addArgument(BlockArgument argument, unsigned depth) {
    auto name = dyn_cast<NameLoc>(argument.getLoc());
    std::string label = name && depth == 0
                            ? name.getName().str()
                            : "%arg" + std::to_string(argumentCount);
    ++argumentCount;
    rows.push_back({ListingRow::Kind::Argument, depth, label,
                    depth == 0 ? "input" : "argument"});
    define(argument);
  }

  void addOp(Operation *op, unsigned depth) {
    if (isa<ModuleOp>(op))
      return addRegions(op, depth);
    ListingRow row = {ListingRow::Kind::Op, depth};
    row.name = getOpName(op);
    if (auto function = dyn_cast<FunctionOpInterface>(op)) {
      row.kind = ListingRow::Kind::Function;
      row.label = "@" + function.getName().str();
      rows.push_back(std::move(row));
      argumentCount = 0;
      return addRegions(op, depth);
    }

    row.origins = getOrigins(op->getLoc());
    if (isConstant(op) || isa<aten::ParameterOp>(op))
      row.kind = ListingRow::Kind::Constant;
    if (auto call = dyn_cast<aten::OperatorOp>(op))
      row.name = call.getTarget();
    if (auto known = indices.find(op); known != indices.end()) {
      row.index = known->second;
      row.label = "%" + std::to_string(known->second);
    } else if (isa<aten::OperatorOp, aten::ParameterOp>(op) &&
               !row.origins.empty()) {
      row.label = row.origins.front().getInfo().node;
    }
    if (row.label.empty() && op->getNumResults() != 0)
      row.label = "%v" + std::to_string(unnamedCount++);
    opRows.emplace_back(op, rows.size());
    rows.push_back(std::move(row));
    for (Value result : op->getResults())
      define(result);
    addRegions(op, depth + 1);
  }

  /// Makes `value` the next result of the last row.
  void define(Value value) {
    std::vector<std::string> &types = rows.back().types;
    definitions[value] = {rows.size() - 1, types.size()};
    llvm::raw_string_ostream os(types.emplace_back());
    value.getType().print(os, state);
  }

  void addAttributes(Operation *op, ListingRow &row) {
    auto call = dyn_cast<aten::OperatorOp>(op);
    for (NamedAttribute attr :
         call ? call.getArgs() : op->getAttrDictionary()) {
      if (isa<aten::OperandAttr>(attr.getValue()))
        continue;
      std::string text;
      llvm::raw_string_ostream os(text);
      print(attr.getValue(), op, os);
      if (text.size() > kMaxValueLength)
        text.replace(kMaxValueLength, std::string::npos, "...");
      row.attributes.emplace_back(attr.getName().str(), std::move(text));
    }
  }

  /// Prints an attribute of `op` without types, and with None as Python does.
  void print(Attribute attr, Operation *op, raw_ostream &os) {
    bool isAten = isa<aten::OperatorOp>(op);
    auto printList = [&](auto &&items, auto printItem) {
      os << '[';
      llvm::interleaveComma(items, os, printItem);
      os << ']';
    };
    auto elements = dyn_cast<ElementsAttr>(attr);
    if (auto array = dyn_cast<ArrayAttr>(attr))
      printList(array, [&](Attribute item) { print(item, op, os); });
    else if (auto numbers = dyn_cast<DenseI64ArrayAttr>(attr))
      printList(numbers.asArrayRef(), [&](int64_t item) { os << item; });
    else if (auto numbers = dyn_cast<DenseI32ArrayAttr>(attr))
      printList(numbers.asArrayRef(), [&](int32_t item) { os << item; });
    else if (auto real = dyn_cast<FloatAttr>(attr))
      os << llvm::format("%.8g", real.getValueAsDouble());
    else if (auto operand = dyn_cast<aten::OperandAttr>(attr);
             operand && isAten)
      os << getLabel(op->getOperand(operand.getIndex()));
    else if (isa<UnitAttr>(attr) && isAten)
      os << "None";
    else if (isa<DenseElementsAttr, SparseElementsAttr>(attr) &&
             !elements.isSplat() && elements.size() > kMaxElements)
      os << "dense<...>";
    else
      attr.print(os, state, /*elideType=*/true);
  }

  StringRef getLabel(Value value) const {
    return rows[definitions.lookup(value).first].label;
  }

  AsmState state;
  std::vector<ListingRow> rows;
  DenseMap<Operation *, size_t> indices;
  DenseMap<Value, std::pair<size_t, unsigned>> definitions;
  SmallVector<std::pair<Operation *, size_t>> opRows;
  unsigned argumentCount = 0, unnamedCount = 0;
};
} // namespace

std::vector<ListingRow> etymon::listModule(ModuleOp module,
                                           ArrayRef<Operation *> ops) {
  return Lister(module.getContext(), ops).list(module);
}
