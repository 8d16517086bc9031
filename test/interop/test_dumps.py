"""The audit on whole compiles by IREE, torch-mlir and Triton, each with an LLVM of its own.

Findings are checked against the text of the dumps, by searches that share no code with the audit.
"""

import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import etymon
import resnet18

TOOLS = Path(__file__).parent / "tools"
ELIDE = ["--mlir-elide-elementsattrs-if-larger=16", "--mlir-elide-resource-strings-if-larger=16"]
AFTER = ["--mlir-print-ir-after-all", *ELIDE]
IREE = [
    "--iree-input-type=tosa",
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]


def run_etymon(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "etymon", *arguments, "--json"], capture_output=True, text=True
    )
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def write_log(path, *command, **options):
    with path.open("w") as log:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=log, check=True, **options)
    return path


def list_lost(report, name):
    return [entry for each in report["passes"] if each["pass"] == name for entry in each["lost"]]


def count_in_dumps(log, pattern):
    """Gives the header of each dump, and how often the pattern stands in it."""
    parts = re.split(r"^// -----// IR Dump (.*)\n", log.read_text(), flags=re.M)[1:]
    counts = (len(re.findall(pattern, text)) for text in parts[1::2])
    return list(zip(parts[::2], counts, strict=True))


def check_that_it_goes(log, name, pattern):
    """Checks that the text has the pattern before a run of the pass, and not after it."""
    counts = count_in_dumps(log, pattern)
    assert any(
        before and not after and re.search(rf"[( ]{name}[){{ ]", ran)
        for (first, before), (second, after) in itertools.pairwise(counts)
        for ran in [first if first.startswith("Before") else second]
    ), pattern


def test_triton(interop_bin, tmp_path):
    settings = {"MLIR_ENABLE_DUMP": "1", "TRITON_CACHE_DIR": str(tmp_path)}
    script = TOOLS / "compile_triton.py"
    log = write_log(tmp_path / "log", interop_bin / "python", script, env=os.environ | settings)
    report = run_etymon("audit", log)
    # No dump follows the last pass, nor the inliner's passes on a function that it then removes.
    unchecked = {each["pass"] for each in report["passes"] if each["unchecked"]}
    assert unchecked == {"canonicalize", "enable-line-info"}

    # The add of `total += tl.dot(...)` becomes part of the dot.
    (add,) = list_lost(report, "triton-combine")
    assert "total += tl.dot" in script.read_text().splitlines()[add["line"] - 1]
    check_that_it_goes(log, "triton-combine", r"arith.addf .*tensor<32x32xf32>")
    # Of two equal ranges, one stays.
    (second,) = [each for each in list_lost(report, "cse") if each["op"] == "tt.make_range"]
    check_that_it_goes(log, "cse", rf'loc\("{second["node"]}"\(#loc\d+\)\)\n(?![\s\S]*softmax)')
    (lowering,) = [
        each
        for each in report["passes"]
        if each["pass"].endswith("gpu-to-llvm") and each["without_origin"]
    ]
    assert "llvm.insertvalue" in {each["op"] for each in lowering["without_origin"]}


WASTEFUL = """import torch
class Net(torch.nn.Module):
    def forward(self, x):
        a = x.abs()
        b = x.abs()
        c = a.clone()
        d = c.view(2, 3)
        return (d + b).tanh()
def build():
    return Net(), (torch.ones(2, 3),)
"""


def test_torch_mlir(interop_bin, run_script, tmp_path):
    raw = tmp_path / "raw.mlir"
    (tmp_path / "net.py").write_text(WASTEFUL)
    run_script("lower_torch_mlir.py", f"{tmp_path / 'net.py'}:build", raw, "raw")
    pipeline = "torchdynamo-export-to-torch-backend-pipeline,torch-backend-to-tosa-backend-pipeline"
    command = [interop_bin / "torch-mlir-opt", raw, f"--pass-pipeline=builtin.module({pipeline})"]
    flags = [*AFTER, "--mlir-print-ir-before-all", "--mlir-print-debuginfo"]
    log = write_log(tmp_path / "log", *command, *flags, "--mlir-print-local-scope")
    report = run_etymon("audit", log)
    assert not any(each["unchecked"] for each in report["passes"])

    lost = {entry["line"]: each["pass"] for each in report["passes"] for entry in each["lost"]}
    assert sorted(lost) == [5, 6, 7]
    for line, name in lost.items():
        check_that_it_goes(log, name, rf'net\.py":{line}:')


@pytest.fixture(scope="module")
def iree(interop_bin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("iree")
    etymon.capture(*resnet18.build()).save(folder / "m.mlir", locations="short", generic=True)
    command = [interop_bin / "iree-compile", "m.mlir", *IREE, *AFTER, "-o", "m.vmfb"]
    write_log(folder / "bare", *command, cwd=folder)
    sources = "--iree-hal-dump-executable-sources-to=sources"
    write_log(folder / "log", *command, "--mlir-print-debuginfo", sources, cwd=folder)
    return folder


def test_short_locations_keep_the_dumps_of_iree_small(iree):
    assert (iree / "log").stat().st_size <= 2 * (iree / "bare").stat().st_size


def test_iree(iree):
    report = run_etymon("audit", iree / "log")
    assert sum(bool(each["unchecked"]) for each in report["passes"]) <= 2
    for name in ("tosa-to-tensor", "iree-dispatch-creation-remove-tensor-barriers"):
        assert list_lost(report, name)
    for entry in list_lost(report, "canonicalize")[:3]:
        check_that_it_goes(iree / "log", "canonicalize", rf'loc\("{entry["node"]}"\)')

    named = run_etymon("audit", iree / "log", "--origins", iree / "m.origins.mlir")
    merged = list_lost(named, "iree-flow-deduplicate-executables")
    assert any(each["module"].startswith("layer1.1") for each in merged)


def test_why_takes_a_dispatch_back_to_its_layer(iree):
    first = iree / "sources" / "module_main_dispatch_1.mlir"
    answer = run_etymon("why", first, "--origins", iree / "m.origins.mlir", "--symbol", "main_*")
    origins = [origin for op in answer["ops"] for origin in op["origins"]]
    (convolution,) = {each["source"]["text"] for each in origins if each["module"] == "conv1"}
    assert convolution == "x = self.conv1(x)"
