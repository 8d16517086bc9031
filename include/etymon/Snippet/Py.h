//===- Py.h - The py dialect ----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SNIPPET_PY_H
#define ETYMON_SNIPPET_PY_H

#include "etymon/Support/Dtypes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"

namespace etymon::py {

/// Whose memory an array is.
enum class Source : uint8_t {
  Numpy,
  Torch,
  /// Copies of a sequence of Python's numbers, or of NumPy's.
  Numbers,
  Scalars,
  Bytes,
  /// Other objects that lend their memory. A slice of the first is a copy, and
  /// of the second a view.
  Buffer,
  MemoryView,
};

class ElementType;

} // namespace etymon::py

#include "etymon/Snippet/PyDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "etymon/Snippet/PyTypes.h.inc"

#define GET_OP_CLASSES
#include "etymon/Snippet/PyOps.h.inc"

namespace etymon::py {

/// The kinds of number, in the order in which Python widens them.
enum class Level : uint8_t { Bool, Int, Float, Complex };

Level getLevel(const Dtype *dtype);
/// That of a Python number or of an element. Other types have none.
std::optional<Level> getLevel(mlir::Type type);
mlir::Type getNumberType(mlir::MLIRContext *context, Level level);
/// The type of an element in memory, or of each half of a complex one.
mlir::Type getStoredType(mlir::MLIRContext *context, const Dtype *dtype);
llvm::StringRef getSourceName(Source source);

/// The type of what does not return.
mlir::Type getNever(mlir::MLIRContext *context);
bool isNever(mlir::Type type);
/// The members of a union, or the type itself.
llvm::SmallVector<mlir::Type> getMembers(mlir::Type type);
mlir::Type join(mlir::Type first, mlir::Type second);
/// Only a variable holds a union with an object, or one with very many members.
/// The value that is read from it is an object.
mlir::Type collapse(mlir::Type type);
/// Whether `type`, or any type within it, meets `test`.
bool anyWithin(mlir::Type type, llvm::function_ref<bool(mlir::Type)> test);
/// How many types `type` is made of.
unsigned getSize(mlir::Type type);
/// Its name in a message.
std::string describe(mlir::Type type);

/// The types of the machine values that hold a value of `type`.
llvm::SmallVector<mlir::Type> getParts(mlir::Type type);
/// Members of a union with the same place share their parts. So a sum that
/// starts as a float and goes on as a float64 stays in one register.
mlir::Type getPlace(mlir::Type member);
/// One member for each place, in the order of their parts.
llvm::SmallVector<mlir::Type> getPlaces(mlir::Type type);

/// A part that counts as a reference, to an object or to a block of memory.
struct Reference {
  unsigned part;
  bool isObject;
};
llvm::SmallVector<Reference> getReferences(mlir::Type type);
bool holdsObjects(mlir::Type type);

/// Where the run goes on if an op of `block` raises, or null.
mlir::Block *getHandler(mlir::Block *block);

// What the passes note on ops, for the passes after them.

/// Why the op needs CPython. `kCauseAttr` tells that no earlier op is to blame.
constexpr llvm::StringLiteral kObjectsAttr = "objects", kCauseAttr = "cause";
/// Why it must give an object, though it has a native form.
constexpr llvm::StringLiteral kEscapesAttr = "escapes";
/// It may change an array or a list.
constexpr llvm::StringLiteral kWritesAttr = "writes";
/// Its time has no bound.
constexpr llvm::StringLiteral kLongAttr = "long";
/// It computes each element of an array by itself.
constexpr llvm::StringLiteral kElementwiseAttr = "elementwise";
/// Its elements are computed in the loops of its user.
constexpr llvm::StringLiteral kFusedAttr = "fused";
/// The functions that it may call, and the type of the lists that it makes.
constexpr llvm::StringLiteral kCalleesAttr = "callees", kListAttr = "list";
/// It takes the GIL after a call.
constexpr llvm::StringLiteral kLocksAttr = "locks";
/// How the loop of an `iter` is polled: "strips" or "before". With
/// `kUnlocksAttr`, that may release the GIL.
constexpr llvm::StringLiteral kPollsAttr = "polls", kUnlocksAttr = "unlocks";

} // namespace etymon::py

#endif // ETYMON_SNIPPET_PY_H
