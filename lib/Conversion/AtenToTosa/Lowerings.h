//===- Lowerings.h - The table of lowerings -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_LOWERINGS_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_LOWERINGS_H

#include "Node.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace etymon::aten {

struct Lowering {
  /// The arguments that `lower` reads, as in "Tensor self, dim[]? dim". The
  /// types are Tensor, Scalar, Value (either of those), int, bool, str, and dim
  /// (see `countDims`). `[]` makes a list, and `?` allows
  /// None.
  llvm::StringRef parameters;
  mlir::LogicalResult (*lower)(Node &node);
  /// Whether `lower` looks out for empty operands, which have no TOSA value.
  bool takesEmpty = false;
};
inline constexpr bool kTakesEmpty = true;

/// By target, such as "aten.add.Tensor".
using LoweringTable = llvm::StringMap<Lowering>;

const LoweringTable &getLowerings();

/// Returns the arguments of `op` that `parameters` names, or says which does
/// not fit.
llvm::Expected<mlir::DictionaryAttr> readArguments(OperatorOp op,
                                                   llvm::StringRef parameters);

void addActivationLowerings(LoweringTable &table);
void addArithmeticLowerings(LoweringTable &table);
void addBitLowerings(LoweringTable &table);
void addConvolutionLowerings(LoweringTable &table);
void addCountingLowerings(LoweringTable &table);
void addCreationLowerings(LoweringTable &table);
void addDistanceLowerings(LoweringTable &table);
void addIndexingLowerings(LoweringTable &table);
void addLogicLowerings(LoweringTable &table);
void addMatmulLowerings(LoweringTable &table);
void addNormalizationLowerings(LoweringTable &table);
void addPaddingLowerings(LoweringTable &table);
void addPoolingLowerings(LoweringTable &table);
void addQuantizedLowerings(LoweringTable &table);
void addReductionLowerings(LoweringTable &table);
void addResizeLowerings(LoweringTable &table);
void addScatterLowerings(LoweringTable &table);
void addShapeLowerings(LoweringTable &table);
void addSortLowerings(LoweringTable &table);
void addStridedLowerings(LoweringTable &table);
void addTranscendentalLowerings(LoweringTable &table);
void addWeightOnlyLowerings(LoweringTable &table);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_LOWERINGS_H
