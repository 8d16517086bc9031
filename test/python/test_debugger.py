"""Compiled code in gdb and perf."""

import os
import re
import struct
import subprocess
import sys

import pytest
import torch
from torch import nn

import etymon

# Large enough for its kernels to be shared among threads.
X = torch.linspace(-1, 1, 256 * 256).reshape(256, 256)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(256, 256)

    def activate(self, y):
        return y.relu()

    def forward(self, x):
        y = self.fc(x)
        return self.activate(y)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = Block()
        self.gain = nn.Parameter(torch.ones(256))

    def forward(self, x):
        gain = self.gain.exp()
        x = x * 1
        for _ in range(2):
            x = self.block(x)
            x = x + gain
        first = x.abs()
        second = x.abs()
        flat = (first + second).view(-1)
        return (flat + 1).log()


@pytest.fixture(scope="module")
def model():
    return Net().eval()


@pytest.fixture(scope="module")
def program(model):
    return etymon.capture(model, (X,), debug=True)


@pytest.fixture(scope="module")
def script(program, tmp_path_factory):
    """Gives the command that runs statements with ``program`` and ``x``, and without torch."""
    path = tmp_path_factory.mktemp("debugger") / "net.mlirbc"
    program.save(path)

    def make(statements="program(x)", debug=True):
        lines = [
            "import etymon, numpy, signal",
            f"program = etymon.load({str(path)!r}, debug={debug})",
            f"x = numpy.ones({tuple(X.shape)}, numpy.float32)",
        ]
        return [sys.executable, "-c", "; ".join([*lines, statements])]

    return make


def gdb(debugged, *commands):
    settings = ["set auto-load off", "set debuginfod enabled off", "set breakpoint pending on"]
    options = [word for setting in settings for word in ("-iex", setting)]
    options += [word for command in commands for word in ("-ex", command)]
    done = subprocess.run(
        ["gdb", "-nx", "-batch", *options, "--args", *debugged],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    return done.stdout


def python_frames(backtrace):
    """The function and place of each Python frame, the innermost first."""
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+) \(\) at (.+\.py:\d+)$", backtrace, re.MULTILINE)


def test_results_are_right(model, program):
    torch.testing.assert_close(program(X), model(X))


def test_gdb_stops_at_a_line_and_shows_its_frames_and_source(script, place):
    line = place(Block, "y.relu()")
    output = gdb(script(), f"break {os.path.basename(line)}", "run", "bt", "list")
    assert python_frames(output) == [
        ("activate", line),
        ("forward", place(Block, "self.activate(y)")),
        ("forward", place(Net, "self.block(x)")),
    ], output
    assert "in etymon_main ()" in output
    assert "def activate(self, y):" in output


def test_gdb_stops_each_time_a_line_is_reached(script, place):
    iteration = [
        (Net, "self.block(x)"),
        (Block, "self.fc(x)"),
        (nn.Linear, "return F.linear"),
        (Block, "self.activate(y)"),
        (Block, "y.relu()"),
        (Net, "x + gain"),
    ]
    rest = [(Net, text) for text in ("first =", "second =", "flat =", ".log()")]
    call = [place(*line) for line in [(Net, "x * 1"), *iteration, *iteration, *rest]]
    weights = place(Net, "self.gain.exp()")

    probes = [f'dprintf {line},"at {line}\\n"' for line in {weights, *call}]
    output = gdb(script("program(x); program(x)"), *probes, "run")
    assert re.findall(r"^at (.*)$", output, re.MULTILINE) == [weights, *call, *call], output


def test_gdb_shows_the_frames_of_a_kernel_on_a_worker_thread(script, program, place):
    task = re.findall(r"llvm\.func .*@(kernel\d+\.block\.fc\.addmm_task)\(", program.mlir("llvm"))[
        -1
    ]
    output = gdb(
        script("etymon.set_num_threads(2); [program(x) for _ in range(1000)]"),
        f"tbreak {place(Net, 'x * 1')}",
        "run",
        f"break {task} if $_thread != 1",
        "continue",
        "bt",
    )
    assert "Pool::serve" in output, output
    assert python_frames(output)[:3] == [
        ("forward", place(nn.Linear, "return F.linear")),
        ("forward", place(Block, "self.fc(x)")),
        ("forward", place(Net, "self.block(x)")),
    ], output


@pytest.mark.parametrize(("debug", "known"), [(True, [True, False]), (False, [False, False])])
def test_gdb_knows_the_code_while_a_debug_program_lives(script, debug, known):
    pause = "signal.raise_signal(signal.SIGTRAP)"
    look = "info functions ^etymon_main$"
    debugged = script(f"program(x); {pause}; del program; {pause}", debug)
    answers = gdb(debugged, "run", look, "continue", look).split("All functions matching")[1:]
    assert ["void etymon_main(" in answer for answer in answers] == known


def read_jitdump(path):
    """Returns the ``FILE:LINE`` places of each function, by its name."""
    code_load, debug_info = 0, 2
    data = path.read_bytes()
    magic, _, offset = struct.unpack_from("III", data)
    assert magic == 0x4A695444
    functions, places = {}, set()
    while offset < len(data):
        kind, size = struct.unpack_from("II", data, offset)
        body = data[offset + 16 : offset + size]
        if kind == debug_info:
            rest = body[16:]
            for _ in range(struct.unpack_from("QQ", body)[1]):
                _, line, _ = struct.unpack_from("QII", rest)
                file, _, rest = rest[16:].partition(b"\0")
                places.add(f"{file.decode()}:{line}")
        elif kind == code_load:
            functions[body[40:].partition(b"\0")[0].decode()], places = places, set()
        offset += size
    return functions


def run_with_dumps_in(folder, debugged):
    subprocess.run(debugged, env=os.environ | {"JITDUMPDIR": str(folder)}, check=True)
    return list(folder.rglob("jit-*.dump"))


def test_perf_gets_the_names_and_lines_of_kernels(script, place, tmp_path):
    (dump,) = run_with_dumps_in(tmp_path, script())
    functions = read_jitdump(dump)
    assert "etymon_main" in functions
    places = {
        line
        for name, lines in functions.items()
        if re.fullmatch(r"kernel\d+\.block\.fc\.addmm_task", name)
        for line in lines
    }
    assert {place(nn.Linear, "return F.linear"), place(Block, "y.relu()")} <= places
    assert place(Net, ".log()") not in places


def test_perf_is_told_nothing_without_debug(script, tmp_path):
    run_with_dumps_in(tmp_path, script(debug=False))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("is_recorded", [False, True])
def test_without_a_folder_for_it_a_dump_is_written_only_under_perf(script, tmp_path, is_recorded):
    names = os.environ.keys() - {"JITDUMPDIR", "PERF_BUILDID_DIR"}
    variables = {name: os.environ[name] for name in names} | {"TMPDIR": str(tmp_path)}
    if is_recorded:
        variables["PERF_BUILDID_DIR"] = str(tmp_path / ".debug")
    subprocess.run(script(), env=variables, check=True)
    assert len(list(tmp_path.rglob("jit-*.dump"))) == is_recorded


def test_a_program_runs_where_no_dump_can_be_written(script, tmp_path):
    (tmp_path / "file").touch()
    debugged = script("assert numpy.isfinite(program(x)).all()")
    assert run_with_dumps_in(tmp_path / "file", debugged) == []
