//===- Aten.td - The aten dialect -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Aten_Dialect : Dialect {
  let name = "aten";
  let cppNamespace = "::etymon::aten";
  let summary = "A functional FX graph of PyTorch operators";
  let description = [{
    Any exported graph fits this dialect, so that all it cannot lower is
    reported at once. Tensors are builtin tensors in PyTorch's logical layout:
    `bool` is `i1`, `uint8` is `ui8` and the signed integers are signless. A
    value that is no tensor has the type `none`.
  }];
  let useDefaultAttributePrinterParser = 1;
}

def Aten_OperandAttr : AttrDef<Aten_Dialect, "Operand"> {
  let mnemonic = "operand";
  let summary = "Stands for an operand among the arguments of `aten.op`";
  let parameters = (ins "unsigned":$index);
  let assemblyFormat = "`<` $index `>`";
}

def Aten_ExprAttr : AttrDef<Aten_Dialect, "Expr"> {
  let mnemonic = "expr";
  let summary = "A number that follows from the sizes of the inputs";
  let description = [{
    It is a symbol, or a function of numbers and other expressions, with
    Python's meaning. docs/formats.md lists the functions.

    ```mlir
    #aten.expr<add(1, floordiv(s0, 2))>
    ```
  }];
  let parameters = (ins StringRefParameter<>:$name,
                        ArrayRefParameter<"::mlir::Attribute">:$operands);
  let hasCustomAssemblyFormat = 1;
}

def Aten_OperatorOp : Op<Aten_Dialect, "op", [Pure]> {
  let summary = "A call of a PyTorch operator";
  let description = [{
    `args` holds every argument under its name in the operator's schema,
    defaults included. `None` is `unit`, a list is an array, and a dtype, device
    or layout is a string.

    ```mlir
    %0 = aten.op "aten.add.Tensor"(%x)
        {self = #aten.operand<0>, other = 2.0, alpha = 1}
        : (tensor<4xf32>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins StrAttr:$target, Variadic<AnyType>:$inputs,
                       DictionaryAttr:$args);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $target `(` $inputs `)` $args attr-dict-with-keyword
    `:` functional-type($inputs, $outputs)
  }];
  let hasVerifier = 1;
}

def Aten_ParameterOp : Op<Aten_Dialect, "parameter", [
    Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A parameter, buffer or constant tensor of the model";
  let description = [{
    ```mlir
    %0 = aten.parameter dense_resource<fc.bias> : tensor<10xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$value attr-dict-with-keyword";
}

def Aten_ReadStateOp : Op<Aten_Dialect, "read_state", [
    AllTypesMatch<["initial", "result"]>]> {
  let summary = "A buffer that the model changes, as the last call left it";
  let description = [{
    ```mlir
    %0 = aten.read_state "count" = dense<0.0> : tensor<1xf32>
    ```
  }];
  let arguments = (ins StrAttr:$name, ElementsAttr:$initial);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$name `=` $initial attr-dict-with-keyword";
}

def Aten_WriteStateOp : Op<Aten_Dialect, "write_state"> {
  let summary = "Gives such a buffer its value for the next call";
  let description = [{
    ```mlir
    aten.write_state "count", %1 : tensor<1xf32>
    ```
  }];
  let arguments = (ins StrAttr:$name, AnyRankedTensor:$value);
  let assemblyFormat = [{
    $name `,` $value attr-dict-with-keyword `:` type($value)
  }];
}

def Aten_YieldOp : Op<Aten_Dialect, "yield", [
    Pure, Terminator, ParentOneOf<["CondOp", "WhileOp"]>]> {
  let summary = "Ends a branch, or the condition or the body of a loop";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Aten_CondOp : Op<Aten_Dialect, "cond", [Pure]> {
  let summary = "`torch.cond`";
  let description = [{
    The branches use values from outside directly. A predicate that depends only
    on sizes is the attribute `choice`, and no operand.

    ```mlir
    %0 = aten.cond(%is_positive : tensor<i1>) -> (tensor<4xf32>) {
      aten.yield %x : tensor<4xf32>
    } else {
      aten.yield %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Optional<AnyType>:$predicate,
                       OptionalAttr<AnyAttr>:$choice);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    `(` ($predicate^ `:` type($predicate))? `)` `->` `(` type($outputs) `)`
    $thenRegion `else` $elseRegion attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}

def Aten_WhileOp : Op<Aten_Dialect, "while_loop", [Pure]> {
  let summary = "`torch.while_loop`";
  let description = [{
    Both regions take the carried values, and use others from outside directly.
    The first yields the predicate, and the second the next values.
  }];
  let arguments = (ins Variadic<AnyType>:$carried);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$condRegion, SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    `(` $carried `)` `:` functional-type($carried, $outputs)
    $condRegion `do` $bodyRegion attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}
