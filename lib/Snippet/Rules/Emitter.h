//===- Emitter.h - Values of a snippet, and the code that has them --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A rule writes the code of one operation, and the type of the value that it
// returns is the type of the operation. Inference runs the same rules and
// throws their code away, so the two cannot disagree.

#ifndef ETYMON_LIB_SNIPPET_RULES_EMITTER_H
#define ETYMON_LIB_SNIPPET_RULES_EMITTER_H

#include "Builder.h"

namespace etymon::py {

class Emitter;
struct Tree;

/// A value of the snippet. It is false if the rule that gave it has declined,
/// which leaves it without a type, or always raises.
struct Val {
  explicit operator bool() const { return type && !isNever(type); }
  template <typename... Types>
  bool is() const {
    return llvm::isa<Types...>(type);
  }
  template <typename T>
  T as() const {
    return llvm::dyn_cast<T>(type);
  }
  Value get() const { return parts.front(); }

  /// Whether it is a Python number or an element, of at most that level.
  bool isNumber(Level most = Level::Complex) const;
  bool isRecord(StringRef kind = "tuple") const;
  /// Whether it is an array with whole-array arithmetic.
  bool isArray() const;
  bool isNone() const { return is<NothingType>(); }
  /// What is known of a bool or an int, and of any real number.
  std::optional<int64_t> getInt() const;
  std::optional<double> getReal() const;
  /// The items of a record.
  SmallVector<Val, 4> unpack() const;
  /// The members of a union, or the value itself.
  SmallVector<Val, 4> split() const;

  Type type;
  SmallVector<Value, 2> parts = {};
  /// A known number or string, or for a record an array of what is known.
  mlir::Attribute constant = {};
  /// For an array that is not computed yet, the tree that gives its elements.
  std::shared_ptr<const Tree> pending = {};
  /// For an object that was just read from a variable, the variable's slot.
  Value home = {};
};

using Vals = ArrayRef<Val>;

/// One of the module's `py.inputs`.
struct Input {
  static mlir::FailureOr<std::vector<Input>> readAll(mlir::ModuleOp module);

  StringRef name;
  Type type;
  int64_t word;
  /// The source of the memory that a list is read from.
  ArrayType items;
  /// Why it is an object, if it is one.
  std::string why;
  mlir::DictionaryAttr attributes;
};

/// The module around the code that a rule writes. Inference learns from what it
/// is told here; lowering finds all that settled in the IR.
class Environment {
public:
  virtual ~Environment() = default;

  virtual Val callFunction(Emitter &b, StringRef function, Vals arguments) = 0;
  /// The type of the lists that the current op makes, or null for objects.
  virtual ListType getNewList(Emitter &b) = 0;
  /// A value of the type `item` is put into a list.
  virtual void noteItem(ListType list, Type item) {}
  virtual void noteWrite(ListType list) {}
  /// An object is needed for the value itself, and not for a copy.
  virtual void noteEscape(Type type, const Twine &why) {}

  mlir::ModuleOp module;
  mlir::SymbolTable *symbols = nullptr;
  std::vector<Input> inputs;
  /// What each variable that functions share may hold.
  llvm::DenseMap<Type, Type> storage;
  /// Whether the last axis of each input is taken to have no gaps.
  bool isDense = true;
};

/// What an op turned out to do.
struct Effects {
  /// The latest reason of a rule for declining.
  std::string why;
  bool usesObjects = false, writes = false;
};

class Emitter : public Builder {
public:
  /// What the code calls is declared in `declarations`.
  Emitter(mlir::func::FuncOp function, mlir::SymbolTable &declarations,
          Environment &environment, Notes &notes);

  /// Makes `op` the current one, with the options of its function.
  void begin(mlir::Operation *op);

  Val none() { return {getType<NothingType>()}; }
  Val boolean(Value flag) { return {getType<BoolType>(), {flag}}; }
  Val whole(Value word) { return {getType<IntType>(), {word}}; }
  Val floating(Value real) { return {getType<RealType>(), {real}}; }
  Val complex(Value real, Value imaginary);
  Val object(Value address) { return {getType<ObjectType>(), {address}}; }
  Val known(const Twine &path);
  Val knownBool(bool value);
  Val knownInt(int64_t value);
  Val knownReal(double value);
  /// The object that the host makes of `text` when it loads the code.
  Val external(const Twine &text);
  Val pack(Vals items, StringRef kind = "tuple");
  /// A value whose parts are all zero.
  Val blank(Type type);

  /// There is no native form, so the op is left to CPython.
  Val decline(const Twine &why);
  /// Nothing that is written after this is reached.
  Val halt();
  Val raise(StringRef exception, const Twine &message);
  /// Raises a TypeError if the types of all `culprits` leave no doubt that
  /// Python would, and else declines.
  Val reject(Vals culprits, const Twine &message);
  /// Takes back the code of `rule` if it declines.
  Val attempt(function_ref<Val()> rule);
  /// Takes it back in any case, and returns its type.
  Val probe(function_ref<Val()> rule);

  Value getTag(const Val &value);
  Value hasType(const Val &value, Type member);
  /// Gives `value` more members, drops those that it is known not to be, or
  /// makes an object of it.
  Val convert(const Val &value, Type type);
  /// Runs the first arm whose `test` holds, or else the last, and merges their
  /// values.
  Val choose(size_t count, function_ref<Value(size_t)> test,
             function_ref<Val(size_t)> arm);
  Val either(const Val &test, function_ref<Val()> yes, function_ref<Val()> no);
  /// Runs `rule` on the members that `values` have at run time.
  Val dispatch(Vals values, function_ref<Val(Vals)> rule);

  /// A place for one reference, which the function gives up when it ends.
  struct Slot {
    Value address;
    bool isObject;
  };
  /// Makes `count` places for objects in a row, and returns the first.
  Value addObjectSlots(int64_t count = 1);
  Slot addSlot(bool isObject);
  void own(Slot slot) { owned.push_back(slot); }
  /// Takes a reference to `part` for `slot`, in the place of its old one.
  void assign(Slot slot, Value part);
  void release(Slot slot);
  void releaseAll();
  void retain(const Val &value);
  /// The current op takes over one reference to each thing in `value`.
  Val adopt(const Val &value);
  /// The current op takes references of its own.
  Val hold(const Val &value);

  Environment &environment;
  /// The op that is being written.
  mlir::Operation *op = nullptr;
  Effects effects;
  /// The slots with the references that it has taken.
  SmallVector<Slot> temporaries;
  /// The slots of a variable that is not shared, by its type and by a place.
  llvm::DenseMap<std::pair<Type, Type>, SmallVector<Value, 2>> locals;
  /// For each loop in strips, by its state, the block that starts a strip.
  llvm::DenseMap<Value, mlir::Block *> strips;

private:
  void count(Value owner, int64_t change);

  /// The slots of objects are one array, whose size is known only at the end.
  mlir::arith::ConstantOp frameSize;
  Value frame;
  SmallVector<Slot> owned;
};

} // namespace etymon::py

#endif // ETYMON_LIB_SNIPPET_RULES_EMITTER_H
