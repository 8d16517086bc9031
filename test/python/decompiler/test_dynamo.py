"""What Dynamo emits is verified, and behaves as before when the recompiled code replaces it."""

import dynamo_runs
import graph_breaks
import pytest
import torch

from etymon._decompiler import decompile

CASES = dynamo_runs.FUNCTIONS | {name: dynamo_runs.MODELS[name] for name in ("resnet18", "bert")}


def swap(_, code):
    result = decompile(code)
    assert result.verified, result.source
    return result.code


@pytest.mark.parametrize("name", CASES)
def test_swapped_in(name):
    expected, codes = dynamo_runs.run(CASES[name])
    actual, swapped = dynamo_runs.run(CASES[name], swap)
    assert actual == expected
    assert len(swapped) == len(codes) > 0


@pytest.mark.parametrize("name", ["closure", "nested_contexts", "inherited"])
def test_swapped_in_with_nested_graph_breaks(name):
    with torch._dynamo.config.patch(nested_graph_breaks=True):
        assert dynamo_runs.run(CASES[name], swap)[0] == dynamo_runs.run(CASES[name])[0]


def test_both_sides_of_a_branch():
    outcomes, codes = dynamo_runs.run(CASES["branch_on_data"], swap)
    results = [outcome[1][0] for outcome in outcomes]
    assert results == [dynamo_runs.plain(torch.tensor([value])) for value in (-9.0, 60.0)]
    assert len(codes) == 3


@pytest.mark.parametrize(
    ("function", "modes"),
    [
        (graph_breaks.no_grad, [(False, False), (False, False), (True, False)]),
        (graph_breaks.autocast, [(True, True), (True, False)]),
    ],
)
def test_each_call_stays_in_its_context(function, modes):
    log = []
    dynamo_runs.run(lambda: (function, [(torch.ones(1), log)]), swap)
    assert [entry[2:] for entry in log] == modes


@pytest.mark.parametrize("name", ["nested_contexts", "closure", "comprehensions", "formatting"])
def test_resume_functions_before_they_are_compiled(name):
    dynamo_runs.run(CASES[name])
    resumes = torch._dynamo.resume_execution.ContinueExecutionCache.generated_code_metadata
    codes = [reference() for reference in list(resumes.refs.values())]
    codes = [code for code in codes if code and f"_in_{name}_at_" in code.co_name]
    assert codes
    assert all(decompile(code).verified for code in codes)
