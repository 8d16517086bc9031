//===- Bytecode.cpp - Bytecode with a checksum ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Bytecode.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

static constexpr StringLiteral kProducer = "Etymon, checksum ";
/// The producer follows the magic number and the version.
static constexpr size_t kProducerOffset = 5;
static constexpr size_t kDigits = 16;
static constexpr size_t kDigitsOffset = kProducerOffset + kProducer.size();
static constexpr size_t kBlockSize = size_t(1) << 20;

namespace {
/// Hashes the hashes of the blocks of what is written to it, since LLVM's
/// XXH3 takes its input at once.
class Checksum : public llvm::raw_ostream {
public:
  Checksum() : raw_ostream(/*unbuffered=*/true) {}

  std::string finish() {
    addBlock(block);
    return llvm::utohexstr(llvm::xxh3_64bits(hashes), /*LowerCase=*/true,
                           kDigits);
  }

private:
  void write_impl(const char *data, size_t count) override {
    size += count;
    for (StringRef rest(data, count); !rest.empty();) {
      StringRef piece = rest.take_front(kBlockSize - block.size());
      rest = rest.drop_front(piece.size());
      if (piece.size() == kBlockSize)
        addBlock(piece);
      else
        block += piece;
      if (block.size() == kBlockSize)
        addBlock(std::exchange(block, {}));
    }
  }
  uint64_t current_pos() const override { return size; }

  void addBlock(StringRef bytes) {
    std::array<char, sizeof(uint64_t)> hash;
    llvm::support::endian::write64le(hash.data(), llvm::xxh3_64bits(bytes));
    hashes.append(hash.begin(), hash.end());
  }

  std::string block, hashes;
  uint64_t size = 0;
};
} // namespace

LogicalResult etymon::writeBytecode(Operation *op, raw_ostream &os) {
  auto write = [&](raw_ostream &to, const std::string &digits) {
    std::string producer = kProducer.str() + digits;
    return writeBytecodeToFile(op, to, BytecodeWriterConfig(producer));
  };
  Checksum checksum;
  if (failed(write(checksum, std::string(kDigits, '0'))))
    return failure();
  return write(os, checksum.finish());
}

/// The damage may be to the producer, or move it.
static bool hasChecksum(StringRef bytes) {
  return llvm::any_of(llvm::seq(2 * kProducerOffset + 1), [&](size_t offset) {
    auto isSame = [](auto pair) {
      return std::get<0>(pair) == std::get<1>(pair);
    };
    return size_t(llvm::count_if(llvm::zip(bytes.substr(offset), kProducer),
                                 isSame)) >= kProducer.size() / 2;
  });
}

llvm::Error etymon::checkBytecode(StringRef bytes,
                                  function_ref<void()> afterBlock) {
  if (!isBytecode({bytes, ""}) || !hasChecksum(bytes))
    return llvm::Error::success();
  std::string first = bytes.take_front(kBlockSize).str();
  if (first.size() > kDigitsOffset)
    first.replace(kDigitsOffset, kDigits, kDigits, '0');
  Checksum checksum;
  checksum << first;
  for (size_t at = kBlockSize; at < bytes.size(); at += kBlockSize) {
    checksum << bytes.substr(at, kBlockSize);
    if (afterBlock)
      afterBlock();
  }
  if (checksum.finish() == bytes.substr(kDigitsOffset, kDigits))
    return llvm::Error::success();
  return llvm::createStringError(
      "it is damaged or cut short: its checksum does not match its " +
      Twine(bytes.size()) + " bytes");
}
