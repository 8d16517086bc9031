"""The manual's small model. Its pages name lines of this file."""

import torch


class Tiny(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc = torch.nn.Linear(8, 8)
        self.gate = torch.nn.Tanh()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.fc(x)
        x = self.gate(x)
        x.exp()
        x = x.clamp(min=-0.5)
        return torch.clamp(x, max=0.5)


def build() -> tuple[torch.nn.Module, tuple[torch.Tensor]]:
    torch.manual_seed(0)
    return Tiny().eval(), (torch.randn(4, 8),)
