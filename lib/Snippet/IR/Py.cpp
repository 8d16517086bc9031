//===- Py.cpp - The py dialect --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Py.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

using Operands = ArrayRef<OpAsmParser::UnresolvedOperand>;

// Types are left out where they are `!py.any`.

static ParseResult parseOptionalType(OpAsmParser &parser, Type &type) {
  type = AnyType::get(parser.getContext());
  return failed(parser.parseOptionalArrow()) ? success()
                                             : parser.parseType(type);
}

static void printOptionalType(OpAsmPrinter &printer, Operation *, Type type) {
  if (!isa<AnyType>(type))
    printer << "-> " << type;
}

static ParseResult parseOptionalTypes(OpAsmParser &parser, Operands operands,
                                      SmallVectorImpl<Type> &types) {
  if (succeeded(parser.parseOptionalComma()))
    return parser.parseTypeList(types);
  types.assign(operands.size(), AnyType::get(parser.getContext()));
  return success();
}

static void printOptionalTypes(OpAsmPrinter &printer, Operation *, ValueRange,
                               TypeRange types) {
  if (!llvm::all_of(types, llvm::IsaPred<AnyType>))
    printer << ", " << types;
}

static ParseResult parseSignature(OpAsmParser &parser, Operands operands,
                                  SmallVectorImpl<Type> &types, Type &result) {
  if (failed(parser.parseOptionalColon()))
    types.assign(operands.size(), AnyType::get(parser.getContext()));
  else if (parser.parseTypeList(types))
    return failure();
  return parseOptionalType(parser, result);
}

static void printSignature(OpAsmPrinter &printer, Operation *op, ValueRange,
                           TypeRange types, Type result) {
  if (!llvm::all_of(types, llvm::IsaPred<AnyType>))
    printer << ": " << types << ' ';
  printOptionalType(printer, op, result);
}

static ParseResult parseUnwind(OpAsmParser &parser,
                               SmallVectorImpl<Block *> &unwind) {
  return failed(parser.parseOptionalKeyword("unwind"))
             ? success()
             : parser.parseSuccessor(unwind.emplace_back());
}

static void printUnwind(OpAsmPrinter &printer, Operation *,
                        SuccessorRange unwind) {
  if (!unwind.empty())
    printer << "unwind " << unwind.front();
}

#include "etymon/Snippet/PyDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "etymon/Snippet/PyTypes.cpp.inc"

#define GET_OP_CLASSES
#include "etymon/Snippet/PyOps.cpp.inc"

void PyDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "etymon/Snippet/PyTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "etymon/Snippet/PyOps.cpp.inc"
      >();
}

Block *py::getHandler(Block *block) {
  Operation *last = block->getTerminator();
  unsigned usual = isa<BranchOp, ForOp>(last) ? 2 : isa<JumpOp>(last);
  return last->getNumSuccessors() > usual ? last->getSuccessor(usual) : nullptr;
}

static constexpr StringLiteral kSources[] = {
    "numpy", "torch", "numbers", "scalars", "bytes", "buffer", "memoryview"};

StringRef py::getSourceName(Source source) { return kSources[size_t(source)]; }

static ParseResult parseDtype(AsmParser &parser, Source &source,
                              const Dtype *&dtype) {
  StringRef owner, name;
  if (parser.parseLess() || parser.parseKeyword(&owner) ||
      parser.parseKeyword(&name))
    return failure();
  const StringLiteral *found = llvm::find(kSources, owner);
  source = Source(found - kSources);
  dtype = Dtype::find(name);
  if (found == std::end(kSources) || !dtype)
    return parser.emitError(parser.getNameLoc())
           << "expected a source and a dtype, as in 'numpy float32'";
  return success();
}

Type ElementType::parse(AsmParser &parser) {
  Source source = {};
  const Dtype *dtype = nullptr;
  if (parseDtype(parser, source, dtype) || parser.parseGreater())
    return {};
  return get(parser.getContext(), source, dtype);
}

void ElementType::print(AsmPrinter &printer) const {
  printer << '<' << getSourceName(getSource()) << ' ' << getDtype()->name
          << '>';
}

Type ArrayType::parse(AsmParser &parser) {
  Source source = {};
  const Dtype *dtype = nullptr;
  uint8_t rank = 0;
  if (parseDtype(parser, source, dtype) || parser.parseComma() ||
      parser.parseInteger(rank))
    return {};
  SmallVector<StringRef> flags;
  while (succeeded(parser.parseOptionalComma()) &&
         succeeded(parser.parseOptionalKeyword(
             &flags.emplace_back(), {"readonly", "strided", "swapped"}))) {
  }
  if (parser.parseGreater())
    return {};
  auto has = [&](StringRef flag) { return llvm::is_contained(flags, flag); };
  return get(parser.getContext(), source, dtype, rank, !has("readonly"),
             !has("strided"), has("swapped"));
}

void ArrayType::print(AsmPrinter &printer) const {
  printer << '<' << getSourceName(getSource()) << ' ' << getDtype()->name
          << ", " << getRank() << (getWritable() ? "" : ", readonly")
          << (getDense() ? "" : ", strided")
          << (getSwapped() ? ", swapped" : "") << '>';
}
