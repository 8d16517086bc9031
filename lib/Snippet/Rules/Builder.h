//===- Builder.h - Blocks, words and checks of a snippet ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SNIPPET_RULES_BUILDER_H
#define ETYMON_LIB_SNIPPET_RULES_BUILDER_H

#include "etymon/Runtime/Snippets.h"
#include "etymon/Snippet/Py.h"
#include "etymon/Snippet/Snippet.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/MapVector.h"

namespace etymon::py {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::Twine;
using mlir::function_ref;
using mlir::Type;
using mlir::Value;
using mlir::ValueRange;
using Int = mlir::arith::CmpIPredicate;
using Float = mlir::arith::CmpFPredicate;

/// A machine value, or a constant of 64 bits.
struct Word {
  Word(Value value) : value(value) {}
  Word(int64_t number) : number(number) {}

  Value value;
  int64_t number = 0;
};

/// Accesses of two different kinds never overlap, which LLVM is told.
enum class Memory : uint8_t { Any, Element, List, Variable, Mark };

/// What the host must know to run the code, each numbered in order.
struct Notes {
  template <typename Key>
  using Table = llvm::MapVector<Key, int64_t>;

  template <typename Key>
  static int64_t number(Table<Key> &table, Key key) {
    return table.try_emplace(key, table.size()).first->second;
  }

  /// A unit, a line, a column, a function, an exception and a message. Code
  /// counts them from 1.
  Table<mlir::Attribute> sites;
  /// The texts that stand for objects, and those of TOSA functions.
  Table<mlir::Attribute> constants, kernels;
  /// The members of unions.
  Table<Type> tags;
};

/// Writes the body of a function. It only appends, to the current block or to a
/// new one. Constants and stack slots go to the first block, so that they can
/// be used anywhere.
class Builder : public mlir::ImplicitLocOpBuilder {
public:
  Builder(mlir::func::FuncOp function, mlir::SymbolTable &symbols,
          Notes &notes);

  template <typename Op, typename... Arguments>
  Value make(Arguments &&...arguments) {
    return Op::create(*this, std::forward<Arguments>(arguments)...)
        ->getResult(0);
  }
  /// Makes an op of the snippet dialect that fails at `site`, unless that is 0.
  template <typename Op, typename... Arguments>
  Op makeFailing(int64_t site, Arguments &&...arguments) {
    Op op = Op::create(*this, std::forward<Arguments>(arguments)...);
    if (site)
      op->setAttr("site", getI64IntegerAttr(site));
    if (handler)
      op->setAttr("handler", getI64IntegerAttr(*handler));
    return op;
  }
  /// The same for arithmetic, which has a site if checks are on. An `example`
  /// is Python that raises the same error, so that the host can word it.
  template <typename Op>
  Value makeChecked(Type type, ValueRange operands, StringRef example = "") {
    return makeFailing<Op>(checks ? getSite("", example) : 0,
                           mlir::TypeRange(type), operands)
        ->getResult(0);
  }

  Value integer(int64_t value) { return constant(getI64IntegerAttr(value)); }
  Value real(double value) { return constant(getF64FloatAttr(value)); }
  Value flag(bool value) { return constant(getBoolAttr(value)); }
  Value zero(Type type);
  Value get(Word word) {
    return word.value ? word.value : integer(word.number);
  }

  template <typename Op>
  Value arith(Word left, Word right) {
    return make<Op>(get(left), get(right));
  }
  Value add(Word x, Word y) { return arith<mlir::arith::AddIOp>(x, y); }
  Value sub(Word x, Word y) { return arith<mlir::arith::SubIOp>(x, y); }
  Value mul(Word x, Word y) { return arith<mlir::arith::MulIOp>(x, y); }
  Value min(Word x, Word y) { return arith<mlir::arith::MinSIOp>(x, y); }
  Value max(Word x, Word y) { return arith<mlir::arith::MaxSIOp>(x, y); }
  Value both(Value x, Value y) { return make<mlir::arith::AndIOp>(x, y); }
  Value any(Value x, Value y) { return make<mlir::arith::OrIOp>(x, y); }
  Value negate(Value x) { return make<mlir::arith::XOrIOp>(x, flag(true)); }
  Value increment(Value index);
  Value product(ValueRange factors);
  Value compare(Int predicate, Word left, Word right);
  Value compare(Float predicate, Value left, Value right);
  Value select(Value condition, Word yes, Word no);
  /// Does nothing if `value` has that type already.
  template <typename Op>
  Value cast(Value value, Type type) {
    return value.getType() == type ? value : make<Op>(type, value);
  }
  Value toWord(Value pointer);
  Value toPointer(Value word);

  /// Runs `write` at the end of the first block.
  Value inPrologue(function_ref<Value()> write);
  Value slot(Type type, int64_t count = 1);
  /// A slot that holds zero when the function starts.
  Value zeroedSlot(Type type);
  /// Stack memory with these words, or pointers.
  Value spill(ValueRange values);
  /// Goes `index` items of `type` further, or else words.
  Value offset(Value base, Word index, Type type = {});
  Value load(Type type, Value address, Memory kind = Memory::Any);
  void store(Word value, Value address, Memory kind = Memory::Any);
  /// One of the words of the call, which is read when the function starts.
  Value loadWord(int64_t index, Type type, int64_t byte = 0);
  /// Calls a function of the runtime, of the host or of the C library.
  Value call(StringRef name, ValueRange operands, Type result = {});

  mlir::Block *addBlock();
  void enter(mlir::Block *block) { setInsertionPointToEnd(block); }
  void jump(mlir::Block *target, ValueRange operands = {});
  /// Goes on in the block where `condition` holds, and returns the other.
  mlir::Block *branch(Value condition);
  void when(Value condition, function_ref<void()> body);
  /// Runs `body` for each index below `count`, or each position in `shape`.
  void loop(Word count, function_ref<void(Value)> body);
  void loops(ValueRange shape, function_ref<void(ValueRange)> body);

  /// Numbers the current place. An exception after a "!" is also Etymon's.
  int64_t getSite(StringRef exception = "", const Twine &message = "");
  /// Raises unless `ok`. Up to two `shown` words replace `{0}` and `{1}`.
  void require(Value ok, StringRef exception, const Twine &message,
               ValueRange shown = {});
  /// Passes on the failure of what was just called, unless `ok`.
  void failUnless(Value ok);
  /// The same for a function that gives 0 or null then. Returns `result`.
  Value failOnZero(Value result);
  void poll(Word work, bool unlocks = false);
  /// Has the call warn once it ends, as that `setting` of `np.errstate` says.
  void warnIf(Value condition, StringRef setting, const Twine &message);
  /// Hands the warning to the call. It goes before each return.
  void passOnWarning();

  /// Closes the blocks that are still open, and drops those never reached.
  void finish();

  const Type i64, f64, pointer;
  /// The first two arguments of each function.
  Value words, depth;
  bool checks = true, isFastMath = false;
  /// The number of the `snippet.try` that failures go to.
  std::optional<int64_t> handler;
  /// Whether anything was written whose time has no bound.
  bool isLong = false;
  Notes &notes;

protected:
  /// Everything that is written after a mark can be taken back.
  struct Mark {
    mlir::Block *block, *lastBlock;
    mlir::Operation *lastOp;
  };
  Mark getMark();
  void rewind(Mark mark);

  mlir::func::FuncOp function;

private:
  Value constant(mlir::TypedAttr value);
  mlir::ArrayAttr getAliasTags(Memory kind);

  mlir::SymbolTable &symbols;
  llvm::DenseMap<mlir::Attribute, Value> constants;
  llvm::DenseMap<std::pair<int64_t, Type>, Value> loadedWords;
  Value null, warning;
};

} // namespace etymon::py

#endif // ETYMON_LIB_SNIPPET_RULES_BUILDER_H
