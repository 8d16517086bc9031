"""A seeded subset of PyTorch's operator samples. ``./dev opinfo`` runs them all."""

import random

import pytest
import torch

import sweep
import table
from comparison import compare
from samples import CORE_OPS, CORE_OVERLOADS, DTYPES, OPS, make_samples


def draw_dtypes(name, count):
    supported = [dtype for dtype in DTYPES if dtype in OPS[name].supported_dtypes("cpu")]
    return {supported[0], *random.Random(name).sample(supported, min(count, len(supported)))}


@pytest.fixture(scope="module")
def core():
    choices = [
        (name, dtype) for name in CORE_OPS for dtype in sorted(draw_dtypes(name, 1), key=str)
    ]
    return sweep.run(choices, limit=2)


def list_failures(results):
    return [result.describe() for result in results if result.verdict.kind in ("wrong", "crash")]


def test_no_sample_of_a_core_operator_is_wrong(core):
    assert list_failures(core) == []
    assert sum(result.verdict.kind == "match" for result in core) > 0.8 * len(core)


def test_no_sample_of_another_operator_is_wrong():
    names = random.Random(0).sample(sorted(OPS.keys() - CORE_OPS), 60)
    results = sweep.run([(name, *draw_dtypes(name, 0)) for name in names], limit=2)
    assert list_failures(results) == []
    assert any(result.verdict.kind == "match" for result in results)


def test_the_table_agrees_with_the_samples(core):
    documented, found = table.read(), table.tally(core)
    assert list(documented) == CORE_OVERLOADS
    assert sum(row.state == "passes" for row in documented.values()) >= 150
    for name, row in found.items():
        listed, advice = documented[name], f"{name}: run ./dev opinfo --core"
        if row.counted:
            assert row.reasons <= listed.reasons, advice
        elif not listed.counted:
            assert bool(table.ask_compiler(name)) == bool(listed.reasons), advice
        # Which samples differ by rounding depends on the processor that eager runs on.
        ran, listed_ran = row.matched + row.rounded, listed.matched + listed.rounded
        assert ran <= listed_ran, advice
        assert row.counted - ran <= listed.counted - listed_ran, advice
    # The subset misses few overloads, so it would notice if many were lost.
    assert sum(row.matched > 0 for row in found.values()) >= 140


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int32])
@pytest.mark.parametrize("name", ["cumsum", "topk"])
def test_the_comparison_notices_a_wrong_result(name, dtype):
    sample = make_samples(name, dtype)[0]
    assert compare(sample, sample.expected)[0] == "match"
    for index, result in enumerate(sample.expected):
        damaged = list(sample.expected)
        damaged[index] = result.flip(-1) if index else result * 2
        assert compare(sample, damaged)[0] == "wrong"
