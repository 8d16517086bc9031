"""Reading the values inside a program."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from etymon import _core, _tensors
from etymon._errors import EtymonError
from etymon._origin import Op

if TYPE_CHECKING:
    from etymon._program import Program


def read_values(
    program: Program, ops: Iterable[Op | int], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[Op, Any]:
    if not isinstance(ops, Iterable):
        raise EtymonError(f"expected a list of ops, not {type(ops).__name__}")
    taps = _core.Taps(program._core)
    # Of an op with several results, the first stays.
    facts = list(enumerate(taps.values()))
    known = {index: (value, dtype) for value, (index, dtype, _) in reversed(facts)}
    wanted: dict[Op, int] = {}
    for op in (_find_op(program, each) for each in ops):
        if op.index not in known:
            raise EtymonError(f"op {op.index} has no result in the entry function's own block")
        if known[op.index][1]:
            wanted[op] = known[op.index][0]
    core = taps.extract(taps.whole(list(wanted.values())))
    takes, gives, _, _ = core.signature()
    use_torch = any(map(_tensors.is_torch, (*args, *kwargs.values())))
    results = [_tensors.allocate(shape, dtype, use_torch) for _, dtype, shape, _ in gives]

    def run(inputs: list[Any], _: list[Any]) -> None:
        # A part of a program takes int8 for uint8 too.
        declared = program._core.signature()[0]
        for index, (given, taken) in enumerate(zip(declared, takes, strict=True)):
            if (given[1], taken[1]) == ("uint8", "int8"):
                inputs[index] = np.from_dlpack(inputs[index]).view(np.int8)
        core.run(inputs, _tensors.lend(results))

    program._caller.call(args, kwargs, run)
    return dict(zip(wanted, results, strict=True))


def _find_op(program: Program, op: Op | int) -> Op:
    index = op.index if isinstance(op, Op) else op
    if not (isinstance(index, int) and 0 <= index < len(program._ops)):
        raise EtymonError(f"there is no op {index!r}: the program has {len(program._ops)}, from 0")
    if isinstance(op, Op) and op != program._ops[index]:
        raise EtymonError(f"op {index} ({op.name}) is of another program")
    return program._ops[index]
