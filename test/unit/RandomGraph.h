//===- RandomGraph.h - Seeded TOSA graphs and pipelines -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_TEST_UNIT_RANDOMGRAPH_H
#define ETYMON_TEST_UNIT_RANDOMGRAPH_H

#include "mlir/IR/Operation.h"

#include <array>
#include <map>
#include <random>
#include <set>

namespace etymon::test {

using Names = std::set<std::string>;

/// The elements of any tensor of a graph, in row-major order.
using Elements = std::array<float, 16>;

/// Interprets the TOSA ops of a function on fixed inputs.
llvm::DenseMap<mlir::Value, Elements> evaluate(mlir::Operation *function);

/// A function with much to fold and merge. Each node is an origin, on one op or
/// several, the last of which has a value mark.
struct RandomGraph {
  RandomGraph(llvm::StringRef name, unsigned size, std::mt19937 &random);

  /// The nodes that do work on the result of `node`, at any distance, or that
  /// hold the same elements as one that does. Needs `values`.
  Names getRelatives(const std::string &node) const;

  std::string text;
  /// The nodes with and without a path to an output.
  Names live, dead;
  Names matmuls;
  std::map<std::string, Names> users;
  /// The result of each node. Whoever parses `text` fills this in.
  std::map<std::string, Elements> values;
};

enum class Stage : uint8_t { Tosa, Linalg, Loops };

/// Returns passes in a random order that lead from TOSA to `stage`, each as a
/// pipeline on a module.
std::vector<std::string> makeRandomPasses(Stage stage, std::mt19937 &random);

} // namespace etymon::test

#endif // ETYMON_TEST_UNIT_RANDOMGRAPH_H
