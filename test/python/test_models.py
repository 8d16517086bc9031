"""Whole models: results against eager, and the origins of every op."""

import functools
import inspect
import re
import subprocess

import pytest
import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

import bert
import etymon
import mobilenet_v2
import resnet18
from against_eager import relative_error
from mlir_text import Module

EXAMPLES = {"resnet18": resnet18, "mobilenet_v2": mobilenet_v2, "bert": bert}
each_model = pytest.mark.parametrize("name", EXAMPLES)
ARITHMETIC = re.compile(
    r"llvm\.([fsu]?(add|sub|mul|div|rem|neg)|[fi]cmp|select|and|x?or|shl|[al]shr"
    r"|fp(ext|trunc|to.i)|.itofp|intr\.(?!dbg|mem|masked).*)"
)


@functools.cache
def captured(name):
    model, inputs = EXAMPLES[name].build()
    return model, inputs, etymon.capture(model, inputs)


def assert_matches_eager(program, model, inputs):
    with torch.no_grad():
        expected = model(*inputs)
    actual = program(*inputs)
    assert type(actual) is type(expected)
    for got, wanted in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        assert relative_error(got, wanted) <= 1e-4


@each_model
def test_matches_eager(name):
    model, inputs, program = captured(name)
    assert_matches_eager(program, model, inputs)
    assert_matches_eager(program, model, [tensor.flip(-1) for tensor in inputs])


@each_model
def test_a_profile_has_every_layer_with_its_flops(name):
    model, inputs, program = captured(name)
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        model(*inputs)
    counts, profile = counter.get_flop_counts(), program.profile(*inputs)
    seconds, flops = profile.by_module(), profile.flops_by_module()
    assert seconds[""] == pytest.approx(sum(profile.by_op().values()))
    for path, layer in model.named_modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
            products = sum(counts[f"{type(model).__name__}.{path}"].values())
            # torch leaves out the sum with the bias.
            assert seconds[path] > 0 and flops[path] == pytest.approx(products, rel=0.01)


def test_pretrained_resnet18_matches_eager():
    try:
        weights = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    except OSError as error:
        pytest.skip(f"the weights cannot be downloaded here: {error}")
    model = torchvision.models.resnet18().eval()
    model.load_state_dict(load_file(weights))
    inputs = (torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0)),)
    assert_matches_eager(etymon.capture(model, inputs), model, inputs)


@each_model
def test_every_op_has_an_origin_in_the_model(name):
    _, _, program = captured(name)
    for op in program.ops:
        assert op.origins, op
        assert all(origin.kind in ("fx", "parameter") for origin in op.origins), op
        assert all(origin.source for origin in op.origins if origin.kind == "fx"), op


@functools.cache
def aten_nodes(name):
    """The nodes with a path to an output and those with none, before and after decomposition."""
    model, inputs, _ = captured(name)
    exported = torch.export.export(model, inputs)
    live, dead = set(), set()
    for graph, program in {"exported": exported, "main": exported.run_decompositions()}.items():
        reaching = {program.graph.output_node()}
        for node in reversed(program.graph.nodes):
            if reaching & node.users.keys():
                reaching.add(node)
            if node.op != "output" and node.name not in program.graph_signature.user_inputs:
                (live if node in reaching else dead).add((graph, node.name))
    return live, dead


def assert_accounts_for_every_node(name, on_ops, recorded_dead):
    live, dead = aten_nodes(name)
    assert on_ops == {node for node in live if node[0] == "main"}
    assert {node for node in dead if node[0] == "main"} <= recorded_dead <= dead


@pytest.fixture(scope="module")
def unshared(tmp_path_factory):
    """Gives a model's program with ``debug=True``, without capturing it again."""

    @functools.cache
    def load(name):
        path = tmp_path_factory.mktemp(name) / "saved.mlirbc"
        captured(name)[2].save(path)
        return etymon.load(path, debug=True)

    return load


@each_model
def test_debug_does_not_change_the_results(name, unshared):
    _, inputs, program = captured(name)
    actual, expected = tree_leaves(unshared(name)(*inputs)), tree_leaves(program(*inputs))
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@each_model
def test_every_node_is_on_a_tosa_op_or_dead(name):
    _, _, program = captured(name)
    module = Module(program.mlir(weights=False))
    ops = [op for op in module.ops if op.name.startswith("tosa.")]
    assert [(op.name, op.origins) for op in ops] == [
        (op.name, {(origin.graph, origin.node) for origin in op.origins}) for op in program.ops
    ]
    assert module.dead == {(origin.graph, origin.node) for origin in program.dead}
    assert all(op.origins for op in ops)
    assert_accounts_for_every_node(name, set().union(*(op.origins for op in ops)), module.dead)


@each_model
@pytest.mark.parametrize("debug", [False, True], ids=["shared", "debug"])
def test_every_node_is_on_an_llvm_op_or_dead(name, debug, unshared):
    module = Module((unshared(name) if debug else captured(name)[2]).mlir("llvm"))
    # The debugger's stops are made from the origins, so they prove nothing.
    ops = [op for op in module.ops if op.name != "llvm.inline_asm"]
    assert_accounts_for_every_node(name, set().union(*(op.origins for op in ops)), module.dead)

    @functools.cache
    def calls_have_origins(function):
        uses = [op for op in ops if function in op.symbols]
        return bool(uses) and all(op.origins or calls_have_origins(op.function) for op in uses)

    arithmetic = [op for op in ops if ARITHMETIC.fullmatch(op.name)]
    assert {"llvm.fadd", "llvm.fmul"} <= {op.name for op in arithmetic}
    for op in arithmetic:
        assert op.origins or (not debug and calls_have_origins(op.function)), op


@each_model
def test_lowering_to_llvm_gives_no_call_the_origin_of_another(name):
    def of_calls(stage):
        ops = Module(captured(name)[2].mlir(stage)).ops
        calls = [op for op in ops if any(each.startswith("kernel") for each in op.symbols)]
        return [op.origins for op in calls if op.function in ("main", "prepare")]

    before = of_calls("linalg")
    on_calls = set().union(*before)
    assert [origins & on_calls for origins in of_calls("llvm")] == before != []


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v2"])
def test_each_convolution_names_its_own_module(name):
    model, inputs, program = captured(name)
    called = []
    hooks = [
        layer.register_forward_hook(lambda *_, path=path: called.append(path))
        for path, layer in model.named_modules()
        if isinstance(layer, torch.nn.Conv2d)
    ]
    model(*inputs)
    for hook in hooks:
        hook.remove()

    primaries = [op.origins[0] for op in program.ops if op.name.endswith("conv2d")]
    assert [origin.module for origin in primaries] == called
    assert {origin.target for origin in primaries} == {"aten.convolution.default"}


def test_an_op_in_a_helper_method_has_the_line_of_the_helper():
    _, _, program = captured("resnet18")
    lines, first = inspect.getsourcelines(torchvision.models.ResNet._forward_impl)
    expected = first + next(i for i, line in enumerate(lines) if "self.conv1(x)" in line)
    source = next(op for op in program.ops if op.name == "tosa.conv2d").origins[0].source
    assert (source.function, source.line) == ("_forward_impl", expected)


@each_model
def test_passes_strict_validation_in_stock_mlir_opt(name, tool, tmp_path):
    _, inputs, program = captured(name)
    program.save(tmp_path / "saved.mlirbc")
    target = "specification_version=1.1.draft profiles=pro_int,pro_fp extensions=int64,bf16"
    command = [
        *(tool("mlir-opt"), tmp_path / "saved.mlirbc", "-o", tmp_path / "stock.mlir"),
        f"--tosa-attach-target={target} level=none",
        *("--tosa-validate=strict-op-spec-alignment", "--mlir-print-debuginfo"),
    ]
    subprocess.run(command, check=True)

    loaded = etymon.load(tmp_path / "stock.mlir")
    assert (loaded.ops, loaded.dead) == (program.ops, program.dead)
    for got, wanted in zip(
        tree_leaves(loaded(*inputs)), tree_leaves(program(*inputs)), strict=True
    ):
        assert torch.equal(got, wanted)
