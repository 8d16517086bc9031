"""Saving and loading ``.tosa`` files, from Python and with the command."""

import json
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

import etymon
from against_eager import Wrapper, from_source
from etymon import EtymonError, UnsupportedOpError


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 4, 3, padding=1)
        self.fc = torch.nn.Linear(4, 4)

    def forward(self, image, *, offset):
        image.cos()
        a = self.conv(image).relu().mean((2, 3))
        b = self.fc(self.fc(a.abs() + a.abs()))
        return {"logits": b + offset, "nothing": offset * 0, "scale": 2}


class Lookup(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding(5, 3)

    def forward(self, ids):
        return self.table(ids)


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return Net().eval()


@pytest.fixture(scope="module")
def program(model):
    return etymon.capture(model, (torch.zeros(1, 3, 6, 6),), {"offset": torch.zeros(1, 4)})


def check_results(loaded, model):
    image, offset = torch.randn(1, 3, 6, 6), torch.tensor([[1.0, torch.nan, -2.0, 0.0]])
    expected = model(image, offset=offset)
    torch.testing.assert_close(loaded(image, offset=offset), expected, equal_nan=True)


def describe(program):
    return [
        (op.name, [(each.node, each.target, each.module, each.source) for each in op.origins])
        for op in program.ops
        if not op.name.startswith("tosa.const")
    ]


def test_location_text_keeps_everything(model, program, tmp_path):
    program.save(tmp_path / "net.tosa")
    assert [path.name for path in tmp_path.iterdir()] == ["net.tosa"]
    loaded = etymon.load(tmp_path / "net.tosa")
    assert loaded.ops == program.ops
    assert loaded.dead == program.dead != []
    assert loaded._explain() == program._explain()
    check_results(loaded, model)

    loaded.save(tmp_path / "again.TOSA")
    assert (tmp_path / "again.TOSA").read_bytes() == (tmp_path / "net.tosa").read_bytes()


def test_a_debug_json_keeps_the_origins_of_all_but_constants(model, program, tmp_path):
    program.save(tmp_path / "net.tosa", debug_mode="json")
    assert (tmp_path / "debug.json").read_text() == program.debug_json()
    loaded = etymon.load(tmp_path / "net.tosa", debug_json=tmp_path / "debug.json")
    assert describe(loaded) == describe(program)
    check_results(loaded, model)


def test_a_file_runs_without_its_debug_json(model, program, tmp_path):
    program.save(tmp_path / "net.tosa", debug_mode="json", debug_json=tmp_path / "other.json")
    assert not (tmp_path / "debug.json").exists()
    loaded = etymon.load(tmp_path / "net.tosa")
    assert not loaded.find(module="conv")
    check_results(loaded, model)


def test_int64_is_refused_at_its_line_unless_narrowed(tmp_path, place):
    model, ids = Lookup().eval(), torch.tensor([[4, 0, 2]])
    program = etymon.capture(model, (ids,))
    with pytest.raises(UnsupportedOpError, match="int64") as caught:
        program.save(tmp_path / "net.tosa")
    assert f"{place(Lookup, 'self.table(ids)')}: " in str(caught.value)
    assert not list(tmp_path.iterdir())

    program.save(tmp_path / "net.tosa", narrow_int64=True)
    loaded = etymon.load(tmp_path / "net.tosa")
    assert torch.equal(loaded(ids.int()), model(ids))
    assert loaded.find(module="table")


def test_narrowed_arithmetic_is_named_when_saved_and_checked_when_run(tmp_path, place):
    def function(x):
        y = x * 4
        return y.amax(0, keepdim=True) // 8

    program = etymon.capture(Wrapper(function), (torch.tensor([1]),))
    for mode in ("json", "tosa"):
        with pytest.warns(UserWarning, match="narrowed") as caught:
            program.save(tmp_path / "net.tosa", narrow_int64=True, debug_mode=mode)
        assert f"{place(function, 'x * 4')}: aten.mul" in str(caught[0].message)
        loaded = etymon.load(tmp_path / "net.tosa")
        assert loaded(torch.tensor([2**29 - 1]).int()).item() == 2**28 - 1
        with pytest.raises(EtymonError, match="does not fit in int32") as error:
            loaded(torch.tensor([2**30 + 5]).int())
    assert str(error.value).startswith(place(function, "x * 4"))


@pytest.mark.parametrize(
    "text", ["x.sum()", "x + x", "-x - 2**30", "x << (x % 64)", "x.float().mul(2).long()", "x * x"]
)
def test_each_way_to_leave_int32_is_an_error(text, tmp_path):
    function, small = from_source([text])[text], torch.tensor([3, 4])
    with pytest.warns(UserWarning, match="narrowed"):
        etymon.capture(Wrapper(function), (small,)).save(tmp_path / "net.tosa", narrow_int64=True)
    loaded = etymon.load(tmp_path / "net.tosa")
    assert loaded(small.int()).tolist() == function(small).tolist()
    with pytest.raises(EtymonError, match="does not fit in int32"):
        loaded(torch.tensor([2**30 + 40, 2**30 + 1]).int())


@pytest.mark.filterwarnings("error::UserWarning:test_tosa_files")
@pytest.mark.parametrize("mode", ["tosa", "json"])
def test_int64_that_surely_fits_needs_no_narrowing_and_stays_int64(tmp_path, mode):
    def function(x, n):
        return x % 2, x // 2, x.fmod(0.3), n.argmax(), x.argmax() + 1, (x > 0).sum(), x.topk(2)[1]

    inputs = torch.tensor([-3.5, 7.25, 2]), torch.tensor([4, -9, 11]).int()
    etymon.capture(Wrapper(function), inputs).save(tmp_path / "net.tosa", debug_mode=mode)
    assert_close(etymon.load(tmp_path / "net.tosa")(*inputs), function(*inputs), rtol=0, atol=0)


def test_neither_file_is_replaced_unless_both_can_be(program, tmp_path):
    (tmp_path / "net.tosa").write_text("old")
    with pytest.raises(EtymonError, match=r"cannot write '.*absent"):
        program.save(tmp_path / "net.tosa", debug_mode="json", debug_json=tmp_path / "absent/a")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.tosa", {"debug_mode": "both"}, "must be tosa or json, not 'both'"),
        ("a.tosa", {"debug_json": "b.json"}, 'only with debug_mode="json"'),
        ("a.tosa", {"debug_mode": "json", "debug_json": "a.tosa"}, "cannot be the same file"),
        ("a.mlir", {"debug_mode": "json"}, "for .tosa files only"),
        ("a.mlirbc", {"narrow_int64": True}, "for .tosa files only"),
    ],
)
def test_options_that_do_not_fit_are_refused(
    program, tmp_path, monkeypatch, name, options, message
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EtymonError, match=message):
        program.save(name, **options)
    assert not list(tmp_path.iterdir())


def test_a_debug_json_must_exist_and_go_with_a_flatbuffer(program, tmp_path, inputs):
    program.save(tmp_path / "net.tosa")
    with pytest.raises(EtymonError, match=r"absent\.json': No such file"):
        etymon.load(tmp_path / "net.tosa", debug_json=tmp_path / "absent.json")
    with pytest.raises(EtymonError, match=r"goes with a \.tosa file only"):
        etymon.load(inputs / "net.v1.mlir", debug_json=inputs / "net.v1.debug.json")


def test_the_user_names_the_entry(tmp_path):
    text = "".join(
        f"""func.func @{name}(%x: tensor<2xf32>) -> tensor<2xf32> {{
          %0 = tosa.{name} %x : (tensor<2xf32>) -> tensor<2xf32>
          return %0 : tensor<2xf32>
        }}\n"""
        for name in ("abs", "floor")
    )
    path, x = tmp_path / "two.mlir", torch.tensor([-1.5, 2.5])
    path.write_text(text)
    assert torch.equal(etymon.load(path, entry="abs")(x), x.abs())
    assert torch.equal(etymon.load(path, entry="floor")(x), x.floor())
    with pytest.raises(EtymonError, match="no entry function"):
        etymon.load(path)(x)
    with pytest.raises(EtymonError, match="ceil"):
        etymon.load(path, entry="ceil")


def test_the_commands_write_and_read_either_mode(command, inputs):
    model = f"{inputs / 'net.py'}:build"
    assert command("capture", model, "-o", "whole.tosa").status == 0
    run = command("capture", model, "-o", "split.tosa", "--debug-mode", "json")
    assert run.out.endswith("wrote split.tosa and debug.json\n")
    run = command("capture", "split.tosa", "--read-debug-json", "debug.json", "-o", "joined.mlir")
    assert run.status == 0
    for files in (["whole.tosa"], ["split.tosa", "--debug-json", "debug.json"], ["joined.mlir"]):
        run = command("why", *files, "--line", "net.py:15", "--json")
        assert (run.status, run.err) == (0, "")
        assert [op["name"] for op in json.loads(run.out)["ops"]] == ["tosa.abs"]


def test_why_points_at_the_debug_json_that_it_was_not_given(command, program):
    program.save("net.tosa", debug_mode="json")
    run = command("why", "net.tosa", "--module", "conv")
    assert run.status == 2
    assert "names a line of a model; try --debug-json debug.json" in run.err
    Path("debug.json").unlink()
    assert "it needs a --debug-json" in command("why", "net.tosa", "--op", 0).err
