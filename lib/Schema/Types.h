//===- Types.h - What PyTorch's types mean --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SCHEMA_TYPES_H
#define ETYMON_LIB_SCHEMA_TYPES_H

#include "etymon/Schema/Schema.h"

namespace etymon::schema {

/// Whether `name` is a type of PyTorch's, a class or a type variable.
bool isTypeName(const std::string &name);

/// Whether every value of `narrow` is one of `wide`. Sizes and alias marks do
/// not count.
bool isSubtype(const Type &narrow, const Type &wide);

/// Whether the marks that PyTorch keeps of the two are equal: those of the type
/// itself and of a list's elements.
bool haveEqualAliases(const Type &left, const Type &right);

} // namespace etymon::schema

#endif // ETYMON_LIB_SCHEMA_TYPES_H
