"""Softmax, layer norm and attention, which each run as one kernel over tiles of rows."""

import math
import re

import pytest
import torch
import torch.nn.functional as F

import etymon
from against_eager import Wrapper, check

REGISTERS = [(512, 32), (256, 16), (128, 32)]


def count_kernels(program):
    text = program.mlir("linalg")
    return text[text.index("func.func @main") :].split("return")[0].count("call @")


@pytest.mark.parametrize("shape", [(1, 5), (131, 67), (3, 37, 1031), (1009, 3)], ids=str)
@pytest.mark.parametrize("name", ["softmax", "log_softmax", "layer_norm", "rms_norm"])
def test_each_is_one_kernel(name, shape):
    torch.manual_seed(0)
    argument = -1 if "softmax" in name else shape[-1:]
    program = check(lambda x: getattr(F, name)(x, argument), torch.randn(shape) * 3)
    assert count_kernels(program) == 1


@pytest.mark.parametrize("registers", REGISTERS, ids=str)
@pytest.mark.parametrize("mask", ["none", "causal", "rows"])
@pytest.mark.parametrize("sizes", [(2, 3, 37, 67, 13), (1, 2, 211, 1031, 23)], ids=str)
def test_attention(sizes, mask, registers):
    torch.manual_seed(0)
    batch, heads, queries, keys, width = sizes
    inputs = [torch.randn(batch, heads, length, width) for length in (queries, keys, keys)]
    allowed = torch.rand(queries, keys) < 0.5
    allowed[::7] = False
    inputs[0][0, 1, 5, 2] = math.nan
    options = {"none": {}, "causal": {"is_causal": True}, "rows": {"attn_mask": allowed}}[mask]

    def call(*parts):
        return F.scaled_dot_product_attention(*parts, **options).transpose(1, 2).flatten(2)

    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        check(call, *inputs, registers=registers)


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("length", [5119, 5120])
def test_attention_keeps_no_scores(length, is_causal):
    def count_bytes(length):
        inputs = [torch.zeros(1, 4, length, 16) for _ in "qkv"]
        model = Wrapper(lambda *x: F.scaled_dot_product_attention(*x, is_causal=is_causal))
        text = etymon.capture(model, inputs).mlir("linalg")
        return sum(map(int, re.findall(r"(?:arena|prepared)_bytes = (\d+)", text)))

    assert count_bytes(length) <= 2 * length / 512 * count_bytes(512)


def test_diverge_and_debugging_work_through_them():
    torch.manual_seed(0)
    model = torch.nn.TransformerEncoderLayer(48, 4, 67, batch_first=True).eval()
    x = torch.randn(2, 131, 48)
    assert etymon.diverge(model, (x,)).ok
    torch.testing.assert_close(etymon.capture(model, (x,), debug=True)(x), model(x))


def test_masks_too_large_to_keep():
    torch.manual_seed(0)

    def call(scores, is_token):
        places = torch.arange(2111)
        behind = places[:, None] - places
        is_seen = (behind >= 0) & (behind < 300) & is_token
        first = (scores - 0.25 * behind).masked_fill(~is_seen, -1e9).softmax(-1)
        return first, torch.where(is_seen, scores, 0).sum(-1), is_seen

    check(call, torch.randint(-9, 9, (2, 2111, 2111)).float(), torch.rand(2111) < 0.9)
