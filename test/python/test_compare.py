"""``etymon.compare``: its figures against hooks on PyTorch's own graphs, and what it refuses."""

import copy
import dataclasses
import gc
import weakref

import pytest
import torch
from torch import fx, nn
from torchao.quantization import pt2e
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

import etymon
from ablation import is_op, sqnr
from etymon import EtymonError
from quantizers import Quantizer, Recipe, calibrate, convert, quantize

pytestmark = pytest.mark.usefixtures("without_gradients")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 6, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(6)
        self.relu = nn.ReLU(inplace=True)
        self.depthwise = nn.Conv2d(6, 6, 3, padding=1, groups=6)
        self.fc = nn.Linear(6, 10)
        self.norm.running_mean.normal_(0, 0.3)
        self.norm.running_var.uniform_(0.2, 2)

    def forward(self, x):
        x = self.relu(self.norm(self.conv(x)))
        y = self.depthwise(x)
        y += x
        return self.fc(y.mean((2, 3)))


class Calls(nn.Module):
    def __init__(self, function, **modules):
        super().__init__()
        self.function = function
        for name, module in modules.items():
            self.add_module(name, module)

    def forward(self, *args):
        return self.function(self, *args)


@pytest.fixture
def without_gradients():
    torch.manual_seed(1)
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def case():
    """The calibration misses some of the samples, so that values are clipped."""
    torch.manual_seed(0)
    model, samples = Net().eval(), [(torch.randn(1, 3, 8, 8),) for _ in range(6)]
    return model, convert(model, samples[:2]), samples


def record(module, samples):
    """Returns the values of each node of a GraphModule, by its name."""
    values = {}

    class Recorder(fx.Interpreter):
        def run_node(self, node):
            value = super().run_node(node)
            values.setdefault(node.name, []).append(copy.deepcopy(value))
            return value

    for args in samples:
        Recorder(module).run(*args)
    return values


def find_quantize(module, name):
    (node,) = (node for node in module.graph.nodes if node.name == name)
    return next((user for user in node.users if is_op(user, "quantize")), None)


def output_sqnr(model, quantized, samples):
    return sqnr(*([each(*args) for args in samples] for each in (model, quantized)))


def get_figures(comparison):
    return [(each.origin.node, each.local_sqnr, each.sqnr) for each in comparison.layers]


@pytest.mark.parametrize(
    "recipe",
    [
        {},
        {"per_channel": False, "activation_dtype": torch.uint8},
        {"weight_bits": 4, "activation_dtype": torch.int16},
        {"overrides": {"depthwise": None}},
    ],
    ids=str,
)
def test_figures_equal_those_of_hooks(case, recipe):
    model, _, samples = case
    quantized = convert(model, samples[:2], **recipe)
    comparison = etymon.compare(model, quantized, samples)
    assert (comparison.samples, comparison.skipped, comparison.faults) == (6, [], [])
    assert comparison.sqnr == pytest.approx(output_sqnr(model, quantized, samples), abs=1e-3)
    assert [x.origin.module for x in comparison.layers] == [None, "conv", "depthwise", "", "", "fc"]
    floats = record(torch.export.export(model, samples[0]).module(check_guards=False), samples)
    values = record(quantized, samples)
    for layer in comparison.layers:
        name = (layer.origin, *layer.fused)[-1].node
        rounding = find_quantize(quantized, name)
        wanted, got = floats[name], values[next(iter(rounding.users)).name]
        assert layer.sqnr == pytest.approx(sqnr(wanted, got), abs=1e-3)
        channels = zip(torch.cat(wanted).unbind(1), torch.cat(got).unbind(1), strict=True)
        expected = [sqnr([a], [b]) for a, b in channels]
        assert layer.channel_sqnrs == pytest.approx(expected, abs=1e-3)
        scale, zero, lowest, highest = rounding.args[1:5]
        steps = (torch.cat(values[name]).double() / scale + zero).round()
        clipped = (steps < lowest) | (steps > highest)
        assert layer.clipped == pytest.approx(float(clipped.double().mean()))
        steps = steps.clamp(lowest, highest)
        used = (steps.max() - steps.min() + 1) / (highest - lowest + 1)
        assert layer.range_used == pytest.approx(float(used))
        assert sum(layer.histogram.counts) == steps.numel()
    assert any(layer.clipped for layer in comparison.layers)


def test_a_layers_own_error_is_on_exact_inputs(case):
    model, quantized, samples = case
    (node,) = (node for node in quantized.graph.nodes if node.name == "conv2d_1")
    values = record(quantized, samples[:1])
    weight, bias = (values[each.name][0] for each in node.args[1:3])
    scale, zero, lowest, highest = find_quantize(quantized, node.name).args[1:5]
    inputs = [model.relu(model.norm(model.conv(x))) for (x,) in samples]
    exact = [model.depthwise(x) for x in inputs]
    own = [nn.functional.conv2d(x, weight, bias, padding=1, groups=6) for x in inputs]
    own = [torch.fake_quantize_per_tensor_affine(x, scale, zero, lowest, highest) for x in own]
    layer = etymon.compare(model, quantized, samples).layers[2]
    assert layer.local_sqnr == pytest.approx(sqnr(exact, own), abs=1e-3)
    assert (layer.origin.source.file, layer.origin.source.text) == (
        __file__,
        "y = self.depthwise(x)",
    )


def test_every_kind_of_model_and_of_samples_gives_the_same(case, tmp_path):
    model, quantized, samples = case
    wanted = get_figures(etymon.compare(model, quantized, samples))
    programs = [torch.export.export(each, samples[0]) for each in (model, quantized)]
    paths = [tmp_path / "float.pt2", str(tmp_path / "quantized.pt2")]
    for program, path in zip(programs, paths, strict=True):
        torch.export.save(program, path)
    rows = torch.cat([x for (x,) in samples])
    for arguments in (
        (*programs, iter(samples)),
        (*paths, rows.numpy()),
        (programs[0].module(), programs[1].module(), rows[:, None]),
        (model, nn.Sequential(quantized), [x for (x,) in samples]),
    ):
        assert get_figures(etymon.compare(*arguments)) == wanted


def test_samples_are_not_kept(case):
    model, quantized, _ = case
    alive = weakref.WeakSet()

    def stream():
        for _ in range(100):
            alive.add(x := torch.randn(1, 3, 8, 8))
            yield (x,)

    comparison = etymon.compare(model, quantized, stream())
    gc.collect()
    assert comparison.samples == 100 and len(alive) <= 1
    assert len(comparison._experiments._blame._samples) == 32


def test_another_quantizer(case):
    model, _, samples = case
    quantizer = x86.X86InductorQuantizer()
    quantizer.set_global(x86.get_default_x86_inductor_quantization_config())
    quantized = quantize(model, samples, quantizer=quantizer)
    comparison = etymon.compare(model, quantized, samples)
    assert comparison.sqnr == pytest.approx(
        output_sqnr(model, quantized.module(), samples), abs=1e-3
    )
    assert not comparison.skipped and comparison.layers[-1].clipped is None
    weights = {each.origin.module for each in comparison.worst(100) if each.part == "weights"}
    assert weights == {"conv", "depthwise", "fc"}


@pytest.mark.parametrize("is_converted", [False, True])
def test_qat_whose_weights_have_moved(case, is_converted):
    model, _, samples = case
    trained = calibrate(model, samples[:2], qat=True)
    for weight in trained.parameters():
        weight.mul_(1 + 0.05 * torch.randn_like(weight))
    trained = convert_pt2e(trained) if is_converted else trained
    state = copy.deepcopy(trained.state_dict())
    comparison = etymon.compare(model, trained, samples)
    torch.testing.assert_close(trained.state_dict(), state, rtol=0, atol=0)
    trained.apply(pt2e.disable_observer)
    assert comparison.sqnr == pytest.approx(output_sqnr(model, trained, samples), abs=1e-3)
    assert [x.origin.module for x in comparison.layers] == [None, "conv", "depthwise", "", "", "fc"]
    assert len(comparison.worst(100)) == 9 and comparison.advice(1)


def test_several_inputs_and_outputs_and_a_module_that_is_called_twice():
    def forward(self, x, y):
        return self.fc(x) @ self.fc(y).transpose(0, 1), torch.sigmoid(x * 0.5).cumsum(0)

    model = Calls(forward, fc=nn.Linear(8, 8))
    samples = [(torch.randn(4, 8), torch.randn(4, 8)) for _ in range(3)]
    quantized = convert(model, samples)
    comparison = etymon.compare(model, quantized, samples)
    outputs = ([x for args in samples for x in each(*args)] for each in (model, quantized))
    assert comparison.sqnr == pytest.approx(sqnr(*outputs), abs=1e-3)
    assert [x.origin.call for x in comparison.layers if x.origin.module == "fc"] == [0, 1]
    assert not comparison.skipped


def test_a_write_through_a_view():
    def forward(self, x):
        y = self.first(x).cumsum(1)
        y[:, :4].neg_()
        return self.second(y)

    model = Calls(forward, first=nn.Linear(8, 8), second=nn.Linear(8, 8))
    samples = [(torch.randn(4, 8),) for _ in range(3)]
    quantized = convert(model, samples, overrides={"slice_1": None, "second": None})
    comparison = etymon.compare(model, quantized, samples)
    assert comparison.sqnr == pytest.approx(output_sqnr(model, quantized, samples), abs=1e-3)
    assert not comparison.skipped
    assert all(each.local_sqnr > 30 for each in comparison.layers)
    assert all(each.sqnr > 30 for each in comparison.worst(9))


def test_a_layer_with_other_weights_is_skipped_and_blames_no_other(case):
    model, quantized, samples = case
    changed = copy.deepcopy(model)
    changed.depthwise.reset_parameters()
    comparison = etymon.compare(changed, quantized, samples)
    ((origin, reason),) = (vars(each).values() for each in comparison.skipped)
    assert origin.module == "depthwise" and "weights" in reason
    assert "depthwise" not in [each.origin.module for each in comparison.layers]
    assert comparison.layers[-1].origin.module == "fc" and "Not compared" in str(comparison)


def test_names_that_have_shifted_do_not_join_the_wrong_layers():
    layers = {name: nn.Linear(8, 8) for name in "abc"}
    first = Calls(lambda self, x: self.c(self.a(x) * self.b(x)), **layers)
    second = Calls(lambda self, x: self.c(self.b(x) * self.a(x)), **layers)
    samples = [(torch.randn(4, 8),) for _ in range(3)]
    comparison = etymon.compare(first, convert(second, samples), samples)
    assert not comparison.skipped and all(each.sqnr > 25 for each in comparison.layers)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([], "there are no samples"),
        (torch.zeros(0, 3, 8, 8), "there are no samples"),
        (torch.zeros(2, 3, 8, 9), r"'x' of sample 0 has the shape \[1, 3, 8, 9\], but .* 8, 8\]"),
        (torch.zeros(2, 3, 8, 8).double().numpy(), "has the dtype float64, but .* takes float32"),
        ([torch.ones(1, 3, 8, 8), torch.ones(3, 8, 8)], r"sample 1 has the shape \[3, 8, 8\]"),
        ([(torch.ones(1, 3, 8, 8), 1)], "sample 0 has 2 values, but .* takes 1: x"),
        (["cat.png"], "must be a tensor or an array, not str"),
        (3, "samples must be an array or an iterable"),
    ],
)
def test_wrong_samples(case, samples, message):
    with pytest.raises(EtymonError, match=message):
        etymon.compare(*case[:2], samples)


def test_wrong_models(case):
    model, quantized, samples = case
    for arguments, message in (
        ((Net().eval(), quantized), "not made from this float model: only 0 of .* 3 layers"),
        ((quantized, model), "the float model has quantizers"),
        ((model, model), "the quantized model has no quantizers"),
        ((copy.deepcopy(model).train(), quantized), "the float model is in training mode"),
        ((model, None), "the quantized model must be an nn.Module"),
        (("missing.pt2", quantized), "cannot load 'missing.pt2'"),
    ):
        with pytest.raises(EtymonError, match=message):
            etymon.compare(*arguments, samples)


def test_diff(case):
    model, _, samples = case
    quantized = convert(model, samples)
    coarse = convert(model, samples, overrides={"depthwise": {"weight_bits": 3}})
    before, after = (etymon.compare(model, each, samples) for each in (coarse, quantized))
    difference = before.diff(after)
    assert (difference.before, difference.after) == (before.sqnr, after.sqnr)
    gains = {each.origin.module: each.gain for each in difference.layers}
    assert gains["conv"] == 0 and gains["depthwise"] > 5


def test_text_from_a_model_is_escaped(case, tmp_path):
    comparison = etymon.compare(*case)
    layer = comparison.layers[1]
    origin = dataclasses.replace(layer.origin, module="<script>\x1b[2J")
    comparison.layers[1] = dataclasses.replace(layer, origin=origin)
    comparison.report(tmp_path / "page.html")
    for text in (comparison._repr_html_(), (tmp_path / "page.html").read_text()):
        assert "&lt;script&gt;" in text and "<script" not in text
    assert "<script>\\x1b[2J" in str(comparison)


class Smoothed(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc, self.out = nn.Linear(4, 4), nn.Linear(4, 2)
        self.register_buffer("mean", torch.zeros(1, 4))

    def forward(self, x):
        self.mean.copy_(torch.tanh(self.mean) + self.fc(x).mean(0, keepdim=True))
        return self.out(x + self.mean)


def test_samples_are_one_stream_for_a_model_with_state():
    model, samples = Smoothed().eval(), [(torch.randn(3, 4),) for _ in range(6)]
    quantized = convert(model, samples)
    quantized.mean.zero_()
    comparison = etymon.compare(model, quantized, samples)
    assert not model.mean.any()
    assert comparison.sqnr == pytest.approx(output_sqnr(model, quantized, samples), abs=0.01)


def test_samples_and_a_program_of_varying_shapes():
    model = nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 8)).eval()
    samples = [(torch.randn(rows, 16),) for rows in (3, 5, 2, 5)]
    shapes = ({0: torch.export.Dim("rows", max=8)},)
    exported = torch.export.export(model, samples[0], dynamic_shapes=shapes)

    def export_quantized(**recipe):
        observed = prepare_pt2e(copy.deepcopy(exported).module(), Quantizer(Recipe(**recipe), {}))
        for args in samples:
            observed(*args)
        return torch.export.export(convert_pt2e(observed), samples[0], dynamic_shapes=shapes)

    quantized = export_quantized()
    comparison = etymon.compare(exported, quantized, samples, program=etymon.capture(quantized))
    assert not comparison.faults
    expected = output_sqnr(model, quantized.module(), samples)
    assert comparison.sqnr == pytest.approx(expected, abs=0.01)
    other = etymon.capture(export_quantized(weight_bits=4))
    assert (
        etymon.compare(exported, quantized, samples, program=other).faults[0].origin.module == "0"
    )
