"""Small models for ExecuTorch to deploy. The saved files name lines of this one."""

import torch
from torch import nn


class Angle(nn.Module):
    def forward(self, x):
        shifted = x + 2
        return torch.atan2(x, shifted)


class Detours(nn.Module):
    """Three partitions, since no NPU has an atan2 or a sort."""

    def __init__(self, width=8):
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, padding=1)
        self.angle = Angle()
        self.middle = nn.Conv2d(8, 8, 3, padding=1)
        self.head = nn.Conv2d(8, width, 3, padding=1)

    def forward(self, x):
        x = self.stem(x)
        x = x.relu()
        x = self.angle(x)
        y = self.middle(x)
        x = x + y
        x = x.sort(dim=1).values
        return self.head(x)


class Twins(nn.Module):
    """Two partitions with the same operators and the same tensors."""

    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(3, 3, 1)
        self.second = nn.Conv2d(3, 3, 1)

    def forward(self, x):
        x = self.first(x)
        x = x.sort(dim=1).values
        return self.second(x)


class Products(nn.Module):
    """Arm's quantizer drops the stack of a matmul, and its backend that of a table."""

    def forward(self, x):
        y = x.transpose(-1, -2)

        y = x @ y
        y = y.sigmoid()
        return y + y


class Turn(nn.Module):
    """ExecuTorch's runtime has a kernel for each op of this one."""

    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.Conv2d(3, 3, 1), nn.Conv2d(3, 3, 1))
        self.second = nn.Conv2d(3, 3, 1)

    def forward(self, x):
        y = self.first(x)
        y = torch.atan2(y, x)
        y = self.second(y)
        return y + y


def build(kind=Detours, *arguments):
    torch.manual_seed(0)
    return kind(*arguments).eval(), (torch.randn(1, 3, 16, 16),)


def build_wide():
    return build(Detours, 64)


def build_twins():
    return build(Twins)


def build_products():
    return build(Products)


def build_turn():
    return build(Turn)
