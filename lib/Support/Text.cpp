//===- Text.cpp - From the bytes of a file to text ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

Expected<StringRef> etymon::decodeText(StringRef bytes, std::string &storage) {
  if (!hasUTF16ByteOrderMark({bytes.data(), bytes.size()})) {
    bytes.consume_front("\xEF\xBB\xBF");
    return bytes;
  }
  // The copy is aligned for 16-bit units.
  if (!convertUTF16ToUTF8String(std::vector<char>(bytes.begin(), bytes.end()),
                                storage))
    return createStringError("it starts as UTF-16 text, but is not");
  return storage;
}

std::string etymon::makePrintable(StringRef text) {
  std::string printable = text.str();
  for (char &c : printable)
    if (isASCII(c) && !isPrint(c))
      c = '?';
  return printable;
}
