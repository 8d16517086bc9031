//===- Forms.h - The integers behind a float tensor -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The pass goes through a function once, and notes for each float value how
// integers could stand for it. It builds those integer ops at once, and erases
// the ones that no quantize has come to need.
//
//   %x = dequantize(%qx, 0.5)     %x is %qx times 0.5
//   %w = dequantize(%qw, 0.1)     %w is %qw times 0.1
//   %y = convolution(%x, %w)      %y is %sums = convolution(%qx, %qw) times
//   0.05 %z = relu(%y)                 %z is the same, and at least 0 %q =
//   quantize(%z, 0.2)        becomes clamp(rescale(%sums, 0.25), 0, 127)

#ifndef ETYMON_LIB_QUANTIZATION_FORMS_H
#define ETYMON_LIB_QUANTIZATION_FORMS_H

#include "etymon/Dialect/Aten/Aten.h"
#include "mlir/IR/Builders.h"

#include <limits>

namespace etymon::quant {

/// The arguments of a quantize or a dequantize, where they are constants.
struct Parameters {
  /// One, or one for each index along `axis`.
  llvm::SmallVector<double, 1> scales;
  int64_t axis = 0;
  int64_t zeroPoint = 0;
  int64_t lowest = 0, highest = 0;
};

/// Says that a float tensor is `clamp((integers - zeroPoint) * scales)`.
struct LinearForm : Parameters {
  bool isPerTensor() const { return scales.size() == 1; }
  bool isClamped() const {
    return std::isfinite(floor) || std::isfinite(ceiling);
  }
  /// The greatest distance of an integer from the zero point.
  double getReach() const {
    return double(std::max(highest - zeroPoint, zeroPoint - lowest));
  }
  double getGreatestScale() const { return *llvm::max_element(scales); }

  /// Signed, of 8, 16 or 32 bits.
  mlir::Value integers;
  double floor = -std::numeric_limits<double>::infinity(), ceiling = -floor;
  /// How far rounding may have taken it from the float tensor.
  double error = 0;
  /// Of the last node that computed anything.
  mlir::LocationAttr loc;
};

/// Says that each element of a float tensor is a function of one 8-bit integer.
struct TableForm {
  mlir::Value integers;
  /// For -128 to 127.
  std::vector<float> values;
  mlir::LocationAttr loc;
};

struct Forms {
  const LinearForm *findLinear(mlir::Value value) const {
    auto found = linear.find(value);
    return found == linear.end() ? nullptr : &found->second;
  }

  llvm::DenseMap<mlir::Value, LinearForm> linear;
  llvm::DenseMap<mlir::Value, TableForm> tables;
};

/// Reads the arguments of one node, and builds integer ops before it.
class NodeRewriter : public mlir::ImplicitLocOpBuilder {
public:
  using Arguments = llvm::ArrayRef<std::pair<llvm::StringRef, mlir::Attribute>>;

  explicit NodeRewriter(aten::OperatorOp node)
      : ImplicitLocOpBuilder(node.getLoc(), node), node(node) {}

  // Each of these gives nothing if the argument is of another kind.
  bool isNone(llvm::StringRef name) const;
  mlir::Value getTensor(llvm::StringRef name) const;
  std::optional<double> getNumber(llvm::StringRef name) const;
  /// A list, a number, or a tensor that is written out in the IR.
  llvm::SmallVector<double, 1> getNumbers(llvm::StringRef name) const;
  /// Of a quantize, a dequantize or a fake quantize of `input`.
  std::optional<Parameters> getParameters(mlir::Value input) const;

  /// Refers to an operand of the op that is built next.
  mlir::Attribute use(mlir::Value value);
  /// Builds a step, which holds the value of no node.
  mlir::Value build(llvm::StringRef target, mlir::Type type,
                    Arguments arguments);
  /// Builds the node's own operator, with some other arguments.
  mlir::Value rebuild(mlir::Type elementType, Arguments changed);
  /// Builds an op that holds the value of the node, and gives it the node's
  /// uses.
  mlir::Value replace(llvm::StringRef target, Arguments arguments);
  mlir::Value buildConstant(mlir::DenseElementsAttr values);
  /// Turns uint8 into int8 less 128, or back.
  mlir::Value flipSignBit(mlir::Value bytes);
  /// Gives the integers of `form` at another scale, or null if they may
  /// overflow.
  mlir::Value rescale(const LinearForm &form, double scale, int64_t zeroPoint,
                      unsigned bits);
  /// The same in 32 bits, as a form with no zero point.
  std::optional<LinearForm> widen(const LinearForm &form, double scale);

  aten::OperatorOp node;

private:
  mlir::Attribute get(llvm::StringRef name) const;

  llvm::SmallVector<mlir::Value> operands;
};

llvm::SmallVector<double, 1> readConstant(mlir::Value value);
mlir::RankedTensorType withElements(mlir::Value like, mlir::Type elementType);

/// Whether a number of this magnitude leaves room to round in 32 bits.
inline bool fitsAccumulator(double reach) { return reach < 0x1p30; }

// Each notes the form of the node's result, if it can.
void foldMove(NodeRewriter &n, Forms &forms);
void foldArithmetic(NodeRewriter &n, Forms &forms);
void foldProduct(NodeRewriter &n, Forms &forms);
void foldIntoTable(NodeRewriter &n, Forms &forms);

} // namespace etymon::quant

#endif // ETYMON_LIB_QUANTIZATION_FORMS_H
