//===- LocationParser.h - Locations in scanned text -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_DUMPS_LOCATIONPARSER_H
#define ETYMON_LIB_PROVENANCE_DUMPS_LOCATIONPARSER_H

#include "etymon/Support/MlirLexer.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// Reads `loc(...)`. MLIR's parser cannot take one piece of a file with its
/// aliases, nor metadata from a dialect that it lacks. Of metadata, this keeps
/// what origins are made of, and puts `unit` in the place of anything else.
class LocationParser {
public:
  LocationParser(mlir::MLIRContext *context,
                 const llvm::StringMap<llvm::StringRef> &aliases)
      : b(context), aliases(aliases) {}

  llvm::Expected<mlir::Location> parse(llvm::StringRef text);
  /// If not, no location so far holds an origin.
  bool hasMetDictionary() const { return hasDictionary; }

private:
  // Each returns null if the text is malformed.
  mlir::Attribute parseAttribute(MlirLexer &lexer);
  mlir::Attribute parseAlias(llvm::StringRef name);
  mlir::Attribute parseDictionary(MlirLexer &lexer);
  mlir::LocationAttr parseInstance(MlirLexer &lexer);
  mlir::LocationAttr parseNamed(MlirLexer &lexer);
  mlir::LocationAttr parseFused(MlirLexer &lexer);

  mlir::Builder b;
  const llvm::StringMap<llvm::StringRef> &aliases;
  llvm::DenseMap<llvm::StringRef, mlir::Attribute> known;
  unsigned depth = 0;
  bool hasDictionary = false;
  std::string problem;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_DUMPS_LOCATIONPARSER_H
