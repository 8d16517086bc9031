"""``worst`` and ``advice`` on models with a planted fault, against torchao and a plain ablation."""

import copy
import random

import pytest
import torch
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e

import etymon
from ablation import ablate, sqnr
from quantizers import calibrate, convert

CHANNELS = 8
TRIALS = 20


class Separable(nn.Module):
    def __init__(self):
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, groups=groups)
            for groups in (1, CHANNELS, 1, CHANNELS, 1)
        )
        self.norm = nn.BatchNorm2d(CHANNELS)
        for conv in self.convs:
            nn.init.kaiming_normal_(conv.weight)
        self.norm.running_var.uniform_(0.5, 2)

    def forward(self, x):
        x = torch.relu(self.norm(self.convs[0](x)))
        for conv in self.convs[1:-1]:
            x = torch.relu(conv(x))
        return self.convs[-1](x)


@torch.no_grad()
def plant(seed):
    """Returns a model, samples, and how to quantize it so that one layer goes wrong."""
    torch.manual_seed(seed)
    choose = random.Random(seed)
    model = Separable().eval()
    samples = [(torch.randn(1, CHANNELS, 8, 8),) for _ in range(16)]
    channel, fault = choose.randrange(CHANNELS), ("outlier", "narrow", "depthwise")[seed % 3]
    overrides = {}
    if fault == "outlier":
        # A depthwise layer undoes it without loss, since it has a scale for each channel.
        index = choose.choice((0, 2))
        scale(model.norm if index == 0 else model.convs[index], channel, 60)
        model.convs[index + 1].weight[channel] /= 60
    elif fault == "depthwise":
        index = choose.choice((1, 3))
        model.convs[index].weight[channel] *= 100
        model.convs[index].bias[channel] = -1e4  # The ReLU hides the channel.
        overrides = {f"convs.{index}": {"per_channel": False}}
    narrowed = choose.randrange(4) if fault == "narrow" else None
    return model, samples, overrides, narrowed


def scale(layer, channel, factor):
    layer.weight[channel] *= factor
    layer.bias[channel] *= factor


def observe(model, samples, overrides, narrowed):
    """Calibrates, and then shrinks the range that was seen after one ReLU."""
    observed = calibrate(model, samples, overrides=overrides)
    if narrowed is not None:
        relus = observed.graph.find_nodes(op="call_function", target=torch.ops.aten.relu.default)
        pending = list(relus[narrowed].users)
        for node in pending:
            if node.op == "call_module":
                observer = observed.get_submodule(node.target)
                observer.max_val.mul_(0.25)
                pending += node.users
    return observed


def follow(advice):
    return {each.name: each.precision and translate(each.precision) for each in advice.settings}


def translate(precision):
    """What the configuration that the advice names does in Arm's quantizer."""
    return {
        "activation_dtype": {8: torch.int8, 16: torch.int16}[precision.activation_bits],
        "least_activation_scale": {8: 2**-24, 16: 2**-12}[precision.activation_bits],
        "weight_bits": precision.weight_bits,
        "per_channel": precision.per_channel,
    }


@torch.no_grad()
def measure(model, quantized, samples):
    return sqnr(*([each(*args) for args in samples] for each in (model, quantized)))


def test_the_first_cause_is_the_ablations_and_advice_holds():
    misses = []
    for seed in range(TRIALS):
        model, samples, overrides, narrowed = plant(seed)
        observed = observe(model, samples, overrides, narrowed)
        unfolded = convert_pt2e(copy.deepcopy(observed), fold_quantize=False)
        comparison = etymon.compare(model, convert_pt2e(observed), samples)

        alone, part, node = ablate(unfolded, samples)[0]
        (cause,) = comparison.worst(1)
        (layer,) = (each for each in comparison.layers if each.origin == cause.origin)
        if cause.part == part and node in [x.node for x in (layer.origin, *layer.fused)]:
            assert cause.sqnr == pytest.approx(alone, abs=0.05), seed
        else:
            misses.append((seed, cause, part, node))

        # The trials take turns with the remedies.
        options = comparison.advice(1)
        advice = options[seed % len(options)]
        followed = convert_pt2e(observe(model, samples, overrides | follow(advice), narrowed))
        assert measure(model, followed, samples) == pytest.approx(advice.sqnr, abs=1), seed
    assert len(misses) <= 1, misses


def test_causes_that_mask_each_other_are_tried_together():
    torch.manual_seed(0)
    model = Separable().eval()
    with torch.no_grad():
        for layer, reader in ((model.norm, model.convs[1]), (model.convs[2], model.convs[3])):
            scale(layer, 1, 50)
            reader.weight[1] /= 50
    samples = [(torch.randn(1, CHANNELS, 8, 8),) for _ in range(8)]
    comparison = etymon.compare(model, convert(model, samples), samples)
    assert {each.origin.module for each in comparison.worst(2)} == {"convs.0", "convs.2"}
    advice = comparison.advice(2)
    together = [each for each in advice if len(each.causes) == 2]
    assert [each.remedy for each in together] == ["float", "integer"]
    for each in together:
        assert each.gain > 5 + max(x.gain for x in advice if len(x.causes) == 1)
        followed = convert(model, samples, overrides=follow(each))
        assert measure(model, followed, samples) == pytest.approx(each.sqnr, abs=1)
    assert together[0].configuration.startswith("quantizer.set_module_name('convs.0', None)\n")
    assert "get_symmetric_a16w8_quantization_config(" in together[1].configuration


def test_a_quantizer_that_clips_one_rare_sample_survives_the_screening():
    torch.manual_seed(0)
    model = Separable().eval()
    samples = [(torch.randn(1, CHANNELS, 8, 8),) for _ in range(31)]
    quantized = convert(model, samples, weight_bits=6)
    rare = torch.randn(1, CHANNELS, 8, 8)
    rare[0, 0, 4, 4] = 100
    (cause,) = etymon.compare(model, quantized, [*samples, (rare,)]).worst(1)
    assert (cause.origin.node, cause.part) == ("x", "activations")
