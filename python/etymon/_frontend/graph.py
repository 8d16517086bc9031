"""The walk over an FX graph that writes the aten dialect."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import ConstantArgument, InputKind, InputSpec, OutputKind
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.utils import _pytree

from etymon import _core, _tensors
from etymon._calling import Tree
from etymon._core import quote
from etymon._errors import EtymonError, UnsupportedOpError
from etymon._frontend import signature
from etymon._frontend.blocks import CONTROL_FLOW
from etymon._frontend.frames import TORCH_ROOT
from etymon._frontend.meta import MetaReader, find_place, target_name
from etymon._frontend.packing import describe_int4_blocks
from etymon._frontend.quantized import is_quantizer, is_scale
from etymon._frontend.symbols import Symbols
from etymon._frontend.syntax import Raw, attribute, dtype_name, type_of, write_elements

_HELD = (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR)
UPDATES = (OutputKind.BUFFER_MUTATION, OutputKind.PARAMETER_MUTATION)
_ASSERTIONS = (
    "aten._assert_scalar.default",
    "aten.sym_constrain_range.default",
    "aten.sym_constrain_range_for_size.default",
)

ReadMeta = Callable[[Node], dict[str, Any]]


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
        symbols: Symbols | None = None,
    ) -> None:
        self.weights: list[tuple[str, torch.Tensor]] = []
        self._program = program
        self._positional = positional
        self._layouts = layouts
        self._meta = MetaReader(program, exported)
        self._symbols = symbols or Symbols(program, None)
        self._updated = {
            x.target for x in program.graph_signature.output_specs if x.kind in UPDATES
        }
        self._spells_scalars = not weights_may_change
        self._spells_vectors = not weights_may_change and any(
            map(is_quantizer, program.graph.nodes)
        )
        self._lines: list[str] = []
        # For each node a Value, a list of them, or a constant.
        self._values: dict[Node, Any] = {}
        self._inputs: list[Node] = []
        self._input_leaves: list[Tree] = []
        self._unsigned_state: list[str] = []
        # The metadata of the nodes that only compute with sizes.
        self._folded: list[dict[str, Any]] = []
        self._numbers = itertools.count()

    def write(self) -> str:
        specs = iter(self._program.graph_signature.input_specs)
        for node in self._program.graph.nodes:
            if node.op == "placeholder":
                self._add_placeholder(node, next(specs))
            else:
                self._add_node(node, self._meta.read)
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
        if self._unsigned_state:
            calling["unsigned_state"] = self._unsigned_state
        removed, elided = self._meta.read_dropped()
        attributes = {
            "etymon.signature": calling,
            "fx.libraries": [TORCH_ROOT],
            "fx.removed": removed,
            "fx.elided": elided + self._folded,
            **self._symbols.describe_function(),
        }
        arguments = ", ".join(map(self._declare_input, self._inputs))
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
        return f"%v{next(self._numbers)}"

    def _declare_input(self, node: Node) -> str:
        (name, kind), sizes = self._values[node], self._symbols.describe_input(node.name)
        return f"{name}: {kind} {attribute(sizes) + ' ' if sizes else ''}loc({quote(node.name)})"

    def _add_placeholder(self, node: Node, spec: InputSpec) -> None:
        if isinstance(spec.arg, ConstantArgument):
            self._values[node] = spec.arg.value
            self._input_leaves.append(signature.constant(spec.arg.value))
        elif self._symbols.knows(node.meta.get("val")):
            self._values[node] = self._symbols.write(node.meta["val"])
            self._input_leaves.append(signature.constant(self._values[node]))
        elif spec.kind == InputKind.USER_INPUT:
            self._values[node] = Value(self._new_name(), type_of(node.meta["val"]))
            layout = self._layouts.get(node.name, {})
            layout = {key: self._symbols.write(value) for key, value in layout.items()}
            self._input_leaves.append({"tensor": len(self._inputs)} | layout)
            self._inputs.append(node)
        elif spec.kind in _HELD and spec.target and type_of(node.meta["val"]) != "none":
            self._add_parameter(node, spec.target)
        else:
            # Such as an effect token. The ops that use it are refused, with their lines.
            self._values[node] = node.name

    def _add_parameter(self, node: Node, name: str) -> None:
        tensor = self._program.state_dict.get(name, self._program.constants.get(name))
        if tensor.is_meta:
            raise EtymonError(f"'{name}' has no data: it is on the meta device")
        tensor = _tensors.make_dense(tensor.cpu(), f"'{name}'")
        is_state = name in self._updated
        is_wide = self._spells_scalars and tensor.dtype == torch.float64 and not tensor.dim()
        is_vector = self._spells_vectors and 0 < tensor.numel() == max(tensor.shape, default=1)
        if is_state and tensor.numel() and not tensor.reshape(-1).view(torch.uint8).any():
            # A new cache is all zeros.
            data = f"dense<{write_elements(tensor.reshape(-1)[0])}>"
        elif (is_wide or is_vector) and not is_state:
            # Scales and biases decide the integer code, so passes must be able to read them.
            tensor = tensor.float() if is_scale(node) else tensor
            data = f"dense<{write_elements(tensor)}>"
        else:
            self.weights.append((name, tensor))
            data = f"dense_resource<{quote(name)}>"
        value = self._values[node] = Value(self._new_name(), type_of(tensor))
        if is_state and tensor.dtype == torch.uint8:
            self._unsigned_state.append(name)
        op = f"aten.read_state {quote(name)} =" if is_state else "aten.parameter"
        self._lines.append(
            f"{value.name} = {op} {data} : {value.type} "
            + _suffix(node, {"fx.meta": self._meta.read_parameter(node, name)})
        )

    def _add_node(self, node: Node, read_meta: ReadMeta) -> None:
        example = node.meta.get("val")
        if node.op != "call_function":
            self._values[node] = str(node.target)
        elif self._symbols.knows(example) or _is_number(node):
            self._values[node] = self._symbols.write(example)
            self._folded.append(read_meta(node))
        elif target_name(node) in _ASSERTIONS and not isinstance(self._get(node.args[0]), Value):
            checked = node.args[0]
            if isinstance(checked, Node) and isinstance(checked.meta["val"], torch.SymBool):
                self._symbols.add_assertion(checked.meta["val"])
        else:
            self._add_call(node, read_meta(node))

    def _add_call(self, node: Node, meta: dict[str, Any]) -> None:
        example = node.meta.get("val")
        is_many = isinstance(example, list | tuple)
        if isinstance(example, list | tuple):
            examples = list(example)
        else:
            examples = [example] if example is not None or node.users else []
        name = self._new_name()
        results = [Value(f"{name}#{i}", type_of(item)) for i, item in enumerate(examples)]
        about = {"fx.meta": meta, **self._symbols.describe_results(examples)}
        head = f"{name}:{len(results)} = " if results else ""
        if node.target in CONTROL_FLOW:
            self._add_control_flow(node, head, results, about)
        else:
            self._add_op(node, head, results, about)
        self._values[node] = results if is_many or not results else results[0]

    def _add_control_flow(
        self, node: Node, head: str, results: list[Value], about: dict[str, Any]
    ) -> None:
        arguments: Any = map_arg(node.args, self._get)
        carried: list[Value]
        if node.target is torch.ops.higher_order.cond:
            predicate, first, second, free = arguments
            carried, word = [], "else"
            is_tensor = isinstance(predicate, Value)
            about |= {} if is_tensor else {"choice": predicate}
            operand = f"{predicate.name} : {predicate.type}" if is_tensor else ""
            self._lines.append(f"{head}aten.cond({operand}) -> ({_types(results)}) {{")
        else:
            first, second, carried, free = arguments
            carried, word = self._check_tensors(node, carried), "do"
            types = f"({_types(carried)}) -> ({_types(results)})"
            self._lines.append(f"{head}aten.while_loop({_names(carried)}) : {types} {{")
        self._add_region(node, first, carried, free, about["fx.meta"])
        self._lines.append(f"}} {word} {{")
        self._add_region(node, second, carried, free, about["fx.meta"])
        self._lines.append("} " + _suffix(node, about))

    def _add_region(
        self, owner: Node, name: str, carried: list[Value], free: list[Any], outer: dict[str, Any]
    ) -> None:
        body: GraphModule = operator.attrgetter(name)(owner.graph.owning_module)
        arguments = [Value(self._new_name(), each.type) for each in carried]
        if arguments:
            declared = (f"{each.name}: {each.type} loc(unknown)" for each in arguments)
            self._lines.append(f"^bb0({', '.join(declared)}):")
        placeholders = body.graph.find_nodes(op="placeholder")
        self._values.update(zip(placeholders, [*arguments, *free], strict=True))
        graph = ".".join(filter(None, (outer.get("graph"), name)))
        for node in body.graph.nodes:
            if node.op != "placeholder":
                self._add_node(node, partial(self._meta.read_inside, graph=graph, outer=outer))
        returned = _pytree.tree_leaves(body.graph.output_node().args)
        values = self._check_tensors(owner, [self._get(x) for x in returned if x is not None])
        yielded = f"{_names(values)} : {_types(values)}" if values else ""
        self._lines.append(f"aten.yield {yielded} loc(unknown)")

    def _check_tensors(self, owner: Node, values: list[Any]) -> list[Value]:
        if not all(isinstance(each, Value) for each in values):
            file, line = find_place(owner) or ("<graph>", 0)
            raise UnsupportedOpError(
                f"{file}:{line}: cannot lower {target_name(owner)} (node {owner.name}): it passes "
                "a Python number, and TOSA's control flow takes only tensors"
            )
        return list(values)

    def _add_op(self, node: Node, head: str, results: list[Value], about: dict[str, Any]) -> None:
        arguments = bind_arguments(node)
        if node.target is operator.getitem and isinstance(source := self._get(node.args[0]), list):
            arguments = {"self": source[arguments["1"]]}
        if "storage_offset" in arguments and isinstance(base := arguments.get("self"), Node):
            # Such an op addresses storage, of which a tensor's type says nothing.
            arguments["self_stride"] = base.meta["val"].stride()
            arguments["self_offset"] = base.meta["val"].storage_offset()
        if target_name(node) == "aten._weight_int4pack_mm_for_cpu.default":
            arguments |= describe_int4_blocks()
        operands: list[Value] = []

        def refer(argument: Any) -> Any:
            argument = self._get(argument)
            if isinstance(argument, Value):
                operands.append(argument)
                return Raw(f"#aten.operand<{len(operands) - 1}>")
            if isinstance(argument, list | tuple):
                return list(map(refer, argument))
            return self._symbols.write(argument)

        fields = attribute({key: refer(argument) for key, argument in arguments.items()})
        if isinstance(node.target, torch._ops.OpOverload):
            about["fx.schema"] = str(node.target._schema)
        self._lines.append(
            f"{head}aten.op {quote(target_name(node))}({_names(operands)}) {fields} "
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
            elif spec.kind in UPDATES:
                self._lines.append(
                    f"aten.write_state {quote(spec.target)}, {value.name} "
                    + _suffix(node, {"fx.meta": self._meta.read(node)}, f": {value.type}")
                )
                continue
            elif spec.kind != OutputKind.USER_OUTPUT:
                raise UnsupportedOpError(
                    "the graph computes gradients, and programs are for inference"
                )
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


def _is_number(node: Node) -> bool:
    """A size that export found to be fixed may still have a node."""
    return isinstance(node.meta.get("val"), int | float) and ".sym_" in target_name(node)


def _suffix(node: Node, attributes: dict[str, Any], types: str = "") -> str:
    return f"attributes {attribute(attributes)} {types} loc({quote(node.name)})"


def _dtype(node: Node) -> str:
    example = node.meta["val"]
    return dtype_name(example.dtype) if isinstance(example, torch.Tensor) else ""


def _names(values: list[Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: list[Value]) -> str:
    return ", ".join(value.type for value in values)
