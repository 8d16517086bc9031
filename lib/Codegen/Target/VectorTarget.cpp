//===- VectorTarget.cpp - The registers that code is tiled for ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/VectorTarget.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace etymon;
using llvm::divideCeilSigned;

/// The rows of a tile are often a power of two apart, so that they fall into
/// one set of the L1 cache. More than its ways would evict each other.
static constexpr int64_t kMaxHeight = 8;
static constexpr int64_t kMaxVectors = 4;
/// A block of packed weights should stay in the L2 cache while the next one is
/// fetched. In elements.
static constexpr int64_t kMaxBlock = 150'000;

/// Returns the width and the number of the host's vector registers.
static std::pair<unsigned, unsigned> detectHost() {
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  if (features.lookup("avx512f"))
    return {512, 32};
  if (features.lookup("avx"))
    return {256, 16};
  return {128, llvm::Triple(llvm::sys::getProcessTriple()).isX86() ? 16 : 32};
}

static bool detectByteDots() {
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return features.lookup(features.lookup("avx512f") ? "avx512vnni" : "avxvnni");
}

VectorTarget::VectorTarget(unsigned vectorBits, unsigned registers,
                           unsigned dotBits) {
  static const bool hostHasByteDots = detectByteDots();
  byteDots = dotBits ? dotBits == 8 : hostHasByteDots;
  // Zen 5 follows one stream at full speed, and loses a seventh with three.
  static const bool isZen5 = llvm::sys::getHostCPUName() == "znver5";
  streams = vectorBits || !isZen5;
  static const std::pair<unsigned, unsigned> host = detectHost();
  lanes = std::max(1U, (vectorBits ? vectorBits : host.first) / 32);
  this->registers = registers ? registers : host.second;
}

/// Estimates the time for one step of the reduction over all tiles, on a core
/// that starts two multiply-adds and two loads a cycle.
int64_t VectorTarget::estimateCost(int64_t rows, int64_t columns,
                                   int64_t height, int64_t width) const {
  auto tileCost = [&](int64_t tileRows, int64_t tileColumns) -> int64_t {
    // With fewer accumulators than this, each waits for its last result.
    constexpr int64_t kInFlight = 8;
    int64_t vectors = divideCeilSigned(tileColumns, lanes);
    int64_t products = tileRows * vectors, loads = tileRows + vectors;
    // Loads mostly overlap with the arithmetic, but they are not free.
    return products ? 4 * std::max({products, loads, kInFlight}) + loads : 0;
  };
  auto stripCost = [&](int64_t stripColumns) {
    return divideCeilSigned(rows, height) * tileCost(height, stripColumns);
  };
  return columns / width * stripCost(width) + stripCost(columns % width);
}

int64_t VectorTarget::chooseTileHeight(int64_t rows, int64_t columns,
                                       int64_t width, bool inPairs) const {
  // Beside the accumulators: one row of weights and one broadcast input.
  int64_t vectors = divideCeilSigned(width, lanes);
  int64_t limit = std::min(
      {rows, kMaxHeight, (registers - vectors - 1 - inPairs) / vectors});
  int64_t best = 1;
  for (int64_t height = 2; height <= limit; ++height)
    if (estimateCost(rows, columns, height, width) <
        estimateCost(rows, columns, best, width))
      best = height;
  return best;
}

int64_t VectorTarget::chooseTileWidth(int64_t rows, int64_t columns,
                                      int64_t depth, bool inPairs) const {
  int64_t best = 0, bestCost = 0;
  for (int64_t vectors = 1; vectors <= kMaxVectors; ++vectors) {
    int64_t width = std::min(vectors * lanes, columns);
    int64_t cost = estimateCost(
        rows, columns, chooseTileHeight(rows, columns, width, inPairs), width);
    // A narrower last tile needs more code, and padded weights.
    if (columns % width)
      cost += cost / 16;
    if (width * depth > kMaxBlock)
      cost += cost / 4;
    if (!best || cost < bestCost) {
      best = width;
      bestCost = cost;
    }
  }
  return best;
}
