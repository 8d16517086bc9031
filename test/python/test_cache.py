"""The cache of compiled code, within a process and between processes."""

import json
import os
import stat
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import etymon


def start(folder, code, **environment):
    script = f"import etymon\n{code}\nprint(*etymon.cache_info()[1:])"
    environment = os.environ | {"ETYMON_CACHE_DIR": str(folder)} | environment
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", script], env=environment, text=True, **pipes)


def finish(process):
    """What it printed, and then its disk hits and compiles."""
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out.split()


@pytest.fixture
def call(tmp_path):
    """Runs a snippet with nothing in memory, and says where its code came from."""
    links = iter(range(1000))

    def run(number, **keywords):
        # Memory is kept apart for each name of a folder.
        link = tmp_path / f"link{next(links)}"
        link.symlink_to(folder)
        before = etymon.cache_info()
        assert etymon.inline(f"return x + {number}", x=1, cache_dir=link, **keywords) == number + 1
        return "compiled" if etymon.cache_info().compiles > before.compiles else "disk"

    folder = run.folder = tmp_path / "cache"
    folder.mkdir()
    return run


def test_counts_and_force(tmp_path):
    def count(**keywords):
        before = etymon.cache_info()
        assert etymon.inline("return x * 2", cache_dir=tmp_path / "a" / "b", **keywords) == 4
        return [new - old for new, old in zip(etymon.cache_info(), before, strict=True)]

    counts = [count(x=2), count(x=2), count(x=2.0), count(x=2, force=True)]
    assert counts == [[0, 0, 1], [1, 0, 0], [0, 0, 1], [0, 0, 1]]
    modes = [stat.S_IMODE(path.stat().st_mode) for path in sorted(tmp_path.rglob("*"))]
    assert modes == [0o700, 0o700, 0o600, 0o600]


def test_each_set_of_options_has_its_own_entry(tmp_path):
    code = """
for checks in (False, True):
    try: print(etymon.inline('return x + 1', x=2**63 - 1, options={'checks': checks}))
    except OverflowError: print('raised')"""
    assert finish(start(tmp_path, code)) == [str(-(2**63)), "raised", "0", "2"]
    assert finish(start(tmp_path, code)) == [str(-(2**63)), "raised", "2", "0"]
    assert len(list(tmp_path.iterdir())) == 2


def test_eight_processes_share_a_new_folder_with_room_for_one_entry(call, tmp_path):
    call(100)
    limit = str(next(call.folder.iterdir()).stat().st_size * 3 // 2)
    code = "for n in range(12): print(etymon.inline(f'return x + {100 + n % 6}', x=n))"
    folder = tmp_path / "new" / "cache"
    settings = {"ETYMON_CACHE_MAX_BYTES": limit, "PYTHONWARNINGS": "error"}
    for process in [start(folder, code, **settings) for _ in range(8)]:
        assert finish(process)[:12] == [str(n + 100 + n % 6) for n in range(12)]
    assert len(list(folder.iterdir())) <= 1


def test_the_least_recently_used_entry_is_evicted(call, monkeypatch):
    call(101)
    size = next(call.folder.iterdir()).stat().st_size
    monkeypatch.setenv("ETYMON_CACHE_MAX_BYTES", str(size * 5 // 2))
    assert [call(n) for n in (102, 101, 103)] == ["compiled", "disk", "compiled"]
    assert [call(n) for n in (101, 103, 102)] == ["disk", "disk", "compiled"]


@pytest.mark.parametrize("where", [0, 7, 20, 44, 300, -1])
def test_a_damaged_entry_is_replaced(call, where):
    call(1)
    (entry,) = call.folder.iterdir()
    whole = entry.read_bytes()
    flipped = bytearray(whole)
    flipped[where] ^= 1
    for damaged in (flipped, whole[:where]):
        entry.write_bytes(damaged)
        assert (call(1), call(1)) == ("compiled", "disk")


def test_an_entry_under_another_name_is_not_loaded(call):
    call(1), call(2)
    first, second = call.folder.iterdir()
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0]), first.write_bytes(contents[1])
    assert (call(1), call(2)) == ("compiled", "compiled")


LIMIT_FILES = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.{})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
"""
ANSWER = "print(etymon.inline('return 6 * 7'))"


def test_a_process_is_killed_while_it_writes(tmp_path):
    killed = start(tmp_path, LIMIT_FILES.format("SIG_DFL") + ANSWER)
    killed.communicate()
    (partial,) = tmp_path.iterdir()
    assert killed.returncode < 0 and partial.stat().st_size == 500
    os.utime(partial, (0, 0))
    assert finish(start(tmp_path, ANSWER)) == ["42", "0", "1"]
    assert not partial.exists()


def test_a_full_folder(tmp_path):
    assert finish(start(tmp_path, LIMIT_FILES.format("SIG_IGN") + ANSWER)) == ["42", "0", "1"]
    assert not list(tmp_path.iterdir())


def test_a_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    # Permissions do not stop root, but these do.
    for folder in (tmp_path / "file" / "cache", "/proc/self"):
        with pytest.warns(RuntimeWarning, match="not kept on disk"):
            assert etymon.inline("return 6 * 7", cache_dir=folder) == 42
        with warnings.catch_warnings(action="error"):
            assert etymon.inline("return 6 * 8", cache_dir=folder, quiet=True) == 48


def test_what_others_can_write_is_not_trusted(call):
    call(1)
    next(call.folder.iterdir()).chmod(0o666)
    assert (call(1), call(1)) == ("compiled", "disk")
    call.folder.chmod(0o777)
    with pytest.warns(RuntimeWarning, match="other users can write"):
        assert call(1) == "compiled"


def test_threads_compile_and_call_at_once(tmp_path):
    def work(n):
        code = f"t = 0\nfor i in range(n): t += i * {n % 4}\nreturn t"
        return etymon.inline(code, n=n, cache_dir=tmp_path)

    before = etymon.cache_info().compiles
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(400))) == [sum(range(n)) * (n % 4) for n in range(400)]
    assert etymon.cache_info().compiles == before + 4


def test_moved_code_reports_its_new_line(tmp_path):
    script = tmp_path / "moved.py"
    text = """
@etymon.jit
def f(x): return 1 % x
for run in (lambda: f(0), lambda: etymon.inline('return 1 // x', x=0)):
    try: run()
    except ZeroDivisionError as error: print(str(error).split(':')[1])
"""
    code = f"import runpy; runpy.run_path({str(script)!r}, dict(etymon=etymon))"
    script.write_text(text)
    assert finish(start(tmp_path, code)) == ["3", "4", "0", "2"]
    script.write_text("\n" * 10 + text)
    assert finish(start(tmp_path, code)) == ["13", "14", "2", "0"]


def test_a_changed_callee_changes_the_key():
    @etymon.jit
    def step(x):
        return x + 1

    assert etymon.inline("return step(1)") == 2

    @etymon.jit
    def step(x):  # noqa: F811
        return x + 2

    assert etymon.inline("return step(1)") == 3


def test_models_share_code_but_not_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("ETYMON_CACHE_DIR", str(tmp_path / "cache"))
    x, before = torch.randn(2, 8), etymon.cache_info()
    for _ in range(2):
        model = torch.nn.Linear(8, 4)
        program = etymon.capture(model, (x,))
        torch.testing.assert_close(program(x), model(x))
    assert etymon.cache_info() == (before.memory_hits + 1, before.disk_hits, before.compiles + 1)

    program.save(tmp_path / "model.mlir")
    code = (
        f"import numpy\nprint(etymon.load('{tmp_path}/model.mlir')(numpy.zeros((2, 8), 'f'))[0, 0])"
    )
    first, *counts = finish(start(tmp_path / "cache", code))
    assert float(first) == pytest.approx(model.bias[0].item()) and counts == ["1", "0"]


def test_a_cached_model_reports_its_own_line(place):
    class First(torch.nn.Module):
        def forward(self, table, index):
            return table.index_select(0, index)

    class Second(torch.nn.Module):
        def forward(self, table, index):
            return table.index_select(0, index)

    for model in (First, Second):
        before = etymon.cache_info().compiles
        program = etymon.capture(model(), (torch.ones(3, 2), torch.tensor([1])))
        with pytest.raises(etymon.EtymonError, match=place(model.forward, "index_select")):
            program(torch.ones(3, 2), torch.tensor([3]))
    assert etymon.cache_info().compiles == before


def test_the_command(call, command, monkeypatch):
    call(1), call(2)
    size = sum(path.stat().st_size for path in call.folder.iterdir())
    (call.folder / "notes.txt").touch()
    monkeypatch.setenv("ETYMON_CACHE_DIR", str(call.folder))
    usage = {"folder": str(call.folder), "entries": 2, "bytes": size, "max_bytes": 256 << 20}
    assert json.loads(command("cache", "info", "--json").out) == usage
    assert "removed 2 entries" in command("cache", "clear").out
    assert [path.name for path in call.folder.iterdir()] == ["notes.txt"]

    monkeypatch.delenv("ETYMON_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(call.folder))
    assert command("cache", "info").out.startswith(f"{call.folder}/etymon: 0 entries")
    monkeypatch.setenv("ETYMON_CACHE_MAX_BYTES", "lots")
    assert command("cache", "info").status == 2
