"""Tensors that have no plain memory of their own give eager's result or are refused."""

import pytest
import torch
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.testing._internal.two_tensor import TwoTensor

import etymon
from against_eager import Wrapper
from compiled import fresh_dynamo  # noqa: F401

X = torch.arange(4.0)


def add_one(x):
    return x + 1


@pytest.fixture(scope="module")
def program():
    """It has been called before, so later calls try to skip the checks."""
    program = etymon.capture(Wrapper(add_one), (X,))
    program(X)
    return program


class Holder(nn.Module):
    def __init__(self, tensor):
        super().__init__()
        self.register_buffer("held", tensor)

    def forward(self, x):
        return x + self.held


class Tagged(torch.Tensor):
    pass


def shrink(tensor, size):
    tensor.untyped_storage().resize_(size)
    return tensor


READABLE = {
    "zeros": lambda: torch._efficientzerotensor(4),
    "negated": lambda: torch._neg_view(X),
    "conjugated": lambda: torch.complex(X, X).conj().imag,
    "subclass": lambda: X.as_subclass(Tagged),
    "lazy clone": lambda: X.clone()._lazy_clone(),
}
UNREADABLE = {
    "freed": (lambda: shrink(X.clone(), 0), "needs 16 bytes, but its storage holds 0"),
    "short": (lambda: shrink(torch.ones(9)[1::2], 16), "needs 32 bytes, but its storage holds 16"),
    "short at an offset": (lambda: shrink(torch.ones(6)[2:], 20), "needs 24 bytes"),
    "functional": (lambda: torch._to_functional_tensor(X), "no memory of its own"),
    "fake": (lambda: FakeTensorMode().from_tensor(X), "FakeTensor"),
    "meta": (lambda: X.to("meta"), "meta"),
    "wrapper": (lambda: TwoTensor(X, X), "TwoTensor"),
}


@pytest.mark.parametrize("name", READABLE)
def test_as_input_example_and_weight(program, name):
    odd = READABLE[name]()
    expected = torch.tensor([each.item() for each in odd]) + 1
    assert_close(program(odd), expected)
    assert_close(etymon.capture(Wrapper(add_one), (odd,))(X), X + 1)
    assert_close(etymon.capture(Holder(odd), (X,))(torch.ones(4)), expected)


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_input_or_weight_that_cannot_be_read_is_refused(program, name):
    make, message = UNREADABLE[name]
    with pytest.raises(etymon.EtymonError, match=f"input 'inputs_0' .*{message}"):
        program(make())
    with pytest.raises(etymon.EtymonError, match=message):
        etymon.capture(Holder(make()), (X,))


@pytest.mark.parametrize("name", ["freed", "short", "functional", "fake"])
def test_an_example_needs_no_values(name):
    assert_close(etymon.capture(Wrapper(add_one), (UNREADABLE[name][0](),))(X), X + 1)


def in_fake_mode(function):
    with FakeTensorMode(allow_non_fake_inputs=True):
        return function(X)


TRANSFORMS = {
    "functionalize": lambda f: torch.func.functionalize(f)(X),
    "functionalize around a constant": lambda f: torch.func.functionalize(lambda _: f(X))(X),
    "vmap": lambda f: torch.func.vmap(f)(X.expand(2, 4)),
    "grad": lambda f: torch.func.grad(lambda x: f(x).sum())(X),
    "make_fx": lambda f: make_fx(lambda x: f(x))(X),
    "fake mode": in_fake_mode,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_is_refused(program, name):
    for function in (program, lambda x: etymon.capture(Wrapper(add_one), (x,))):
        with pytest.raises(etymon.EtymonError, match="transform"):
            TRANSFORMS[name](function)


@pytest.mark.filterwarnings("ignore:etymon")
def test_the_backend():
    compiled = torch.compile(add_one, backend="etymon")
    assert_close(compiled(X), X + 1)
    with pytest.raises(etymon.EtymonError, match="storage holds 8"):
        compiled(shrink(X.clone(), 8))
    assert_close(compiled(torch._efficientzerotensor(4)), torch.ones(4))
    assert_close(compiled(torch._neg_view(X)), 1 - X)
    assert_close(torch.func.vmap(compiled)(X.expand(2, 4)), X.expand(2, 4) + 1)


def test_a_write_to_an_input_is_seen_by_autograd():
    def function(x):
        return x.add_(1) * 2

    program = etymon.capture(Wrapper(function), (X,))
    weight = torch.ones(4, requires_grad=True)
    with torch.enable_grad():
        for write in (program, torch.compile(function, backend="etymon")):
            x = X.clone()
            y = (weight * x).sum()
            write(x)
            with pytest.raises(RuntimeError, match="modified by an inplace operation"):
                y.backward()
        with pytest.raises(etymon.EtymonError, match="gradients would then be wrong"):
            program(weight * 2)
    negated = torch._neg_view(X.clone())
    assert_close((program(negated), negated), ((1 - X) * 2, 1 - X))
    with pytest.raises(etymon.EtymonError, match="read-only"):
        program(torch._efficientzerotensor(4))
