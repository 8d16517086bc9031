"""The program's side of the comparison: which of its values is which node's, and running it."""

from __future__ import annotations

import warnings
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch.fx import Node

from etymon import _core, _tensors
from etymon._diverge.evaluation import call, only_moves
from etymon._diverge.reference import Reference, get_maker, is_tensor
from etymon._errors import EtymonError
from etymon._frontend.graph import bind_arguments
from etymon._frontend.meta import target_name
from etymon._frontend.syntax import dtype_name
from etymon._paths import encode_path
from etymon._program import Program
from etymon._state import read_state

aten = torch.ops.aten
# With as many elements as their operand, these hold all of it; and but for the first, in order.
_LOSSLESS = (
    aten.permute.default,
    aten._unsafe_view.default,
    aten.alias.default,
    aten.clone.default,
    aten.expand.default,
    aten.squeeze.dim,
    aten.squeeze.dims,
    aten.unsqueeze.default,
    aten.view.default,
)


class Tap(NamedTuple):
    """A value of the program that is a node's, once it is permuted and reshaped."""

    value: int
    permutation: Sequence[int] = ()
    views: tuple[Node, ...] = ()
    """If the node has no mark, the views that lead from it to one that has, losing nothing."""


class Probe:
    def __init__(self, reference: Reference, program: Program) -> None:
        self.core = _core.Taps(program._core)
        self._program = program
        self._inputs = _match_inputs(reference, program)
        self._given = dict(enumerate(self._inputs))
        # The origin of each node that still has an op.
        self.origins = {
            origin.node: origin
            for op in program._ops
            for origin in op.origins
            if origin.graph == "main" and origin.kind != "location"
        }
        self.taps = _match_marks(reference, self.core, self.origins, bool(program._general))
        self.has_marks = bool(self.taps)
        self.outputs = list(zip(reference.outputs, map(Tap, self.core.outputs()), strict=True))
        self._before = read_state(program._stream, use_torch=True)
        self.variables = match_variables(reference, self._before)
        for buffer, name in self.variables.items():
            update, ends = reference.updates[buffer], self.core.variables().get(name, (None, None))
            if (last := ends[0] if ends[1] is None else ends[1]) is None:
                raise _refuse(f"it never uses its variable '{name}'")
            self.outputs.append((update.after, Tap(last)))
        for name, (first, _) in self.core.variables().items():
            if first is not None:
                self._given[first] = self._before[name]
        # The program with the state that its normal build leaves.
        self.after = program
        for node, tap in self.outputs:
            if node not in reference.inputs:
                self.taps.setdefault(node, tap)
        _look_through_views(reference, self.taps)
        # The values in the order in which they will be asked for.
        self.order = [self.taps[node].value for node in reference.nodes if node in self.taps]
        self.order += [tap.value for _, tap in self.outputs]
        self._stages = self.core.select(self.order)

    def start(self, wanted: Iterable[int]) -> Run:
        return Run(self.core, self._stages, self._given, wanted)

    def run_whole(self) -> list[torch.Tensor]:
        """Runs the program's normal build. The new state follows the outputs."""
        self.after = self._program.fork()
        outputs = run_part(self._program._core, self._inputs, self.after._stream)
        state = read_state(self.after._stream, use_torch=True)
        return outputs + [state[name] for name in self.variables.values()]

    def reproduce(self, tap: Tap, expected: torch.Tensor, folder: Path) -> list[str]:
        """Writes the ops behind ``tap``. ``expected`` is in PyTorch's layout."""
        part = self.core.slice(tap.value)
        run = self.start(part.inputs)
        inputs = [run.take(value) for value in part.inputs]
        core = self.core.extract(part)
        ((_, _, shape, _),) = core.signature()[1]
        for view in tap.views:
            expected = call(view, {view.all_input_nodes[0]: expected})
        order = tap.permutation or range(len(shape))
        expected = expected.reshape([shape[axis] for axis in order]).permute(_invert(order))
        return write_reproducer(folder, core, inputs, [expected])

    def reproduce_whole(self, folder: Path) -> list[str]:
        outputs = [tap.value for _, tap in self.outputs]
        run = self.start(outputs)
        expected = [run.take(value) for value in outputs]
        if not self._before:
            return write_reproducer(folder, self._program._core, self._inputs, expected)
        # A file holds only the first state, so this one takes and gives the state as tensors.
        whole = self.core.whole(outputs)
        inputs = [self._given[value] for value in whole.inputs]
        return write_reproducer(folder, self.core.extract(whole), inputs, expected)


class Run:
    """Runs stages as their values are asked for, and keeps each value while it is needed."""

    def __init__(
        self,
        taps: _core.Taps,
        stages: list[_core.Slice],
        inputs: Mapping[int, torch.Tensor],
        wanted: Iterable[int],
    ) -> None:
        self._taps = taps
        self._stages = iter(stages)
        self._values = dict(inputs)
        self._uses = Counter([*wanted, *(value for stage in stages for value in stage.inputs)])

    def take(self, value: int) -> torch.Tensor:
        while value not in self._values:
            stage = next(self._stages)
            outputs = run_part(self._taps.extract(stage), list(map(self.take, stage.inputs)))
            made = zip(stage.outputs, outputs, strict=True)
            self._values.update((each, tensor) for each, tensor in made if self._uses[each])
        self._uses[value] -= 1
        return self._values[value] if self._uses[value] else self._values.pop(value)


def as_node(tensor: torch.Tensor, tap: Tap, node: Node) -> torch.Tensor:
    """Gives a value of the program the layout and the dtype that it has in eager."""
    tensor = tensor.permute(*tap.permutation) if tap.permutation else tensor
    for view in reversed(tap.views):
        if view.target is aten.permute.default:
            order = bind_arguments(view)["dims"]
            tensor = tensor.reshape(view.meta["val"].shape).permute(_invert(order))
    return tensor.reshape(node.meta["val"].shape).to(node.meta["val"].dtype)


def _invert(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=lambda axis: order[axis] % len(order))


def run_part(
    core: _core.Program, inputs: list[torch.Tensor], state: _core.State | None = None
) -> list[torch.Tensor]:
    takes, gives, _, _ = core.signature()
    if not all(dtype and min(shape, default=0) >= 0 for _, dtype, shape, _ in (*takes, *gives)):
        core.compile()  # It says what is wrong with such a tensor.
    outputs = [_tensors.allocate(shape, dtype, use_torch=True) for _, dtype, shape, _ in gives]
    core.run(_as_declared(inputs, takes), outputs, state)
    for message in _core.take_cache_warnings():
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    return outputs


def _as_declared(tensors: list[torch.Tensor], specs: Sequence[_core._Tensor]) -> list[torch.Tensor]:
    """A part of a program takes the TOSA type of each dtype, and a narrowed one int32 for int64."""
    return [
        torch.view_as_real(each)
        if each.is_complex() and dtype == "float32"
        else each.to(getattr(torch, dtype))
        for each, (_, dtype, _, _) in zip(tensors, specs, strict=True)
    ]


def match_variables(reference: Reference, state: Mapping[str, torch.Tensor]) -> dict[str, str]:
    """Returns the program's name for each buffer. ExecuTorch gives a variable that of its node."""
    names = {}
    for buffer, (node, _) in reference.updates.items():
        name = next((each for each in (buffer, node.name) if each in state), None)
        if name is None or state[name].shape != node.meta["val"].shape:
            raise _refuse(f"it has no variable for the buffer '{buffer}', which the model changes")
        names[buffer] = name
    return names


def write_reproducer(
    folder: Path, core: _core.Program, inputs: list[torch.Tensor], expected: list[torch.Tensor]
) -> list[str]:
    def name(stem: str, count: int) -> list[Path]:
        return [folder / f"{stem}{index if count > 1 else ''}.npy" for index in range(count)]

    takes, gives, _, _ = core.signature()
    tensors = _as_declared(inputs, takes) + _as_declared(expected, gives)
    given, actual = name("input", len(inputs)), name("actual", len(expected))
    for path, tensor in zip(given + name("expected", len(expected)), tensors, strict=True):
        data = tensor.contiguous().view(-1).view(torch.uint8).numpy()
        _core.save_npy(encode_path(path), dtype_name(tensor.dtype), tensor.shape, data)
    core.save(encode_path(folder / "reproducer.mlir"), False, False, False)
    words = [folder / "reproducer.mlir", *(["--input", *given] if given else []), "--output"]
    # The file keeps the program's other functions.
    entry = ["--entry", core.chosen_entry()] if core.chosen_entry() else []
    return ["etymon-run", *map(str, words + actual), *entry]


def _refuse(reason: str) -> EtymonError:
    return EtymonError(f"the program was not made from this model and these inputs: {reason}")


def _can_hold(dtype: str, node: Node) -> bool:
    """TOSA cannot tell uint8 from int8, and a .tosa file has int32 in place of int64."""
    wanted = dtype_name(node.meta["val"].dtype)
    is_narrowed = (dtype, wanted) == ("int32", "int64")
    return dtype == wanted or is_narrowed or {dtype, wanted} == {"int8", "uint8"}


def _describe(dtype: str, shape: Sequence[int]) -> str:
    return f"{dtype}[{', '.join('?' if size < 0 else str(size) for size in shape)}]"


def _match_inputs(reference: Reference, program: Program) -> list[torch.Tensor]:
    """Checks the program's signature against the model's, and returns its inputs."""
    takes, gives, _, _ = program._core.signature()
    inputs = reference.order_inputs([name for name, *_ in takes])
    for role, specs, nodes in (("input", takes, inputs), ("output", gives, reference.outputs)):
        if len(specs) != len(nodes):
            raise _refuse(f"the number of its {role}s is {len(specs)}, not {len(nodes)}")
        for (name, dtype, shape, _), node in zip(specs, nodes, strict=True):
            example = node.meta["val"]
            if not _can_hold(dtype, node) or shape != tuple(example.shape):
                wanted = _describe(dtype_name(example.dtype), example.shape)
                raise _refuse(f"its {role} '{name}' is {_describe(dtype, shape)}, not {wanted}")
    tensors = [reference.leaves[node] for node in inputs]
    for (name, dtype, shape, _), tensor in zip(takes, tensors, strict=True):
        if tuple(tensor.shape) != shape:
            raise EtymonError(
                f"input '{name}' must have shape {list(shape)}, but has {list(tensor.shape)}"
            )
        if dtype == "int32" and len(beyond := tensor[tensor != tensor.int()]):
            raise EtymonError(
                f"input '{name}' holds {beyond[0].item()}, but the program was narrowed to int32"
            )
    return tensors


def _match_marks(
    reference: Reference, core: _core.Taps, held: Container[str | None], varies: bool
) -> dict[Node, Tap]:
    # An op without an origin may stand for a user that has no op left.
    before_lost: set[Node] = set()
    for node in reversed(reference.nodes):
        if node.name not in held or (node in before_lost and only_moves(node)):
            before_lost.update(node.all_input_nodes)
    # One result may be picked by several nodes, and be marked as theirs or as its maker's.
    pickers = defaultdict(list)
    for node in filter(is_tensor, reference.nodes):
        pickers[get_maker(node)].append(node)
    taps = {}
    for graph, name, target, result, value, seen, dtype, permutation, shape in core.marks():
        if graph != "main":
            continue
        marked = reference.by_name.get(name)
        if marked is None or (marked.op == "call_function" and target_name(marked) != target):
            hint = "; if its shapes vary, give the same dynamic_shapes or exported program" * varies
            raise _refuse(f"the model has no node '{name}' of {target}{hint}")
        for node in pickers[(marked, result) if result else get_maker(marked)]:
            example = node.meta["val"]
            if shape != list(example.shape):
                raise _refuse(f"its node '{name}' has the shape {shape}, not {list(example.shape)}")
            # An op that is added with another's location has its mark too. Users see the last.
            if _can_hold(dtype, node):
                taps[node] = Tap(value if node in before_lost else seen, permutation)
    return taps


def _look_through_views(reference: Reference, taps: dict[Node, Tap]) -> None:
    """Merging two reshapes drops the mark between them, but the second has the same numbers."""
    for view in reversed(reference.nodes):
        if view in taps and view.target in _LOSSLESS:
            node, tap = view.all_input_nodes[0], taps[view]
            is_whole = node.meta["val"].numel() == view.meta["val"].numel()
            if is_whole and node not in reference.inputs:
                taps.setdefault(node, tap._replace(views=(view, *tap.views)))
