//===- Snippet.td - The snippet dialect -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/IR/OpBase.td"

def Snippet_Dialect : Dialect {
  let name = "snippet";
  let cppNamespace = "::etymon::snippet";
  let summary = "Python's arithmetic and errors, on i64 and f64";
  let description = [{
    An op with a `site` stops the run where Python would raise, and reports that
    number. The site is resolved outside the object, so cached code holds no
    line. Without a site an op never traps: ints wrap, an int divided by zero
    gives 0, and floats follow IEEE 754.

    An op with a `handler` goes to the block of that `snippet.try` instead, once
    it has told the runtime why.

    In a function with the attribute `snippet.fast_math`, floats may be
    reassociated, contracted and approximated.
  }];
}

def Snippet_Number : AnyTypeOf<[I64, F64]>;

class Snippet_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<Snippet_Dialect, mnemonic, traits> {
  let summary = text;
}

class Snippet_BinaryOp<string mnemonic, string text, TypeConstraint type>
    : Snippet_Op<mnemonic, text, [AllTypesMatch<["lhs", "rhs", "result"]>]> {
  let arguments = (ins type:$lhs, type:$rhs, OptionalAttr<I64Attr>:$site);
  let results = (outs type:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs (`site` $site^)? attr-dict `:` type($result)
  }];
}

def Snippet_AddOp : Snippet_BinaryOp<"add", "Python's `+`", Snippet_Number>;
def Snippet_SubOp : Snippet_BinaryOp<"sub", "Python's `-`", Snippet_Number>;
def Snippet_MulOp : Snippet_BinaryOp<"mul", "Python's `*`", Snippet_Number>;
def Snippet_FloorDivOp
    : Snippet_BinaryOp<"floordiv", "Python's `//`", Snippet_Number>;
def Snippet_ModOp : Snippet_BinaryOp<"mod", "Python's `%`", Snippet_Number>;
def Snippet_ShlOp : Snippet_BinaryOp<"shl", "Python's `<<`", AnyTypeOf<[I64]>>;
def Snippet_ShrOp : Snippet_BinaryOp<"shr", "Python's `>>`", AnyTypeOf<[I64]>>;
def Snippet_IndexOp : Snippet_BinaryOp<"index",
    "The position that the index `lhs` names among `rhs` items",
    AnyTypeOf<[I64]>>;

def Snippet_DivOp : Snippet_Op<"div", "Python's `/`, correctly rounded",
                               [AllTypesMatch<["lhs", "rhs"]>]> {
  let arguments = (ins Snippet_Number:$lhs, Snippet_Number:$rhs,
                       OptionalAttr<I64Attr>:$site);
  let results = (outs F64:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs (`site` $site^)? attr-dict `:` type($lhs)
  }];
}

def Snippet_CompareOp : Snippet_Op<"compare",
    "A float with the sign of the exact `lhs - rhs`, or NaN"> {
  let arguments = (ins I64:$lhs, F64:$rhs);
  let results = (outs F64:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict";
}

def Snippet_ToIntOp : Snippet_Op<"to_int", "Python's `int` of a float"> {
  let arguments = (ins F64:$input, OptionalAttr<I64Attr>:$site);
  let results = (outs I64:$result);
  let assemblyFormat = "$input (`site` $site^)? attr-dict";
}

def Snippet_MathOp : Snippet_Op<"math", "A function of the C library"> {
  let description = [{
    As in Python's `math`, a NaN that no input caused is a domain error. So is
    an infinity from finite inputs, unless the function `overflows`.
  }];
  let arguments = (ins StrAttr:$function, Variadic<F64>:$inputs,
                       UnitAttr:$overflows, OptionalAttr<I64Attr>:$site);
  let results = (outs F64:$result);
  let assemblyFormat = [{
    $function `(` $inputs `)` (`overflows` $overflows^)? (`site` $site^)?
    attr-dict
  }];
}

def Snippet_CheckOp : Snippet_Op<"check", "Stops the run unless `ok` holds"> {
  let arguments = (ins I1:$ok, I64:$first, I64:$second, I64Attr:$site);
  let assemblyFormat = "$ok `(` $first `,` $second `)` `site` $site attr-dict";
}

def Snippet_FailOp : Snippet_Op<"fail_unless",
    "Unless `ok` holds, passes on a failure that a callee or the host has had"> {
  let arguments = (ins I1:$ok, I64Attr:$site);
  let assemblyFormat = "$ok `site` $site attr-dict";
}

def Snippet_TryOp : Snippet_Op<"try",
    "Goes to `body`; ops whose `handler` is `number` fail to `handler`",
    [Terminator]> {
  let arguments = (ins I64Attr:$number);
  let successors = (successor AnySuccessor:$body, AnySuccessor:$handler);
  let assemblyFormat = "$number `,` $body `,` $handler attr-dict";
}

def Snippet_PollOp : Snippet_Op<"poll",
    "Counts `work`, and now and then lets the host interrupt the run"> {
  let description = "With `unlocks` the run may go on without the GIL.";
  let arguments = (ins I64:$work, I64Attr:$site, UnitAttr:$unlocks);
  let assemblyFormat = "$work (`unlocks` $unlocks^)? `site` $site attr-dict";
}

def Snippet_DescendOp : Snippet_Op<"descend",
    "The depth of a recursive call, which is stopped if it is too deep"> {
  let arguments = (ins I64:$depth, I64Attr:$site);
  let results = (outs I64:$result);
  let assemblyFormat = "$depth `site` $site attr-dict";
}

def Snippet_CheckStackOp : Snippet_Op<"check_stack",
    "Stops the run unless the stack has room for `bytes` and for some calls"> {
  let arguments = (ins I64:$bytes, I64Attr:$site);
  let assemblyFormat = "$bytes `site` $site attr-dict";
}

def Snippet_ReferenceOp : Snippet_Op<"reference",
    "Changes the count of references to `owner`, if that is a block"> {
  let description = [{
    A positive owner is the address of a block of the runtime. The others stand
    for the caller's memory.
  }];
  let arguments = (ins I64:$owner, I64Attr:$change);
  let assemblyFormat = "$owner `by` $change attr-dict";
}

def Snippet_KeepOp : Snippet_Op<"keep",
    "Uses `value`, so that the work behind it is not optimised away"> {
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}
