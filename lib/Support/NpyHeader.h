//===- NpyHeader.h - The text at the start of an .npy file ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SUPPORT_NPYHEADER_H
#define ETYMON_LIB_SUPPORT_NPYHEADER_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace etymon {

struct NpyHeader {
  /// Reads the header that `bytes` start with, and drops it from them.
  static llvm::Expected<NpyHeader> consume(llvm::StringRef &bytes);
  void write(llvm::raw_ostream &os) const;

  /// NumPy's code for the element type, such as "<f4".
  std::string descr;
  bool isFortranOrder = false;
  llvm::SmallVector<int64_t> shape;
};

} // namespace etymon

#endif // ETYMON_LIB_SUPPORT_NPYHEADER_H
