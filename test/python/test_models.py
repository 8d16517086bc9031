"""Whole models: results against eager, and the origins of every op."""

import functools
import inspect
import subprocess

import pytest
import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.utils._pytree import tree_leaves

import bert
import etymon
import mobilenet_v2
import resnet18
from against_eager import relative_error

EXAMPLES = {"resnet18": resnet18, "mobilenet_v2": mobilenet_v2, "bert": bert}
each_model = pytest.mark.parametrize("name", EXAMPLES)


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


@each_model
def test_only_nodes_without_a_path_to_an_output_are_dead(name):
    model, inputs, program = captured(name)
    exported = torch.export.export(model, inputs).run_decompositions()
    live = set()
    for node in reversed(exported.graph.nodes):
        if node.op == "output" or live & node.users.keys():
            live.add(node)
    nodes = [node for node in exported.graph.nodes if node.op != "output"]
    nodes = [node for node in nodes if node.name not in exported.graph_signature.user_inputs]

    on_ops = {origin.node for op in program.ops for origin in op.origins}
    dead = {origin.node for origin in program.dead if origin.graph == "main"}
    assert on_ops == {node.name for node in nodes if node in live}
    assert dead == {node.name for node in nodes if node not in live}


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
