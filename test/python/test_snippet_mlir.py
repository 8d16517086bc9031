"""``inline`` with ``language="mlir"``."""

import resource

import numpy as np
import pytest
import torch

import etymon

SCALARS = """
    func.func private @exp(%x: f32) -> f32 {
      %0 = math.exp %x : f32
      return %0 : f32
    }
    func.func @f(%a: i32, %b: i32, %x: f32) -> (i32, f32, i1) {
      %0 = arith.divsi %a, %b : i32
      %1 = call @exp(%x) : (f32) -> f32
      %2 = arith.cmpi slt, %a, %b : i32
      return %0, %1, %2 : i32, f32, i1
    }
"""
FILL = """
    func.func @fill(%out: memref<?xf64LAYOUT>, %n: index, %x: f64) {
      affine.for %i = 0 to %n {
        memref.store %x, %out[%i] : memref<?xf64LAYOUT>
      }
      return
    }
"""
TOSA = """
    func.func @main(%x: tensor<2x3xf32>, %y: tensor<1x3xf32>) -> tensor<2x3xf32> {
      %0 = tosa.sub %x, %y : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
      return %0 : tensor<2x3xf32>
    }
"""
MASKED = "vector<4xi1>, vector<4xi32> into vector<4xi32>"


def run(code, **values):
    return etymon.inline(code, language="mlir", locals={}, **values)


def test_values_go_by_name_or_by_order():
    assert run(SCALARS, x=0, b=2, a=-7) == (-3, 1.0, True)
    assert run(SCALARS, p=9, q=2, r=0.0) == (4, 1.0, False)
    a, b, x = 8, 4, 0.0
    assert etymon.inline(SCALARS, language="mlir") == (a // b, np.exp(x), False)


@pytest.mark.parametrize("layout", ["", ", strided<[?], offset: ?>"])
def test_a_memref_is_updated_in_place(layout):
    whole = np.zeros(6)
    assert run(FILL.replace("LAYOUT", layout), out=whole[::-2], n=2, x=1.5) is None
    assert whole.tolist() == [0, 0, 0, 1.5, 0, 1.5]
    with pytest.raises(IndexError, match="line 4"):
        run(FILL.replace("LAYOUT", layout), out=whole, n=7, x=1.5)


@pytest.mark.parametrize(
    "code", [TOSA, TOSA.replace("f32", "f64"), TOSA.replace("2x3", "?x3")], ids=range(3)
)
def test_tosa(code):
    dtype = "float64" if "f64" in code else "float32"
    x, y = np.arange(6, dtype=dtype).reshape(3, 2).T, np.array([[1, 5, 2]], dtype)
    np.testing.assert_array_equal(run(code, x=x, y=y), x - y, strict=True)
    tensors = {"x": torch.from_numpy(x), "y": torch.from_numpy(y)}
    assert torch.equal(run(code, **tensors), torch.from_numpy(x - y))


def test_dynamic_sizes_must_agree():
    code = TOSA.replace("2x3", "?x?").replace("1x3", "1x?")
    with pytest.raises(IndexError, match="line 3"):
        run(code, x=np.ones((2, 3), "f"), y=np.ones((1, 5), "f"))


def test_a_copy_with_gaps():
    code = """
    func.func @f(%t: tensor<?x2xi64>) -> tensor<?x4xi64> {
      %zero = arith.constant 0 : i64
      %0 = tensor.pad %t low[0, 1] high[0, 1] {
      ^bb0(%i: index, %j: index):
        tensor.yield %zero : i64
      } : tensor<?x2xi64> to tensor<?x4xi64>
      return %0 : tensor<?x4xi64>
    }"""
    t = np.arange(1, 7).reshape(3, 2)
    np.testing.assert_array_equal(run(code, t=t), np.pad(t, [(0, 0), (1, 1)]))


def test_a_tensor_is_a_value():
    code = """
    func.func @f(%t: tensor<?xi64>, %i: index) -> (tensor<?xi64>, tensor<?xi64>) {
      %nine = arith.constant 9 : i64
      %0 = tensor.insert %nine into %t[%i] : tensor<?xi64>
      %1 = arith.muli %0, %0 : tensor<?xi64>
      return %0, %1 : tensor<?xi64>, tensor<?xi64>
    }"""
    t = np.arange(3)
    assert [x.tolist() for x in (*run(code, t=t, i=1), t)] == [[0, 9, 2], [0, 81, 4], [0, 1, 2]]


@pytest.mark.parametrize(
    ("code", "values", "kind", "message"),
    [
        (SCALARS, {"a": 1, "b": 0, "x": 0}, ZeroDivisionError, ":17:1: division by zero"),
        (SCALARS, {"a": -(2**31), "b": -1, "x": 0}, OverflowError, ":17:1: "),
        (SCALARS, {"a": 2**31, "b": 1, "x": 0}, OverflowError, "out of range for int32"),
        (SCALARS, {"a": 1.5, "b": 1, "x": 0}, TypeError, ":16:18: %a takes i32, not float"),
        (SCALARS, {"a": 1, "b": 1}, NameError, "no value for %x"),
        (
            TOSA,
            {"x": np.ones((2, 3)), "y": 1},
            TypeError,
            "2-D array of float32, not a 2-D float64",
        ),
        (TOSA, dict.fromkeys("xy", np.ones((2, 3), "f")), ValueError, "size of 1 on axis 0, not 2"),
        ("func.func @f() { nonsense }", {}, etymon.EtymonError, r":\d+:28: custom op 'nonsense'"),
        (
            'func.func @f(%p: i1) { cf.assert %p, ""\nreturn }',
            {"p": False},
            AssertionError,
            "failed",
        ),
        ("", {}, etymon.EtymonError, "no entry function"),
        (
            "func.func private @gone()\nfunc.func @f() { call @gone() : () -> ()\nreturn }",
            {},
            etymon.EtymonError,
            "cannot link.*gone",
        ),
    ],
    ids=range(11),
)
def test_errors(code, values, kind, message):
    with pytest.raises(kind, match=message):
        run(code, **values)


@pytest.mark.parametrize("result", ["%inner", "%sum"])
def test_recursion_ends_with_the_stack(result):
    code = f"""
    func.func @f(%n: i64) -> i64 {{
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %done = arith.cmpi eq, %n, %zero : i64
      cf.cond_br %done, ^end, ^more
    ^more:
      %less = arith.subi %n, %one : i64
      %inner = call @f(%less) : (i64) -> i64
      %sum = arith.addi %inner, %one : i64
      return {result} : i64
    ^end:
      return %zero : i64
    }}"""
    assert run(code, n=50_000) == (50_000 if result == "%sum" else 0)
    with pytest.raises(RecursionError, match="stack is full"):
        run(code, n=-1)


def test_a_buffer_on_the_stack_must_fit():
    code = """
    func.func @f(%n: index, %i: index, %rounds: index) -> i8 {
      %large = memref.alloca(%n) : memref<?xi8>
      %one = arith.constant 1 : i8
      linalg.fill ins(%one : i8) outs(%large : memref<?xi8>)
      affine.for %round = 0 to %rounds {
        %small = memref.alloca() : memref<1000xi8>
        linalg.fill ins(%one : i8) outs(%small : memref<1000xi8>)
        %item = memref.load %small[%i] : memref<1000xi8>
        memref.store %item, %large[%i] : memref<?xi8>
      }
      %0 = memref.load %large[%i] : memref<?xi8>
      return %0 : i8
    }"""
    assert run(code, n=100_000, i=5, rounds=100_000) == 1
    with pytest.raises(RecursionError, match="stack is full"):
        run(code, n=1 << 32, i=5, rounds=1)


def test_tensors_are_freed_while_a_loop_runs():
    code = """
    func.func @f(%t: tensor<?xf64>, %n: index) -> tensor<?xf64> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %0 = scf.for %i = %c0 to %n step %c1 iter_args(%last = %t) -> tensor<?xf64> {
        %next = func.call @add(%last, %t) : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
        scf.yield %next : tensor<?xf64>
      }
      return %0 : tensor<?xf64>
    }
    func.func private @add(%x: tensor<?xf64>, %y: tensor<?xf64>) -> tensor<?xf64> {
      %0 = tosa.add %x, %y : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
      return %0 : tensor<?xf64>
    }"""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert (run(code, t=np.ones(131072), n=2000) == 2001).all()
    # Kept, they would take 2 GiB.
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 500_000


@pytest.mark.parametrize(
    ("access", "last"),
    [
        ("vector.load %x[%i] : memref<?xi32>, vector<4xi32>", 4),
        (
            "vector.transfer_read %x[%i], %zero {in_bounds = [true]}"
            " : memref<?xi32>, vector<4xi32>",
            4,
        ),
        (f"vector.maskedload %x[%i], %mask, %ones : memref<?xi32>, {MASKED}", 6),
        (f"vector.gather %x[%i][%ones], %mask, %ones : memref<?xi32>, vector<4xi32>, {MASKED}", 6),
    ],
    ids=["load", "transfer", "masked", "gather"],
)
def test_vectors_are_checked(access, last):
    code = f"""
    func.func @f(%x: memref<?xi32>, %i: index) -> i32 {{
      %zero = arith.constant 0 : i32
      %ones = arith.constant dense<1> : vector<4xi32>
      %mask = vector.constant_mask [2] : vector<4xi1>
      %0 = {access}
      %1 = arith.divsi %ones, %0 : vector<4xi32>
      %2 = vector.reduction <add>, %1 : vector<4xi32> into i32
      return %2 : i32
    }}"""
    assert run(code, x=np.ones(8, "int32"), i=last) == 4
    for i in (last + 1, -2, 1 << 40):
        with pytest.raises(IndexError):
            run(code, x=np.ones(8, "int32"), i=i)
    with pytest.raises(ZeroDivisionError):
        run(code, x=np.zeros(8, "int32"), i=0)


def test_a_memref_that_is_only_read_may_be_read_only_or_overlap():
    code = """
    func.func @f(%to: memref<?xf64>, %from: memref<?xf64>) {
      linalg.add ins(%from, %from : memref<?xf64>, memref<?xf64>) outs(%to : memref<?xf64>)
      return
    }"""
    x = np.arange(4.0)
    run(code, a=x[::2], b=x[::2])
    assert x.tolist() == [0, 1, 4, 3]
    run(code, a=x, b=np.broadcast_to(4.0, 4))
    assert x.tolist() == [8] * 4
