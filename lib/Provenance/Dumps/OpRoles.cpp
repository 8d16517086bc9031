//===- OpRoles.cpp - What an op is, by its looks --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpRoles.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace etymon;

static bool hasNoEffect(StringRef dialect, StringRef name) {
  auto mentions = [&](StringRef word) { return name.contains(word); };
  if (any_of(ArrayRef<StringRef>{"atomic", "cmpxchg", "realloc", "custom",
                                 "variable", "asm", "write", "va_arg"},
             mentions))
    return false;
  return is_contained({"affine", "arith", "builtin", "complex", "index",
                       "linalg", "llvm", "math", "memref", "scf", "shape",
                       "tensor", "tosa", "ub", "vector"},
                      dialect);
}

OpRole OpRole::get(StringRef name) {
  StringRef dialect = name.split('.').first;
  StringRef last = name.substr(name.rfind('.') + 1);
  auto isOneOf = [&](std::initializer_list<StringRef> words) {
    return any_of(words, [&](StringRef word) {
      StringRef rest = last;
      return rest.consume_back_insensitive(word) &&
             (rest.empty() || rest.ends_with('_'));
    });
  };
  OpRole role;
  role.isFunction =
      last.ends_with("func") || isOneOf({"named_sequence", "initializer"});
  role.isConstant = name.contains(".constant") ||
                    isOneOf({"const", "const_shape", "literal"});
  role.isCall = isOneOf({"call", "call_indirect", "invoke", "functioncall"});
  role.mayTerminate =
      isOneOf({"yield", "return", "returnvalue", "terminator", "condition",
               "unreachable", "in_parallel", "output", "merge", "end"}) ||
      name == "scf.reduce";
  role.isPure = role.isConstant || (!role.isCall && hasNoEffect(dialect, last));
  role.hasEffect =
      role.isCall ||
      any_of(ArrayRef<StringRef>{"store", "write", "copy", "cpy", "dealloc",
                                 "free", "assert", "print", "barrier",
                                 "dispatch", "launch_func", "atomic", "set",
                                 "fill", "dma", "scatter", "wait", "send"},
             [&](StringRef word) { return name.contains_insensitive(word); });
  role.mayHideBody =
      dialect == "linalg" && !isOneOf({"generic", "yield", "index"});
  role.isLoop = isOneOf({"for"});
  role.isWhile = isOneOf({"while", "loop"});
  role.branches = role.isLoop || role.isWhile ||
                  isOneOf({"if", "switch", "forall", "parallel", "cond_br"});
  role.isStructural =
      !role.mayTerminate &&
      (dialect == "scf" || (dialect == "affine" && role.branches));
  return role;
}

const OpKinds::Kind &OpKinds::get(StringRef name) {
  auto [entry, isNew] = kinds.try_emplace(name);
  if (isNew)
    entry->second = {mlir::StringAttr::get(context, name), OpRole::get(name)};
  return entry->second;
}
