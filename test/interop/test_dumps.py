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
    assert [each["pass"] for each in report["passes"] if each["unchecked"]] == ["enable-line-info"]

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


def test_torch_mlir(interop_bin, run_script, tmp_path):
    raw = tmp_path / "raw.mlir"
    run_script("lower_torch_mlir.py", f"{resnet18.__file__}:build", raw, "raw")
    pipeline = "torchdynamo-export-to-torch-backend-pipeline,torch-backend-to-tosa-backend-pipeline"
    flags = [*AFTER, "--mlir-print-debuginfo", "--mlir-print-local-scope"]
    tool = interop_bin / "torch-mlir-opt"
    log = write_log(
        tmp_path / "log", tool, raw, f"--pass-pipeline=builtin.module({pipeline})", *flags
    )
    report = run_etymon("audit", log)
    assert [each["pass"] for each in report["passes"][1:] if each["unchecked"]] == []

    bare = [(each["pass"], op["op"]) for each in report["passes"] for op in each["without_origin"]]
    assert bare
    for name, op in set(bare):
        counts = count_in_dumps(log, rf"{re.escape(op)}\b.* loc\(unknown\)\n")
        assert any(
            name in header and after > before
            for (_, before), (header, after) in itertools.pairwise(counts)
        )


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
    check_that_it_goes(iree / "log", "tosa-to-tensor", r"tosa\.const_shape")

    named = run_etymon("audit", iree / "log", "--origins", iree / "m.origins.mlir")
    merged = list_lost(named, "iree-flow-deduplicate-executables")
    assert any(each["module"].startswith("layer1.1") for each in merged)


def test_why_takes_a_dispatch_back_to_its_layer(iree):
    (first,) = [
        path
        for path in (iree / "sources").iterdir()
        if "112x112x7x7x3" in path.read_text() or "64x112x112x3x7x7" in path.read_text()
    ]
    answer = run_etymon("why", first, "--origins", iree / "m.origins.mlir", "--symbol", "main_*")
    origins = [origin for op in answer["ops"] for origin in op["origins"]]
    (convolution,) = {each["source"]["text"] for each in origins if each["module"] == "conv1"}
    assert convolution == "x = self.conv1(x)"
