//===- VectorTarget.h - The registers that code is tiled for --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TARGET_VECTORTARGET_H
#define ETYMON_LIB_CODEGEN_TARGET_VECTORTARGET_H

#include <cstdint>

namespace etymon {

/// The vector registers of a CPU, and the tiles of accumulators that suit them.
class VectorTarget {
public:
  /// A zero stands for the host's value.
  VectorTarget(unsigned vectorBits, unsigned registers, unsigned dotBits = 0);

  /// How many f32 values one register holds.
  int64_t getLanes() const { return lanes; }
  /// Whether one instruction sums four products of bytes, and not only two of
  /// 16-bit integers.
  bool hasByteDots() const { return byteDots; }
  /// Whether memory comes faster if it is read in several places at once.
  bool gainsFromStreams() const { return streams; }

  /// For a product with `rows` x `columns` results of `depth` terms each, the
  /// best width of a tile in elements, and then the best height for a width.
  /// Products of pairs of integers need a register before they are added.
  int64_t chooseTileWidth(int64_t rows, int64_t columns, int64_t depth,
                          bool inPairs = false) const;
  int64_t chooseTileHeight(int64_t rows, int64_t columns, int64_t width,
                           bool inPairs = false) const;

private:
  int64_t estimateCost(int64_t rows, int64_t columns, int64_t height,
                       int64_t width) const;

  int64_t lanes;
  int64_t registers;
  bool byteDots;
  bool streams;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TARGET_VECTORTARGET_H
