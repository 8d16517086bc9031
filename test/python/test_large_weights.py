"""Weights that are large enough to be kept in temporary files."""

import multiprocessing
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

import etymon
from against_eager import relative_error


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return torch.nn.Linear(2100, 2100).requires_grad_(False)


def resident_kilobytes(folder):
    """For each mapping of a file from the folder."""
    pattern = rf"{re.escape(str(folder))}/.*?^Rss: *(\d+)"
    return list(map(int, re.findall(pattern, Path("/proc/self/smaps").read_text(), re.S | re.M)))


def test_packed_weights_leave_memory_and_can_still_be_saved(folder, layer, tmp_path):
    x = torch.randn(3, 2100)
    expected = layer(x)
    program = etymon.capture(layer, (x,))
    layer.weight.zero_()
    assert relative_error(program(x), expected) < 1e-5
    resident = resident_kilobytes(folder)
    assert resident
    assert sum(resident) * 1024 < layer.weight.nbytes / 4
    assert not list(folder.iterdir())

    path = tmp_path / "layer.mlirbc"
    program.save(path)
    loaded = etymon.load(path)
    saved = path.read_bytes()
    path.write_bytes(b"")
    assert torch.equal(loaded(x), program(x))
    loaded.save(path)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("suffix", [".mlirbc", ".mlir", ".tosa"])
def test_each_byte_of_many_odd_weights_survives_a_load(folder, suffix, tmp_path):
    class Tables(torch.nn.Module):
        def __init__(self):
            super().__init__()
            sizes = [3, 9_000_001, 131_071, 77, 131_073, 8_000_003, 2, 1_000_005]
            for index, size in enumerate(sizes):
                self.register_buffer(f"t{index}", torch.randint(-128, 128, (size,)).char())

        def forward(self, x):
            return [table ^ x for table in self.buffers()]

    torch.manual_seed(0)
    model, x = Tables(), torch.tensor([5], dtype=torch.int8)
    path = tmp_path / f"tables{suffix}"
    etymon.capture(model, (x,)).save(path)
    before = len(resident_kilobytes(folder))
    loaded = etymon.load(path)
    path.write_bytes(b"")
    assert len(resident_kilobytes(folder)) > before
    for actual, expected in zip(loaded(x), model(x), strict=True):
        assert torch.equal(actual, expected)


@pytest.mark.alone
def test_a_tosa_file_of_over_two_gibibytes(tmp_path):
    rows = 180_000
    tables = [torch.nn.Embedding(rows, 1024, _weight=torch.empty(rows, 1024)) for _ in range(3)]

    class Tables(torch.nn.ModuleList):
        def forward(self, ids):
            return [table(ids) for table in self]

    torch.manual_seed(0)
    model, ids = Tables(tables).requires_grad_(False), torch.tensor([0, 77_777, rows - 1]).int()
    for table in model:
        table.weight.zero_()[ids] = torch.randn(3, 1024)
    path = tmp_path / "tables.tosa"
    etymon.capture(model, (ids,)).save(path)
    size, loaded = path.stat().st_size, etymon.load(path)
    path.unlink()
    assert size > 2**31
    torch.testing.assert_close(loaded(ids), model(ids), rtol=0, atol=0)


def test_large_bytecode_that_is_cut_short_is_refused(folder, layer, tmp_path):
    path = tmp_path / "layer.mlirbc"
    etymon.capture(layer, (torch.randn(3, 2100),)).save(path)
    path.write_bytes(path.read_bytes()[: 16 << 20])
    with pytest.raises(etymon.EtymonError, match=r"cannot load .*layer\.mlirbc"):
        etymon.load(path)


def test_without_a_folder_they_stay_in_memory(folder, layer, tmp_path):
    folder.rmdir()
    x = torch.randn(3, 2100)
    program = etymon.capture(layer, (x,))
    assert relative_error(program(x), layer(x)) < 1e-5
    program.save(tmp_path / "layer.mlirbc")
    assert torch.equal(etymon.load(tmp_path / "layer.mlirbc")(x), program(x))


def test_a_limit_on_file_size_keeps_them_in_memory(layer, tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = torch.randn(3, 2100)
    etymon.capture(layer, (x,)).save("layer.mlirbc")
    np.save("x.npy", x)
    command = 'ulimit -f 4096; "$0" layer.mlirbc --input x.npy --output y.npy'
    subprocess.run(["sh", "-c", command, tool("etymon-run")], check=True)
    assert relative_error(torch.from_numpy(np.load("y.npy")), layer(x)) < 1e-5


def test_an_empty_tmpdir_is_not_the_working_folder(layer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", "")
    x = torch.randn(3, 2100)
    program = etymon.capture(layer, (x,))
    assert resident_kilobytes(tmp_path) == []
    assert relative_error(program(x), layer(x)) < 1e-5


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_backend_follows_changes_and_a_child_keeps_its_own(folder, layer):
    torch.compiler.reset()
    x, compiled = torch.randn(3, 2100), torch.compile(layer, backend="etymon")
    for _ in range(3):
        layer.weight.mul_(-2)
        layer.bias.add_(1)
        expected = layer(x)
        assert relative_error(compiled(x), expected) < 1e-5

    def child():
        torch.set_num_threads(1)
        layer.bias.add_(100)
        raise SystemExit(0 if relative_error(compiled(x), expected + 100) < 1e-5 else 1)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0
    assert relative_error(compiled(x), expected) < 1e-5
