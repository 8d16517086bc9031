//===- RandomGraph.cpp - Seeded TOSA graphs and pipelines -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RandomGraph.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace etymon::test;

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

/// The ops of a node, a line each. `$r` is its result, `$0` and `$1` are its
/// operands, and `$t` is the usual type.
using Form = StringLiteral;

static constexpr Form kAbs = "$r = tosa.abs $0 : ($t) -> $t";
static constexpr Form kSin = "$r = tosa.sin $0 : ($t) -> $t";
static constexpr Form kReciprocal = "$r = tosa.reciprocal $0 : ($t) -> $t";
static constexpr Form kAdd = "$r = tosa.add $0, $1 : ($t, $t) -> $t";
static constexpr Form kSub = "$r = tosa.sub $0, $1 : ($t, $t) -> $t";
static constexpr Form kMax = "$r = tosa.maximum $0, $1 : ($t, $t) -> $t";
static constexpr Form kTwoSteps = "$r_ = tosa.cos $0 : ($t) -> $t\n"
                                  "$r = tosa.sin $r_ : ($t) -> $t";
static constexpr Form kTranspose =
    "$r = tosa.transpose $0 {perms = array<i32: 0, 2, 1>} : ($t) -> $t";
static constexpr Form kMul =
    "$r_ = \"tosa.const\"() <{values = dense<0> : tensor<1xi8>}>"
    " : () -> tensor<1xi8>\n"
    "$r = tosa.mul $0, $1, $r_ : ($t, $t, tensor<1xi8>) -> $t";
static constexpr Form kMatmul =
    "$r_ = \"tosa.const\"() <{values = dense<0.0> : tensor<1xf32>}>"
    " : () -> tensor<1xf32>\n"
    "$r = tosa.matmul $0, $1, $r_, $r_"
    " : ($t, $t, tensor<1xf32>, tensor<1xf32>) -> $t";
static constexpr Form kFlatten =
    "$r_ = tosa.const_shape {values = dense<16> : tensor<1xindex>}"
    " : () -> !tosa.shape<1>\n"
    "$r = tosa.reshape $0, $r_ : ($t, !tosa.shape<1>) -> tensor<16xf32>";
static constexpr Form kFlatSin =
    "$r = tosa.sin $0 : (tensor<16xf32>) -> tensor<16xf32>";
static constexpr Form kUnflatten =
    "$r_ = tosa.const_shape {values = dense<[1, 4, 4]> : tensor<3xindex>}"
    " : () -> !tosa.shape<3>\n"
    "$r = tosa.reshape $0, $r_ : (tensor<16xf32>, !tosa.shape<3>) -> $t";
static constexpr StringLiteral kType = "tensor<1x4x4xf32>";

static void replaceAll(std::string &text, StringRef from, StringRef to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos;)
    text.replace(at, from.size(), to);
}

namespace {
/// Grows branches that each start from an argument and seldom meet.
class Generator {
public:
  Generator(RandomGraph &graph, StringRef function, std::mt19937 &random)
      : graph(graph), function(function), random(random) {}

  void run(unsigned size) {
    branches.resize(1 + pick(3));
    std::vector<std::string> arguments;
    for (auto [index, branch] : llvm::enumerate(branches)) {
      branch.push_back("x" + std::to_string(index));
      arguments.push_back("%" + branch[0] + ": $t");
    }
    while (nodes.size() < size) {
      std::vector<std::string> &branch = branches[pick(branches.size())];
      branch.push_back(grow(branch));
    }

    std::vector<std::string> results;
    for (const std::vector<std::string> &branch : branches) {
      results.push_back(branch.back());
      if (pick(3) == 0)
        results.push_back(branch[pick(branch.size())]);
    }
    sortOut(results);
    std::string types =
        llvm::join(std::vector<std::string>(results.size(), "$t"), ", ");
    graph.text = "func.func @" + function + "(" + llvm::join(arguments, ", ") +
                 ") -> (" + types + ") {\n" + body + "  return %" +
                 llvm::join(results, ", %") + " : " + types + "\n}\n";
    replaceAll(graph.text, "$t", kType);
  }

private:
  struct Node {
    std::string name, form;
    std::vector<std::string> operands;
  };

  /// Unlike the standard distributions, this is the same in every library.
  size_t pick(size_t count) { return random() % count; }

  std::string add(StringRef form, std::vector<std::string> operands = {}) {
    std::string name = function + "_" + std::to_string(nodes.size());
    std::string origin =
        R"(fused<{etymon.origin = 1, kind = "location", node = ")" + name +
        "\"}>[\"" + name + "\"]";
    std::string ops = "  " + form.str();
    replaceAll(ops, "$r", "%" + name);
    for (auto [index, operand] : llvm::enumerate(operands)) {
      replaceAll(ops, "$" + std::to_string(index), "%" + operand);
      graph.users[operand].insert(name);
    }
    if (size_t end = ops.find('\n'); end != std::string::npos)
      ops.replace(end, 1, " loc(" + origin + ")\n  ");
    body +=
        ops + " loc(fused<{etymon.value = 1, shape = [16]}>[" + origin + "])\n";
    if (form == kMatmul)
      graph.matmuls.insert(name);
    nodes.push_back({name, form.str(), std::move(operands)});
    return name;
  }

  std::string addConstant(const std::string &elements) {
    return add("$r = \"tosa.const\"() <{values = dense<" + elements +
               "> : $t}> : () -> $t");
  }

  std::string addConstantExpression() {
    std::string row = "[1.0, 2.0, 4.0, " + std::to_string(5 + pick(3)) + ".0]";
    std::string splat = std::to_string(2 + pick(6)) + ".0";
    std::string constant = addConstant(
        pick(2) ? splat : "[[" + llvm::join(std::vector(4, row), ", ") + "]]");
    for (size_t steps = pick(3); steps > 0; --steps)
      constant = pick(3) ? add(pick(2) ? kReciprocal : kTranspose, {constant})
                         : add(kAdd, {constant, addConstant(splat)});
    return constant;
  }

  std::string addClamp(const std::string &operand) {
    std::string low = std::to_string(2 + pick(7));
    std::string high = std::to_string(2 + pick(7));
    return add("$r = tosa.clamp $0 {min_val = -0." + low +
                   " : f32, max_val = 0." + high + " : f32} : ($t) -> $t",
               {operand});
  }

  std::string pickRecent(ArrayRef<std::string> branch) {
    return branch[branch.size() - 1 - pick(std::min<size_t>(branch.size(), 3))];
  }

  /// Adds a few nodes to `branch`, and returns the last.
  std::string grow(ArrayRef<std::string> branch) {
    std::string x = pick(4) ? branch.back() : pickRecent(branch);
    std::string y = pickRecent(pick(8) ? branch : ArrayRef(branches[0]));
    switch (pick(18)) {
    case 0:
      return add(kAbs, {x});
    case 1:
      return add(pick(2) ? kSin : kTwoSteps, {x});
    case 2:
      return add(pick(2) ? kAdd : kSub, {x, y});
    case 3:
      return add(kMax, {x, y});
    case 4:
      return add(pick(2) ? kAdd : kSub, {x, addConstant("0.0")});
    case 5:
      return add(kMul, {x, addConstant("1.0")});
    case 6: {
      std::string zero = add(kMul, {x, addConstant("0.0")});
      return pick(4) ? add(kAdd, {y, zero}) : zero;
    }
    case 7:
      return add(kTranspose, {x});
    case 8:
      return add(kTranspose, {add(kTranspose, {x})});
    case 9:
      return add(kTranspose, {add(kAbs, {add(kTranspose, {x})})});
    case 10:
      return add(kTranspose, {add(kAdd, {add(kTranspose, {x}),
                                         pick(2) ? add(kTranspose, {y})
                                                 : addConstantExpression()})});
    case 11: {
      std::string flat = add(kFlatten, {x});
      return add(kUnflatten, {pick(3) ? flat : add(kFlatSin, {flat})});
    }
    case 12:
      return addClamp(pick(2) ? addClamp(x) : x);
    case 13:
      return add(pick(2) ? kAdd : kMul, {x, addConstantExpression()});
    case 14:
      return add(kMatmul, {x, branch[0]});
    default:
      return add(kAdd, {x, copy(y, /*depth=*/pick(3))});
    }
  }

  /// Computes the value `name` again, and its operands to `depth`.
  std::string copy(const std::string &name, size_t depth) {
    auto found = llvm::find_if(
        nodes, [&](const Node &each) { return each.name == name; });
    if (found == nodes.end())
      return name;
    Node node = *found;
    if (depth > 0)
      for (std::string &operand : node.operands)
        operand = copy(operand, depth - 1);
    return add(node.form, node.operands);
  }

  void sortOut(ArrayRef<std::string> results) {
    Names reached(results.begin(), results.end());
    for (const Node &node : llvm::reverse(nodes)) {
      bool isLive = reached.count(node.name);
      (isLive ? graph.live : graph.dead).insert(node.name);
      if (isLive)
        reached.insert(node.operands.begin(), node.operands.end());
    }
  }

  RandomGraph &graph;
  std::string function, body;
  std::mt19937 &random;
  std::vector<Node> nodes;
  std::vector<std::vector<std::string>> branches;
};
} // namespace

RandomGraph::RandomGraph(StringRef name, unsigned size, std::mt19937 &random) {
  Generator(*this, name, random).run(size);
}

Names RandomGraph::getRelatives(const std::string &node) const {
  Names found = {node};
  std::vector<std::string> pending = {node};
  while (!pending.empty()) {
    std::string next = std::move(pending.back());
    pending.pop_back();
    const Elements &held = values.at(next);
    auto itsUsers = users.find(next);
    for (const auto &[other, elements] : values) {
      bool isUser = itsUsers != users.end() && itsUsers->second.count(other);
      if (live.count(other) && !found.count(other) &&
          (isUser ||
           std::is_permutation(held.begin(), held.end(), elements.begin()))) {
        found.insert(other);
        pending.push_back(other);
      }
    }
  }
  return found;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

static float evaluateElement(Operation *op, const Elements &a,
                             const Elements &b, unsigned i) {
  StringRef name = op->getName().stripDialect();
  unsigned row = i / 4, column = i % 4;
  if (name == "const") {
    auto values = op->getAttrOfType<DenseElementsAttr>("values");
    return values.size() == 16 ? values.getValues<float>()[i] : 0;
  }
  if (name == "clamp") {
    auto bound = [&](StringRef key) {
      return op->getAttrOfType<FloatAttr>(key).getValue().convertToFloat();
    };
    return std::clamp(a[i], bound("min_val"), bound("max_val"));
  }
  if (name == "transpose") {
    bool swaps = op->getAttrOfType<DenseI32ArrayAttr>("perms")[1] == 2;
    return swaps ? a[column * 4 + row] : a[i];
  }
  if (name == "matmul") {
    float sum = 0;
    for (unsigned k = 0; k < 4; ++k)
      sum += a[row * 4 + k] * b[k * 4 + column];
    return sum;
  }
  return llvm::StringSwitch<float>(name)
      .Case("abs", std::abs(a[i]))
      .Case("cos", std::cos(a[i]))
      .Case("sin", std::sin(a[i]))
      .Case("reciprocal", 1 / a[i])
      .Case("add", a[i] + b[i])
      .Case("sub", a[i] - b[i])
      .Case("mul", a[i] * b[i])
      .Case("maximum", std::max(a[i], b[i]))
      .Case("reshape", a[i])
      .Default(0);
}

DenseMap<Value, Elements> etymon::test::evaluate(Operation *function) {
  DenseMap<Value, Elements> values;
  Block &body = function->getRegion(0).front();
  float angle = 0;
  for (Value argument : body.getArguments())
    for (float &element : values[argument])
      element = std::sin(++angle);
  for (Operation &op : body.without_terminator()) {
    std::array<Elements, 2> operands = {};
    for (auto [elements, operand] : llvm::zip(operands, op.getOperands()))
      elements = values.at(operand);
    for (auto [i, element] : llvm::enumerate(values[op.getResult(0)]))
      element = evaluateElement(&op, operands[0], operands[1], i);
  }
  return values;
}

//===----------------------------------------------------------------------===//
// Pipelines
//===----------------------------------------------------------------------===//

std::vector<std::string> etymon::test::makeRandomPasses(Stage stage,
                                                        std::mt19937 &random) {
  std::vector<std::string> passes;
  auto add = [&](const std::string &pass) {
    bool runsOnModules = pass == "canonicalize" || pass == "cse";
    passes.push_back(
        runsOnModules && random() % 4 == 0 ? pass : "func.func(" + pass + ")");
  };
  auto addSome = [&](size_t most, ArrayRef<const char *> choices) {
    for (size_t count = random() % (most + 1); count > 0; --count)
      add(choices[random() % choices.size()]);
  };

  addSome(6, {"canonicalize", "cse", "tosa-layerwise-constant-fold",
              "tosa-reduce-transposes", "tosa-optional-decompositions",
              "canonicalize{top-down=false}"});
  if (stage == Stage::Tosa)
    return passes;

  for (const char *pass : {"tosa-to-linalg-named", "tosa-to-linalg",
                           "tosa-to-arith", "tosa-to-tensor"}) {
    add(pass);
    addSome(random() % 2, {"canonicalize", "cse"});
  }
  addSome(4, {"canonicalize", "cse", "linalg-fuse-elementwise-ops",
              "linalg-generalize-named-ops"});
  if (stage == Stage::Linalg)
    return passes;

  // Dead code goes first: on buffers, uses no longer tell it from live code.
  add("canonicalize");
  // With function boundaries, the order of the globals varies from run to run.
  passes.emplace_back("one-shot-bufferize");
  addSome(2, {"canonicalize", "cse"});
  add("convert-linalg-to-loops");
  addSome(3, {"canonicalize", "cse", "loop-invariant-code-motion"});
  return passes;
}
