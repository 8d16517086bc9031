"""An op on constants gives what it gives on inputs, which no folder can see."""

import itertools
import math

import numpy as np
import pytest
import torch

import etymon
from against_eager import check_each, from_source
from tosa_graph import Graph, type_of

VALUES = {
    np.bool_: [False, True],
    np.int8: [-128, 0, 1, 3],
    np.int32: [-(2**31), 0, 1, 7],
    np.float16: [0.25, -0.0, -2.5, 300.5],
    np.float32: [0, 0.25, 1, -2.5, 3e9, math.inf, math.nan],
}
FLOATS, INTEGERS, BOOLS = [np.float32], [np.int32], [np.bool_]
NUMBERS = FLOATS + INTEGERS
UNARY = {
    "abs identity": NUMBERS,
    "ceil cos erf exp floor log reciprocal rsqrt sigmoid sin tanh": FLOATS,
    "bitwise_not clz": INTEGERS,
    "logical_not": BOOLS,
}
BINARY = {
    "add sub mul maximum minimum equal greater greater_equal": NUMBERS,
    "pow": FLOATS,
    "bitwise_and bitwise_or bitwise_xor intdiv": INTEGERS,
    "logical_left_shift logical_right_shift arithmetic_right_shift": INTEGERS,
    "logical_and logical_or logical_xor": BOOLS,
}
SHAPE = (1, 1, 2, 1)


def each_op(table):
    return [(op, dtype) for ops, dtypes in table.items() for op in ops.split() for dtype in dtypes]


class Twins:
    """Builds each op twice: on splat constants, and on inputs that hold the same values."""

    def __init__(self, path):
        self.graph, self.pairs, self.made = Graph(path), [], {}

    def operand(self, array, is_constant):
        key = array.tobytes(), type_of(array), is_constant
        if key not in self.made:
            self.made[key] = (self.graph.const if is_constant else self.graph.input)(array)
        return self.made[key]

    def add(self, op, arrays, result, fixed=(), **attributes):
        """Each nonempty subset of ``arrays`` is constant once."""
        values = {}
        for constants in itertools.product((False, True), repeat=len(arrays)):
            operands = map(self.operand, arrays, constants)
            values[constants] = len(self.graph.results)
            self.graph.expect(result, op, *operands, *fixed, **attributes)
        run = values.pop((False,) * len(arrays))
        label = f"{op} {[each.flat[0] for each in arrays]} to {result.dtype}"
        self.pairs += [(f"{label} {constants}", index, run) for constants, index in values.items()]

    def find_differences(self, rewrite=None):
        self.graph.write()
        results = etymon.load(self.graph.path)(*self.graph.inputs)
        folded = etymon.load(rewrite(self.graph.path))(*self.graph.inputs) if rewrite else results
        return [
            label
            for label, index, run in self.pairs
            if not np.allclose(folded[index], results[run], 2**-22, 0, equal_nan=True)
        ]


def full(value, dtype, shape=SHAPE):
    return np.full(shape, value, dtype)


def add_unary(twins):
    for op, dtype in each_op(UNARY):
        for value in VALUES[dtype][-4:]:
            twins.add(op, [full(value, dtype)], full(0, dtype))


def add_casts(twins):
    for source, target in itertools.permutations(VALUES, 2):
        for value in VALUES[source]:
            if not (math.isnan(value) and np.issubdtype(target, np.integer)):
                twins.add("cast", [full(value, source)], full(0, target))


def add_binary(twins):
    random = np.random.default_rng(0)
    for op, dtype in each_op(BINARY):
        values = VALUES[dtype]
        rights = [0, 1, 31] if "shift" in op else [-1, 1, 7] if op == "intdiv" else values
        # Zero and one are what the folders look for.
        pairs = {(values[-1], rights[0]), (values[1], rights[-1]), (values[0], rights[1])}
        pairs.add((values[random.integers(len(values))], rights[random.integers(len(rights))]))
        result = full(0, np.bool_ if op.startswith(("equal", "greater")) else dtype)
        fixed = [twins.graph.const(0, np.int8)] if op == "mul" else []
        attributes = {"round": True} if op.startswith("arithmetic") else {}
        for pair in sorted(pairs, key=str):
            twins.add(op, [full(each, dtype) for each in pair], result, fixed, **attributes)


def add_others(twins):
    graph, axis = twins.graph, {"axis": "2 : i32"}
    for dtype, value in [(np.float32, -math.inf), (np.float32, 2.5), (np.int32, -(2**31))]:
        x, one, zero = full(value, dtype), full(0, dtype, (1, 1, 1, 1)), graph.const(0, dtype)
        twins.add("negate", [x], x, [zero, zero])
        twins.add("select", [full(True, np.bool_), one, x], x)
        for op in ("reduce_max", "reduce_min", "reduce_sum", "reduce_product"):
            twins.add(op, [x], one, **axis)
            twins.add(op, [one], one, **axis)
        twins.add("argmax", [x], full(0, np.int32, (1, 1, 1)), **axis)
        twins.add("concat", [x, one], full(0, dtype, (1, 1, 3, 1)), **axis)
        twins.add("reverse", [x], x, **axis)
        twins.add("transpose", [x], x.reshape(2, 1, 1, 1), perms="array<i32: 2, 0, 1, 3>")
        twins.add("reshape", [x], x.reshape(2), [graph.shape([2])])
        twins.add("tile", [one], x, [graph.shape(SHAPE)])
        twins.add("slice", [x], one, [graph.shape([0, 0, 1, 0]), graph.shape([1, 1, 1, 1])])
        twins.add("pad", [one + 1], x, [graph.shape([0, 0, 0, 0, 1, 0, 0, 0]), zero])
        twins.add("gather", [x[0], full(1, np.int32, (1, 1))], one[0])
    for op, value in itertools.product(("reduce_all", "reduce_any"), (False, True)):
        twins.add(op, [full(value, np.bool_)], full(0, np.bool_, (1, 1, 1, 1)), **axis)
    x, zero = full(2.5, np.float32), graph.const(0, np.float32)
    window = {"kernel": "array<i64: 1, 2>", "stride": "array<i64: 1, 1>"}
    window["pad"] = "array<i64: 0, 0, 1, 0>"
    twins.add("clamp", [x], x, min_val="0.0 : f32", max_val="1.0 : f32")
    twins.add("max_pool2d", [x], x, **window)
    twins.add("avg_pool2d", [x], x, [zero, zero], acc_type="f32", **window)
    twins.add("matmul", [x[0], x[0, :, :1] * 0], x[0], [zero, zero])


# What upstream's folders get wrong. Capture writes none of these.
WRONG_FOLDS = {
    add_casts: lambda label: "float" in label and ("True_" in label or "to bool" in label),
    add_binary: lambda label: label.startswith("mul") and "nan" in label and "(0.0)" in label,
}


@pytest.mark.parametrize("add", [add_unary, add_casts, add_binary, add_others])
def test_constants_and_their_folds_equal_the_run_on_inputs(add, tmp_path, run_tool):
    def canonicalize(path):
        run_tool("mlir-opt", path, "--canonicalize", "-o", tmp_path / "folded.mlir")
        return tmp_path / "folded.mlir"

    twins = Twins(tmp_path / "twins.mlir")
    add(twins)
    assert twins.find_differences() == []
    is_known = WRONG_FOLDS.get(add, lambda label: False)
    assert [each for each in twins.find_differences(canonicalize) if not is_known(each)] == []


def test_casts_between_constant_bools_and_floats(tmp_path):
    graph = Graph(tmp_path / "casts.mlir")
    graph.expect(np.float32([1]), "cast", graph.const(True))
    graph.expect(np.bool_([True]), "cast", graph.const(0.25, np.float32))
    graph.check()


def test_capture_folds_as_eager_computes():
    constants = ["torch.full((2,), 0.25)", "torch.ones(2, dtype=torch.bool)", "torch.zeros(2)"]
    constants += ["torch.full((2,), 200, dtype=torch.uint8)", "torch.full((2,), -2**31).int()"]
    uses = "C.float(); C.bool(); C.half(); C.int(); C * x; x * C; C / x; x / C; C + x; C > x; -C"
    uses += "; C * C; C // 3; C.sum(); C.argmax(); C.reciprocal(); torch.where(C != 0, x, C)"
    functions = from_source(
        use.strip().replace("C", each) for use in uses.split(";") for each in constants
    )
    check_each(functions, torch.tensor([math.nan, math.inf]), rtol=0, atol=0)
