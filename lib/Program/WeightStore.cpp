//===- WeightStore.cpp - Where the bytes of weights are kept --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WeightStore.h"

#include "etymon/Codegen/Abi.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/Process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

using namespace mlir;
using namespace etymon;
namespace fs = llvm::sys::fs;

static constexpr uint64_t kMinFileSize = uint64_t(16) << 20;
/// Linux caches a file in pieces as large as its writes, and maps a piece
/// whole. After large writes, a few rows of an embedding would bring in all of
/// it.
static constexpr size_t kMaxWrite = size_t(128) << 10;
/// Stock tools read bytecode from a buffer that may be aligned to no more.
static constexpr size_t kWeightAlignment = 8;

/// A resource, the data that it is to have, and the place for them.
struct WeightStore::Slot {
  Slot(DialectResourceBlobManager::BlobEntry *entry, ArrayRef<char> data,
       size_t alignment, uint64_t &end)
      : entry(entry), data(data), alignment(alignment),
        offset(llvm::alignTo(end,
                             std::max<uint64_t>(alignment, kBufferAlignment))) {
    end = offset + data.size();
  }

  DialectResourceBlobManager::BlobEntry *entry;
  ArrayRef<char> data;
  size_t alignment;
  uint64_t offset;
};

static DialectResourceBlobManager &getBlobs(MLIRContext &context) {
  return DenseResourceElementsHandle::getManagerInterface(&context)
      .getBlobManager();
}

/// A write past the process's limit would end it with a signal.
static bool mayWrite(uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

bool WeightStore::writeToFile(ArrayRef<Slot> slots, uint64_t size) {
  // A mapping is aligned to no more than a page.
  auto isOverAligned = [](const Slot &slot) {
    return slot.alignment > llvm::sys::Process::getPageSizeEstimate();
  };
  if (size < kMinFileSize || !mayWrite(size) ||
      llvm::any_of(slots, isOverAligned))
    return false;
  // Unlike /tmp, /var/tmp is not itself in memory.
  std::string path = llvm::sys::Process::GetEnv("TMPDIR").value_or("");
  path = (path.empty() ? "/var/tmp" : path) + "/etymon-weights-XXXXXX";
  int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0)
    return false;
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true,
                          /*unbuffered=*/true);
  std::error_code error = fs::remove(path);
  for (const Slot &slot : slots) {
    if (error)
      break;
    os.write_zeros(slot.offset - os.tell());
    for (size_t at = 0; at < slot.data.size(); at += kMaxWrite)
      os.write(&slot.data[at], std::min(kMaxWrite, slot.data.size() - at));
    error = os.error();
  }
  os.clear_error();
  // A private mapping, so that a forked child changes only its own weights.
  if (!error)
    file = {fs::convertFDToNativeFile(descriptor), fs::mapped_file_region::priv,
            size, 0, error};
  return !error;
}

void WeightStore::assign(const std::shared_ptr<WeightStore> &store,
                         ArrayRef<Slot> slots, char *start) {
  // Each resource keeps the store alive.
  for (const Slot &slot : slots)
    slot.entry->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(
        {start + slot.offset, slot.data.size()}, slot.alignment,
        [store](void *, size_t, size_t) {}, /*dataIsMutable=*/true));
}

llvm::Expected<std::shared_ptr<WeightStore>>
WeightStore::copy(MLIRContext &context, ArrayRef<Program::Weight> weights) {
  SmallVector<Slot> slots;
  uint64_t size = 0;
  for (const Program::Weight &weight : weights)
    if (auto *entry = getBlobs(context).lookup(weight.name))
      slots.emplace_back(entry, weight.data, kWeightAlignment, size);
  auto store = std::make_shared<WeightStore>();
  if (store->writeToFile(slots, size)) {
    assign(store, slots, store->file.data());
    return store;
  }
  if (llvm::Error error =
          Buffer::allocate(int64_t(size)).moveInto(store->memory))
    return error;
  for (const Slot &slot : slots)
    llvm::copy(slot.data, store->memory.data() + slot.offset);
  assign(store, slots, store->memory.data());
  return store;
}

std::shared_ptr<WeightStore> WeightStore::adopt(MLIRContext &context) {
  SmallVector<StringRef> names;
  getBlobs(context).getBlobMap(
      [&](const auto &entries) { llvm::append_range(names, entries.keys()); });
  SmallVector<Slot> slots;
  uint64_t size = 0;
  for (StringRef name : names)
    if (auto *entry = getBlobs(context).lookup(name);
        const AsmResourceBlob *blob = entry->getBlob())
      slots.emplace_back(entry, blob->getData(), blob->getDataAlignment(),
                         size);
  auto store = std::make_shared<WeightStore>();
  if (!store->writeToFile(slots, size))
    return nullptr;
  assign(store, slots, store->file.data());
  return store;
}

void WeightStore::evict() const {
  if (file && !isPinned)
    madvise(file.data(), file.size(), MADV_DONTNEED);
}
