"""Models with state, control flow and dynamic shapes, which ExecuTorch made into .tosa files."""

from functools import partial

import torch
from torch import nn
from torch.nn import functional


def fill(layer):
    """Gives weights that do not depend on the version of torch."""
    for weight in layer.parameters():
        weight.data = torch.arange(weight.numel()).sin().view_as(weight) / 4
    return layer


class Accumulator(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.ones(1, 4))
        self.linear = fill(nn.Linear(4, 4))

    def forward(self, x):
        self.total.add_(torch.tanh(self.linear(x)))
        return self.total * x


class Branch(nn.Module):
    def forward(self, x):
        return torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x.cos(), (x,))


class Loop(nn.Module):
    def forward(self, x):
        return torch.while_loop(lambda x: x.abs().sum() < 100, lambda x: (x * 2,), (x,))[0]


class Image(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function, self.conv = function, fill(nn.Conv2d(2, 4, 3, padding=1))

    def forward(self, x):
        return self.function(self.conv(x))


def with_any_even_size(function):
    height, width = (torch.export.Dim(name, min=2, max=16) for name in "hw")
    shapes = ({2: 2 * height, 3: 2 * width},)
    return Image(function), torch.ones(1, 2, 8, 6), shapes, "TOSA-1.1+FP+shape"


IMAGES = {
    "softmax": lambda x: x.reshape(1, 4, -1).softmax(-1),
    "pool": lambda x: functional.avg_pool2d(x, 2),
    "adaptive": lambda x: functional.adaptive_avg_pool2d(x, 2),
    "resize": lambda x: functional.interpolate(x, scale_factor=2.0, mode="bilinear"),
    "pad": lambda x: functional.pad(x, (1, 1)) * 2,
}
CASES = {
    "state": lambda: (Accumulator(), torch.ones(1, 4), None, "TOSA-1.0+FP+var"),
    "branch": lambda: (Branch(), torch.ones(3), None, "TOSA-1.0+FP+cf"),
    "loop": lambda: (Loop(), torch.ones(3), None, "TOSA-1.0+FP+cf"),
} | {name: partial(with_any_even_size, function) for name, function in IMAGES.items()}


def make_inputs(name):
    """A few calls, which take both branches or have several shapes."""
    torch.manual_seed(0)
    if name in IMAGES:
        return [torch.randn(1, 2, *size) for size in [(8, 6), (4, 4), (12, 20)]]
    return [(torch.rand_like(CASES[name]()[1]) + 0.1) * scale for scale in (1, -1, 30)]
