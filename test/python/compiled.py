"""Runs a function in eager and through torch.compile's backend, and compares all that it does."""

import copy
import warnings
from typing import NamedTuple

import pytest
import torch
from torch.utils._pytree import tree_leaves

import etymon


@torch.library.custom_op("etymon_test::running_max", mutates_args=())
def running_max(x: torch.Tensor) -> torch.Tensor:
    """An op that no lowering will ever take."""
    return x.cummax(-1).values


@running_max.register_fake
def _(x):
    return x.new_empty(x.shape)


@pytest.fixture(autouse=True)
def fresh_dynamo():
    torch.compiler.reset()
    torch.manual_seed(0)
    with torch.no_grad():
        yield
    torch.compiler.reset()


class Outcome(NamedTuple):
    results: list
    warnings: list

    @property
    def programs(self):
        return [program for result in self.results for program in result.programs]

    @property
    def origins(self):
        return {origin for x in self.programs for op in x.ops for origin in op.origins}


def observe(action):
    """Calls ``action`` in a session, and also gives the backend's warnings."""
    with warnings.catch_warnings(record=True) as caught, etymon.CaptureSession() as session:
        warnings.simplefilter("always")
        action()
    messages = [str(warning.message) for warning in caught]
    return Outcome(session.results, [text for text in messages if text.startswith("etymon:")])


def compare(function, *calls, **options):
    """Each call is a tuple of arguments. A module is copied, so that eager has its own state."""
    twin = copy.deepcopy(function)
    compiled = torch.compile(function, backend="etymon", **options)

    def run(callee, model, args):
        torch.manual_seed(1)
        result = callee(*args)
        state = model.state_dict() if isinstance(model, torch.nn.Module) else {}
        tensors = [x for x in tree_leaves(args) if isinstance(x, torch.Tensor)]
        return tree_leaves([result, tensors, state, torch.get_rng_state()])

    def run_all():
        for args in calls:
            expected = run(twin, twin, copy.deepcopy(args))
            actual = run(compiled, function, copy.deepcopy(args))
            torch.testing.assert_close(actual, expected, equal_nan=True)
            assert describe_memory(actual) == describe_memory(expected)

    return observe(run_all)


def check(function, *calls, **options):
    """Compares, and demands that no part ran in eager."""
    outcome = compare(function, *calls, **options)
    assert not outcome.warnings
    assert outcome.programs
    return outcome


def describe_memory(values):
    """The strides that matter, and which tensors share a storage, at what distance."""
    first, facts = {}, []
    for index, value in enumerate(values):
        if isinstance(value, torch.Tensor) and value.numel():
            offset = value.storage_offset()
            owner, start = first.setdefault(value.untyped_storage().data_ptr(), (index, offset))
            steps = [x for x, size in zip(value.stride(), value.shape, strict=True) if size > 1]
            facts.append((owner, offset - start, steps))
    return facts
