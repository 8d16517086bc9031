"""Linear layers with weights of 8 or 4 bits and float activations, which stay narrow."""

import re

import pytest
import torch
from torch import nn
from torchao import quantization
from torchao.quantization.granularity import PerGroup

import etymon
from against_eager import check

aten = torch.ops.aten
DEPTH = 128


def count_prepared_bytes(program):
    return int(re.search(r"prepared_bytes = (\d+)", program.mlir("linalg"))[1])


@pytest.mark.parametrize("rows", [1, 13])
@pytest.mark.parametrize(
    "config",
    [
        quantization.Int8WeightOnlyConfig(),
        quantization.IntxWeightOnlyConfig(torch.int4, PerGroup(32)),
    ],
    ids=["int8", "int4"],
)
def test_what_torchao_makes(config, rows):
    torch.manual_seed(0)
    # No tile divides this, and the padding of the last one is a small part of it.
    outputs = 1003
    model, x = nn.Sequential(nn.Linear(DEPTH, outputs)).eval(), torch.randn(rows, DEPTH)
    quantization.quantize_(model, config)
    program = etymon.capture(model, (x,))
    torch.testing.assert_close(program(x), model(x).detach())
    assert count_prepared_bytes(program) < 1.5 * DEPTH * outputs


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_pytorchs_own_int8_product(dtype):
    torch.manual_seed(0)
    weights = torch.randint(-128, 128, (72, DEPTH), dtype=torch.int8)
    scales, x = torch.rand(72, dtype=dtype) / 100, torch.randn(5, DEPTH, dtype=dtype)
    program = check(lambda x: aten._weight_int8pack_mm(x, weights, scales), x, atol=1e-4, rtol=0.01)
    assert count_prepared_bytes(program) < 1.5 * weights.numel()


@pytest.mark.parametrize(("rows", "outputs"), [(1, 256), (9, 80), (2, 16)])
def test_pytorchs_own_int4_product(rows, outputs):
    torch.manual_seed(0)
    steps = torch.randint(0, 16, (outputs, DEPTH), dtype=torch.int32)
    packed = aten._convert_weight_to_int4pack_for_cpu(steps, 1)
    table, x = torch.randn(DEPTH // 64, outputs, 2) / 10, torch.randn(rows, DEPTH)
    program = check(
        lambda x: aten._weight_int4pack_mm_for_cpu(x, packed, 64, table), x, atol=1e-4, rtol=1e-4
    )
    assert count_prepared_bytes(program) < 0.9 * steps.numel()


def test_groups_of_a_pt2e_graph():
    torch.manual_seed(0)
    weights = torch.randint(-8, 8, (48, DEPTH), dtype=torch.int8)
    scales, zeros = torch.rand(48, 4), torch.randint(-2, 2, (48, 4), dtype=torch.int8)
    dequantize = torch.ops.quantized_decomposed.dequantize_per_channel_group

    def linear(x):
        return x @ dequantize(weights, scales, zeros, -8, 7, torch.int8, 32, torch.float32).T

    program = check(linear, torch.randn(3, DEPTH), atol=1e-4, rtol=1e-4)
    assert count_prepared_bytes(program) < 1.5 * weights.numel()
