"""What snippets owe to torch: autograd learns of writes, and only plain memory is read."""

import pytest
import torch
from torch._subclasses import FakeTensorMode

import etymon

STORE = """
    func.func private @put(%to: memref<?xf32>, %x: f32, %i: index) {
      memref.store %x, %to[%i] : memref<?xf32>
      return
    }
    func.func @f(%to: memref<4xf32>, %from: memref<4xf32>, %i: index) {
      %x = memref.load %from[%i] : memref<4xf32>
      %view = memref.cast %to : memref<4xf32> to memref<?xf32>
      call @put(%view, %x, %i) : (memref<?xf32>, f32, index) -> ()
      return
    }
"""


@etymon.jit
def put(target, index):
    target[index] = 7


def is_stale(action, x=None):
    """Whether autograd refuses to use `x` after `action`."""
    w, x = torch.ones(4, requires_grad=True), torch.ones(4) if x is None else x
    y = (w * x).sum()
    action(x)
    try:
        y.backward()
    except RuntimeError as error:
        assert "modified by an inplace operation" in str(error)
        return True
    assert w.grad.tolist() == [1] * 4
    return False


@pytest.mark.parametrize(
    "code",
    [
        *("x[0] = 7", "x[1:][0] += 1", "x *= 2", "x[::2] = other[:2]", "x.fill(3)", "put(x, 2)"),
        "a, b = other, x\nfor i in range(n):\n    a[0] = 7\n    a, b = b, a",
    ],
)
def test_autograd_learns_of_a_write(code):
    assert is_stale(lambda x: etymon.inline(code, other=torch.ones(4), n=2))


@pytest.mark.parametrize(
    "code",
    [
        *("other[0] = x[0]", "other += x", "y = x * 2\ny[0] = 7", "if n > 1: x[0] = 7"),
        "a, b = other, x\nfor i in range(n):\n    a[0] = 7\n    a, b = b, a",
    ],
)
def test_autograd_is_left_alone_without_a_write(code):
    assert not is_stale(lambda x: etymon.inline(code, other=torch.ones(4), n=1))


@pytest.mark.parametrize(("first", "second", "writes"), [(0, 9, True), (9, 0, False)])
def test_a_write_counts_though_an_error_follows(first, second, writes):
    def fail(x):
        with pytest.raises(IndexError):
            etymon.inline("put(x, i)\nput(x, j)", i=first, j=second)

    assert is_stale(fail) == writes


def test_writes_through_views_and_memrefs():
    assert is_stale(lambda x: put(x[1:], 0))
    assert is_stale(lambda x: etymon.inline("return x[1:]").zero_())
    assert is_stale(lambda x: etymon.inline(STORE, language="mlir", a=x, b=torch.ones(4), c=0))
    assert not is_stale(lambda x: etymon.inline(STORE, language="mlir", a=torch.ones(4), b=x, c=0))
    assert is_stale(torch.no_grad()(lambda x: put(x, 0)), torch.ones(4, requires_grad=True))


def test_an_inference_tensor_can_be_written():
    with torch.inference_mode():
        x = torch.zeros(2)
        put(x, 0)
    put(x, 1)
    assert x.tolist() == [7, 7]


def test_a_view_follows_its_storage():
    x = torch.arange(4.0)
    view = etymon.inline("return x[1::2]")
    x.resize_(1 << 20)[1] = 9
    assert view.tolist() == [9, 3]


def test_matmul_in_place_makes_a_new_tensor():
    x = torch.tensor([[1.0, 2], [3, 4]])
    assert torch.equal(etymon.inline("x @= x")["x"], x @ x)
    assert x.tolist() == [[1, 2], [3, 4]]
    etymon.inline("x[:1] @= x")
    assert x.tolist() == [[7, 10], [3, 4]]


def test_updates_that_overlap():
    x = torch.arange(4)
    etymon.inline("x += x\nx[1:] += x[:-1]")
    assert x.tolist() == [0, 2, 6, 10]
    with pytest.raises(RuntimeError, match="share their memory"):
        etymon.inline("same += x", same=torch.zeros(1).expand(4))


def test_an_element_is_a_copy():
    x = torch.arange(2)
    etymon.inline("x[0], x[1] = x[1], x[0]")
    assert x.tolist() == [1, 0]


def shrink(size):
    x = torch.ones(8)[::2]
    x.untyped_storage().resize_(size)
    return x


def make_fake():
    with FakeTensorMode():
        return torch.ones(4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f(torch._efficientzerotensor(4)), "no memory"),
        (lambda f: f(torch._efficientzerotensor(4)[1:]), "no memory"),
        (lambda f: torch.func.functionalize(f)(torch.ones(4)), "no memory"),
        (lambda f: torch.func.vmap(f)(torch.ones(2, 4)), "no memory"),
        (lambda f: torch.func.grad(f)(torch.ones(4)), "no memory"),
        (lambda f: f(make_fake()), "no memory"),
        (lambda f: f(torch.ones(4, device="meta")), "device meta"),
        (lambda f: f(torch.ones(4).to_sparse()), "sparse_coo"),
        (lambda f: f(torch.ones(4, dtype=torch.cfloat).conj()), "resolve_conj"),
        (lambda f: f(torch._neg_view(torch.ones(4))), "resolve_neg"),
    ],
)
def test_a_tensor_without_plain_memory_is_left_to_torch(call, message):
    assert repr(call(lambda x: etymon.inline("return x.sum()"))) == repr(call(lambda x: x.sum()))
    with pytest.raises(etymon.EtymonError, match=rf"tensors.py:\d+:\d+: 'x' .*{message}"):
        call(lambda x: etymon.inline("return x.sum()", options={"objects": False}))


@pytest.mark.parametrize("size", [0, 24])
def test_a_tensor_whose_storage_is_too_small_is_refused(size):
    # Code that takes any object must not be given it.
    assert etymon.inline("return x.sum()", x=torch.ones(4).to_sparse()) == 4
    with pytest.raises(etymon.EtymonError, match=r"tensors.py:\d+:\d+: 'x' .*no memory"):
        etymon.inline("return x.sum()", x=shrink(size))


def test_a_tensor_that_goes_to_torch_may_move_or_need_gradients():
    assert etymon.inline("x.resize_(99999).fill_(2)\nreturn x[99998]", x=torch.ones(3)) == 2
    x = torch.ones(3, requires_grad=True)
    etymon.inline("torch.autograd.backward((x * 2).sum())")
    assert x.grad.tolist() == [2] * 3


def test_masks_and_shapes_are_native():
    x = torch.arange(-2.0, 4).reshape(2, 3)
    code = "x[x > 0], x.reshape(3, -1).transpose(0, 1), x.permute(1, 0).flatten()"
    result = etymon.inline(f"return {code}", options={"objects": False}, x=x)
    for ours, theirs in zip(result, eval(code), strict=True):
        assert torch.equal(ours, theirs)
    assert is_stale(lambda x: etymon.inline("x[x > 0] = 5"))


def test_odd_tensors_that_have_their_memory():
    for x in (shrink(28), torch.ones(0), torch.ones(1).expand(4), torch._lazy_clone(torch.ones(4))):
        assert etymon.inline("return x.sum()") == x.sum()
