//===- Wire.h - The generated schema, and places in a file ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_WIRE_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_WIRE_H

#include "Tosa_generated.h"
#include "etymon/Support/Unsupported.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace etymon::wire {

using Bytes = flatbuffers::Vector<uint8_t>;
using Names = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

constexpr llvm::StringLiteral kSignatureAttr = "etymon.signature";

constexpr unsigned kMaxRank = 32;
constexpr int64_t kMaxElements = int64_t(1) << 40;
constexpr unsigned kMaxRegionDepth = 64;

// A field that is left out reads as empty.

inline llvm::StringRef toRef(const flatbuffers::String *text) {
  return text ? llvm::StringRef(text->c_str(), text->size()) : "";
}

inline llvm::ArrayRef<uint8_t> toRef(const Bytes *bytes) {
  return bytes ? llvm::ArrayRef(bytes->data(), bytes->size())
               : llvm::ArrayRef<uint8_t>();
}

template <typename T>
auto toVector(const flatbuffers::Vector<T> *items) {
  llvm::SmallVector<typename flatbuffers::Vector<T>::return_type> result;
  for (flatbuffers::uoffset_t i = 0; items && i < items->size(); ++i)
    result.push_back(items->Get(i));
  return result;
}

/// Returns a name from a file, which may be any bytes, fit for a message.
inline std::string quote(llvm::StringRef name) {
  constexpr size_t kMaxLength = 120;
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::printEscapedString(name.take_front(kMaxLength), os);
  return "'" + text + (name.size() > kMaxLength ? "...'" : "'");
}

/// Returns a name from a file fit for a symbol or a resource.
inline std::string toKey(llvm::StringRef name) {
  constexpr size_t kMaxLength = 256;
  std::string key;
  for (char c : name.take_front(kMaxLength))
    key += llvm::isPrint(c) ? c : '_';
  return key.empty() ? "unnamed" : key;
}

/// A part of a flatbuffer, which has no lines to point at.
class Place {
public:
  explicit Place(mlir::Location file) : file(file) {}

  Place enter(const llvm::Twine &part) const {
    Place inner = *this;
    inner.prefix += (part + ": ").str();
    return inner;
  }
  llvm::StringRef getPrefix() const { return prefix; }
  mlir::InFlightDiagnostic error() const {
    return mlir::emitError(file) << prefix;
  }
  mlir::InFlightDiagnostic unsupported() const {
    return emitUnsupported(file) << prefix;
  }

private:
  mlir::Location file;
  std::string prefix;
};

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_WIRE_H
