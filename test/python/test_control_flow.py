"""TOSA's cond_if and while_loop, and calls, against Python's."""

import random

import numpy as np
import pytest

import etymon

ALIASES = "!b = tensor<i1> !i = tensor<i32> !v = tensor<3xi32> !m = tensor<1x3x3xf32>"


@pytest.fixture(params=[False, True], ids=["shared", "debug"])
def load(request, tmp_path):
    def from_text(text):
        (tmp_path / "flow.mlir").write_text(ALIASES + text)
        return etymon.load(tmp_path / "flow.mlir", debug=request.param)

    return from_text


def ints(values):
    return np.array(values, np.int32)


def test_branches_give_arguments_outer_values_and_constants(load):
    program = load("""
    func.func @main(%c: tensor<1x1xi1>, %x: !v) -> (!v, !v, !v, !v) {
      %outer = tosa.add %x, %x : (!v, !v) -> !v
      %r:3 = "tosa.cond_if"(%c, %x) ({
      ^bb0(%a: !v):
        %sum = tosa.add %a, %outer : (!v, !v) -> !v
        tosa.yield %sum, %sum, %a : !v, !v, !v
      }, {
      ^bb0(%a: !v):
        %k = "tosa.const"() <{values = dense<[-7, 8, -9]> : !v}> : () -> !v
        %abs = tosa.abs %k : (!v) -> !v
        tosa.yield %k, %outer, %abs : !v, !v, !v
      }) : (tensor<1x1xi1>, !v) -> (!v, !v, !v)
      %after = tosa.sub %r#1, %r#2 : (!v, !v) -> !v
      return %r#0, %after, %r#0, %outer : !v, !v, !v, !v
    }""")
    x, k = ints([1, 2, 3]), ints([-7, 8, -9])
    np.testing.assert_array_equal(program(np.array([[True]]), x), [3 * x, 2 * x, 3 * x, 2 * x])
    np.testing.assert_array_equal(program(np.array([[False]]), x), [k, 2 * x - abs(k), k, 2 * x])


def test_a_loop_may_permute_its_arguments(load):
    program = load("""
    func.func @main(%n: !i, %x: !v, %y: !v, %z: !v) -> (!v, !v, !v, !v) {
      %zero = "tosa.const"() <{values = dense<0> : !i}> : () -> !i
      %one = "tosa.const"() <{values = dense<1> : !i}> : () -> !i
      %r:6 = "tosa.while_loop"(%zero, %n, %x, %y, %z, %x) ({
      ^bb0(%i: !i, %end: !i, %a: !v, %b: !v, %c: !v, %d: !v):
        %more = tosa.greater %end, %i : (!i, !i) -> !b
        tosa.yield %more : !b
      }, {
      ^bb0(%i: !i, %end: !i, %a: !v, %b: !v, %c: !v, %d: !v):
        %next = tosa.add %i, %one : (!i, !i) -> !i
        %sum = tosa.add %d, %a : (!v, !v) -> !v
        tosa.yield %next, %end, %c, %a, %b, %sum : !i, !i, !v, !v, !v, !v
      }) : (!i, !i, !v, !v, !v, !v) -> (!i, !i, !v, !v, !v, !v)
      return %r#2, %r#3, %r#4, %r#5 : !v, !v, !v, !v
    }""")
    x, y, z = ints([[1, 2, 3], [10, 20, 30], [100, 200, 300]])
    a, b, c, d = x, y, z, x
    for rounds in range(5):
        np.testing.assert_array_equal(program(ints(rounds), x, y, z), [a, b, c, d])
        a, b, c, d = c, a, b, d + a


def test_nested_loops_and_branches_with_weights_and_calls(load):
    program = load("""
    func.func private @step(%x: !m, %w: !m) -> !m {
      %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
      %0 = tosa.matmul %x, %w, %zp, %zp : (!m, !m, tensor<1xf32>, tensor<1xf32>) -> !m
      return %0 : !m
    }
    func.func @run(%n: !i, %x: !m) -> !m {
      %zero = "tosa.const"() <{values = dense<0> : !i}> : () -> !i
      %one = "tosa.const"() <{values = dense<1> : !i}> : () -> !i
      %w = "tosa.const"() <{values = dense<[[[0., 1., 0.], [0., 0., -1.], [1., 0., 1.]]]> : !m}>
          : () -> !m
      %bias = tosa.abs %x : (!m) -> !m
      %r:3 = "tosa.while_loop"(%n, %x, %w) ({
      ^bb0(%i: !i, %a: !m, %u: !m):
        %more = tosa.greater %i, %zero : (!i, !i) -> !b
        tosa.yield %more : !b
      }, {
      ^bb0(%i: !i, %a: !m, %u: !m):
        %s:3 = "tosa.while_loop"(%i, %a, %u) ({
        ^bb0(%j: !i, %b: !m, %v: !m):
          %more = tosa.greater %j, %zero : (!i, !i) -> !b
          tosa.yield %more : !b
        }, {
        ^bb0(%j: !i, %b: !m, %v: !m):
          %bit = tosa.bitwise_and %j, %one : (!i, !i) -> !i
          %odd = tosa.equal %bit, %one : (!i, !i) -> !b
          %c = "tosa.cond_if"(%odd) ({
            %0 = func.call @step(%b, %v) : (!m, !m) -> !m
            %1 = func.call @step(%0, %v) : (!m, !m) -> !m
            tosa.yield %1 : !m
          }, {
            %0 = tosa.sub %b, %bias : (!m, !m) -> !m
            tosa.yield %0 : !m
          }) : (!b) -> !m
          %less = tosa.sub %j, %one : (!i, !i) -> !i
          tosa.yield %less, %c, %v : !i, !m, !m
        }) : (!i, !m, !m) -> (!i, !m, !m)
        %less = tosa.sub %i, %one : (!i, !i) -> !i
        %sum = tosa.add %s#1, %a : (!m, !m) -> !m
        tosa.yield %less, %sum, %s#2 : !i, !m, !m
      }) : (!i, !m, !m) -> (!i, !m, !m)
      return %r#1 : !m
    }""")
    x = np.arange(-4, 5, dtype=np.float32).reshape(1, 3, 3)
    w = np.array([[0, 1, 0], [0, 0, -1], [1, 0, 1]], np.float32)
    for rounds in range(5):
        a = x
        for i in range(rounds, 0, -1):
            b = a
            for j in range(i, 0, -1):
                b = b @ w @ w if j % 2 else b - abs(x)
            a = a + b
        np.testing.assert_array_equal(program(ints(rounds), x), a)


def test_an_error_names_its_line_and_ends_an_endless_loop(load):
    program = load("""
    func.func @main(%x: !i, %y: !i) -> !i {
      %r = "tosa.while_loop"(%x) ({
      ^bb0(%a: !i):
        %more = tosa.greater %a, %y : (!i, !i) -> !b
        tosa.yield %more : !b
      }, {
      ^bb0(%a: !i):
        %part = tosa.intdiv %a, %y : (!i, !i) -> !i loc("net.py":5:0)
        %abs = tosa.abs %part : (!i) -> !i loc("net.py":6:0)
        tosa.yield %abs : !i
      }) : (!i) -> !i
      return %r : !i
    }""")
    with pytest.raises(etymon.EtymonError, match=r"net\.py:5: integer division by zero"):
        program(ints(100), ints(0))
    assert program(ints(100), ints(4)) == 1


def test_a_branch_that_is_not_taken_cannot_fail(load):
    program = load("""
    func.func @main(%c: !b) -> !v {
      %k = "tosa.const"() <{values = dense<[1, 0, 2]> : !v}> : () -> !v
      %r = "tosa.cond_if"(%c) ({
        %0 = tosa.intdiv %k, %k : (!v, !v) -> !v loc("net.py":3:0)
        tosa.yield %0 : !v
      }, {
        tosa.yield %k : !v
      }) : (!b) -> !v
      return %r : !v
    }""")
    assert program(np.array(False)).tolist() == [1, 0, 2]
    with pytest.raises(etymon.EtymonError, match=r"net\.py:3: integer division by zero"):
        program(np.array(True))


class RandomFlow:
    """Writes one random function twice, as TOSA and as Python. All its values are vectors."""

    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0
        self.tosa, self.python = [], []

    def names(self, count):
        self.count += count
        return [f"%v{self.count - index}" for index in range(count)]

    def write(self, depth, tosa, python):
        self.tosa.append(tosa)
        self.python.append("  " * depth + python.replace("%", ""))

    def block(self, known, depth, results):
        """Returns the names of ``results`` values, which may repeat or come from outside."""
        known = list(known)
        for _ in range(self.random.randint(0, 4) if depth else 8):
            kinds = [self.constant, self.arithmetic, self.arithmetic, self.reshape]
            kinds += [self.branch, self.loop] * (depth < 3)
            known += self.random.choice(kinds)(known, depth)
        return ", ".join(self.random.choices(known + known[-4:] * 3, k=results))

    def constant(self, known, depth):
        (name,), values = self.names(1), self.random.sample(range(-99, 99), 3)
        tosa = f'{name} = "tosa.const"() <{{values = dense<{values}> : !v}}> : () -> !v'
        self.write(depth, tosa, f"{name} = ints({values})")
        return [name]

    def arithmetic(self, known, depth):
        (name,), a, b = self.names(1), known[-1], self.random.choice(known)
        op, sign = self.random.choice([("add", "+"), ("sub", "-"), ("bitwise_xor", "^")])
        tosa = f"{name} = tosa.{op} {a}, {b} : (!v, !v) -> !v"
        self.write(depth, tosa, f"{name} = {a} {sign} {b}")
        return [name]

    def reshape(self, known, depth):
        (name,), a = self.names(1), self.random.choice(known)
        tosa = f"{name} = tosa.reshape {a}, %flat : (!v, !tosa.shape<1>) -> !v"
        self.write(depth, tosa, f"{name} = {a}")
        return [name]

    def branch(self, known, depth):
        results, (total, test) = self.names(self.random.randint(1, 3)), self.names(2)
        listed, types = ", ".join(results), ", ".join(["!v"] * len(results))
        a = self.random.choice(known)
        tosa = f"""{total} = tosa.reduce_max {a} {{axis = 0 : i32}} : (!v) -> !n
            {test} = tosa.greater {total}, %limit : (!n, !n) -> !c
            {listed} = "tosa.cond_if"({test}) ({{"""
        self.write(depth, tosa, f"if {a}.max() > 40:")
        for end, python in [("}, {", "else:"), (f"}}) : (!c) -> ({types})", "")]:
            values = self.block(known, depth + 1, len(results))
            self.write(depth + 1, f"tosa.yield {values} : {types}", f"{listed} = {values}")
            self.write(depth, end, python)
        return results

    def loop(self, known, depth):
        count = self.random.randint(1, 4)
        results, state, (last, i, new) = self.names(count), self.names(count), self.names(3)
        listed, types = ", ".join(results), ", ".join(["!n"] + ["!v"] * count)
        starts, carried = ", ".join(self.random.choices(known, k=count)), ", ".join(state)
        label = f"^bb0({i}: !n, {', '.join(f'{name}: !v' for name in state)}):"
        tosa = f"""{last}, {listed} = "tosa.while_loop"(%rounds, {starts}) ({{ {label}
            {new} = tosa.greater_equal {i}, %one : (!n, !n) -> !c
            tosa.yield {new} : !c }}, {{ {label}"""
        self.write(depth, tosa, f"{carried} = {starts}")
        self.write(depth, f"{new} = tosa.sub {i}, %one : (!n, !n) -> !n", "for _ in range(rounds):")
        values = self.block(known + state, depth + 1, count)
        self.write(depth + 1, f"tosa.yield {new}, {values} : {types}", f"{carried} = {values}")
        self.write(depth, f"}}) : ({types}) -> ({types})", f"{listed} = {carried}")
        return results


@pytest.mark.parametrize("seed", range(8))
def test_no_tensor_is_overwritten_while_random_control_flow_needs_it(load, seed):
    flow = RandomFlow(seed)
    results, types = flow.block(["%x", "%y"], 0, 8), ", ".join(["!v"] * 8)
    program = load(f"""
    !n = tensor<1xi32>
    !c = tensor<1xi1>
    func.func @main(%rounds: !n, %limit: !n, %x: !v, %y: !v) -> ({types}) {{
      %one = "tosa.const"() <{{values = dense<1> : !n}}> : () -> !n
      %flat = tosa.const_shape {{values = dense<3> : tensor<1xindex>}} : () -> !tosa.shape<1>
      {" ".join(flow.tosa)}
      return {results} : {types}
    }}""")
    for rounds, (x, y) in enumerate(ints(np.random.default_rng(seed).integers(-99, 99, (4, 2, 3)))):
        scope = {"ints": ints, "rounds": rounds, "x": x, "y": y}
        exec("\n".join(flow.python), scope)
        expected = [scope[name[1:]] for name in results.split(", ")]
        np.testing.assert_array_equal(program(ints([rounds]), ints([40]), x, y), expected)
