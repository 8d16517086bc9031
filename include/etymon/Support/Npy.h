//===- Npy.h - NumPy's file format ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_NPY_H
#define ETYMON_SUPPORT_NPY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace etymon {

struct Dtype;

/// A dense, row-major array of numbers in the host's byte order.
class NpyArray {
public:
  /// Makes an array of zeros. `dtype` is NumPy's name for a type, such as
  /// "float32", or "bfloat16".
  static llvm::Expected<NpyArray> create(llvm::StringRef dtype,
                                         llvm::ArrayRef<int64_t> shape);
  /// Reads the bytes of an .npy file of version 1 to 3, in either order of
  /// dimensions and of bytes. NumPy has no bfloat16; as with ml_dtypes, an
  /// opaque type of two bytes stands for it.
  static llvm::Expected<NpyArray> parse(llvm::StringRef bytes);
  /// Writes an .npy file of the lowest version that can hold the shape.
  void write(llvm::raw_ostream &os) const;

  llvm::StringRef getDtype() const;
  llvm::ArrayRef<int64_t> getShape() const { return shape; }
  llvm::MutableArrayRef<char> getData() const { return {data.get(), size}; }

private:
  struct Free {
    void operator()(char *memory) const { std::free(memory); }
  };

  const Dtype *dtype = nullptr;
  llvm::SmallVector<int64_t> shape;
  std::unique_ptr<char, Free> data;
  size_t size = 0;
};

} // namespace etymon

#endif // ETYMON_SUPPORT_NPY_H
