"""Cycles and SRAM by line, against Vela's own tables; and the difference of two models."""

import json
import re
import runpy
import shutil
import sys

import pytest
import torch
from torch import nn

import etymon
from deployed import MODELS, check_against_vela, flags, line_of, load, run_vela
from etymon import EtymonError
from quantizers import quantize

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
U55, U85 = "ethos-u55-128", "ethos-u85-256"


def place(text):
    return f"/models/detours.py:{line_of(text)}"


@pytest.mark.parametrize(("name", "npu"), [("u55", U55), ("u85", U85), ("u55", U85)])
def test_the_figures_are_velas(deployments, name, npu, tmp_path):
    deployment = load(deployments / name)
    estimate = deployment.estimate(None if name in npu else npu)
    runs = check_against_vela(estimate, [each.file for each in deployment.partitions], tmp_path)
    assert (estimate.npu, estimate.unattributed) == (npu, 0)
    assert estimate.weight_bytes == sum(int(x["total_npu_encoded_weights"]) for _, x in runs)
    # The last partition has one line, and the second has the only add of two tensors.
    assert estimate.by_module()["head"] == int(runs[2][1]["cycles_total"])
    # A U85 also counts some for a transpose.
    assert estimate.by_module("macs")["middle"] == pytest.approx(8 * 8 * 9 * 16 * 16, rel=0.02)
    if npu == U55:
        (add,) = (row for row in runs[1][0] if row["NNG Operator"] == "Add")
        assert estimate.by_line()[place("x = x + y")] == int(add["Op Cycles"])


def test_options_reach_vela(deployments, tmp_path):
    (path,) = (deployments / "u55").glob("out/output_tag1*")
    estimate = etymon.load(path).estimate(U55, vela_options=["--optimise=Size"])
    check_against_vela(estimate, [path], tmp_path, "--optimise=Size")
    assert estimate.peak_sram < etymon.load(path).estimate(U55).peak_sram


def test_the_options_in_the_file_are_used_but_choose_no_folder(deployments, tmp_path):
    data = (deployments / "u55/model.pte").read_bytes()
    recorded = b"--output-format=raw"
    (tmp_path / "m.pte").write_bytes(
        data.replace(recorded, b"--optimise=Size".ljust(len(recorded)))
    )
    deployment = etymon.load(tmp_path / "m.pte", artifacts=deployments / "u55/out")
    with pytest.warns(UserWarning, match="are not those in the .pte"):
        estimate = deployment.estimate()
    files = [each.file for each in deployment.partitions]
    check_against_vela(estimate, files, tmp_path, "--optimise=Size")
    deployment.estimate(vela_options=[f"--output-dir={tmp_path / 'elsewhere'}"])
    assert not (tmp_path / "elsewhere").exists()


def test_the_files_of_the_users_own_run(deployments, tmp_path, monkeypatch):
    deployment = load(deployments / "u55")
    for each in deployment.partitions[:2]:
        run_vela(each.file, U55, tmp_path, "--enable-debug-db")
    with pytest.raises(EtymonError, match="has no run on partition 2"):
        deployment.estimate(vela_output=tmp_path)
    run_vela(deployment.partitions[2].file, U55, tmp_path / "later", "--enable-debug-db")
    expected = deployment.estimate()
    monkeypatch.setattr("etymon._npu.vela.find_command", lambda: None)
    assert str(deployment.estimate(vela_output=tmp_path)) == str(expected)
    with pytest.raises(EtymonError, match=f"is of a run for {U55}, not for {U85}"):
        deployment.estimate(U85, vela_output=tmp_path)
    with pytest.raises(EtymonError, match="of another program"):
        load(deployments / "products").estimate(vela_output=tmp_path)
    with pytest.raises(EtymonError, match="--enable-debug-db"):
        deployment.estimate(vela_output=deployments)
    (database,) = tmp_path.glob("later/*.xml")
    database.write_text(database.read_text().replace('"op_cycles"', '"cycles"'))
    with pytest.raises(EtymonError, match="row 1 of its table 'perf' has no 'op_cycles'"):
        deployment.partitions[2].program.estimate(vela_output=database)


def test_a_vela_that_is_missing_or_fails(deployments, command, monkeypatch, tmp_path):
    def complain(*more):
        done = command("profile", *flags(deployments / "u55"), "--npu", *more)
        assert done.status == 2
        return done.err

    assert "invalid choice: 'ethos-u55-100'" in complain("ethos-u55-100")
    assert "must be an Ethos-U55, U65 or U85" in complain("hexagon")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert command("profile", *flags(deployments / "u55"), "--npu").status == 0
    monkeypatch.setitem(sys.modules, "ethosu", None)
    assert "pip install ethos-u-vela" in complain()
    (tmp_path / "vela").write_text("#!/bin/sh\necho 'Error: out of luck' >&2\nexit 3\n")
    (tmp_path / "vela").chmod(0o755)
    assert "Vela exited with 3 on partition 0\n  Error: out of luck" in complain()


def test_a_model_in_float_is_refused(deployments):
    deployment = load(deployments / "tosa")
    for subject in (deployment, deployment.partitions[0].program):
        with pytest.raises(EtymonError, match="quantize the model first"):
            subject.estimate(U55)


def test_the_command_calls_them_estimates(deployments, command):
    text = command("profile", *flags(deployments / "u55"), "--npu").out
    assert text.startswith(f"Vela's estimates for {U55}: ")
    assert re.search(r"transposes for an op on the CPU\n.*atan2.*\n.*sort", text)
    assert re.search(r"live at the SRAM peak .*\n.* of middle  .*self\.middle", text)
    described = json.loads(command("profile", *flags(deployments / "u55"), "--npu", "--json").out)
    assert sum(row["cycles"] for row in described["lines"].values()) == described["cycles"]
    assert max(x["peak_sram"] for x in described["partitions"]) == described["peak_sram"]
    row = described["modules"]["middle"]
    assert row["utilisation"] == row["macs"] / row["cycles"] / 128


def test_the_lines_that_the_backend_dropped(deployments, tmp_path, monkeypatch):
    """The product's line is found in the source, so the sample is pointed at a copy of that."""
    assert load(deployments / "products").estimate().unattributed > 0
    folder = shutil.copytree(deployments / "products", tmp_path / "products")
    for path in folder.glob("out/*.tosa"):
        path.write_bytes(path.read_bytes().replace(b"/models/detours", b"models//detours"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    shutil.copy(MODELS, tmp_path / "models")
    deployment = load(folder)
    lines = {op.name: op.origins[0].source for op in deployment.ops if op.origins}
    assert lines["tosa.matmul"].line == line_of("y = x @ y")
    assert lines["tosa.table"].line == line_of("y = y.sigmoid()")
    assert deployment.estimate().unattributed == 0

    (tmp_path / "models/detours.py").write_text("\n" + MODELS.read_text())
    assert load(folder).estimate().unattributed > 0


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.head = nn.Conv2d(8, 8, 3, padding=1), nn.Linear(16, 64)

    def forward(self, x):
        x = x + self.conv(x)
        return self.head(x)


def test_a_captured_program_is_estimated_without_its_floats():
    torch.manual_seed(0)
    program = etymon.capture(quantize(Residual(), [(torch.randn(1, 8, 16, 16),)]))
    estimate = program.estimate(U85)
    assert estimate.by_module("macs")["conv"] == pytest.approx(8 * 8 * 9 * 16 * 16, rel=0.02)
    assert estimate.by_module("weight_bytes")["head"] >= 16 * 64 / 2
    assert program.ops[next(iter(estimate.by_op()))].name.startswith("tosa.")
    assert "floats" in estimate.notes[0]


def test_widening_a_layer_moves_its_line_to_the_top(deployments, command):
    old, new, head = (
        load(deployments / "u55"),
        load(deployments / "wide"),
        place("return self.head(x)"),
    )
    before, after = old.estimate(), new.estimate()
    assert next(iter(before.by_line())) != head == next(iter(after.by_line()))
    changes = etymon.diff(old, new)
    assert list(changes.by_line()) == [head] and list(changes.by_module()) == ["", "head"]
    assert changes.by_line()[head]["cycles"] == after.cycles - before.cycles
    assert changes.by_line()[head]["weight_bytes"] >= 56 * 8 * 9
    assert changes.after["peak_sram"] == after.peak_sram
    assert not etymon.diff(old, old)

    def pair(name):
        return deployments / "u55" / name, deployments / "wide" / name

    done = command("diff", *pair("model.pte"), "--artifacts", *pair("out"))
    assert done.status == 0 and re.search(r"\+[\d,]+ .*return self\.head\(x\)\n$", done.out)
    done = command("diff", *pair("model.pte"), "--artifacts", pair("out")[0])
    assert done.status == 2 and "two paths" in done.err


def test_diff_names_a_new_fallback(deployments, command):
    old, new = (deployments / name for name in ("twins", "u55"))
    records = ("--etrecord", old / "model.etrecord", "--etrecord", new / "model.etrecord")
    done = command("diff", old / "model.pte", new / "model.pte", *records, "--json")
    described = json.loads(done.out)
    changed = {
        line: row["fallbacks"] for line, row in described["lines"].items() if row["fallbacks"]
    }
    assert changed == {place("return torch.atan2(x, shifted)"): 1}
    assert (described["before"]["partitions"], described["after"]["partitions"]) == (2, 3)
    assert described["npu"] is None


def test_diff_says_which_side_lacks_a_file(deployments):
    old = load(deployments / "u55", artifacts=False)
    new = load(deployments / "wide", artifacts=False, etrecord=False)
    both, alone = etymon.diff(old, new).notes
    assert both.startswith("for the TOSA ops of partitions")
    assert alone.startswith("NEW: ") and "--etrecord" in alone
    assert etymon.diff(new, old).notes == [alone.replace("NEW", "OLD"), both]


def test_diff_follows_lines_that_moved(tmp_path):
    source = """import torch
class Net(torch.nn.Module):
    def forward(self, x):
        x = x.exp()
        x = x.sin()
        return x + 1
"""
    edited = "\n\n" + source.replace("x.sin()", "x.cos()")
    programs = []
    for name, text in (("old", source), ("new", edited)):
        (tmp_path / f"{name}.py").write_text(text)
        model = runpy.run_path(str(tmp_path / f"{name}.py"))["Net"]()
        programs.append(etymon.capture(model, (torch.ones(4),)))
    changes = {line: row["ops"] for line, row in etymon.diff(*programs).by_line().items()}
    assert changes == {f"(gone) {tmp_path}/old.py:5": -1, f"{tmp_path}/new.py:7": 1}
