"""Quantized models become integer TOSA, within a step of PyTorch's quantized graph."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torchao.quantization import pt2e
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

import etymon
from quantizers import convert, quantize

Q = torch.ops.quantized_decomposed
PRODUCTS = ("tosa.conv2d", "tosa.conv3d", "tosa.depthwise_conv2d", "tosa.matmul")
PRODUCTS += ("tosa.transpose_conv2d",)


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args):
        return self.function(*args)


def make_samples(*shapes):
    return [tuple(torch.randn(shape) for shape in shapes) for _ in range(4)]


def count_steps(exported, program, args):
    """The greatest difference at the output, which a dequantize gives."""
    (last,) = exported.graph.output_node().args[0]
    with torch.no_grad():
        return ((program(*args) - exported.module()(*args)).abs().max() / last.args[1]).round()


def count_ops(program):
    """By name and element type."""
    return Counter((op.name, op.type.rstrip(">").split("x")[-1]) for op in program.ops)


def check_products_are_integer(program):
    kinds = {kind for name, kind in count_ops(program) if name in PRODUCTS}
    assert kinds and kinds <= {"i32", "i48"}


LAYERS = {
    "conv": lambda: (nn.Conv2d(3, 5, 3, stride=2, padding=1), (2, 3, 9, 8)),
    "conv, bn, relu": lambda: (
        nn.Sequential(nn.Conv2d(3, 4, 3, dilation=2), nn.BatchNorm2d(4), nn.ReLU()),
        (1, 3, 8, 8),
    ),
    "groups": lambda: (nn.Conv2d(4, 6, (1, 3), groups=2, bias=False), (1, 4, 5, 7)),
    "depthwise": lambda: (
        nn.Sequential(nn.Conv2d(4, 8, 3, padding=1, groups=4), nn.Hardtanh(-0.2, 0.5)),
        (1, 4, 6, 6),
    ),
    "conv1d": lambda: (nn.Conv1d(3, 4, 3, padding=2), (2, 3, 11)),
    "linear": lambda: (nn.Sequential(nn.Linear(33, 7), nn.ReLU()), (2, 5, 33)),
    "one output": lambda: (nn.Linear(9, 1, bias=False), (3, 9)),
}
RECIPES = {
    "per channel": {},
    "per tensor": {"per_channel": False},
    "uint8": {"activation_dtype": torch.uint8},
    "int16": {"activation_dtype": torch.int16},
    "int4 weights": {"weight_bits": 4},
}


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_with_weights(layer, recipe, tmp_path):
    torch.manual_seed(0)
    model, shape = LAYERS[layer]()
    samples = make_samples(shape)
    exported = quantize(model.eval(), samples, **RECIPES[recipe])
    program = etymon.capture(exported)
    check_products_are_integer(program)
    # Only the model's input and output are in float.
    assert count_ops(program)["tosa.cast", "f32"] == 1
    for scale in (1, 4):
        assert count_steps(exported, program, (samples[0][0] * scale,)) <= 1
    program.save(tmp_path / "m.tosa")
    assert np.array_equal(etymon.load(tmp_path / "m.tosa")(*samples[1]), program(*samples[1]))


@pytest.mark.parametrize("recipe", ["per channel", "per tensor", "uint8"])
@pytest.mark.parametrize(
    "options",
    [
        {"stride": 2, "bias": False},
        {"stride": (3, 2), "padding": 1, "output_padding": 1},
        {"dilation": 2},
        {"stride": 2, "groups": 2, "bias": False},
        {"groups": 4, "bias": False},
    ],
)
def test_a_transposed_convolution(options, recipe, tmp_path):
    torch.manual_seed(0)
    samples = make_samples((2, 4, 5, 4))
    exported = quantize(nn.ConvTranspose2d(4, 8, 3, **options), samples, **RECIPES[recipe])
    program = etymon.capture(exported)
    check_products_are_integer(program)
    assert count_ops(program)["tosa.cast", "f32"] == 1
    assert count_steps(exported, program, samples[0]) <= 1
    program.save(tmp_path / "m.tosa")
    assert np.array_equal(etymon.load(tmp_path / "m.tosa")(*samples[1]), program(*samples[1]))


@pytest.mark.parametrize("dtype", [torch.int8, torch.uint8])
@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x + y,
        lambda x, y: x - y[:1, :, :1],
        lambda x, y: x * y,
        lambda x, y: x @ y.transpose(-1, -2),
        lambda x, y: x.mean((2, 3)),
        lambda x, y: x.sum(1, keepdim=True),
        lambda x, y: functional.max_pool2d(x, 3, 2, 1),
        lambda x, y: functional.avg_pool2d(x, 3, 2, 1),
        lambda x, y: functional.adaptive_avg_pool2d(x, 1),
        lambda x, y: x.permute(0, 2, 1, 3).reshape(2, -1)[:, 3:],
        lambda x, y: x.sigmoid(),
        lambda x, y: x.tanh(),
        lambda x, y: x.exp(),
        lambda x, y: functional.gelu(x),
        lambda x, y: functional.gelu(x, approximate="tanh"),
        lambda x, y: functional.silu(x),
        lambda x, y: functional.hardswish(x),
    ],
)
def test_an_op_without_weights(function, dtype):
    torch.manual_seed(0)
    samples = make_samples((2, 3, 8, 8), (2, 3, 8, 8))
    exported = quantize(Call(function), samples, activation_dtype=dtype)
    program = etymon.capture(exported)
    assert count_ops(program)["tosa.cast", "f32"] == 1
    assert count_steps(exported, program, tuple(2 * each for each in samples[0])) <= 1


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (Call(lambda x: x.softmax(-1)), (4, 9)),
        (nn.LayerNorm(9), (4, 9)),
    ],
)
def test_what_has_no_integer_form_stays_in_float(model, shape):
    torch.manual_seed(0)
    samples = make_samples(shape)
    exported = quantize(model, samples)
    assert count_steps(exported, etymon.capture(exported), samples[0]) <= 1


@pytest.mark.parametrize("seed", range(20))
def test_any_scales(seed):
    """Scales that lie far apart must not overflow, whether they fold or not."""
    draw = np.random.default_rng(seed)
    scales = (10.0 ** draw.uniform(-7, 7, 3)).tolist()
    zeros = draw.integers(-128, 128, 3).tolist()
    combine = [torch.add, torch.mul, torch.matmul, lambda x, y: x.relu()][seed % 4]

    def model(*bytes_):
        x, y = (
            Q.dequantize_per_tensor(each, scale, zero, -128, 127, torch.int8)
            for each, scale, zero in zip(bytes_, scales, zeros, strict=False)
        )
        return Q.quantize_per_tensor(combine(x, y), scales[2], zeros[2], -100, 127, torch.int8)

    args = tuple(torch.from_numpy(draw.integers(-128, 128, (16, 16), np.int8)) for _ in "xy")
    assert (etymon.capture(Call(model), args)(*args).int() - model(*args)).abs().max() <= 1


def test_quantizers_in_float_are_exact():
    x = torch.cat([torch.arange(-300, 300) * 0.05, torch.tensor([1e30, -torch.inf])]).view(2, -1)
    scales, zeros = torch.tensor([0.1, 0.03]), torch.tensor([3, -7])

    def model(x):
        each = Q.quantize_per_channel(x, scales, zeros, 0, -128, 127, torch.int8)
        whole = Q.quantize_per_tensor(x, 0.1, 128, 0, 255, torch.uint8)
        fake = torch.fake_quantize_per_channel_affine(x[:, :-2], scales, zeros.int(), 0, -8, 7)
        return (
            each,
            whole,
            fake,
            Q.dequantize_per_channel(each, scales, zeros, 0, -128, 127, torch.int8),
        )

    for ours, theirs in zip(etymon.capture(Call(model), (x,))(x), model(x), strict=True):
        assert torch.equal(ours, theirs)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(3, 8, 3, padding=1)
        self.second = nn.Conv2d(8, 8, 1)
        self.head = nn.Linear(8, 4)

    def forward(self, x):
        x = self.first(x).relu()
        x = x + self.second(x)
        return self.head(x.mean((2, 3)))


@pytest.fixture
def samples():
    torch.manual_seed(0)
    return make_samples((2, 3, 8, 8))


def test_ops_have_the_lines_of_the_float_model(samples, place):
    program = etymon.capture(quantize(Net().eval(), samples))
    products = [op.origins[0] for op in program.ops if op.name in PRODUCTS]
    assert [(each.module, str(each.source), each.from_node[-1][0]) for each in products] == [
        ("first", place(Net, "self.first(x)"), "conv2d"),
        ("second", place(Net, "self.second(x)"), "conv2d_1"),
        ("head", place(Net, "return self.head"), "linear"),
    ]
    assert {each.kind for each in program.dead} <= {"parameter"}


def test_another_quantizer_leaves_biases_and_some_results_in_float(samples):
    quantizer = x86.X86InductorQuantizer()
    quantizer.set_global(x86.get_default_x86_inductor_quantization_config())
    module = convert(Net().eval(), samples, quantizer=quantizer)
    check_products_are_integer(etymon.capture(module, samples[0]))
    result = etymon.diverge(module, samples[0])
    assert result.ok and not result.skipped


def test_a_layer_that_stays_in_float(samples):
    exported = quantize(Net().eval(), samples, overrides={"second": None})
    kinds = [op.type[-4:-1] for op in etymon.capture(exported).ops if op.name in PRODUCTS]
    assert kinds == ["i32", "f32", "i32"]
    assert etymon.diverge(exported).ok


def test_fake_quantizers_of_training(samples):
    quantizer = x86.X86InductorQuantizer()
    quantizer.set_global(x86.get_default_x86_inductor_quantization_config(is_qat=True))
    module = convert(Net().eval(), samples, quantizer=quantizer, qat=True, converted=False)
    program = etymon.capture(module, samples[0])
    check_products_are_integer(program)
    with torch.no_grad():
        assert torch.allclose(program(*samples[1]), module(*samples[1]), atol=0.01)
    module.apply(pt2e.enable_observer)
    with pytest.raises(etymon.UnsupportedOpError, match="observer still changes its scale"):
        etymon.capture(module, samples[0])


def test_a_file_loads_without_torchao(samples, tmp_path):
    torch.export.save(quantize(Net().eval(), samples), tmp_path / "q.pt2")
    script = "import sys, etymon; sys.modules['torchao'] = None; print(etymon.load(sys.argv[1]))"
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "q.pt2"], capture_output=True, text=True
    )
    assert done.stdout.startswith("<etymon.Program of"), done.stderr


def test_torch_compile_sees_a_scale_that_changes():
    scales = torch.tensor([0.5, 2.0])
    model = Call(lambda x: Q.dequantize_per_channel(x, scales, None, 0, -128, 127, torch.int8))
    compiled, x = torch.compile(model, backend="etymon"), torch.ones(2, 3, dtype=torch.int8)
    for _ in range(2):
        assert torch.equal(compiled(x), model(x))
        scales.mul_(3)


def test_values_inside_a_program(samples, place):
    model = Net().eval()
    program = etymon.capture(model, samples[0])
    ops = program.find(line=place(Net, "self.first(x)"))
    values = program.values(ops, *samples[1])
    (conv,) = [op for op in ops if op.name == "tosa.conv2d"]
    assert torch.allclose(values[conv].permute(0, 3, 1, 2), model.first(*samples[1]), atol=1e-5)
    assert isinstance(program.values([conv.index], samples[1][0].numpy())[conv], np.ndarray)
    with pytest.raises(etymon.EtymonError, match="there is no op 999"):
        program.values([999], *samples[1])
    with pytest.raises(etymon.EtymonError, match="must have shape"):
        program.values(ops, torch.ones(3))
