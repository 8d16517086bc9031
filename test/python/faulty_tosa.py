"""Plants faults in the text of an integer program."""

import re

import numpy as np

import etymon

_DTYPES = {"i8": np.int8, "i16": np.int16, "i32": np.int32}


def change_operand(program, op, operand, change, path):
    """Saves and loads the program with `change` applied to a constant operand of `op` alone."""
    lines = program.mlir().splitlines()
    places = [at for at, line in enumerate(lines) if re.match(r'\s*%\w+ = "?tosa\.', line)]
    at = places[op.index]
    head, call = lines[at].split(" = ", 1)
    name = re.findall(r"%\w+", call)[operand]
    kind = re.search(r"\((tensor<[^)]*)\) ->", call)[1].split(", ")[operand]
    maker = next(each for each in program.ops if lines[places[each.index]].split()[0] == name)

    shapes = program._core.signature()[0]
    zeros = [np.zeros(shape, dtype) for _, dtype, shape, _ in shapes]
    values = program.values([maker], *zeros)[maker].copy()
    changed = np.asarray(change(values)).astype(_DTYPES[kind[:-1].split("x")[-1]])
    constant = f'dense<"0x{changed.tobytes().hex()}"> : {kind}'
    names = iter(range(99))
    call = re.sub(r"%\w+", lambda found: "%bad" if next(names) == operand else found[0], call)
    lines[at] = f'%bad = "tosa.const"() <{{values = {constant}}}> : () -> {kind}\n{head} = {call}'
    path.write_text("\n".join(lines))
    return etymon.load(path)


def _change_weights(weights):
    weights.reshape(-1)[: weights[0].size] ^= 0x55
    return weights


# The op to change, which operand, and how.
FAULTS = {
    "multiplier": ("tosa.rescale", 1, lambda values: values * 0.8),
    "zero point": ("tosa.rescale", 4, lambda values: values + np.where(values < 0, 9, -9)),
    "weights": ("tosa.conv2d", 1, _change_weights),
}


def plant(program, fault, module, path):
    """Returns the program with a fault in a module's layer, and the op that was changed."""
    name, operand, change = FAULTS[fault]
    ops = [op for op in program.ops if op.name == name and op.origins[0].module == module]
    changed = change_operand(program, ops[-1], operand, change, path)
    return changed, changed.ops[ops[-1].index + 1]
