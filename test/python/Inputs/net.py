"""The model behind the samples of format version 1, which name it /models/net.py."""

import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = torch.nn.Linear(2, 2)
        self.fc.weight.data = torch.tensor([[1.0, -2.0], [3.0, 4.0]])
        self.fc.bias.data = torch.tensor([0.5, -1.0])

    def magnitude(self, x):
        a = x.abs()
        b = x.abs()
        return a + b

    def forward(self, x):
        x.tanh()
        return {"y": self.magnitude(self.fc(x)), "scale": 2}


def build():
    return Net().eval(), (torch.ones(1, 2),)
