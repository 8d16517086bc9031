//===- Refusals.cpp - Why a node cannot be lowered ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Refusals.h"

#include "etymon/Support/Dtypes.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

std::string aten::checkType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return "a value is not a tensor of a dtype that TOSA has";
  if (!tensor.hasStaticShape())
    return "a shape is not static; it may depend on the data";
  StringRef name = getDtypeName(tensor.getElementType());
  if (llvm::is_contained({"bool", "uint8", "int8", "int16", "int32", "int64",
                          "float16", "bfloat16", "float32"},
                         name))
    return "";
  return ("TOSA has no " + (name.empty() ? "such dtype" : name)).str();
}

bool aten::isEmpty(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor && tensor.hasStaticShape() &&
         llvm::is_contained(tensor.getShape(), 0);
}

static bool isRandom(StringRef name) {
  name.consume_back("_functional");
  return name.starts_with("rand") ||
         llvm::is_contained({"bernoulli", "binomial", "cauchy", "exponential",
                             "geometric", "log_normal", "multinomial", "normal",
                             "poisson", "rrelu_with_noise", "uniform",
                             "_sample_dirichlet", "_standard_gamma"},
                            name);
}

std::string aten::explainMissingLowering(OperatorOp op) {
  StringRef target = op.getTarget();
  StringRef name = target.starts_with("aten.")
                       ? target.split('.').second.split('.').first
                       : "";
  if (name.contains("backward"))
    return "it computes a gradient, and programs are for inference";
  if (isRandom(name))
    return "TOSA has no random numbers";
  if (name == "_local_scalar_dense")
    return "it hands a tensor's value to Python, which a TOSA graph cannot do";
  for (Type type : llvm::concat<Type>(TypeRange(op->getResultTypes()),
                                      TypeRange(op->getOperandTypes())))
    if (std::string problem = checkType(type);
        !problem.empty() && isa<TensorType>(type))
      return problem;
  return "Etymon has no lowering of it to TOSA";
}
