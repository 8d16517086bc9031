"""Reading the values inside a program."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from etymon import _core, _tensors
from etymon._errors import EtymonError
from etymon._origin import Op
from etymon._program_like import ProgramLike
from etymon._state import read_state


def read_values(
    program: ProgramLike, ops: Iterable[Op | int], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[Op, Any]:
    if not isinstance(ops, Iterable):
        raise EtymonError(f"expected a list of ops, not {type(ops).__name__}")
    special = program.specialize(*args, **kwargs)
    if special is not program:
        own = {op: _find_twin(program, special, op) for op in (_find_op(program, x) for x in ops)}
        found = read_values(special, filter(None, own.values()), args, kwargs)
        return {op: found[twin] for op, twin in own.items() if twin in found}
    taps = _core.Taps(program._core)
    # Of an op with several results, the first stays.
    facts = list(enumerate(taps.values()))
    known = {index: (value, dtype) for value, (index, dtype, _) in reversed(facts)}
    wanted: dict[Op, int] = {}
    for op in (_find_op(program, each) for each in ops):
        if op.name in ("tosa.variable", "tosa.variable_write"):
            continue
        if op.index not in known:
            raise EtymonError(f"op {op.index} has no result in the entry function's own block")
        if known[op.index][1]:
            wanted[op] = known[op.index][0]
    core = taps.extract(taps.whole(list(wanted.values())))
    takes, gives, _, _ = core.signature()
    use_torch = any(map(_tensors.is_torch, (*args, *kwargs.values())))
    results = [_tensors.allocate(shape, dtype, use_torch) for _, dtype, shape, _ in gives]

    def run(inputs: list[Any], _: list[Any]) -> None:
        declared = [*program._core.signature()[0], *(specs[name] for name in read)]
        inputs += [state[name] for name in read]
        for index, (given, taken) in enumerate(zip(declared, takes, strict=True)):
            if given[1] != taken[1]:
                inputs[index] = _as_held(inputs[index], taken[1])
        core.run(inputs, _tensors.lend(results))

    stream = program._stream
    state = read_state(stream, use_torch)
    specs = {spec[0]: spec for spec in stream.specs()} if stream else {}
    firsts = {name: ids[0] for name, ids in taps.variables().items() if ids[0] is not None}
    read = sorted(firsts, key=firsts.__getitem__)
    program._caller.call(args, kwargs, rehearse=run)
    return dict(zip(wanted, results, strict=True))


def _as_held(lent: Any, dtype: str) -> Any:
    """A part of a program takes the TOSA type of uint8, float64 and complex64."""
    is_array = isinstance(lent, np.ndarray)
    array = lent if is_array else sys.modules["torch"].from_dlpack(lent).numpy()
    if array.dtype.kind == "c":
        return np.stack([array.real, array.imag], -1)
    return array.astype(dtype)


def _find_twin(general: ProgramLike, special: ProgramLike, op: Op) -> Op | None:
    """Returns the op that does the same for other shapes. It may have been folded away."""

    def list_alike(program: ProgramLike) -> list[Op]:
        return [x for x in program._ops if (x.name, x.origins[:1]) == (op.name, op.origins[:1])]

    return dict(zip(list_alike(general), list_alike(special), strict=False)).get(op)


def _find_op(program: ProgramLike, op: Op | int) -> Op:
    index = op.index if isinstance(op, Op) else op
    if not (isinstance(index, int) and 0 <= index < len(program._ops)):
        raise EtymonError(f"there is no op {index!r}: the program has {len(program._ops)}, from 0")
    if isinstance(op, Op) and op != program._ops[index]:
        raise EtymonError(f"op {index} ({op.name}) is of another program")
    return program._ops[index]
