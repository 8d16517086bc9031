"""Seeded faults in the saved TOSA of ResNet-18 and the BERT, and no alarm without one."""

import itertools
import random

import pytest
import torch
from torch.utils._pytree import tree_map_only

import bert
import etymon
import resnet18
from architectures import ARCHITECTURES
from etymon._diverge.reference import Reference
from etymon._diverge.search import check_program
from etymon._diverge.tolerance import Tolerance
from etymon._frontend.decompose import decompose
from saved_tosa import SavedTosa
from weights import calibrate

PLACES = 20
# As docs/divergence.md gives them.
RTOL = {torch.float32: 1e-4, torch.bfloat16: 2**-7}


def small_resnet18():
    model, (image,) = resnet18.build()
    image = image[..., :64, :64].contiguous()
    return calibrate(model, image), (image,)


def small_bert():
    model, (tokens, mask) = bert.build()
    return model, (tokens[:, -32:].contiguous(), mask[:, -32:].contiguous())


def cast(model, args, dtype):
    args = tree_map_only(torch.Tensor, lambda x: x.to(dtype) if x.is_floating_point() else x, args)
    return model.to(dtype), args


def run_eager(model, args):
    """Returns the value of each live node that is no view, by a walk of its own."""
    exported = decompose(torch.export.export(model, args))
    exported.graph.eliminate_dead_code()
    state = exported.state_dict | exported.constants
    weights = [state[spec.target] for spec in exported.graph_signature.input_specs if spec.target]
    interpreter = torch.fx.Interpreter(exported.graph_module, garbage_collect_values=False)
    with torch.no_grad():
        interpreter.run(*weights, *args)
    return {
        node.name: value[0] if isinstance(value, tuple) else value
        for node, value in interpreter.env.items()
        if isinstance(node.target, torch._ops.OpOverload)
        and not node.target.is_view
        and value is not None
    }


def get_tolerances(value, is_pointwise=False):
    size = value.double().abs()
    return RTOL[value.dtype] * (size + (size.mean().clamp(max=1) if is_pointwise else size.mean()))


def get_factor(value, is_pointwise=False):
    """Returns the factor that moves ``value`` by ten times the tolerance."""
    return 1 + 10 / (value.double().abs() / get_tolerances(value, is_pointwise)).max().item()


def make_faults(model, program, values, saved, rng):
    """Yields what was changed, in which module, and the changed program."""
    last_ops = {op.origins[0].node: op for op in program.ops if op.name != "tosa.const"}
    ops = [
        op
        for node, op in last_ops.items()
        if node in values
        and values[node].is_floating_point()
        and 0 < values[node].abs().max() < 1e6
    ]
    swaps = {"tosa.erf": "tosa.tanh", "tosa.rsqrt": "tosa.exp", "tosa.exp": "tosa.tanh"}
    inner = [op for op in program.ops if op.name in (*swaps, "tosa.clamp")]
    weights = [(name, each) for name, each in model.state_dict().items() if each.dtype in RTOL]
    weights = [(name, each) for name, each in weights if each.any()]

    for kind in itertools.cycle(("element", "located", "inner", "tensor", "unlocated")):
        if kind in ("element", "tensor"):
            name, weight = weights.pop(rng.randrange(len(weights)))
            changed = weight.double().flatten()
            if kind == "tensor":
                changed *= get_factor(weight)
            else:
                index = rng.randrange(weight.numel())
                changed[index] += 10 * get_tolerances(weight).flatten()[index]
            owner = name.rpartition(".")[0]
            yield f"{kind} of {name}", owner, saved.set_weight(name, changed.to(weight.dtype))
            continue
        pool = inner if kind == "inner" else ops
        op = pool.pop(rng.randrange(len(pool)))
        origin, value = op.origins[0], values[op.origins[0].node]
        if op.name == "tosa.clamp" and kind == "inner":
            floor = 10 * get_tolerances(value, is_pointwise=True).min().item()
            changed = saved.replace(op, r"min_val = \S+", f"min_val = {floor:e}")
        elif kind == "inner":
            changed = saved.replace(op, op.name, swaps[op.name])
        else:
            _, packet, overload = origin.target.split(".")
            tags = getattr(getattr(torch.ops.aten, packet), overload).tags
            factor = get_factor(value, torch.Tag.pointwise in tags)
            changed = saved.scale(op, factor, located=kind == "located")
        yield f"{kind} {op.name} of {origin.node}", origin.module, changed


def check_faults(model, args, path, seed):
    """Returns the ratio of each fault. The model is exported once for all of them."""
    reference = Reference(model, args, None)
    program, values = etymon.capture(model, args), run_eager(model, args)
    saved = SavedTosa(program, path)

    result = check_program(reference, saved.unchanged(), Tolerance(), None)
    assert result.ok, result.first
    compared = {each.origin.node for each in result.compared} & values.keys()
    assert len(compared) >= 0.9 * len(values)
    assert compared | {each.origin.node for each in result.skipped} >= values.keys()

    ratios = {}
    faults = make_faults(model, program, values, saved, random.Random(seed))
    for what, module, changed in itertools.islice(faults, PLACES):
        result = check_program(reference, changed, Tolerance(), None)
        assert [each.origin.module for each in result.findings] == [module], what
        ratios[what] = result.first.ratio
    return ratios


@pytest.mark.parametrize("dtype", RTOL, ids=str)
@pytest.mark.parametrize("build", [small_resnet18, small_bert])
def test_names_the_module_of_each_seeded_fault(build, dtype, tmp_path):
    ratios = check_faults(*cast(*build(), dtype), tmp_path / "model.mlir", seed=str(dtype))
    assert len(ratios) == PLACES
    # But for a swapped operator, each fault is as small as it was meant to be.
    for what, ratio in ratios.items():
        assert ratio > 9 and (ratio < 11 or what.startswith("inner")), what


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("unet", torch.float32), ("mixtral", torch.bfloat16), ("vit", torch.float16)],
    ids=str,
)
def test_other_architectures_raise_no_alarm(name, dtype):
    torch.manual_seed(0)
    model, args, kwargs = ARCHITECTURES[name]()
    result = etymon.diverge(*cast(model, args, dtype), kwargs)
    assert result.ok, result.first
    assert len(result.skipped) <= len(result.compared) / 10
