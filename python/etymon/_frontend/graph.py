"""The walk over an FX graph that writes the aten dialect."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind, InputSpec, OutputKind
from torch.fx import Node

from etymon import _core, _tensors
from etymon._calling import Tree
from etymon._core import quote
from etymon._errors import EtymonError
from etymon._frontend import signature
from etymon._frontend.frames import TORCH_ROOT
from etymon._frontend.meta import MetaReader, target_name
from etymon._frontend.quantized import is_quantizer, is_scale
from etymon._frontend.syntax import Raw, attribute, dtype_name, type_of, write_elements

_STATE = (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR)


class Value(NamedTuple):
    name: str
    type: str


class GraphWriter:
    """Writes ``program``, the decomposed form of ``exported``. It judges no op.

    ``positional`` names the parameters that the model takes by position, where that is known.
    ``layouts`` has the strides that an input must have, if any, by its name.
    """

    def __init__(
        self,
        program: ExportedProgram,
        exported: ExportedProgram,
        positional: list[str],
        layouts: dict[str, Tree],
        weights_may_change: bool = False,
    ) -> None:
        self.weights: list[tuple[str, torch.Tensor]] = []
        self._program = program
        self._positional = positional
        self._layouts = layouts
        self._meta = MetaReader(program, exported)
        self._spells_vectors = not weights_may_change and any(
            map(is_quantizer, program.graph.nodes)
        )
        self._lines: list[str] = []
        # For each node a Value, a list of them, or a constant.
        self._values: dict[Node, Any] = {}
        self._inputs: list[Node] = []
        self._input_leaves: list[Tree] = []

    def write(self) -> str:
        specs = iter(self._program.graph_signature.input_specs)
        for node in self._program.graph.nodes:
            if node.op == "placeholder":
                self._add_placeholder(node, next(specs))
            elif node.op == "call_function":
                self._add_call(node)
            elif node.op != "output":
                self._values[node] = str(node.target)
        outputs, fields, leaves = self._add_outputs()

        calling = {
            "version": _core.SIGNATURE_VERSION,
            "inputs": [{"name": node.name, "dtype": _dtype(node)} for node in self._inputs],
            "outputs": fields,
            "arguments": signature.describe_arguments(
                self._program, self._positional, iter(self._input_leaves)
            ),
            "result": signature.describe(self._program.call_spec.out_spec, iter(leaves)),
        }
        removed, elided = self._meta.read_dropped()
        attributes = {
            "etymon.signature": calling,
            "fx.libraries": [TORCH_ROOT],
            "fx.removed": removed,
            "fx.elided": elided,
        }
        arguments = ", ".join(
            f"{self._values[node].name}: {self._values[node].type} loc({quote(node.name)})"
            for node in self._inputs
        )
        returned = f"{_names(outputs)} : {_types(outputs)}" if outputs else ""
        return "\n".join(
            [
                "module {",
                f"func.func @main({arguments}) -> ({_types(outputs)})",
                f"attributes {attribute(attributes)} {{",
                *self._lines,
                f"return {returned} loc(unknown)",
                '} loc("main")',
                "} loc(unknown)",
            ]
        )

    def _new_name(self) -> str:
        return f"%v{len(self._values)}"

    def _add_placeholder(self, node: Node, spec: InputSpec) -> None:
        if isinstance(spec.arg, ConstantArgument):
            self._values[node] = spec.arg.value
            self._input_leaves.append(signature.constant(spec.arg.value))
        elif spec.kind == InputKind.USER_INPUT:
            self._values[node] = Value(self._new_name(), type_of(node.meta["val"]))
            layout = self._layouts.get(node.name, {})
            self._input_leaves.append({"tensor": len(self._inputs)} | layout)
            self._inputs.append(node)
        elif spec.kind in _STATE and spec.target and type_of(node.meta["val"]) != "none":
            self._add_parameter(node, spec.target)
        else:
            # Such as an effect token. The ops that use it are refused, with their lines.
            self._values[node] = node.name

    def _add_parameter(self, node: Node, name: str) -> None:
        tensor = self._program.state_dict.get(name, self._program.constants.get(name))
        if tensor.is_meta:
            raise EtymonError(f"'{name}' has no data: it is on the meta device")
        tensor = _tensors.make_dense(tensor.cpu(), f"'{name}'")
        if self._spells_vectors and 0 < tensor.numel() == max(tensor.shape, default=1):
            # Scales and biases decide the integer code, so passes must be able to read them.
            tensor = tensor.float() if is_scale(node) else tensor
            data = f"dense<{write_elements(tensor)}>"
        else:
            self.weights.append((name, tensor))
            data = f"dense_resource<{quote(name)}>"
        value = self._values[node] = Value(self._new_name(), type_of(tensor))
        self._lines.append(
            f"{value.name} = aten.parameter {data} : {value.type} "
            + _suffix(node, {"fx.meta": self._meta.read_parameter(node, name)})
        )

    def _add_call(self, node: Node) -> None:
        example = node.meta.get("val")
        is_many = isinstance(example, list | tuple)
        if isinstance(example, list | tuple):
            examples = list(example)
        else:
            examples = [example] if example is not None or node.users else []
        name = self._new_name()
        results = [Value(f"{name}#{i}", type_of(item)) for i, item in enumerate(examples)]
        arguments = bind_arguments(node)
        if node.target is operator.getitem and isinstance(source := self._get(node.args[0]), list):
            arguments = {"self": source[arguments["1"]]}
        if "storage_offset" in arguments and isinstance(base := arguments.get("self"), Node):
            # Such an op addresses storage, of which a tensor's type says nothing.
            arguments["self_stride"] = base.meta["val"].stride()
            arguments["self_offset"] = base.meta["val"].storage_offset()
        self._add_op(node, target_name(node), arguments, name, results)
        self._values[node] = results if is_many or not results else results[0]

    def _add_op(
        self, node: Node, target: str, arguments: dict[str, Any], name: str, results: list[Value]
    ) -> None:
        operands: list[Value] = []

        def refer(argument: Any) -> Any:
            argument = self._get(argument)
            if isinstance(argument, Value):
                operands.append(argument)
                return Raw(f"#aten.operand<{len(operands) - 1}>")
            return list(map(refer, argument)) if isinstance(argument, list | tuple) else argument

        fields = attribute({key: refer(argument) for key, argument in arguments.items()})
        about: dict[str, Any] = {"fx.meta": self._meta.read(node)}
        if isinstance(node.target, torch._ops.OpOverload) and target == target_name(node):
            about["fx.schema"] = str(node.target._schema)
        self._lines.append(
            (f"{name}:{len(results)} = " if results else "")
            + f"aten.op {quote(target)}({_names(operands)}) {fields} "
            + _suffix(node, about, f": ({_types(operands)}) -> ({_types(results)})")
        )

    def _add_outputs(self) -> tuple[list[Value], list[dict[str, Any]], list[Tree]]:
        """Returns the function's results, their fields in the signature, and the leaves."""
        outputs: list[Value] = []
        fields: list[dict[str, Any]] = []
        leaves: list[Tree] = []
        specs = self._program.graph_signature.output_specs
        for spec, node in zip(specs, self._program.graph.output_node().args[0], strict=True):
            value = self._get(node)
            if spec.kind == OutputKind.TOKEN:
                continue
            if spec.kind == OutputKind.USER_INPUT_MUTATION:
                index = [given.name for given in self._inputs].index(spec.target)
                fields.append({"dtype": _dtype(node), "writes_input": index})
            elif spec.kind != OutputKind.USER_OUTPUT:
                self._add_op(node, "etymon.update_state", {"name": spec.target}, "", [])
                continue
            elif isinstance(value, Value):
                leaves.append({"tensor": len(outputs)})
                fields.append({"dtype": _dtype(node)})
            else:
                leaves.append(signature.constant(value))
                continue
            outputs.append(value)
        return outputs, fields, leaves

    def _get(self, argument: Any) -> Any:
        return self._values[argument] if isinstance(argument, Node) else argument


def bind_arguments(node: Node) -> dict[str, Any]:
    """Names each argument as the operator's schema does, and fills in the defaults."""
    schema = getattr(node.target, "_schema", None)
    if not isinstance(schema, torch.FunctionSchema):
        return {str(index): value for index, value in enumerate(node.args)} | dict(node.kwargs)
    return {
        parameter.name: node.args[index]
        if index < len(node.args)
        else node.kwargs.get(parameter.name, parameter.default_value)
        for index, parameter in enumerate(schema.arguments)
    }


def _suffix(node: Node, attributes: dict[str, Any], types: str = "") -> str:
    return f"attributes {attribute(attributes)} {types} loc({quote(node.name)})"


def _dtype(node: Node) -> str:
    example = node.meta["val"]
    return dtype_name(example.dtype) if isinstance(example, torch.Tensor) else ""


def _names(values: list[Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: list[Value]) -> str:
    return ", ".join(value.type for value in values)
