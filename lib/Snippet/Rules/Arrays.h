//===- Arrays.h - The rules for arrays ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SNIPPET_RULES_ARRAYS_H
#define ETYMON_LIB_SNIPPET_RULES_ARRAYS_H

#include "Rules.h"

namespace etymon::py {

using Sizes = SmallVector<Value, 4>;

/// The parts of an array's value, by name.
struct View {
  static View of(const Val &value);
  Val getVal() const;
  bool operator==(const View &other) const;

  /// Picks and orders the axes. `kNewAxis` adds one of size 1.
  static constexpr int kNewAxis = -1;
  View withAxes(Emitter &b, ArrayRef<int> axes) const;
  /// What is left once the first axes have these positions.
  View getPart(Emitter &b, ValueRange positions) const;
  Value locate(Emitter &b, ValueRange positions) const;
  /// These use the last positions, if there are more than axes.
  Val load(Emitter &b, ValueRange positions = {}) const;
  void store(Emitter &b, ValueRange positions, const Val &value) const;
  /// Whether other code than a snippet's can take the memory as it is.
  Value isContiguous(Emitter &b) const;
  /// Lets any position along an axis of size 1 give its element.
  View stretch(Emitter &b, bool keepsLast) const;

  ArrayType type;
  /// The address of a block, or the negated word of an input's mark, or 0.
  Value owner;
  Value data;
  Sizes shape, strides;
};

/// A whole-array expression, which is computed in one sweep when its value is
/// needed. A leaf is a view, or an element.
struct Tree {
  using Ptr = std::shared_ptr<const Tree>;

  /// That of an array, whether it is computed or not, or of an element.
  static Ptr of(const Val &value);
  /// Without repeats.
  void getLeaves(SmallVector<const Tree *> &leaves) const;

  const Dtype *dtype;
  Sizes shape;
  Val leaf = {};
  std::string op = {};
  /// The dtype that each operand is converted to.
  Dtypes inner = {};
  SmallVector<Ptr, 2> operands = {};
  /// Whose arithmetic it is.
  bool isTorch = false;
};

/// Gives the element at some positions.
using ElementAt = function_ref<Val(ValueRange)>;

// Views.cpp

View allocate(Emitter &b, Source source, const Dtype *dtype, ValueRange shape,
              bool isZeroed = false);
/// Raises unless the array can be written to, and returns None if it can.
Val requireWritable(Emitter &b, ArrayType type);
/// Notes which input a write goes to, since autograd must learn of it.
void markWritten(Emitter &b, const View &view);
/// The position that a bool or an int names among `size` items.
Value getPosition(Emitter &b, const Val &index, Value size);
/// Applies basic indexing. One element is an array without axes.
Val selectView(Emitter &b, const View &view, Vals indices);
/// An array without axes gives its element.
Val readView(Emitter &b, const View &view);

// Elementwise.cpp

/// Torch, if any operand is its, and else NumPy.
Source getSource(Vals operands);
/// An operator is torch's if it has a tensor, and no other array.
bool hasTorchRules(Vals operands);
Sizes broadcast(Emitter &b, ArrayRef<Sizes> shapes);
/// Gives an array that is still to be computed, or an element if no operand has
/// axes.
Val applyElementwise(Emitter &b, StringRef op, Vals operands,
                     bool isTorch = false, bool warns = false);
/// An operator, as opposed to a function of NumPy.
Val operateElementwise(Emitter &b, StringRef op, Vals operands);

// Sweeps.cpp

Val evaluate(Emitter &b, const Tree &tree,
             function_ref<Val(const View &)> load);
/// Has `write` make loops over `shape` that ask for the elements of `tree`.
void sweep(Emitter &b, const Tree &tree, ValueRange shape,
           function_ref<void(ElementAt)> write);
void fill(Emitter &b, const View &target, const Tree &tree);
/// Computes `value` into a new array.
View copy(Emitter &b, const Val &value, const Dtype *dtype = nullptr);
View makeContiguous(Emitter &b, const View &view);
/// `target[...] = value`.
Val assignArray(Emitter &b, const View &target, const Val &value,
                bool mayStretch = true);

// Kernels.cpp: whole-array work as TOSA, for the codegen pipeline

/// Each of these runs a kernel if TOSA has the work and the operands are large
/// and contiguous, and else `loops`.
void runTree(Emitter &b, const Tree &tree, const View &output,
             function_ref<void()> loops);
void runReduction(Emitter &b, StringRef op, const Tree &tree,
                  ArrayRef<int> axes, const View &output,
                  function_ref<void()> loops);
void runMatmul(Emitter &b, const View &left, const View &right,
               const View &output, function_ref<void()> loops);
/// Runs the TOSA in `text` on dense tensors, and returns whether it has.
Value callKernel(Emitter &b, StringRef text, ArrayRef<View> inputs,
                 ArrayRef<View> outputs);

// Reductions.cpp and Matmul.cpp

/// Reads an int or a tuple of ints that are known. None stands for all axes.
Val readAxes(Emitter &b, const Val &axis, int rank, SmallVector<int> &axes);
Val reduce(Emitter &b, StringRef name, const Val &array, const Val &axis,
           bool keepsAxes);
View foldAxes(Emitter &b, StringRef op, const Tree &tree, ArrayRef<int> axes,
              Source source, const Dtype *dtype);
Val multiplyMatrices(Emitter &b, const Val &first, const Val &second);

// Creation.cpp and Shapes.cpp

void addCreation(Builtins &functions);
void addCreationMethods(Builtins &methods);
/// Runs `rule` on the sizes that an int, a tuple or a list gives.
Val withSizes(Emitter &b, const Val &shape, function_ref<Val(ValueRange)> rule);
void addReshaping(Builtins &functions, bool areMethods);
Val reverseAxes(Emitter &b, const Val &array);

// Masks.cpp: indexing by an array of bools or of ints

Val gather(Emitter &b, const View &view, const Val &index);
Val scatter(Emitter &b, const View &view, const Val &index, const Val &value);

} // namespace etymon::py

#endif // ETYMON_LIB_SNIPPET_RULES_ARRAYS_H
