//===- WeightStore.cpp - Where the bytes of weights are kept --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WeightStore.h"

#include "etymon/Codegen/Abi.h"
#include "etymon/Runtime/Runtime.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

using namespace mlir;
using namespace etymon;
namespace fs = llvm::sys::fs;

/// Writes to one file take turns, so each part of this size has its own.
static constexpr uint64_t kPartSize = uint64_t(16) << 20;
/// Linux caches a file in pieces as large as its writes, and maps a piece
/// whole. After large writes, a few rows of an embedding would bring in all of
/// it.
static constexpr size_t kMaxWrite = size_t(64) << 10;
/// Stock tools read bytecode from a buffer that may be aligned to no more.
static constexpr size_t kWeightAlignment = 8;

namespace {
/// One part of a store that is being filled.
struct Part {
  uint64_t offset;
  MutableArrayRef<char> bytes;
  bool isMapped = false;
};

/// A resource, the data that it is to have, and the place for them.
struct Slot {
  Slot(DialectResourceBlobManager::BlobEntry *entry, ArrayRef<char> data,
       size_t alignment, uint64_t &end)
      : entry(entry), data(data), alignment(alignment),
        offset(llvm::alignTo(end,
                             std::max<uint64_t>(alignment, kBufferAlignment))) {
    end = getEnd();
  }
  uint64_t getEnd() const { return offset + data.size(); }

  DialectResourceBlobManager::BlobEntry *entry;
  ArrayRef<char> data;
  size_t alignment;
  uint64_t offset;
};
} // namespace

/// A write past the process's limit would end it with a signal.
static bool mayWrite(uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

/// Writes `part` to a temporary file, and maps that in its place.
static bool mapFromFile(const Part &part, WeightStore::Source source) {
  size_t size = part.bytes.size();
  // Unlike /tmp, /var/tmp is not itself in memory.
  std::string path = llvm::sys::Process::GetEnv("TMPDIR").value_or("");
  path = (path.empty() ? "/var/tmp" : path) + "/etymon-weights-XXXXXX";
  int descriptor = mayWrite(size) ? mkostemp(path.data(), O_CLOEXEC) : -1;
  if (descriptor < 0)
    return false;
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true,
                          /*unbuffered=*/true);
  llvm::scope_exit forgive([&] { os.clear_error(); });
  if (fs::remove(path))
    return false;
  std::vector<char> piece;
  for (size_t at = 0; at < size; at += kMaxWrite) {
    piece.resize(std::min(kMaxWrite, size - at));
    if (llvm::errorToBool(source(part.offset + at, piece)))
      return false;
    os.write(piece.data(), piece.size());
    if (os.has_error())
      return false;
  }
  // A fixed mapping that fails may leave a hole, so another one is tried first.
  std::error_code error;
  fs::mapped_file_region(descriptor, fs::mapped_file_region::priv, size, 0,
                         error)
      .unmap();
  // It is private, so that a forked child changes only its own weights.
  return !error && mmap(part.bytes.data(), size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_FIXED, descriptor, 0) != MAP_FAILED;
}

llvm::Expected<std::shared_ptr<WeightStore>>
WeightStore::create(uint64_t size, Source source) {
  auto store = std::make_shared<WeightStore>();
  if (llvm::Error error =
          Buffer::allocate(int64_t(size)).moveInto(store->memory))
    return error;
  SmallVector<Part> parts;
  for (uint64_t at = 0; at < size; at += kPartSize)
    parts.push_back({at, {store->data() + at, std::min(kPartSize, size - at)}});

  auto mapParts = [&](int64_t begin, int64_t end) {
    for (Part &part : MutableArrayRef(parts).slice(begin, end - begin))
      part.isMapped = mapFromFile(part, source);
  };
  if (size >= kMinFileSize)
    runtime::parallelFor(
        [](int64_t begin, int64_t end, void *task) {
          (*static_cast<decltype(mapParts) *>(task))(begin, end);
        },
        0, int64_t(parts.size()), &mapParts);
  for (const Part &part : parts) {
    if (part.isMapped)
      store->mapped.push_back(part.bytes);
    else if (llvm::Error error = source(part.offset, part.bytes))
      return error;
  }
  return store;
}

/// Copies the data of `slots` to a new store, and has their resources use it.
static llvm::Expected<std::shared_ptr<WeightStore>>
storeSlots(ArrayRef<Slot> slots, uint64_t size) {
  auto source = [&](uint64_t start, MutableArrayRef<char> piece) {
    uint64_t end = start + piece.size();
    const Slot *slot = llvm::partition_point(
        slots, [&](const Slot &each) { return each.getEnd() <= start; });
    for (; slot != slots.end() && slot->offset < end; ++slot) {
      uint64_t from = std::max(start, slot->offset);
      llvm::copy(
          slot->data.drop_front(from - slot->offset).take_front(end - from),
          piece.begin() + (from - start));
    }
    return llvm::Error::success();
  };
  std::shared_ptr<WeightStore> store;
  if (llvm::Error error = WeightStore::create(size, source).moveInto(store))
    return error;
  // Each resource keeps the store alive.
  for (const Slot &slot : slots)
    slot.entry->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(
        {store->data() + slot.offset, slot.data.size()}, slot.alignment,
        [store](void *, size_t, size_t) {}, /*dataIsMutable=*/true));
  return store;
}

static DialectResourceBlobManager &getBlobs(MLIRContext &context) {
  return DenseResourceElementsHandle::getManagerInterface(&context)
      .getBlobManager();
}

llvm::Expected<std::shared_ptr<WeightStore>>
WeightStore::copy(MLIRContext &context, ArrayRef<Program::Weight> weights) {
  SmallVector<Slot> slots;
  uint64_t size = 0;
  for (const Program::Weight &weight : weights)
    if (auto *entry = getBlobs(context).lookup(weight.name))
      slots.emplace_back(entry, weight.data, kWeightAlignment, size);
  return storeSlots(slots, size);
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
  auto isOverAligned = [](const Slot &slot) {
    return slot.alignment > llvm::sys::Process::getPageSizeEstimate();
  };
  if (size < kMinFileSize || llvm::any_of(slots, isOverAligned))
    return nullptr;
  return llvm::expectedToOptional(storeSlots(slots, size)).value_or(nullptr);
}

void WeightStore::evict() const {
  if (!isPinned)
    for (MutableArrayRef<char> part : mapped)
      madvise(part.data(), part.size(), MADV_DONTNEED);
}
