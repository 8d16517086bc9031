//===- Signatures.h - What the lowerings were written for -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_SIGNATURES_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_SIGNATURES_H

#include "etymon/Dialect/Aten/Aten.h"
#include "etymon/Schema/Schema.h"
#include "llvm/ADT/StringMap.h"

namespace etymon::aten {

/// The schemas of Signatures.txt, by target, such as "aten.add.Tensor".
const llvm::StringMap<schema::Schema> &getRecordedSignatures();

/// Returns why the lowering of `op` was not written for the operator that its
/// `fx.schema` describes, or an empty string. An op without one passes.
std::string checkSignature(OperatorOp op);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_SIGNATURES_H
