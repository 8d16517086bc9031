"""Which files a report quotes, and how much of them."""

import json
import os
from pathlib import Path

import pytest
import torch
from reading import read_data

import etymon

PRIVATE = """\
import os
TOKEN = "secret 1"

def forward(x, key="secret 2"):
    super().__init__()
    y = x.abs() + 1

    password = "secret 3"
    return x

def other(x):
    return log(x, "secret 4")
"""


def locate(file, line, text=None, function="forward"):
    """A plain location, or with ``text`` an origin that has recorded it."""
    if text is None:
        return f'"{file}":{line}:0'
    fields = f'etymon.origin = 1, kind = "fx", graph = "main", text = [{json.dumps(text)}]'
    return f'fused<{{{fields}, node = "n{line}"}}>["n{line}"("{function}"("{file}":{line}:0))]'


@pytest.fixture
def quote(tmp_path, monkeypatch):
    """Gives the lines that are shown for ops at these locations, and the note on their file."""
    monkeypatch.chdir(tmp_path)
    Path("private.py").write_text(PRIVATE)

    def run(*locations, sources=()):
        ops = (
            f"%v{index + 1} = tosa.abs %v{index} : (tensor<f32>) -> tensor<f32> loc({location})\n"
            for index, location in enumerate(locations)
        )
        Path("op.mlir").write_text(
            f"func.func @main(%v0: tensor<f32>) -> tensor<f32> {{\n{''.join(ops)}"
            f"return %v{len(locations)} : tensor<f32> loc(unknown)\n}}"
        )
        etymon.load("op.mlir").report("op.html", sources=sources)
        data = read_data(Path("op.html"))
        return {line["number"]: line["text"] for line in data["lines"]}, data["files"][0]["note"]

    return run


@pytest.mark.parametrize(
    "frames",
    [
        [(2,), (8,)],
        [(3, ""), (7, " ")],
        [(1, "import os")],
        [(9, "return x")],
        [(5, "super().__init__()")],
        [(1, "import os"), (5, "super().__init__()"), (7, ""), (8,), (9, "return x")],
        [(5, "super().__init__()"), (6, "y = x.abs()")],
        [(5, "super().__init__()", "f"), (6, "y = x.abs() + 1", "f")],
    ],
    ids=str,
)
def test_a_loaded_program_does_not_get_a_private_file_quoted(quote, tmp_path, frames):
    lines, note = quote(*(locate(tmp_path / "private.py", *frame) for frame in frames))
    assert list(lines) == sorted(frame[0] for frame in frames) and note
    assert "secret" not in Path("op.html").read_text()


def test_another_spelling_of_a_path_is_not_another_guess(quote):
    right = [
        locate("private.py", 5, "super().__init__()"),
        locate("private.py", 6, "y = x.abs() + 1"),
    ]
    assert "secret 3" in quote(*right)[0][8]
    quote(*right, locate("./private.py", 9, "return y"))
    assert "secret" not in Path("op.html").read_text()


def test_lines_that_match_show_their_own_function_only(quote):
    known = [(5, "super().__init__()"), (6, "y = x.abs() + 1"), (1, "import os"), (12,)]
    lines, _ = quote(*(locate("private.py", *frame) for frame in known))
    assert [number for number, text in lines.items() if text is not None] == [1, *range(4, 10)]


def test_a_model_that_was_just_captured_needs_no_proof(tmp_path):
    class Short(torch.nn.Module):
        def forward(self, x):
            # Its only line.
            return -x

    etymon.capture(Short(), (torch.ones(2),)).report(tmp_path / "a.html")
    assert "# Its only line." in (tmp_path / "a.html").read_text()


def test_a_saved_model_shows_what_its_capture_does(command, inputs):
    flags = ("--no-profile", "--no-diverge", "-o")
    command("report", f"{inputs}/net.py:build", *flags, "a.html")
    captured = read_data(Path("a.html"))
    assert "class Net(" in str(captured["lines"]) and not any(x["note"] for x in captured["files"])
    for name in ("net.mlir", "net.tosa"):
        command("capture", f"{inputs}/net.py:build", "-o", name)
        command("report", name, *flags, "b.html")
        assert read_data(Path("b.html"))["lines"] == captured["lines"]


def test_a_given_folder_is_quoted_but_not_what_lies_outside(quote, command):
    Path("src").mkdir()
    Path("src/model.PY").write_text("def f(x):\n    return -x\n")
    Path("src/link.py").symlink_to("../private.py")
    Path("src/up").symlink_to("..")
    Path("src2").mkdir()
    Path("src2/private.py").write_text(PRIVATE)
    for name in ("src/link.py", "src/up/private.py", "src/../private.py", "src2/private.py"):
        assert quote(locate(name, 2), sources=["src"]) == ({2: None}, "file not read; see --source")
    for name in ("src/model.PY", "model.PY"):
        lines, note = quote(locate(name, 2), sources="src")
        assert lines == {1: "def f(x):", 2: "    return -x"} and "no text to compare" in note
    command("report", "op.mlir", "--no-profile", "-o", "a.html", "--source", "src")
    assert "return -x" in Path("a.html").read_text()
    assert quote(locate("model.PY", 3), sources="src") == ({3: None}, "changed since capture")


SCRIPT = "# coding: {}\nKEY = 1\ndef f(x):\n\f\n    return x  # é\nOTHER = 2\n"


@pytest.mark.parametrize(
    ("encoding", "declared", "newline"),
    [("utf-8", "utf-8", "\r"), ("utf-8-sig", "utf-8", "\r\n"), ("latin-1", "latin-1", "\n")],
)
def test_source_is_read_as_python_reads_it(quote, encoding, declared, newline):
    Path("a.py").write_text(SCRIPT.format(declared), encoding, newline=newline)
    lines, _ = quote(locate("a.py", 5), sources=".")
    assert lines == {3: "def f(x):", 4: "\f", 5: "    return x  # é"}


def test_a_file_that_is_not_python_any_more_shows_a_few_lines(quote):
    Path("a.py").write_text("(\n" * 9)
    assert list(quote(locate("a.py", 2), sources=".")[0]) == [1, 2, 3, 4]


def test_only_plain_files_of_code_are_read(quote):
    Path("notes.txt").write_text("private\n")
    Path("binary.py").write_bytes(b"\xff\xfe\0")
    Path("hex.py").write_text("# coding: hex\n")
    Path("empty.py").touch()
    Path("large.py").write_text("x\n" * (5 << 20))
    Path("folder.py").mkdir()
    os.mkfifo("pipe.py")
    for name, target in (("notes.py", "notes.txt"), ("device.py", "/dev/zero"), ("loop.py",) * 2):
        Path(name).symlink_to(target)
    for name in [*os.listdir(), "a\\00.py", "x" * 5000 + ".py"]:
        if name != "private.py":
            assert quote(locate(name, 1), sources=".")[0] == {1: None}


@pytest.mark.parametrize(
    "values", [str([77] * 16 + [78]), '"0x' + "4D" * 16 + '4E"', "[77, 77,\n" + "77, " * 14 + "78]"]
)
def test_a_program_without_locations_is_its_own_source_less_its_weights(command, values):
    Path("a.mlir").write_text(
        "func.func @main() -> tensor<17xi8> {\n"
        f'  %w = "tosa.const"() <{{values = dense<{values}> : tensor<17xi8>}}>'
        " : () -> tensor<17xi8>\n"
        "  return %w : tensor<17xi8>\n}"
    )
    assert command("report", "a.mlir", "--no-profile", "-o", "a.html").status == 0
    data = read_data(Path("a.html"))
    assert data["lines"][0]["text"].startswith('  %w = "tosa.const"() <{values = dense<...')
    shown = json.dumps([data["lines"], data["tosa"]])
    assert "77" not in shown and "4D" not in shown


def test_another_mlir_file_is_quoted_only_if_it_is_given(quote):
    Path("other.mlir").write_text('%0 = tosa.abs %secret\n  77, 77]>\n  fc.weight: "0x04004D4D"\n')
    locations = [locate("other.mlir", line) for line in (1, 2, 3)]
    assert quote(*locations)[0] == {1: None, 2: None, 3: None}
    lines, _ = quote(*locations, sources="other.mlir")
    assert lines == {1: "%0 = tosa.abs %secret", 2: None, 3: '  fc.weight: "0x..."'}


@pytest.mark.parametrize("sources", [1, [None], "", "absent"])
def test_a_source_must_be_a_path_that_exists(quote, sources):
    with pytest.raises(etymon.EtymonError, match=r"source|path"):
        quote(locate("a.py", 1), sources=sources)


@pytest.mark.parametrize(
    "arguments", ["why --op 0", "why --op 0 --json", "profile --calls 1", "capture --debug-json -"]
)
def test_other_commands_read_no_source(quote, command, arguments):
    quote(locate("private.py", 2))
    name, *flags = arguments.split()
    run = command(name, "op.mlir", *flags)
    assert "private.py" in run.out and "secret" not in run.out + run.err
    Path("op.mlir").write_text(Path("op.mlir").read_text().replace("abs", "add"))
    run = command(name, "op.mlir", *flags)
    assert run.status == 2 and "secret" not in run.err


def test_model_explorers_graph_has_recorded_text_only(quote):
    quote(locate("private.py", 2))
    etymon.load("op.mlir").report("a.html", model_explorer="a.json", sources=".")
    assert "secret" not in Path("a.json").read_text()
