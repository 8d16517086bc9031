"""TOSA's cond_if and while_loop, and calls, against Python's."""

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
