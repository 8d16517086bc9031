"""Small models for other compilers to lower. The saved files name lines of this one."""

import torch
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.depthwise = nn.Conv2d(4, 4, 3, padding=1, groups=4)
        self.pointwise = nn.Conv2d(4, 4, 1)

    def forward(self, x):
        y = torch.relu(self.depthwise(x))
        y = self.pointwise(y)
        return x + y


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 4, 3, padding=1)
        self.norm = nn.BatchNorm2d(4)
        self.block = Block()
        self.head = nn.Linear(4, 5)

    def forward(self, x):
        x = self.stem(x)
        x = torch.relu(self.norm(x))
        x = self.block(x)
        x = x.mean((2, 3))
        return self.head(x)


class Halves(nn.Module):
    """Two partitions of the same operators, since TOSA cannot sort."""

    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(3, 3, 1)
        self.second = nn.Conv2d(3, 3, 1)

    def forward(self, x):
        x = self.first(x)
        x = x.sort().values
        return self.second(x)


class Branches(nn.Module):
    def rise(self, x):
        return x.exp()

    def fall(self, x):
        return x.neg()

    def forward(self, x):
        return torch.cond(x.sum() > 0, self.rise, self.fall, (x,))


def build(kind=Net):
    torch.manual_seed(0)
    return kind().eval(), (torch.randn(1, 3, 8, 8),)


def build_halves():
    return build(Halves)


def build_branches():
    return build(Branches)
