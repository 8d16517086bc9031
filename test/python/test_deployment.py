"""Whole .pte files of the real ExecuTorch: their partitions, fallbacks and times.

test/interop/tools/make_deployments.py made them from Inputs/detours.py, which is in /models for
them. test/interop runs these tests on fresh ones too.
"""

import json
import random
import re
import runpy
import shutil
import statistics
import subprocess
import sys
import zipfile
from collections import Counter

import pytest
import torch
from torch.overrides import TorchFunctionMode

import etymon
from deployed import MODELS, flags, line_of, load
from etymon import EtymonError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
each_target = pytest.mark.parametrize("name", ["u55", "u85", "tosa"])


def refused(deployment):
    return [each for each in deployment.fallbacks if not each.converts]


def trace_eager():
    """The module and the line of each call in the eager model, by the name of the function."""
    model, args = runpy.run_path(str(MODELS))["build"]()
    stack, calls = [], {}

    class Spy(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            frame = sys._getframe()
            while frame.f_code.co_filename != str(MODELS):
                frame = frame.f_back
            calls.setdefault(function.__name__, []).append((stack[-1], frame.f_lineno))
            return function(*args, **(kwargs or {}))

    for path, module in model.named_modules():
        module.register_forward_pre_hook(lambda *_, path=path: stack.append(path))
        module.register_forward_hook(lambda *_: stack.__delitem__(-1))
    with Spy():
        model(*args)
    return calls


@each_target
def test_each_step_has_the_line_that_hooks_on_the_eager_model_give(deployments, name):
    deployment, calls = load(deployments / name), trace_eager()
    assert [(x.target, x.origin.module, x.origin.source.line) for x in refused(deployment)] == [
        ("aten.atan2.default", *calls["atan2"][0]),
        ("aten.sort.default", *calls["sort"][0]),
    ]
    for partition, expected in zip(deployment.partitions, calls["conv2d"], strict=True):
        for ops in (partition.ops, partition.program.ops):
            (origin,) = (op.origins[0] for op in ops if op.name == "tosa.conv2d")
            assert (origin.module, origin.source.line) == expected
    assert all("Not included in BaseTOSASupportList or a" in x.reason for x in refused(deployment))
    assert deployment.notes == []


@pytest.mark.parametrize("name", ["u55", "u85", "tosa", "wide", "twins", "products"])
def test_the_counts_are_those_of_executorch(deployments, name):
    deployment = load(deployments / name)
    summary = json.loads((deployments / name / "summary.json").read_text())
    assert len(deployment.partitions) == summary["partitions"]
    assert sum(each.nodes for each in deployment.partitions) == summary["delegated"]
    # A getitem picks a result, and is no instruction.
    theirs = {key.rpartition("_")[0]: n for key, n in summary["cpu"].items() if key != "getitem"}
    assert Counter("_".join(x.target.split(".")[:2]) for x in deployment.fallbacks) == theirs


def test_the_bytes_and_the_work_at_each_border(deployments):
    deployment, image = load(deployments / "u55"), 16 * 16
    assert [(x.input_bytes, x.output_bytes) for x in deployment.partitions] == [
        (3 * image, 2 * 8 * image),
        (8 * image, 8 * image),
        (8 * image, 8 * image),
    ]
    angle, sort = refused(deployment)
    assert (angle.input_bytes, angle.output_bytes) == (2 * 4 * 8 * image, 4 * 8 * image)
    assert sort.output_bytes == (4 + 8) * 8 * image
    names = [op.name.split(".")[1] for op in sort.caused]
    assert names == ["dequantize_per_tensor", "quantize_per_tensor", "transpose"]
    assert all(op.origins == (sort.origin,) for op in sort.caused[:2])


def test_the_partitions_and_the_fallbacks_compute_the_model(deployments):
    model, (x,) = runpy.run_path(str(MODELS))["build"]()
    first, second, third = (
        x.program for x in etymon.load(deployments / "tosa/model.pte").partitions
    )
    result = third(second(torch.atan2(*first(x))).sort(dim=1).values)
    torch.testing.assert_close(result, model(x), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("etrecord", [True, False])
def test_debug_json_goes_to_the_last_of_two_like_partitions(deployments, etrecord):
    first, second = load(deployments / "twins", etrecord=etrecord).partitions
    assert {op.origins[0].module for op in second.ops if op.name == "tosa.conv2d"} == {"second"}
    assert {op.origins[0].module for op in first.ops if op.name == "tosa.conv2d"} == {None}
    assert [each.line for each in first.lines] == [line_of("x = self.first(x)")] * etrecord
    assert "tag1" in first.file and "tag0" in second.file


def test_the_etrecord_tells_files_apart_whatever_their_tags(deployments, tmp_path):
    folder = shutil.copytree(deployments / "u55", tmp_path / "u55")
    for path in list(folder.glob("out/output_tag*")):
        path.rename(path.with_name(re.sub(r"tag(\d)", lambda m: f"tag{9 - int(m[1])}", path.name)))
    modules = [
        [op.origins[0].module for op in x.ops if "conv" in op.name] for x in load(folder).partitions
    ]
    assert modules == [["stem"], ["middle"], ["head"]]


def test_why_looks_in_all_partitions_and_on_the_cpu(deployments, command):
    folder = deployments / "u55"

    def why(text, *more):
        done = command("why", *flags(folder), "--line", f"detours.py:{line_of(text)}", *more)
        assert (done.status, done.err) == (0, "")
        return done.out

    assert re.search(r"tosa.conv2d .*\(partition 2\)", why("return self.head(x)"))
    assert re.search(r"aten.atan2.default .*\(on the CPU: Not included", why("x = self.angle(x)"))
    # The backend folds a ReLU into a rescale, and leaves no trace of it.
    assert "(partition 0)" in why("x = x.relu()")
    ops = json.loads(why("x = self.angle(x)", "--json"))["ops"]
    assert {op["partition"] for op in ops} == {0, None}
    assert "aten.atan2" in command("why", *flags(folder), "--op", ops[-2]["index"]).out
    assert command("why", *flags(folder), "--line", "detours.py:2").status == 2


def test_why_needs_no_tosa(deployments):
    (op,) = load(deployments / "u55", artifacts=False).find(module="middle")
    assert op.name == "aten.convolution.default"


def test_without_the_optional_files_it_names_their_flags(deployments, command):
    done = command("partitions", deployments / "u55/model.pte")
    assert done.status == 0
    assert "3 partitions, and 9 ops on the CPU" in done.out and "CPU: aten.atan2.out" in done.out
    assert all(words in done.err for words in ("--etrecord", "--artifacts", "record_export"))
    bare = etymon.load(deployments / "u55/model.pte")
    assert [each.program for each in bare.partitions] == [None] * 3
    assert {(each.origin, each.reason) for each in bare.fallbacks} == {(None, None)}
    with pytest.raises(EtymonError, match="give --artifacts DIR; the export wrote to 'out'"):
        bare.estimate()
    assert all(each.reason for each in refused(load(deployments / "u55", etrecord=False)))


@pytest.mark.parametrize(
    ("name", "other", "cause"),
    [
        ("u55", "wide", "instruction 0 has another scale there"),
        ("u55", "twins", "instruction 4 runs on EthosUBackend there|runs on the CPU there|scale"),
        ("twins", "u55", "it has more than the program's 7 instructions"),
        ("tosa", "xnnpack", "runs on XnnpackBackend there"),
    ],
)
def test_the_etrecord_of_another_export(deployments, name, other, cause):
    with pytest.raises(EtymonError, match=f"model.etrecord': it is of another export: .*({cause})"):
        etymon.load(
            deployments / name / "model.pte", etrecord=deployments / other / "model.etrecord"
        )


@pytest.mark.parametrize(
    ("name", "other", "cause"),
    [
        ("u55", "wide", "none of its files takes and gives the tensors of partition 2"),
        ("u55", "twins", "it has the TOSA of 2 of 3 partitions"),
        ("u55", "u85", "by its etymon-export.json, none of its files was compiled into"),
        ("tosa", "u55", "none of its files is partition 0"),
    ],
)
def test_the_folder_of_another_export(deployments, name, other, cause):
    with pytest.raises(EtymonError, match=f"is the folder of another export: {cause}"):
        etymon.load(deployments / name / "model.pte", artifacts=deployments / other / "out")


@pytest.mark.parametrize("tag", range(3))
def test_one_file_of_an_export_with_other_weights(deployments, tmp_path, tag):
    folder = shutil.copytree(deployments / "u55", tmp_path / "u55")
    (path,) = folder.glob(f"out/output_tag{tag}_*.tosa")
    data = bytearray(path.read_bytes())
    # A text of the debug data is as good as a weight, and easier to find.
    data[data.index(b"detours.py")] ^= 1
    path.write_bytes(data)
    with pytest.raises(EtymonError, match=f"was compiled into partition {2 - tag}"):
        load(folder)


def test_another_folder_that_the_hook_did_not_write_to(deployments, tmp_path):
    folder = shutil.copytree(deployments / "u85/out", tmp_path / "out")
    (folder / "etymon-export.json").unlink()
    with pytest.raises(EtymonError, match=r"Vela's output in it is not the one in the \.pte"):
        etymon.load(deployments / "u55/model.pte", artifacts=folder)


def test_the_hooks_file_of_an_earlier_export_refuses_nothing(deployments, tmp_path):
    folder = shutil.copytree(deployments / "u55", tmp_path / "u55")
    shutil.copy(deployments / "u85/out/etymon-export.json", folder / "out")
    assert [each.lines for each in load(folder).partitions] == [
        each.lines for each in load(deployments / "u55").partitions
    ]


def test_debug_data_that_the_hook_kept_of_an_earlier_export(deployments, tmp_path):
    folder = shutil.copytree(deployments / "u85", tmp_path / "u85")
    for path in folder.glob("out/*.debug.json"):
        path.write_text(path.read_text().replace("head", "tail"))
    with pytest.raises(EtymonError, match=r"\*\.debug\.json in .* are of an earlier export"):
        load(folder)
    for path in folder.glob("out/*.debug.json"):
        path.unlink()
    assert load(folder).find(module="head")


def test_reasons_that_the_hook_kept_of_an_earlier_export(deployments, tmp_path):
    folder = shutil.copytree(deployments / "u55", tmp_path / "u55")
    (folder / "out/etymon-export.json").write_text('{"version": 1, "refused": []}')
    (note,) = load(folder).notes
    assert "reasons name none of the ops on the CPU" in note


def test_another_backend_is_not_asked_for_what_only_arms_gives(deployments, command):
    deployment = load(deployments / "xnnpack", artifacts=False)
    assert refused(deployment) and deployment.notes == []
    done = command("profile", deployments / "xnnpack/model.pte")
    assert done.status == 2 and "no partition of Arm's backend; --etdump FILE" in done.err


def test_files_that_are_not_what_their_flags_say(deployments, tmp_path):
    pte, record = deployments / "u55/model.pte", deployments / "u55/model.etrecord"
    (tmp_path / "cut").write_bytes(record.read_bytes()[:2000])
    with zipfile.ZipFile(record) as source, zipfile.ZipFile(tmp_path / "early", "w") as early:
        name = "edge_dialect_exported_program/forward"
        early.writestr(name, source.read(name))
    for options, message in [
        ({"etrecord": tmp_path / "cut"}, "it is truncated, or no ETRecord"),
        ({"etrecord": tmp_path / "early"}, r"saved before to_executorch\(\)"),
        ({"etrecord": tmp_path / "none"}, "No such file"),
        ({"artifacts": tmp_path / "none"}, "none': No such file"),
        ({"artifacts": tmp_path}, "has no .tosa file"),
        ({"entry": "decode"}, "it has no method 'decode', only: forward"),
        ({"debug_json": record}, "takes only artifacts"),
    ]:
        with pytest.raises(EtymonError, match=message):
            etymon.load(pte, **options)
    with pytest.raises(EtymonError, match=r"go with a \.pte file only"):
        etymon.load(deployments / "u55/out/out.tosa", etrecord=record)
    with pytest.raises(EtymonError, match="it is not a program of ExecuTorch"):
        etymon.load(shutil.copy(record, tmp_path / "record.pte"))


@pytest.mark.parametrize("name", ["u55", "tosa"])
def test_a_truncated_file(deployments, name, tmp_path):
    """One has its blobs inside the flatbuffer, and the other after it."""
    data = (deployments / name / "model.pte").read_bytes()
    for size in [1, 7, 9, 31, *range(40, len(data) - 16, 397)]:
        (tmp_path / "cut.pte").write_bytes(data[:size])
        with pytest.raises(EtymonError, match=r"cut\.pte': the file is truncated"):
            etymon.load(tmp_path / "cut.pte")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["u55", "xnnpack"])
def test_a_damaged_file_is_refused_or_listed(deployments, name, tmp_path):
    data, rng, outcomes = (deployments / name / "model.pte").read_bytes(), random.Random(0), set()
    for _ in range(300):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data)) & ~3] = rng.randrange(256)
        (tmp_path / "damaged.pte").write_bytes(damaged)
        try:
            outcomes.add("partition" in str(etymon.load(tmp_path / "damaged.pte")))
        except EtymonError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_a_file_that_is_replaced_is_not_read_as_the_old_one(deployments, tmp_path):
    path = shutil.copy(deployments / "tosa/model.pte", tmp_path)
    deployment = etymon.load(path)
    shutil.copy(deployments / "u55/model.pte", path)
    with pytest.raises(EtymonError, match="has changed since it was opened"):
        deployment.partitions[2].program  # noqa: B018


def test_a_baseline_fails_on_a_new_fallback_alone(deployments, command, tmp_path):
    def check(name, baseline, **options):
        saved = command("partitions", *flags(deployments / baseline, **options), "--json").out
        (tmp_path / "known.json").write_text(saved, encoding="utf-16")
        return command("partitions", *flags(deployments / name), "--baseline", "known.json")

    assert check("wide", "u55").status == check("twins", "u55").status == 0
    assert check("u55", "tosa", etrecord=False).status == 0
    done = check("u55", "twins")
    new = done.out.partition("1 op on the CPU that the baseline does not have:")[2]
    assert done.status == 1 and "aten.atan2" in new and "sort" not in new
    (tmp_path / "known.json").write_text('{"version": 1, "fallbacks": [3]}')
    done = command("partitions", *flags(deployments / "u55"), "--baseline", "known.json")
    assert done.status == 2 and "fallback 0 needs a target" in done.err


def test_a_baseline_of_version_1(deployments, command, inputs):
    arguments = ("--baseline", inputs / "fallbacks.v1.json", "--json")
    done = command("partitions", *flags(deployments / "u55"), *arguments)
    assert done.status == 1
    assert [each["module"] for each in json.loads(done.out)["new"]] == ["angle"]


def test_the_times_of_an_etdump_are_those_that_executorch_reads(deployments, command):
    folder = deployments / "xnnpack"
    deployment = load(folder, artifacts=False)
    first, angle, second = map(statistics.median, json.loads((folder / "summary.json").read_text()))
    profile = deployment.read_etdump(folder / "model.etdump")
    assert profile.calls == 3 and profile.total >= (first + angle + second) / 1e9 * 0.9
    assert profile.by_line() == pytest.approx(
        {
            f"/models/detours.py:{line_of('y = self.first(x)')}": first / 1e9,
            f"/models/detours.py:{line_of('y = torch.atan2(y, x)')}": angle / 1e9,
        }
    )
    assert profile.by_module() == pytest.approx(
        {"": (first + angle + second) / 1e9, "first": first / 1e9}
    )
    arguments = (*flags(folder, artifacts=False), "--etdump", folder / "model.etdump")
    assert "partition 1 (XnnpackBackend)  /models/detours.py:" in command("profile", *arguments).out
    steps = json.loads(command("profile", *arguments, "--clock", "1", "--json").out)["steps"]
    assert [each["seconds"] for each in steps] == [first, angle, second]


def test_an_etdump_that_does_not_fit(deployments, tmp_path):
    etdump = deployments / "xnnpack/model.etdump"
    with pytest.raises(EtymonError, match="of another program: instruction 0 is a delegate there"):
        load(deployments / "u55").read_etdump(etdump)
    (tmp_path / "cut").write_bytes(etdump.read_bytes()[:-100])
    for path, cause in ((tmp_path / "cut", "truncated"), (MODELS, "not an ETDump")):
        with pytest.raises(EtymonError, match=cause):
            load(deployments / "xnnpack", artifacts=False).read_etdump(path)


def test_profile_times_all_partitions_on_this_machine(deployments, command):
    done = command("profile", *flags(deployments / "u55"), "--calls", 2, "--json")
    described = json.loads(done.out)
    assert described["modules"]["middle"]["flops"] >= 2 * 8 * 8 * 9 * 16 * 16
    assert {"stem", "middle", "head"} <= described["modules"].keys()
    assert "9 ops on the CPU" in described["notes"][-1]


def test_compare_checks_every_partition(deployments, tmp_path):
    folder = shutil.copytree(deployments / "u55", tmp_path / "u55")
    model, args = runpy.run_path(str(MODELS))["build"]()
    comparison = etymon.compare(model, folder / "quantized.pt2", [args], program=load(folder))
    assert (comparison.faults, comparison.skipped) == ([], [])

    (path,) = folder.glob("out/output_tag1*")
    data = path.read_bytes()
    weights = re.search(
        r"dense_resource<(\w+)> : tensor<8x3x3x8xi8>", text := etymon.load(path).mlir()
    )
    stored = bytes.fromhex(re.search(rf'{weights[1]}: "0x.{{8}}(\w+)"', text)[1])
    path.write_bytes(data.replace(stored, stored[::-1]))
    # The hook's record would show that the file was changed.
    (folder / "out/etymon-export.json").unlink()
    deployment = load(folder)
    (fault,) = etymon.compare(model, folder / "quantized.pt2", [args], program=deployment).faults
    assert fault.origin.module == "middle" and fault.op in deployment.partitions[1].ops


def test_the_hook_needs_executorch(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "executorch", None)
    with pytest.raises(EtymonError, match="runs ExecuTorch"), etymon.record_export(tmp_path):
        pass


def test_importing_the_package_leaves_out_what_only_vela_and_the_report_need():
    script = (
        "import sys, numpy; known = set(sys.modules); import etymon\n"
        "print(*sys.modules.keys() - known)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    loaded = set(done.stdout.decode().split())
    assert "etymon._npu" in loaded
    assert not loaded & {"concurrent", "csv", "etymon._report", "subprocess", "xml", "zipfile"}
