"""A save loses nothing that was there, leaves nothing behind, and its damage is found."""

import os
import random
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import etymon

SUFFIXES = [".mlir", ".mlirbc", ".tosa"]
# The signal for a file that outgrows its limit comes in the middle of the write.
SAVE_100_BYTES = """if True:
    import resource, signal, sys, etymon
    program = etymon.load(sys.argv[1])
    signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    for path in sys.argv[3:]:
        try:
            program.save(path)
        except etymon.EtymonError as error:
            print(error)
"""


@pytest.fixture(scope="module")
def program(inputs):
    return etymon.load(inputs / "net.v1.mlir")


def save_100_bytes(inputs, handler, *paths):
    command = [sys.executable, "-c", SAVE_100_BYTES, inputs / "net.v1.mlir", handler, *paths]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_failed_save_leaves_the_old_file(inputs, tmp_path):
    paths = [tmp_path / f"net{suffix}" for suffix in SUFFIXES]
    for path in paths:
        path.write_text("old")
    output = save_100_bytes(inputs, "SIG_IGN", *paths).stdout
    assert output.splitlines() == [f"cannot write '{path}': File too large" for path in paths]
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")


def test_the_next_save_removes_what_a_killed_one_left(inputs, program, tmp_path):
    path = tmp_path / "net.mlir"
    path.write_text("old")
    path.chmod(0o600)
    for _ in range(2):
        assert save_100_bytes(inputs, "SIG_DFL", path).returncode == -signal.SIGXFSZ
    (left,) = set(tmp_path.iterdir()) - {path}
    assert (path.read_text(), stat.S_IMODE(left.stat().st_mode)) == ("old", 0o600)
    program.save(path)
    assert list(tmp_path.iterdir()) == [path]


def test_saves_to_one_path_do_not_disturb_each_other(inputs, tmp_path):
    programs = [etymon.load(inputs / "net.v1.mlir") for _ in range(4)]
    path = tmp_path / "net.mlirbc"
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda each: each.save(path), programs * 25))
    assert etymon.load(path).ops == programs[0].ops
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_keeps_its_mode(program, tmp_path, suffix, mode):
    path = tmp_path / f"net{suffix}"
    path.touch()
    path.chmod(mode)
    program.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_new_file_follows_the_umask_whatever_the_length_of_its_name(program, tmp_path):
    path, old = tmp_path / f"{'n' * 250}.mlir", os.umask(0o027)
    try:
        program.save(path)
    finally:
        os.umask(old)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_link_stays_a_link(program, tmp_path):
    link, loop = tmp_path / "latest.mlir", tmp_path / "loop.mlir"
    link.symlink_to("first.mlir")
    program.save(link)
    assert link.is_symlink() and etymon.load(tmp_path / "first.mlir").ops == program.ops
    loop.symlink_to(loop.name)
    with pytest.raises(etymon.EtymonError, match="symbolic links"):
        program.save(loop)


def test_any_damage_to_bytecode_is_an_error(program, tmp_path):
    path = tmp_path / "net.mlirbc"
    program.save(path)
    whole, choose = path.read_bytes(), random.Random(0)
    for at in [*range(48), *choose.sample(range(48, len(whole)), 200)]:
        changed = bytes([whole[at] ^ choose.randrange(1, 256)])
        for middle in (changed, b"", changed + whole[at : at + 1]):
            path.write_bytes(whole[:at] + middle + whole[at + 1 :])
            with pytest.raises(etymon.EtymonError, match="damaged" if at > 3 else "cannot load"):
                etymon.load(path)


def test_etymon_opt_finds_the_damage_too(program, tool, tmp_path):
    path = tmp_path / "net.mlirbc"
    program.save(path)
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    done = subprocess.run([tool("etymon-opt"), path], capture_output=True, text=True)
    assert done.returncode == 1 and "checksum does not match" in done.stderr


def test_a_saved_file_with_a_checksum_opens(program, inputs):
    assert etymon.load(inputs / "net.checksum.mlirbc").ops == program.ops


def test_the_command_warns_of_narrowed_lines(command):
    Path("m.py").write_text(
        "import torch\n"
        "class Net(torch.nn.Module):\n"
        "    def forward(self, x):\n"
        "        return x * 4\n"
        "def build():\n"
        "    return Net(), (torch.arange(3),)\n"
    )
    done = command("capture", "m.py:build", "-o", "m.tosa", "--narrow-int64")
    assert done.status == 0 and done.err.startswith("etymon: warning: ") and "m.py:4" in done.err
    assert "\\n" not in done.err
