"""Random weights that behave like trained ones, so that the examples download nothing."""

import torch


def calibrate(model: torch.nn.Module, example: torch.Tensor) -> torch.nn.Module:
    """Sets the statistics of each batch norm from random data, and returns the model.

    With the initial statistics, activations fade layer by layer until any comparison passes.
    """
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.randn(2, *example.shape[1:]))
    return model.eval()
