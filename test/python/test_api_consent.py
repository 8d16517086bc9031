"""``etymon api check`` imports only what its command line names."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import torch

RELU = "func: aten::relu(Tensor self) -> Tensor"


def write(header, *keys):
    members = {key: {"version": ["all_version"]} for key in keys}
    text = json.dumps(({"etymon": {"format": 1, **header}} if header else {}) | members)
    Path("their api.json").write_text(text)
    return text


def get_advice(done):
    return done.err.partition("run: ")[2].strip()


@pytest.fixture
def check(command):
    """Checks the baseline beside a module, which leaves the file ``ran`` if it is imported."""
    Path("their_ops.py").write_text(
        "import torch\n"
        "open('ran', 'w').close()\n"
        "_library = torch.library.Library('their_ops', 'FRAGMENT')\n"
        "_library.define('scale(Tensor x) -> Tensor')\n"
        "def configure(): ...\n"
    )
    yield lambda *flags: command("api", "check", "their api.json", *flags)
    if module := sys.modules.pop("their_ops", None):
        module._library._destroy()


SCALE = "func: their_ops::scale(Tensor x) -> Tensor"


@pytest.mark.parametrize("flags", [[], ["--update"], ["--json", "--version", "v2.1"]], ids=str)
@pytest.mark.parametrize(
    ("header", "keys"),
    [
        ({"ops": ["their_ops"], "imports": ["their_ops"]}, [SCALE]),
        (
            {"ops": ["their_ops"], "packages": ["their_ops"]},
            [SCALE, "op_api: their_ops.configure()"],
        ),
        (None, ["op_api: their_ops.configure()"]),
    ],
)
def test_a_baseline_has_nothing_imported(check, command, header, keys, flags):
    text = write(header, *keys)
    done = check(*flags)
    assert (done.status, done.out) == (2, "") and not Path("ran").exists()
    assert Path("their api.json").read_text() == text
    program, *arguments = shlex.split(get_advice(done))
    assert program == "etymon" and set(flags) <= set(arguments)
    done = command(*arguments)
    assert (done.status, done.err) == (0, "") and Path("ran").exists()


def test_recorded_imports_are_not_added_to_given_sources(check):
    write({"ops": ["their_ops"], "imports": ["their_ops"]}, SCALE)
    assert check("--ops=their_ops").status == 2 and not Path("ran").exists()
    assert check("--import=their_ops") == (0, "compared 1 signature: no change\n", "")


def test_torchs_own_operators_need_no_flag(check):
    assert str(torch.ops.aten.relu.default._schema) in RELU
    write({"ops": ["aten"]}, RELU)
    assert check("--listed-only") == (0, "compared 1 signature: no change\n", "")
    write({"ops": ["aten"], "imports": ["their_ops"]}, RELU)
    done = check("--listed-only")
    assert done.status == 0 and "--import their_ops" in done.err and not Path("ran").exists()


def test_a_check_that_is_not_complete_shows_what_it_can(check):
    write({"ops": ["aten", "their_ops"], "imports": ["their_ops"]}, RELU, SCALE)
    done = check("--listed-only")
    assert (done.status, done.out) == (2, "compared 1 signature: 1 not compared\n")


def test_a_module_beside_the_baseline_does_not_stand_in_for_torch(check):
    write({"ops": ["aten"]}, RELU)
    check("--listed-only")
    assert os.getcwd() not in sys.path


@pytest.mark.parametrize("key", ["yaml", "allow"])
def test_a_baseline_has_no_file_read_from_elsewhere(check, key, tmp_path_factory):
    os.mkfifo("pipe")
    private = tmp_path_factory.mktemp("elsewhere") / "private"
    private.write_text('{"private": [{"func": "secret() -> ()"}]}')
    Path("link").symlink_to(private)
    files = [str(private), "link", "pipe"]
    text = write({key: files, "packages": ["graphlib"]}, "op_api: graphlib.f()")
    done = check("--update", *["--package=graphlib"] * (key == "allow"))
    assert done.status == 2 and get_advice(done).count(f"--{key} ") == len(files)
    assert "secret" not in done.out + done.err and Path("their api.json").read_text() == text


def test_yaml_of_the_project_needs_no_flag(check):
    Path("ops.yaml").write_text("- func: f(Tensor x) -> Tensor\n")
    write({"yaml": ["ops.yaml"]}, "func: f(Tensor x) -> Tensor")
    assert check() == (0, "compared 1 signature: no change\n", "")


def test_the_advice_keeps_each_name_one_word(check):
    names = ["a b", "$(touch ran)", "'; touch ran; '", "line\nbreak\x1b[2J", "é"]
    write({"packages": [*names, "-o"]}, "op_api: a.f()")
    advice = get_advice(check())
    assert advice.isprintable()
    echo = f"etymon() {{ printf '%s\\0' \"$@\"; }}; {advice}"
    words = subprocess.run(["bash", "-c", echo], capture_output=True).stdout.decode().split("\0")
    flags = [word for name in names for word in ("--package", name)]
    assert words == ["api", "check", "their api.json", *flags, "--package=-o", ""]
