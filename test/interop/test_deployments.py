"""Deployments that the real ExecuTorch makes now: the ordinary tests' samples, and real models."""

import json

import pytest
from test_arm_quantizer import MODELS as NETS

from command_line import command  # noqa: F401
from deployed import MODELS, check_against_vela, line_of, load
from test_deployment import *  # noqa: F403
from test_estimate import *  # noqa: F403

MORE = """
def resnet():
    return settle(torchvision.models.resnet18())
"""


@pytest.fixture(scope="module")
def inputs():
    return MODELS.parent


@pytest.fixture(scope="module")
def deployments(run_script, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    run_script("make_deployments.py", folder)
    return folder / "deployments"


@pytest.mark.parametrize(
    ("model", "npu"),
    [
        ("mobilenet", "ethos-u55-128"),
        ("resnet", "ethos-u85-256"),
        ("transformer", "ethos-u55-128"),
        ("transformer", "ethos-u85-256"),
    ],
)
def test_the_cycles_of_a_real_model_are_velas_and_on_its_lines(model, npu, run_script, tmp_path):
    (tmp_path / "nets.py").write_text(NETS + MORE)
    run_script("deploy.py", f"{tmp_path / 'nets.py'}:{model}", npu, tmp_path)
    deployment = load(tmp_path)
    assert (
        len(deployment.partitions)
        == json.loads((tmp_path / "summary.json").read_text())["partitions"]
    )
    for subject in (deployment, deployment.partitions[0].program):
        estimate = subject.estimate(npu)
        check_against_vela(estimate, [each.file for each in deployment.partitions], tmp_path)
        assert estimate.unattributed <= 0.02 * estimate.cycles


def test_the_hook_keeps_the_line_of_a_product_and_changes_no_command(
    deployments, run_script, tmp_path
):
    run_script(
        "deploy.py", f"{MODELS}:build_products", "ethos-u55-128", tmp_path, "tosa", "recorded"
    )
    deployment = load(tmp_path)
    (product,) = (op for op in deployment.partitions[0].program.ops if op.name == "tosa.matmul")
    assert product.origins[0].source.line == line_of("y = x @ y")
    assert deployment._core.read_commands(1) == load(deployments / "products")._core.read_commands(
        1
    )
