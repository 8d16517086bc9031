//===- Kernels.cpp - Whole-array work as TOSA functions -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A kernel is text, since most are never run: the codegen pipeline parses and
// compiles it for each shape that is large enough.

#include "Arrays.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

/// Below this many steps, loops are done before a kernel has been called.
static constexpr int64_t kLeastWork = 1 << 14;
static constexpr size_t kMostAxes = 6;

namespace {
class Kernel {
public:
  Kernel(Emitter &b, const Dtype *dtype, size_t rank)
      : b(b), dtype(dtype), rank(rank),
        tensor("tensor<" + llvm::join(SmallVector<StringRef>(rank, "?x"), "") +
               dtype->spelling.str() + ">") {}

  /// Returns the name of the op's result.
  std::string add(const Twine &op) {
    std::string name = "%" + std::to_string(count++);
    body +=
        ("  " + name + " = " + op + " " + llvm::to_string(b.getLoc()) + "\n")
            .str();
    return name;
  }

  std::string addZero(StringRef zero, StringRef element) {
    return add(llvm::formatv("\"tosa.const\"() {{values = dense<{0}> : "
                             "tensor<1x{1}>} : () -> tensor<1x{1}>",
                             zero, element));
  }

  /// Returns an empty name if TOSA lacks any of it.
  std::string addTree(const Tree &tree);
  void run(StringRef result, const View &output, ValueRange work,
           Value condition, function_ref<void()> loops);

  Emitter &b;
  const Dtype *dtype;
  size_t rank, count = 0;
  std::string tensor, body;
  /// Arrays with at most the kernel's rank, and elements.
  SmallVector<Val, 2> inputs;
};
} // namespace

/// TOSA has no division of floats, and its other ops would round differently or
/// trap.
static StringRef getTosaName(const Tree &tree) {
  StringRef op = tree.op;
  if (tree.operands.size() == 1 && (op == "+" || op == "-"))
    return "";
  return StringSwitch<StringRef>(op)
      .Case("+", "add")
      .Case("-", "sub")
      .Case("*", "mul")
      .Cases({"abs", "maximum", "minimum", "exp", "log", "tanh", "sin", "cos"},
             op)
      .Default("");
}

std::string Kernel::addTree(const Tree &tree) {
  if (tree.dtype != dtype || !rank || rank > kMostAxes ||
      !llvm::is_contained<StringRef>({"float32", "int32", "int64"},
                                     dtype->name))
    return "";
  if (tree.leaf) {
    size_t number = llvm::find_if(inputs,
                                  [&](const Val &input) {
                                    return input.parts == tree.leaf.parts;
                                  }) -
                    inputs.begin();
    if (number == inputs.size())
      inputs.push_back(tree.leaf);
    return "%in" + std::to_string(number);
  }
  SmallVector<std::string> operands, types(tree.operands.size(), tensor);
  for (auto [operand, inner] : llvm::zip_equal(tree.operands, tree.inner))
    if (inner != dtype || operands.emplace_back(addTree(*operand)).empty())
      return "";
  if (getTosaName(tree).empty())
    return "";
  if (tree.op == "*") {
    operands.push_back(addZero("0", "i8"));
    types.emplace_back("tensor<1xi8>");
  }
  return add("tosa." + getTosaName(tree) + " " + llvm::join(operands, ", ") +
             " : (" + llvm::join(types, ", ") + ") -> " + tensor);
}

void Kernel::run(StringRef result, const View &output, ValueRange work,
                 Value condition, function_ref<void()> loops) {
  Value applies =
      b.both(condition, b.compare(Int::sge, b.product(work), kLeastWork));
  SmallVector<std::string> parameters;
  for (auto [number, input] : llvm::enumerate(inputs)) {
    parameters.push_back(llvm::formatv("%in{0}: {1}", number, tensor));
    if (input.is<ArrayType>())
      applies = b.both(applies, View::of(input).isContiguous(b));
  }
  std::string text = llvm::formatv(
      "func.func @main({0}) -> {1} {{\n{2}  return {3} : {1}\n}\n",
      llvm::join(parameters, ", "), tensor, body, result);
  auto call = [&] {
    SmallVector<View, 2> views;
    for (const Val &input : inputs) {
      View view = input.is<ArrayType>()
                      ? View::of(input)
                      : View{{}, {}, b.spill(input.parts), {}, {}};
      view.shape.insert(view.shape.begin(), rank - view.shape.size(),
                        b.integer(1));
      views.push_back(view);
    }
    return b.boolean(callKernel(b, text, views, output));
  };
  Val hasRun =
      b.either(b.boolean(applies), call, [&] { return b.knownBool(false); });
  b.when(b.negate(hasRun.get()), loops);
}

Value py::callKernel(Emitter &b, StringRef text, ArrayRef<View> inputs,
                     ArrayRef<View> outputs) {
  SmallVector<Value> words = {b.integer(int64_t(inputs.size())),
                              b.integer(int64_t(outputs.size()))};
  for (const View &view : llvm::concat<const View>(inputs, outputs)) {
    words.append({view.data, b.integer(int64_t(view.shape.size()))});
    words.append(view.shape);
  }
  b.isLong = true;
  int64_t number =
      Notes::number<Attribute>(b.notes.kernels, b.getStringAttr(text));
  Value outcome = b.failOnZero(
      b.call(runtime::kRunKernel, {b.integer(number), b.spill(words)}, b.i64));
  return b.compare(Int::sgt, outcome, 1);
}

void py::runTree(Emitter &b, const Tree &tree, const View &output,
                 function_ref<void()> loops) {
  Kernel kernel(b, output.type.getDtype(), tree.shape.size());
  std::string result = tree.leaf ? "" : kernel.addTree(tree);
  if (result.empty())
    return loops();
  kernel.run(result, output, tree.shape, b.flag(true), loops);
}

void py::runReduction(Emitter &b, StringRef op, const Tree &tree,
                      ArrayRef<int> axes, const View &output,
                      function_ref<void()> loops) {
  const Dtype *dtype = output.type.getDtype();
  Kernel kernel(b, dtype, tree.shape.size());
  std::string result = kernel.addTree(tree);
  // Whether a product of floats overflows depends on the order, which TOSA
  // leaves open.
  StringRef name =
      StringSwitch<StringRef>(op)
          .Case("+", "sum")
          .Case("*", getLevel(dtype) == Level::Int ? "product" : "")
          .Cases({"maximum", "minimum"}, op.take_front(3))
          .Default("");
  if (result.empty() || name.empty() || axes.empty())
    return loops();
  View kept = output;
  kept.shape = tree.shape;
  for (int axis : llvm::reverse(axes)) {
    result = kernel.add(
        llvm::formatv("tosa.reduce_{0} {1} {{axis = {2} : i32} : ({3}) -> {3}",
                      name, result, axis, kernel.tensor));
    kept.shape[axis] = b.integer(1);
  }
  kernel.run(result, kept, tree.shape, b.flag(true), loops);
}

void py::runMatmul(Emitter &b, const View &left, const View &right,
                   const View &output, function_ref<void()> loops) {
  auto isFloat32 = [](const View &view) {
    return view.type.getDtype()->name == "float32";
  };
  if (!isFloat32(left) || !isFloat32(right) || !isFloat32(output) ||
      left.shape.size() != right.shape.size() || left.shape.size() > 3)
    return loops();
  Kernel kernel(b, output.type.getDtype(), 3);
  kernel.inputs = {makeContiguous(b, left).getVal(),
                   makeContiguous(b, right).getVal()};
  std::string zero = kernel.addZero("0.0", "f32");
  std::string result =
      kernel.add(llvm::formatv("tosa.matmul %in0, %in1, {0}, {0} : ({1}, {1}, "
                               "tensor<1xf32>, tensor<1xf32>) -> {1}",
                               zero, kernel.tensor));
  bool hasBatch = left.shape.size() == 3;
  View batched = hasBatch ? output : output.withAxes(b, {View::kNewAxis, 0, 1});
  Sizes work = batched.shape;
  work.push_back(left.shape.back());
  kernel.run(result, batched, work,
             hasBatch ? b.compare(Int::eq, left.shape[0], right.shape[0])
                      : b.flag(true),
             loops);
}
