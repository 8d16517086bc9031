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
