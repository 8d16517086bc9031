//===- Buffer.h - Memory for weights and arenas ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_BUFFER_H
#define ETYMON_LIB_PROGRAM_BUFFER_H

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace etymon {

/// Memory that is aligned for kernels, and not initialized. A large buffer asks
/// for huge pages, which are quicker both to get and to run through, and goes
/// back to the system when it is freed.
class Buffer {
public:
  static llvm::Expected<Buffer> allocate(int64_t bytes);

  char *data() const { return memory.get(); }

private:
  struct Free {
    void operator()(char *start) const;
    /// The size of the mapping, or zero for memory from the heap.
    size_t mapped;
  };

  std::unique_ptr<char, Free> memory{nullptr, Free{0}};
};

/// The same advice for memory of the caller. A large result is new at each
/// call, and each of its small pages would be a fault.
void adviseHugePages(void *start, size_t size);

/// Writes dense or resource `elements` as a buffer holds them.
void copyElements(mlir::ElementsAttr elements, char *out);

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_BUFFER_H
