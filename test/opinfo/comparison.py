"""Whether a result is eager's, at PyTorch's tolerances."""

import contextlib

import torch
from torch.testing._internal.common_device_type import toleranceOverride

from etymon._frontend.decompose import decompose


def compare(sample, actual):
    """Returns "match", "rounding" or "wrong", and the difference.

    The second is for floats that miss eager by no more than PyTorch's own results may.
    """
    actual, expected = _keep_specified(sample, actual), _keep_specified(sample, sample.expected)
    difference = _differ(actual, expected)
    if not difference:
        return "match", ""
    if [(each.shape, each.dtype) for each in actual] != [
        (each.shape, each.dtype) for each in expected
    ]:
        return "wrong", difference
    for explains in (_is_within_own_tolerance, _is_as_exact_as_eager, _is_as_decomposed):
        with contextlib.suppress(RuntimeError):
            if explains(sample, actual):
                return "rounding", difference
    return "wrong", difference


def _differ(actual, expected, **tolerance):
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True, **tolerance)
    except AssertionError as error:
        return str(error)
    return ""


def _keep_specified(sample, results):
    """Drops what PyTorch's manual leaves open."""
    if sample.op.has_nondeterministic_output and "empty" in sample.op.name:
        return list(map(torch.zeros_like, results))
    args, kwargs = sample.arguments
    if sample.op.name not in ("topk", "sort", "argsort") or kwargs.get("stable"):
        return results
    tensor, *args = args
    # Equal elements come in any order, and from topk all may.
    is_topk, indices = sample.op.name == "topk", results[-1]
    dim = (*args[is_topk:], kwargs.get("dim", -1))[0]
    named, ordered = tensor.gather(dim, indices), indices.sort(dim).values
    return [
        named.sort(dim).values if is_topk else named,
        *(values == named for values in results[:-1]),
        ordered.diff(dim=dim) > 0 if tensor.dim() else ordered,
    ]


def _is_within_own_tolerance(sample, actual):
    """Where the order of a sum matters, an OpInfo sets wider tolerances for PyTorch's tests."""
    return any(
        not _differ(actual, sample.expected, **decorator.d[sample.dtype]._asdict())
        for entry in sample.op.decorators
        for decorator in getattr(entry, "decorators", [entry])
        if isinstance(decorator, toleranceOverride) and sample.dtype in decorator.d
    )


def _is_as_exact_as_eager(sample, actual):
    """The rule of PyTorch's tests of decompositions: no further from float64 than eager."""
    wide = [each.double() if each.is_floating_point() else each for each in sample.copy_inputs()]
    for ours, eager, exact in zip(actual, sample.expected, sample(*wide), strict=True):
        if not _differ(ours, eager):
            continue
        if not eager.is_floating_point():
            return False
        if not _differ(ours, exact.to(ours.dtype)):
            continue
        ours_off, eager_off = (_measure_error(each, exact) for each in (ours, eager))
        if not ours_off <= eager_off < torch.inf:
            return False
    return True


def _measure_error(result, exact):
    is_same = (result == exact.to(result.dtype)) | (result.isnan() & exact.isnan())
    return (result - exact).abs().masked_fill(is_same, 0).max()


def _is_as_decomposed(sample, actual):
    """Whether eager gives our result on the graph that PyTorch made of the operator."""
    graph = decompose(torch.export.export(sample, tuple(sample.copy_inputs()))).module()
    return not _differ(actual, graph(*sample.copy_inputs()))
