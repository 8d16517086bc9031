//===- AttributeText.h - Attributes and locations as text -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_DEBUGJSON_ATTRIBUTETEXT_H
#define ETYMON_LIB_TARGET_DEBUGJSON_ATTRIBUTETEXT_H

#include "mlir/IR/Location.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// Leaves room for an origin of `kMaxFrames` frames inside a record.
constexpr size_t kMaxAttributeDepth = 2500;

/// Parses one attribute from any file. It may hold locations, dictionaries,
/// arrays, strings and numbers, and no aliases or attributes of a dialect.
llvm::Expected<mlir::Attribute> parseAttributeText(mlir::MLIRContext *context,
                                                   llvm::StringRef text);

/// Parses `loc(...)` likewise, and verifies the origins in it.
llvm::Expected<mlir::Location> parseLocationText(mlir::MLIRContext *context,
                                                 llvm::StringRef text);

/// Returns `attr` as ASCII text, or an error if it could not be read back.
llvm::Expected<std::string> printAttributeText(mlir::Attribute attr);

} // namespace etymon

#endif // ETYMON_LIB_TARGET_DEBUGJSON_ATTRIBUTETEXT_H
