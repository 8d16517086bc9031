"""Seeded random programs give eager's results, also once they are saved as flatbuffers."""

import random
import warnings

import pytest
import torch

import etymon
from against_eager import Wrapper, from_source

# All of these are exact on small whole numbers, so the results can be compared bit for bit.
STEPS = """
a + b; a - b; a * b.clamp(-3, 3); a.maximum(b); a.minimum(b); -a; a.abs(); a.sign(); a.relu()
a + 1; 2 - a; a % 3; a % -2; a // 2; a // -3; a.fmod(4); a % (b.abs() + 1); a // (b.abs() + 1)
a.clamp(-2, 300); a.clamp(1).clamp(max=2); a > b; a == b; (a > 0) & (b < 1); a.logical_not()
torch.where(a > b, a, b); a.masked_fill(b > 0, 5); a.float(); a.int(); a.long(); a.short()
a.char(); a.byte(); a.bool(); a.clamp(-9, 9).half().float(); a.t(); a.flip(0); a.roll(1, 1)
a.tril(); a.sum(1, keepdim=True) + b; a.amax(0) * b; a.cumsum(0); a.cummax(1).values
a.cummin(0).indices; a.argmax(1)[:, None] + b; a.argmin(0) + b; a.max(1).indices + b
a.sort(1).values; a.argsort(dim=0, stable=True); a.repeat(1, 70).topk(4).values; a.any(1) + b
a.gather(1, b.long() % 4); a[b[0].long() % 4]; a.scatter_add(0, b.long() % 4, a)
a.scatter_reduce(1, b.long() % 4, a, 'amax'); a.index_fill(0, b[0, :1].long() % 4, 7)
a.clamp(-3, 3) @ a.clamp(-3, 3); a.clamp(-3, 3) ** 2; a.int().clamp(-3, 3) ** (b.long() % 3)
F.pad(a, (2, 1), value=3)[:, 1:5]; F.pad(a, (4, 0, 0, 4), value=2)[4:, :4]
torch.cat([a, a + 1])[2:6]; torch.cat([a[:, ::2], a[:, 1::2]], 1); a.reshape(2, 8).t().reshape(4, 4)
F.max_pool2d(F.pad(a[None], (1, 0, 1, 0), value=-1), 2, 1)[0]
a.int() << (b.int() % 3); a.long() >> 1
F.conv_transpose1d(a % 3, (a % 2)[..., None].expand(4, 4, 3), stride=2)[:, 2:6]
torch.searchsorted(a[0].sort().values, a); F.one_hot(a[0].long() % 4, 4)
"""
FUNCTIONS = from_source(map(str.strip, STEPS.strip().replace("\n", ";").split(";")), "a, b")


def make_program(seed, length=24):
    """Returns inputs, a function of them, and its text."""
    choose = random.Random(seed)
    generator = torch.Generator().manual_seed(seed)
    dtypes = [torch.float32, torch.int32, torch.int64, torch.int8]
    inputs = [torch.randint(-9, 10, (4, 4), generator=generator).to(each) for each in dtypes]
    values, steps = list(inputs), []
    while len(steps) < length:
        step = choose.choice(list(FUNCTIONS)), *choose.choices(range(len(values)), k=2)
        try:
            value = FUNCTIONS[step[0]](values[step[1]], values[step[2]])
        except (RuntimeError, TypeError):
            continue
        if value.double().abs().max() < 2**20:
            values.append(value)
            steps.append(step)

    def function(*given):
        values = list(given)
        for text, first, second in steps:
            values.append(FUNCTIONS[text](values[first], values[second]))
        return values[len(given) :]

    return inputs, function, "\n".join(map(str, steps))


def narrow(tensors):
    return [each.int() if each.dtype == torch.int64 else each for each in tensors]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_program(seed, tmp_path):
    inputs, function, text = make_program(seed)
    expected = function(*inputs)
    program = etymon.capture(Wrapper(function), inputs)
    exact = {"rtol": 0, "atol": 0, "msg": lambda message: f"{message}\n{text}"}
    torch.testing.assert_close(program(*inputs), expected, **exact)
    with warnings.catch_warnings(action="ignore"):
        program.save(tmp_path / "random.tosa", narrow_int64=True)
    loaded = etymon.load(tmp_path / "random.tosa")
    torch.testing.assert_close(loaded(*narrow(inputs)), narrow(expected), **exact)
