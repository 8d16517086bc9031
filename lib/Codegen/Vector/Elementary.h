//===- Elementary.h - Elementary functions as vector arithmetic -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_VECTOR_ELEMENTARY_H
#define ETYMON_LIB_CODEGEN_VECTOR_ELEMENTARY_H

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace etymon {

/// Adds patterns for `log`, `sin`, `cos` and `pow` of f32, which are within two
/// units in the last place. Rare arguments still go to the C library.
void populateElementaryPatterns(mlir::RewritePatternSet &patterns);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_VECTOR_ELEMENTARY_H
