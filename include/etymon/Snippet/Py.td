//===- Py.td - The py dialect ---------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Py_Dialect : Dialect {
  let name = "py";
  let cppNamespace = "::etymon::py";
  let summary = "Python's statements and expressions, before and after typing";
  let description = [{
    The front end writes a `func.func` for each body of code, in which every
    value is a `!py.any`. `etymon-infer-types` replaces those by typed copies.
    Blocks have no arguments: values meet only in variables.

    ```mlir
    module attributes {py.inputs = [ {name = "n", type = !py.int, word = 4} ]} {
      func.func @main() {
        %n = py.input 0
        %one = py.constant(1)
        %sum = py.operator "+"(%n, %one)
        %none = py.intrinsic "finish"(%sum)
        py.return %none
      }
    }
    ```

    `py.inputs` has the type of each value that a call passes, and where it
    lies among the words of the call. A function takes its parameters, and then
    the variables that it shares with the functions around it. Its attributes
    are `py.name`, `py.unit` (the source text that its locations are in),
    `py.parameters`, `py.positions` (how many parameters must be given by
    position, and how many may be), `py.defaults` (the parameters that have
    one), and the options `py.unchecked`, `py.fast_math` and `py.no_objects`.

    Two attributes of the module ask for the arithmetic of a later Python:
    `py.compensates_sums` for 3.12's `sum`, and `py.complex_of_c` for 3.14's
    complex numbers.
  }];
  let useDefaultTypePrinterParser = 1;
}

class Py_Type<string name, string keyword, string text>
    : TypeDef<Py_Dialect, name> {
  let mnemonic = keyword;
  let summary = text;
}

def Py_Any : Py_Type<"Any", "any", "A value whose type is not inferred yet">;
def Py_Unbound : Py_Type<"Unbound", "unbound", "What an empty variable holds">;
def Py_Nothing : Py_Type<"Nothing", "none", "`None`">;
def Py_Bool : Py_Type<"Bool", "bool", "A bool">;
def Py_Int : Py_Type<"Int", "int", "An int of 64 bits">;
def Py_Real : Py_Type<"Real", "float", "A float">;
def Py_Pair : Py_Type<"Pair", "complex", "A complex number">;
def Py_Object : Py_Type<"Object", "object", "Any object of CPython">;
def Py_Cell : Py_Type<"Cell", "cell",
    "How a variable is kept that interpreted code can see">;

def Py_Element : Py_Type<"Element", "element",
    "A NumPy scalar, or a copy of a tensor without axes"> {
  let parameters = (ins "Source":$source, "const Dtype *":$dtype);
  let hasCustomAssemblyFormat = 1;
}

def Py_Array : Py_Type<"Array", "array",
    "An owner, an address, the sizes, and the strides in bytes"> {
  let description = [{
    As in `!py.array<numpy float32, 2, readonly, strided, swapped>`. Without
    `strided` the last axis has no gaps. `swapped` is the other byte order.
  }];
  let parameters = (ins "Source":$source, "const Dtype *":$dtype,
                        "unsigned":$rank, "bool":$writable, "bool":$dense,
                        "bool":$swapped);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// The type of a new array.
    static ArrayType get(::mlir::MLIRContext *context, Source source,
                         const Dtype *dtype, unsigned rank);
    ArrayType withAxes(unsigned rank, bool dense) const;
    ElementType getElement() const;
    /// Whether its operators are those of NumPy or torch.
    bool hasArithmetic() const { return getSource() <= Source::Torch; }
    bool isTensor() const { return getSource() == Source::Torch; }
    bool isBuffer() const { return getSource() >= Source::Buffer; }
    bool isSequence() const { return !hasArithmetic() && !isBuffer(); }
  }];
}

def Py_List : Py_Type<"List", "list", "A list whose items have one type"> {
  let description = [{
    Lists that may meet in one place have the same `site`, which numbers one of
    the inputs or ops that make them.
  }];
  let parameters = (ins "unsigned":$site, "::mlir::Type":$item);
  let assemblyFormat = "`<` $site `,` $item `>`";
}

def Py_Record : Py_Type<"Record", "record",
    "A tuple, or what is held like one: a range, a slice, a zip or a loop"> {
  let parameters = (ins StringRefParameter<>:$kind,
                        OptionalArrayRefParameter<"::mlir::Type">:$items);
  let assemblyFormat = "`<` $kind (`,` $items^)? `>`";
}

def Py_Known : Py_Type<"Known", "known",
    "`math`, `numpy` or `builtins`, or a member of one"> {
  let parameters = (ins StringRefParameter<>:$path);
  let assemblyFormat = "`<` $path `>`";
}

def Py_Closure : Py_Type<"Closure", "closure",
    "A function, with the variables that it shares and its defaults"> {
  let parameters = (ins StringRefParameter<>:$function,
                        "::mlir::Type":$variables, "::mlir::Type":$defaults);
  let assemblyFormat = "`<` $function `,` $variables `,` $defaults `>`";
}

def Py_Union : Py_Type<"Union", "union",
    "A tag and the parts of each member; without members, no value at all"> {
  let parameters = (ins OptionalArrayRefParameter<"::mlir::Type">:$members);
  let assemblyFormat = "(`<` $members^ `>`)?";
}

def Py_Variable : Py_Type<"Variable", "variable", "A place for a value"> {
  let description = [{
    The name is unique in the module, and what follows a `#` in it is not shown
    to the user. For each variable that functions share, the module's
    `py.storage` has all that it may ever hold, or `!py.cell`.
  }];
  let parameters = (ins StringRefParameter<>:$name);
  let assemblyFormat = "`<` $name `>`";
}

class Py_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<Py_Dialect, mnemonic, traits> {
  let summary = text;
}

class Py_LeafOp<string mnemonic, string text, Attr attribute>
    : Py_Op<mnemonic, text> {
  let arguments = (ins attribute:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$value attr-dict custom<OptionalType>(type($result))";
}

def Py_ConstantOp : Py_Op<"constant",
    "A bool, an int, a float, two floats, a string, or `unit` for `None`"> {
  let arguments = (ins AnyAttr:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    `(` $value `)` attr-dict custom<OptionalType>(type($result))
  }];
}
def Py_KnownOp : Py_LeafOp<"known", "The value of a `!py.known`", StrAttr>;
def Py_ExternOp : Py_LeafOp<"extern",
    "An object that the host makes from this text when it loads the code",
    StrAttr>;
def Py_InputOp : Py_LeafOp<"input",
    "One of `py.inputs`, which must be bound unless the op is `optional`",
    I64Attr>;

class Py_NamedOp<string mnemonic, string text> : Py_Op<mnemonic, text> {
  let arguments = (ins StrAttr:$name, Variadic<AnyType>:$inputs,
                       OptionalAttr<StrArrayAttr>:$keywords);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $name `(` $inputs `)` attr-dict
    custom<Signature>(ref($inputs), type($inputs), type($result))
  }];
}

def Py_OperatorOp : Py_NamedOp<"operator",
    "An operator, as in `+`, `+=`, `not in`, `bool`, `[]`, `[]=` or `del[]`">;
def Py_AttributeOp : Py_NamedOp<"attribute",
    "Reads an attribute, or with a second input assigns to it">;
def Py_CallOp : Py_NamedOp<"call",
    "Calls the first input or, given a name, that method of it"> {
  let description = "The last inputs are those of the `keywords`.";
}
def Py_BuildOp : Py_NamedOp<"build",
    "A `tuple`, `list`, `set`, `dict`, `slice` or `string` of the inputs">;
def Py_IntrinsicOp : Py_NamedOp<"intrinsic",
    "A step of a statement, such as `iter`, `unpack`, `catch` or `raise`">;
def Py_ClosureOp : Py_NamedOp<"closure",
    "The function of that name, with variables and then defaults"> {
  let description = [{
    If it has to be an object, it is what `py.interpret` gives for the `py.code`
    of the function.
  }];
}
def Py_InterpretOp : Py_NamedOp<"interpret",
    "Has CPython run the host's code on variables and then arguments">;

def Py_VariableOp : Py_Op<"variable", "A variable, which starts unbound"> {
  let results = (outs Py_Variable:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Py_LoadOp : Py_Op<"load",
    "Reads a variable, which must be bound unless the op is `optional`"> {
  let description = "`held` is the type that the variable has here.";
  let arguments = (ins Py_Variable:$variable, OptionalAttr<TypeAttr>:$held);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $variable attr-dict `:` type($variable) custom<OptionalType>(type($result))
  }];
}

def Py_StoreOp : Py_Op<"store", "Assigns to a variable, or unbinds it"> {
  let description = [{
    `held` is the type that the variable had before. With `renews`, closures
    that were made earlier keep the old variable.
  }];
  let arguments = (ins Py_Variable:$variable, Variadic<AnyType>:$value,
                       OptionalAttr<TypeAttr>:$held, UnitAttr:$renews);
  let assemblyFormat = [{
    $variable `(` $value `)` attr-dict `:` type($variable)
    custom<OptionalTypes>(ref($value), type($value))
  }];
}

class Py_ReferenceOp<string mnemonic, string text> : Py_Op<mnemonic, text> {
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Py_RetainOp : Py_ReferenceOp<"retain",
    "Takes references of its own for a borrowed value">;
def Py_ReleaseOp : Py_ReferenceOp<"release",
    "Gives up the references that were taken for a value">;

def Py_PollOp : Py_Op<"poll", "Counts `work`, and may be interrupted"> {
  let arguments = (ins I64Attr:$work, UnitAttr:$unlocks);
  let assemblyFormat = "$work (`unlocks` $unlocks^)? attr-dict";
}

def Py_LockOp : Py_Op<"lock", "Takes the GIL again, if a poll released it"> {
  let assemblyFormat = "attr-dict";
}

// If an op raises, the run goes on at the `unwind` of its block's terminator.
// Without one, the function raises.

def Py_JumpOp : Py_Op<"jump", "Goes to a block", [Terminator]> {
  let successors = (successor AnySuccessor:$target,
                              VariadicSuccessor<AnySuccessor>:$unwind);
  let assemblyFormat = "$target custom<Unwind>($unwind) attr-dict";
}

class Py_ForkOp<string mnemonic, string text>
    : Py_Op<mnemonic, text, [Terminator]> {
  let arguments = (ins AnyType:$value);
  let successors = (successor AnySuccessor:$yes, AnySuccessor:$no,
                              VariadicSuccessor<AnySuccessor>:$unwind);
  let assemblyFormat = [{
    $value `,` $yes `,` $no custom<Unwind>($unwind) attr-dict
    custom<OptionalType>(type($value))
  }];
}

def Py_BranchOp : Py_ForkOp<"branch", "Goes by a bool">;
def Py_ForOp : Py_ForkOp<"for", "Goes by whether an `iter` has another item">;

def Py_ReturnOp : Py_Op<"return", "Leaves the function", [Terminator]> {
  let arguments = (ins AnyType:$value);
  let successors = (successor VariadicSuccessor<AnySuccessor>:$unwind);
  let assemblyFormat = [{
    $value custom<Unwind>($unwind) attr-dict custom<OptionalType>(type($value))
  }];
}

def Py_UnreachableOp : Py_Op<"unreachable", "Follows an op that always raises",
                             [Terminator]> {
  let successors = (successor VariadicSuccessor<AnySuccessor>:$unwind);
  let assemblyFormat = "custom<Unwind>($unwind) attr-dict";
}
