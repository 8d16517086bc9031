//===- Nests.cpp - Building loops, and linalg ops on strides --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Nests.h"
#include "etymon/Codegen/Abi.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

Value NestBuilder::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value NestBuilder::advance(Value position, Value count, int64_t stride) {
  return addProduct(*this, position, count, stride);
}

Value NestBuilder::getStart(Value number, int64_t size, int64_t extent) {
  Value start = advance(nullptr, number, size);
  return extent % size
             ? arith::MinSIOp::create(*this, start, index(extent - size))
             : start;
}

scf::ForOp NestBuilder::enterLoop(Value first, int64_t end, bool isParallel,
                                  ValueRange carried) {
  Value limit = index(end);
  auto loop = scf::ForOp::create(*this, first, limit, index(1), carried);
  if (isParallel)
    loop->setAttr(kParallelAttr, getUnitAttr());
  setInsertionPointToStart(loop.getBody());
  return loop;
}

Value NestBuilder::flatten(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (type.getRank() == 1)
    return buffer;
  int64_t size = type.getNumElements();
  return memref::ReinterpretCastOp::create(
      *this, MemRefType::get({size}, type.getElementType()), buffer, 0,
      ArrayRef(size), ArrayRef<int64_t>{1});
}

Value NestBuilder::load(Value buffer, Value position, int64_t distance,
                        int64_t lanes) {
  position = advance(position, index(distance), 1);
  return vector::LoadOp::create(
      *this, VectorType::get({lanes}, getElementTypeOrSelf(buffer)),
      flatten(buffer), position);
}

void NestBuilder::store(Value value, Value buffer, Value position,
                        int64_t distance) {
  position = advance(position, index(distance), 1);
  vector::StoreOp::create(*this, value, flatten(buffer), position);
}

GenericOp NestBuilder::buildGeneric(ArrayRef<int64_t> extents,
                                    unsigned numReduced,
                                    ArrayRef<Access> operands,
                                    function_ref<Value(ValueRange)> body) {
  SmallVector<Value> views;
  SmallVector<AffineMap> maps;
  size_t columns = extents.size() - numReduced - 1;
  for (const Access &access : operands) {
    SmallVector<int64_t> sizes, strides;
    SmallVector<AffineExpr> subscripts;
    auto add = [&](AffineExpr subscript, int64_t size, int64_t stride) {
      subscripts.push_back(subscript);
      sizes.push_back(size);
      strides.push_back(stride);
    };
    for (auto [loop, stride] : llvm::enumerate(access.strides)) {
      AffineExpr dim = getAffineDimExpr(loop);
      if (loop == columns && access.blockStride) {
        // The width of a block follows from the stride of the loop inside it.
        int64_t width = access.strides[columns + 1] / stride;
        add(dim.floorDiv(width), llvm::divideCeilSigned(extents[loop], width),
            *access.blockStride);
        add(dim % width, width, stride);
      } else if (stride) {
        add(dim, extents[loop], stride);
      }
    }
    views.push_back(makeView(*this, access.buffer, access.start, access.offset,
                             sizes, strides));
    maps.push_back(AffineMap::get(extents.size(), 0, subscripts, getContext()));
  }
  SmallVector<utils::IteratorType> iterators(columns + 1,
                                             utils::IteratorType::parallel);
  iterators.resize(extents.size(), utils::IteratorType::reduction);
  auto op = GenericOp::create(*this, TypeRange(), ArrayRef(views).drop_back(),
                              views.back(), maps, iterators);
  InsertionGuard guard(*this);
  auto types = llvm::map_to_vector(
      views, [](Value view) { return getElementTypeOrSelf(view); });
  Block *block = createBlock(&op.getRegion(), {}, types,
                             SmallVector<Location>(types.size(), getLoc()));
  linalg::YieldOp::create(*this, body(block->getArguments()));
  return op;
}

GenericOp NestBuilder::buildProduct(ArrayRef<int64_t> extents,
                                    unsigned numReduced, const Access &lhs,
                                    const Access &rhs, const Access &sums) {
  Value zero = arith::ConstantOp::create(
      *this, getZeroAttr(getElementTypeOrSelf(sums.buffer)));
  Access filled = sums;
  filled.strides.pop_back_n(numReduced);
  GenericOp fill = buildGeneric(extents.drop_back(numReduced), 0, filled,
                                [&](ValueRange) { return zero; });
  GenericOp product = buildGeneric(
      extents, numReduced, {lhs, rhs, sums}, [&](ValueRange elements) {
        return addProductOf(*this, getLoc(), elements[2], elements[0],
                            elements[1]);
      });
  product.getDpsInitOperand(0)->set(fill.getDpsInits().front());
  return product;
}

Value etymon::addProductOf(OpBuilder &b, Location loc, Value sum, Value lhs,
                           Value rhs) {
  if (isa<FloatType>(sum.getType())) {
    auto fused = arith::FastMathFlags::contract;
    return arith::AddFOp::create(
        b, loc, sum, arith::MulFOp::create(b, loc, lhs, rhs, fused), fused);
  }
  if (lhs.getType().isInteger(8) && lhs.getType() != sum.getType())
    lhs = arith::ExtUIOp::create(b, loc, sum.getType(), lhs);
  for (Value *factor : {&lhs, &rhs})
    if (factor->getType() != sum.getType())
      *factor = arith::ExtSIOp::create(b, loc, sum.getType(), *factor);
  return arith::AddIOp::create(b, loc, sum,
                               arith::MulIOp::create(b, loc, lhs, rhs));
}
