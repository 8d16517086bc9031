//===- DebugJson.cpp - ExecuTorch's Arm debug data ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Target/DebugJson.h"

#include "etymon/Provenance/DebugEvents.h"
#include "etymon/Support/Opaque.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;

/// The operators of the TOSA flatbuffer, in the order of their ids from 1.
static constexpr StringLiteral kOperators =
    "argmax avg_pool2d conv2d conv3d depthwise_conv2d fft2d matmul max_pool2d "
    "rfft2d transpose_conv2d clamp erf sigmoid tanh add arithmetic_right_shift "
    "bitwise_and bitwise_or bitwise_xor intdiv logical_and logical_left_shift "
    "logical_right_shift logical_or logical_xor maximum minimum mul pow sub "
    "table abs bitwise_not ceil clz cos exp floor log logical_not negate "
    "reciprocal rsqrt sin select equal greater greater_equal reduce_all "
    "reduce_any reduce_max reduce_min reduce_product reduce_sum concat pad "
    "reshape reverse slice tile transpose gather scatter resize cast rescale "
    "const identity custom cond_if while_loop variable variable_write "
    "variable_read const_shape matmul_t_block_scaled cast_from_block_scaled "
    "cast_to_block_scaled dim concat_shape add_shape sub_shape mul_shape "
    "slice_shape exp2_shape log2_ceil_shape log2_floor_shape max_shape "
    "min_shape mod_shape div_ceil_shape div_floor_shape assert_equal_shape "
    "conv2d_block_scaled max_pool2d_adaptive avg_pool2d_adaptive "
    "reshape_block_scaled row_gather_block_scaled row_gather matmul_t argmin";

/// Returns 0, the flatbuffer's UNKNOWN, for an operator that it lacks.
static int64_t getOperatorId(StringRef name) {
  int64_t id = 0;
  for (StringRef known : llvm::split(kOperators, ' ')) {
    ++id;
    if (known == name)
      return id;
  }
  return 0;
}

bool etymon::hasDebugEvent(Operation *op) {
  return !llvm::is_contained({"tosa.const", "tosa.const_shape", "tosa.variable",
                              "tosa.variable_write"},
                             getOpName(op));
}

SmallVector<Operation *> etymon::getTosaOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (StringRef name = getOpName(op);
        name.starts_with("tosa.") && name != "tosa.yield")
      ops.push_back(op);
  });
  return ops;
}

void etymon::writeDebugJson(Operation *root, raw_ostream &os) {
  SmallVector<BackendOp, 0> ops;
  for (auto [index, op] : llvm::enumerate(getTosaOps(root))) {
    StringRef name = getOpName(op).split('.').second;
    if (hasDebugEvent(op))
      ops.push_back({op->getLoc(), (name + "_" + Twine(index)).str(),
                     "Op." + name.upper(), getOperatorId(name)});
  }
  writeDebugEvents(ops, os);
}

void etymon::attachLocationText(Operation *root) {
  int64_t eventId = 0;
  for (Operation *op :
       llvm::filter_to_vector(getTosaOps(root), hasDebugEvent)) {
    std::string text = formatDebugEvent(op->getLoc(), eventId++);
    op->setAttr(kLocationTextAttr, StringAttr::get(op->getContext(), text));
  }
}
