//===- FuzzNpy.cpp - Fuzz the reader of .npy files ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Npy.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace etymon;

/// A file is refused, or else it is written and read back unchanged.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Expected<NpyArray> array =
      NpyArray::parse({reinterpret_cast<const char *>(data), size});
  if (!array) {
    consumeError(array.takeError());
    return 0;
  }
  std::string bytes;
  raw_string_ostream os(bytes);
  array->write(os);
  Expected<NpyArray> again = NpyArray::parse(bytes);
  if (!again)
    report_fatal_error(again.takeError());
  if (again->getDtype() != array->getDtype() ||
      again->getShape() != array->getShape() ||
      again->getData() != array->getData())
    report_fatal_error("an array must read back as it was written");
  return 0;
}
