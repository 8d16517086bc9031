//===- FuzzBytecode.cpp - Fuzzes the loading of damaged bytecode ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Program.h"
#include "etymon/Support/OutputFile.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using etymon::Program;

namespace {
/// A program as Etymon saves it, and a place for copies.
struct Sample {
  Sample() {
    cantFail(errorCodeToError(
        sys::fs::createTemporaryFile("etymon-fuzz", "mlirbc", path)));
    remover.setFile(path);
    cantFail(cantFail(Program::load(ETYMON_SAMPLE, /*debug=*/false))
                 ->save(path, {/*bytecode=*/true}));
    bytes = (*MemoryBuffer::getFile(path))->getBuffer();
  }

  SmallString<128> path;
  FileRemover remover;
  std::string bytes;
};
} // namespace

/// The input is a list of edits of four bytes: a kind, a place and a value.
/// Only the copy that is unchanged may load.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A file whose first bytes are unlike ours is taken for another tool's.
  constexpr size_t kHeaderSize = 22;
  static const Sample sample;
  std::string copy = sample.bytes;
  bool isHeaderEdited = false;
  for (ArrayRef<uint8_t> edits(data, size); edits.size() >= 4 && !copy.empty();
       edits = edits.drop_front(4)) {
    size_t at = support::endian::read16le(&edits[1]) % copy.size();
    if (at < kHeaderSize && std::exchange(isHeaderEdited, true))
      continue;
    if (edits[0] == UINT8_MAX)
      copy.resize(at);
    else
      copy.replace(at, edits[0] % 3 != 1, edits[0] % 3 != 2, char(edits[3]));
  }
  cantFail(etymon::writeFiles({{sample.path, copy}}, etymon::Access::Private));
  bool isLoaded =
      !errorToBool(Program::load(sample.path, /*debug=*/false).takeError());
  if (isLoaded != (copy == sample.bytes))
    report_fatal_error("bytecode loads if it is whole, and only then");
  return 0;
}
