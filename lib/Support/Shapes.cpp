//===- Shapes.cpp - Shapes as text ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Shapes.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;

std::string etymon::formatShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(
      shape, [](int64_t size) { return size < 0 ? "?" : llvm::itostr(size); });
  return "[" + llvm::join(sizes, ", ") + "]";
}

std::string etymon::spellShape(ArrayRef<int64_t> shape) {
  return shape.empty() ? "-"
                       : llvm::join(llvm::map_range(shape, llvm::itostr), "x");
}

std::optional<Shape> etymon::parseShape(StringRef text) {
  Shape shape;
  if (text == "-")
    return shape;
  for (StringRef size : llvm::split(text, 'x'))
    if (size.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return std::nullopt;
  return shape;
}
