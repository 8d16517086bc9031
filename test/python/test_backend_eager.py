"""What torch.compile's backend leaves to eager, and what it says about it."""

import copy

import pytest
import torch
from torch import nn, randn
from torch.autograd import forward_ad
from torch.nn import functional

from compiled import check, compare, fresh_dynamo, observe, running_max  # noqa: F401


@torch.library.custom_op("etymon_test::double_", mutates_args=["x"])
def double_(x: torch.Tensor) -> None:
    x.mul_(2)


class Mixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.third = (nn.Linear(4, 4) for _ in range(3))

    def forward(self, x):
        x = self.first(x).relu()
        x = self.second(running_max(x))
        torch._dynamo.graph_break()
        if x.sum() > 0:
            x = x.tanh()
        return self.third(x)


def test_a_model_with_graph_breaks_and_an_unsupported_op(place):
    outcome = compare(Mixed(), *((randn(n, 4) * 9,) for n in (2, 3, 5, 2)))
    (warning,) = outcome.warnings
    assert warning.splitlines()[1:] == [
        f"  {place(Mixed, 'running_max')}: etymon_test.running_max.default: "
        "Etymon has no lowering of it to TOSA"
    ]
    before, after = outcome.results[0].programs
    assert {origin.module for op in before.ops for origin in op.origins} == {"", "first"}
    assert {origin.module for op in after.ops for origin in op.origins} == {"second"}
    assert "third" in {origin.module for origin in outcome.origins}


def test_one_warning_lists_every_op_by_line(place):
    def function(x):
        q, r = torch.linalg.qr(x + 1)
        y = (q @ r).double()
        z = y.sin().float()
        return running_max(z * 2) + 1

    outcome = compare(function, (randn(3, 3),))
    (warning,) = outcome.warnings
    assert f"{place(function, 'qr')}: aten.linalg_qr.default" in warning
    assert f"{place(function, 'sin')}: aten.sin.default: TOSA has no float64" in warning
    assert f"{place(function, 'running_max')}: etymon_test.running_max" in warning
    assert len(outcome.programs) == 4


@pytest.mark.filterwarnings("error:etymon")
def test_a_filter_makes_the_warning_an_error_at_every_call():
    compiled = torch.compile(lambda x: running_max(x + 1), backend="etymon")
    for _ in range(2):
        with pytest.raises(UserWarning, match="running_max"):
            compiled(randn(3))


def draw(x):
    y = functional.dropout(x * 2, 0.5, training=True)
    torch.rand(3)
    return y + torch.randn_like(x) + torch.empty(4, 4).uniform_() + torch.randint(5, (4,))


def write_by_custom_op(x):
    y = x + 1
    double_(y[1])
    double_(x)
    return y * x


PARTLY_EAGER = {
    "bernoulli|dropout": draw,
    "etymon_test.double_": write_by_custom_op,
    "cond": lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x + 1,)) * 2,
    "depends on the data": lambda x: (x + 1)[x > 0].sum() * x,
    "_local_scalar_dense": lambda x: (x + 1) * (x > 0).sum().item(),
    "empty tensors": lambda x: (x[:0].sin(), x + 1),
    "fft": lambda x: torch.fft.fft(x + 1).abs() * 2,
}


@pytest.mark.parametrize("cause", PARTLY_EAGER)
def test_ops_run_in_eager_between_programs(cause):
    with pytest.warns(UserWarning, match=cause):
        torch.compile(PARTLY_EAGER[cause], backend="etymon", fullgraph=True)(randn(4, 4))
    torch.compiler.reset()
    outcome = compare(PARTLY_EAGER[cause], (randn(4, 4),), (randn(4, 4),), fullgraph=True)
    assert len(outcome.warnings) == 1
    assert outcome.programs


def test_checks_of_values_still_fail():
    def function(x):
        torch._assert_async(x.sum() > 0, "not positive")
        return torch.linalg.cholesky(x.abs() - 1) * 2

    compiled = torch.compile(function, backend="etymon")
    with pytest.warns(UserWarning, match="_assert_async"):
        assert compiled(torch.tensor([[5.0]])).item() == 4
    with pytest.raises(RuntimeError, match="not positive"):
        compiled(torch.tensor([[-5.0]]))
    with pytest.raises(torch.linalg.LinAlgError):
        compiled(torch.tensor([[0.5]]))


def test_an_assertion_without_a_message_still_fails():
    def function(x):
        torch._assert_async(x.sum() > 0)
        return x * 2

    with (
        pytest.warns(UserWarning, match="_assert_async"),
        pytest.raises(RuntimeError, match="zero"),
    ):
        torch.compile(function, backend="etymon")(-torch.ones(2))


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x * x


def test_higher_order_ops_that_only_wrap_are_compiled():
    def function(x):
        y = torch.utils.checkpoint.checkpoint(torch.sin, x, use_reentrant=False)
        return torch.vmap(torch.dot)(Square.apply(y), x)

    check(function, (randn(3, 4),))


def test_a_float64_model_runs_in_eager():
    outcome = compare(nn.Linear(4, 4).double(), (randn(2, 4).double(),))
    (warning,) = outcome.warnings
    assert warning.endswith("the model: aten.addmm.default: TOSA has no float64")
    assert not outcome.programs


def test_another_device_runs_in_eager():
    with pytest.warns(UserWarning, match="on the device 'meta'"):
        result = torch.compile(lambda x: x.sum(0), backend="etymon")(randn(2, 3, device="meta"))
    assert (result.shape, result.is_meta) == ((3,), True)


class Tagged(torch.Tensor):
    pass


def test_a_tensor_subclass_keeps_its_class():
    x = randn(3).as_subclass(Tagged)
    with pytest.warns(UserWarning, match="an input is a Tagged"):
        result = torch.compile(lambda x: x + 1, backend="etymon")(x)
    assert type(result) is Tagged
    torch.testing.assert_close(result, x + 1)


def test_training_runs_in_eager_and_inference_is_then_compiled():
    model, x = nn.Sequential(nn.Linear(4, 4), nn.Tanh()), randn(2, 4)
    twin = copy.deepcopy(model)
    compiled = torch.compile(model, backend="etymon")

    @torch.enable_grad()
    def train(net):
        optimizer = torch.optim.SGD(net.parameters(), lr=0.5)
        for _ in range(3):
            net(x).square().sum().backward()
            optimizer.step()

    train(twin)
    outcome = observe(lambda: train(compiled))
    assert ["needs gradients" in warning for warning in outcome.warnings] == [True]
    assert not outcome.programs
    torch.testing.assert_close(model[0].weight.grad, twin[0].weight.grad, rtol=0, atol=0)
    assert observe(lambda: torch.testing.assert_close(compiled(x), twin(x))).programs


@torch.enable_grad()
def test_each_model_is_warned_about_once():
    models = [nn.Sequential(nn.Linear(4, size)) for size in (2, 3)]
    compiled = [torch.compile(model, backend="etymon") for model in models]
    outcome = observe(lambda: [each(randn(n, 4)) for each in compiled for n in (2, 3, 4)])
    assert len(outcome.results) > len(outcome.warnings) == 2


@torch.enable_grad()
def test_a_gradient_flows_through_a_written_input():
    def function(total, weight):
        total.add_(weight * 3)

    total, weight = torch.zeros(2), randn(2, requires_grad=True)
    with pytest.warns(UserWarning, match="needs gradients"):
        torch.compile(function, backend="etymon")(total, weight)
    total.sum().backward()
    assert weight.grad.tolist() == [3, 3]


@torch.enable_grad()
def test_grad_mode_alone_does_not_stop_compiling():
    layer = nn.Linear(4, 4)

    def function(x):
        with torch.no_grad():
            y = layer(x)
            torch._dynamo.graph_break()
            return layer(y) + 1

    assert len(check(function, (randn(2, 4),)).programs) == 2
    assert torch.is_grad_enabled()
    check(nn.Linear(4, 4).requires_grad_(False), (randn(2, 4),))


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")
def test_a_forward_derivative_is_right():
    x = randn(3)
    compiled = torch.compile(lambda x: x.sin(), backend="etymon")
    compiled(x)
    with forward_ad.dual_level(), pytest.warns(UserWarning, match="needs gradients"):
        result = compiled(forward_ad.make_dual(x, torch.ones(3)))
        torch.testing.assert_close(forward_ad.unpack_dual(result).tangent, x.cos())


def test_options_are_ignored_with_a_warning():
    with pytest.warns(UserWarning, match="no modes or options"):
        compiled = torch.compile(lambda x: x + 1, backend="etymon", mode="max-autotune")
        assert compiled(torch.ones(1)).item() == 2
