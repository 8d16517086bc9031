//===- Buffer.cpp - Memory for weights and arenas -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffer.h"

#include "etymon/Codegen/Abi.h"

#include <sys/mman.h>

using namespace etymon;

static constexpr size_t kHugePage = size_t(2) << 20;

void etymon::adviseHugePages(void *start, size_t size) {
#ifdef MADV_HUGEPAGE
  size_t skipped = llvm::offsetToAlignedAddr(start, llvm::Align(kHugePage));
  if (size >= skipped + kHugePage)
    madvise(static_cast<char *>(start) + skipped,
            llvm::alignDown(size - skipped, kHugePage), MADV_HUGEPAGE);
#endif
}

/// Maps `size` bytes, a multiple of a huge page, at the start of one.
static char *mapHugePages(size_t size) {
  void *region = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED)
    return nullptr;
  size_t skipped = llvm::offsetToAlignedAddr(region, llvm::Align(kHugePage));
  char *start = static_cast<char *>(region) + skipped;
  if (skipped)
    munmap(region, skipped);
  munmap(start + size, kHugePage - skipped);
  adviseHugePages(start, size);
  return start;
}

llvm::Expected<Buffer> Buffer::allocate(int64_t bytes) {
  size_t size = std::max<int64_t>(bytes, 1);
  Buffer buffer;
  if (size >= kHugePage / 2) {
    size = llvm::alignTo(size, kHugePage);
    buffer.memory = {mapHugePages(size), Free{size}};
  } else {
    buffer.memory.reset(static_cast<char *>(std::aligned_alloc(
        kBufferAlignment, llvm::alignTo(size, kBufferAlignment))));
  }
  if (!buffer.memory)
    return llvm::createStringError("out of memory: the program needs " +
                                   llvm::Twine(bytes) + " more bytes");
  return buffer;
}

void Buffer::Free::operator()(char *start) const {
  if (mapped)
    munmap(start, mapped);
  else
    std::free(start);
}

void etymon::copyElements(mlir::ElementsAttr elements, char *out) {
  auto dense = llvm::dyn_cast<mlir::DenseElementsAttr>(elements);
  if (!dense) {
    llvm::copy(llvm::cast<mlir::DenseResourceElementsAttr>(elements).getData(),
               out);
    return;
  }
  mlir::Type type = dense.getElementType();
  if (type.isInteger(1)) {
    llvm::copy(dense.getValues<bool>(), out);
    return;
  }
  if (mlir::Type stored = getStorageType(type);
      type.isInteger() && stored != type)
    dense = dense.mapValues(stored, [&](const llvm::APInt &value) {
      return value.sext(stored.getIntOrFloatBitWidth());
    });
  llvm::ArrayRef<char> data = dense.getRawData();
  if (dense.isSplat() && llvm::all_equal(data))
    std::fill_n(out, dense.size() * data.size(), data.front());
  else
    for (int64_t copies = dense.isSplat() ? dense.size() : 1; copies > 0;
         --copies)
      out = llvm::copy(data, out);
}
