"""A small model that int8 ruins, for the manual: one channel is far larger than the others."""

import torch
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 16, 3, bias=False)
        self.expand = nn.Conv2d(16, 32, 1, bias=False)
        self.depthwise = nn.Conv2d(32, 32, 3, groups=32, bias=False)
        self.project = nn.Conv2d(32, 8, 1, bias=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = torch.relu(self.stem(x))
        x = torch.relu(self.expand(x))
        x = torch.relu(self.depthwise(x))
        y: torch.Tensor = self.project(x)
        return y


def build() -> tuple[nn.Module, tuple[torch.Tensor]]:
    torch.manual_seed(0)
    model = Net().eval()
    with torch.no_grad():
        model.expand.weight[5] *= 100
        model.depthwise.weight[5] /= 100
    return model, (torch.randn(1, 3, 16, 16),)


def quantize(*in_float: str) -> tuple[nn.Module, tuple[torch.Tensor]]:
    """Quantizes the model with torchao, but for the modules that are named."""
    model, args = build()
    quantizer = x86.X86InductorQuantizer()
    quantizer.set_global(x86.get_default_x86_inductor_quantization_config())
    for name in in_float:
        quantizer.set_module_name_qconfig(name, None)
    observed = prepare_pt2e(torch.export.export(model, args).module(), quantizer)
    for sample in torch.randn(32, *args[0].shape):
        observed(sample)
    return convert_pt2e(observed), args
