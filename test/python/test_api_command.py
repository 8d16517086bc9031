"""``etymon api`` on files of signatures and on torch's operators."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from etymon._compat.releases import Releases
from etymon.compat import check_signature

OLD = """\
# Written by hand.
ns::same(Tensor x, float eps=1e-6) -> Tensor
ns::wider(Tensor x) -> Tensor

ns::broken(Tensor x, int k=0) -> Tensor
ns::gone(Tensor x) -> Tensor
"""
NEW = """\
ns::added(Tensor x) -> ()
ns::broken(Tensor x, int k=1) -> Tensor
ns::same(Tensor x, float eps=1e-06) -> Tensor
ns::wider(Tensor x, *, int k=0) -> Tensor
"""


@pytest.fixture
def check(command):
    """Checks one text against another. A dict is torch_npu's JSON, from key to versions."""

    def run(old, new, *flags):
        for name, text in (("old", old), ("new", new)):
            if isinstance(text, dict):
                text = json.dumps({key: {"version": x} for key, x in text.items()}, indent=2)
            if text is not None:
                Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return command("api", "check", "old", "new", *flags)

    return run


def list_names(done, *kinds):
    return [[entry["name"] for entry in json.loads(done.out)[kind]] for kind in kinds]


def test_findings_fail_the_check_though_nobody_reads_them(tmp_path):
    old, new = tmp_path / "old.txt", tmp_path / "new.txt"
    old.write_text("".join(f"ns::op{index}(Tensor x) -> Tensor\n" for index in range(2000)))
    new.write_text(NEW)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "etymon", "api", "check", old, new]
    with open(writer, "wb") as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (1, b"")


def test_all_findings_come_at_once(check):
    assert check(OLD, NEW) == (
        1,
        "compatible: ns::wider\n"
        "  old: ns::wider(Tensor x) -> Tensor\n"
        "  new: ns::wider(Tensor x, *, int k=0) -> Tensor\n"
        "changed: ns::broken\n"
        "  old: ns::broken(Tensor x, int k=0) -> Tensor\n"
        "  new: ns::broken(Tensor x, int k=1) -> Tensor\n"
        "  - argument 'k' changed its default: was int k=0, now int k=1\n"
        "deleted: ns::gone(Tensor x) -> Tensor\n"
        "new: ns::added(Tensor x) -> ()\n"
        "compared 4 signatures: 1 changed, 1 deleted, 1 new, 1 compatible\n",
        "",
    )
    done = check(OLD, NEW, "--json")
    assert list_names(done, "changed", "deleted", "new", "compatible") == [
        ["ns::broken"],
        ["ns::gone"],
        ["ns::added"],
        ["ns::wider"],
    ]
    assert json.loads(done.out)["changed"][0]["line"] == 5


@pytest.mark.parametrize(
    ("new", "flags", "status"),
    [
        ("f(int a) -> ()", [], 0),
        ("f(int? a=None) -> ()", [], 0),
        ("f(str a) -> ()\nf(int? a) -> ()", [], 0),
        ("f(str a) -> ()", [], 1),
        ("", [], 1),
        ("f(int a) -> ()\ng() -> ()", [], 1),
        ("f(int a) -> ()\ng() -> ()", ["--listed-only"], 0),
    ],
)
def test_each_kind_of_finding_exits_with_1(check, new, flags, status):
    assert check("f(int a) -> ()", new, *flags).status == status


def test_an_update_keeps_comments_and_order(check):
    assert check(OLD, NEW, "--update").status == 0
    assert Path("old").read_text() == (
        "# Written by hand.\n"
        "ns::same(Tensor x, float eps=1e-6) -> Tensor\n"
        "ns::wider(Tensor x, *, int k=0) -> Tensor\n"
        "\n"
        "ns::broken(Tensor x, int k=1) -> Tensor\n"
        "ns::added(Tensor x) -> ()\n"
    )
    assert check(None, NEW).out == "compared 4 signatures: no change\n"


def test_an_update_keeps_the_comment_behind_a_schema(check):
    old = 'f(str s="#a") -> ()  # Why.\ng() -> () # Stays.\n'
    assert check(old, 'f(str s="#b") -> ()  # Theirs.\ng() -> ()', "--update").status == 0
    assert Path("old").read_text() == old.replace("#a", "#b")


def test_a_schema_on_several_lines_is_written_on_one(command):
    Path("a.yaml").write_text("- func: |\n    f(int a,\n      int b) -> ()\n")
    assert command("api", "snapshot", "--yaml=a.yaml", "-o", "a.txt").status == 0
    assert Path("a.txt").read_text() == "f(int a, int b) -> ()\n"


VERSIONED = {
    "func: always() -> ()": ["all_version"],
    "func: some() -> ()": ["v2.1", "v2.3"],
    "func: since_ten() -> ()": ["v2.1", "v2.10", "newest"],
    "func: since_three() -> ()": ["v3.0", "newest"],
    "op_api: npu.call(*args, **kwargs)": ["v2.2"],
}


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--version=v2.1"], ["always", "some", "since_ten"]),
        (["--version=2.2"], ["always", "npu.call"]),
        (["--version=2.3.1+cpu"], ["always", "some"]),
        (["--version=v2.9"], ["always"]),
        (["--version=v2.10"], ["always", "since_ten"]),
        (["--version=v3.0"], ["always", "since_ten", "since_three"]),
        ([], ["always", "since_ten", "since_three"]),
    ],
)
def test_a_version_selects_entries(check, flags, names):
    assert list_names(check(VERSIONED, {}, "--json", *flags), "deleted") == [names]


def test_an_update_leaves_other_releases_alone(check):
    rng = random.Random(0)
    names = ["v2.8", "v2.9", "v2.10", "v3.0", "v3.1"]

    def read(version):
        entries = json.loads(Path("old").read_text()).items()
        release = tuple(map(int, version[1:].split(".")))
        return {key for key, x in entries if Releases.read(x["version"]).holds_for(release)}

    for _ in range(40):
        old = {"func: anchor() -> ()": ["v2.8", "v2.9", "v2.10", "v3.0", "v3.1"]}
        for name, default in rng.sample([(name, k) for name in "fg" for k in (0, 1)], 3):
            listed = [x for x in names if rng.random() < 0.4] + rng.choice([[], ["newest"]])
            old[f"func: {name}(int k={default}) -> ()"] = listed or ["all_version"]
        new = {"anchor() -> ()", f"f(int k={rng.randrange(3)}) -> ()"}
        target = rng.choice(names)
        check(old, "\n".join(new))
        expected = {x: read(x) for x in names} | {target: {f"func: {text}" for text in new}}
        assert check(None, None, "--update", "--version", target).status == 0
        assert {x: read(x) for x in names} == expected, (old, target)


@pytest.mark.parametrize(
    ("listed", "updates", "defaults"),
    [
        (["v2.3", "newest"], ["v3.0"], {"2.2": None, "2.3": 0, "2.4": 0, "2.17": 0, "3.0": 1}),
        (["all_version"], ["v2.3"], {"0.4": 0, "1.13": 0, "2.2": 0, "2.3": 1, "3.0": 1}),
        (["all_version"], ["v1.0"], {"0.4": 0, "1.0": 1}),
        (["v2.3", "newest"], ["v4.1", "v2.5"], {"2.4": 0, "2.5": 2, "2.6": 0, "3.7": 0, "4.1": 1}),
        (["v2.3.1", "newest"], ["v2.3.4"], {"2.3": None, "2.3.1": 0, "2.3.3": 0, "2.3.4": 1}),
    ],
)
def test_an_update_keeps_releases_that_nobody_has_named(check, listed, updates, defaults):
    old = {"func: f(int k=0) -> ()": listed, "func: g() -> ()": ["all_version"]}
    for default, version in enumerate(updates, 1):
        new = f"g() -> ()\nf(int k={default}) -> ()"
        assert check(old, new, "--update", "--version", version).status == 0
        old = None
    for version, default in defaults.items():
        deleted = json.loads(check(None, "g() -> ()", "--json", "--version", version).out)[
            "deleted"
        ]
        expected = [] if default is None else [f"f(int k={default}) -> ()"]
        assert [entry["old"] for entry in deleted] == expected, version


@pytest.mark.parametrize("new", ["f(int k=1) -> ()", ""])
@pytest.mark.parametrize("other", ["v2.3.1", "v2.4"])
@pytest.mark.parametrize("listed", [["all_version"], ["v2.2", "newest"], ["v2.2", "v2.3"]])
def test_an_update_for_a_patch_release_passes_afterwards(check, listed, other, new):
    old = {"func: f(int k=0) -> ()": listed, "func: g() -> ()": ["v2.2", "v2.3", other]}
    assert check(old, f"g() -> ()\n{new}", "--update", "--version=2.3.1+cpu").status == 0
    for version in ("2.3.1", "2.3.0"):
        assert check(None, None, "--version", version).status == 0
    assert check(None, "g() -> ()\nf(int k=0) -> ()", "--version=2.2").status == 0


def test_a_file_of_operators_says_nothing_of_callables(check):
    done = check(VERSIONED, "always() -> ()", "--version=v2.2")
    assert (done.status, done.out) == (0, "compared 1 signature of v2.2: 1 not compared\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_are_read(check, encoding):
    assert check(OLD.replace("\n", "\r\n").encode(encoding), OLD).status == 0


def test_yaml_has_sections_and_ranges(command, inputs):
    source = inputs / "api" / "functions.yaml"
    assert command("api", "snapshot", "--yaml", source, "--version=v2.1", "-o", "a.txt").status == 0
    assert Path("a.txt").read_text() == (
        "fuse(Tensor x) -> Tensor\n"
        "norm.out(Tensor x, float eps=1e-06, *, Tensor(a!) out) -> Tensor(a!)\n"
    )
    done = command("api", "check", "a.txt", source, "--version=v2.2", "--json")
    assert list_names(done, "changed", "deleted", "new") == [[], [], ["legacy"]]


@pytest.mark.parametrize(
    ("version", "count"), [("1.10", 0), ("1.13", 1), ("2.0", 1), ("2.1.2", 1), ("2.2", 0)]
)
def test_a_yaml_range_spans_major_versions(command, version, count):
    Path("a.yaml").write_text("- func: f() -> ()\n  op_api: [v1.11, v2.1]")
    done = command("api", "snapshot", "--yaml=a.yaml", "--version", version)
    assert done.out.count("func: f()") == count


def test_yaml_may_name_operators_without_a_schema(command):
    Path("a.yaml").write_text("- op: add.out\n  kernels: []\n- func: dsp::f() -> ()")
    assert command("api", "snapshot", "--yaml=a.yaml", "-o", "a.txt").status == 0
    assert Path("a.txt").read_text() == "dsp::f() -> ()\n"


def test_a_saved_snapshot_finds_its_source(command, inputs):
    saved = inputs / "api" / "snapshot.v1.json"
    assert command("api", "check", saved).out == "compared 2 signatures of v2.3: no change\n"
    Path("functions.yaml").write_bytes((inputs / "api" / "functions.yaml").read_bytes())
    done = command("api", "snapshot", "--yaml", "functions.yaml", "--version", "2.3")
    assert done.out == saved.read_text()


def test_registered_operators_are_checked_in_place(command):
    with torch.library._scoped_library("etymon_api", "DEF") as library:
        library.define("scale(Tensor! x, float by=2) -> ()")
        assert command("api", "snapshot", "--ops", "etymon_api", "-o", "ops.json").status == 0
        assert command("api", "check", "ops.json").status == 0
    with torch.library._scoped_library("etymon_api", "DEF") as library:
        library.define("scale(Tensor! x, float by=3) -> ()")
        assert "was float by=2., now float by=3." in command("api", "check", "ops.json").out
        Path("ops.yaml").write_text("- func: scale(Tensor! x, float by=3.0) -> ()")
        assert command("api", "check", "ops.yaml", "--ops", "etymon_api").status == 0
        assert command("api", "check", "ops.json", "ops.yaml").out.startswith("changed: etymon_api")
    done = command("api", "check", "ops.json")
    assert done.status == 1 and "no operator in the namespace 'etymon_api'" in done.err


def test_a_registered_default_of_equal_items_keeps_its_length(command):
    with torch.library._scoped_library("etymon_api", "DEF") as library:
        library.define("pool(int[] stride=[1, 1]) -> ()")
        assert "stride=[1, 1]" in command("api", "snapshot", "--ops=etymon_api").out


@pytest.mark.parametrize("type", ["int[]", "SymInt[]"])
def test_a_list_default_that_torch_printed_is_no_change(check, type):
    written = f"ns::pool({type} stride=[1, 1], int k=1) -> ()"
    schema = torch._C.parse_schema(written)
    assert check(str(schema), written).out == "compared 1 signature: no change\n"
    assert check(written, str(schema)).out == "compared 1 signature: no change\n"
    assert check_signature(str(schema), schema) == check_signature(schema, str(schema)) == []
    for other in ("[2, 2]", "[1, 2]", "[1]"):
        assert check(str(schema), written.replace("[1, 1]", other)).status == 1
    assert check(written, written.replace("[1, 1]", "[1, 1, 1]")).status == 1


def test_a_backend_may_list_operators_by_name(command):
    Path("a.YAML").write_text(
        "supported:\n  - view\n  - func: clone\n    op_api: True\n"
        "custom:\n  - func: f() -> ()\n    op_api: True\n"
    )
    assert command("api", "snapshot", "--yaml=a.YAML", "-o", "a.TXT").status == 0
    assert Path("a.TXT").read_text() == "f() -> ()\n"


def test_keys_may_be_names_with_the_signature_beneath(check):
    old = {
        "npu.seed": {"signature": "(value=0)"},
        "func: f": {"signature": "(int k=0) -> ()"},
        "func: clone": {"signature": ""},
        "torch_c_func: npu::init": {"signature": "(int index) -> void", "file": "init.h"},
    }
    done = check(json.dumps(old, indent=2), "f(int k=1) -> ()\ng() -> ()", "--update")
    assert done.status == 0 and "1 changed, 1 new, 1 not compared" in done.out
    new = {"func: f": {"signature": "(int k=1) -> ()"}, "func: g": {"signature": "() -> ()"}}
    assert json.loads(Path("old").read_text()) == old | new


def test_pytorchs_dump_passes_against_the_torch_that_wrote_it(command):
    methods = torch._C._jit_get_custom_class_schemas()
    schemas = [*torch._C._jit_get_all_schemas(), *methods]
    Path("dump.txt").write_text("".join(f"{schema}\n" for schema in schemas))
    done = command("api", "check", "dump.txt", "--json")
    assert list_names(done, "changed", "deleted", "new") == [[], [], []]
    assert json.loads(done.out)["skipped"] == len(methods) > 0
    assert command("api", "check", "dump.txt", "dump.txt").out.endswith(": no change\n")


def test_a_name_without_a_namespace_finds_it_among_several(check):
    method = "wait(__torch__.torch.classes.npu.Event _0) -> ()"
    old = f"aten::f() -> ()\nnpu::g(int k) -> ()\n{method}"
    done = check(old, f"f() -> ()\ng(str k) -> ()\n{method}", "--json")
    assert list_names(done, "changed", "deleted", "new") == [["npu::g"], [], []]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("snapshot", "name what to record"),
        ("snapshot --ops nowhere", "no operator in the namespace 'nowhere'"),
        ("snapshot --package nowhere", "cannot import 'nowhere': ModuleNotFoundError"),
        ("snapshot --package json -o a.txt", "cannot hold callables"),
        ("snapshot --package json -o no/a.json", "cannot write 'no/a.json'"),
        ("snapshot --yaml a.txt -o a.txt", "would overwrite the source"),
        ("check absent.json", "cannot read 'absent.json': No such file"),
        ("check a.txt a.txt --ops aten", "either CURRENT or flags"),
        ("check a.txt a.txt --version latest", "expected a version such as 'v2.3'"),
        ("check a.txt --package json --listed-only", "has no entry that could be compared"),
        ("check a.txt --ops nowhere --update", "cannot update 'a.txt': torch has no operator"),
        ("check a.yaml a.txt --update", "does not write YAML"),
    ],
)
def test_bad_arguments_change_nothing(command, arguments, message):
    Path("a.txt").write_text("f() -> ()")
    Path("a.yaml").write_text("- func: g() -> ()")
    done = command("api", *arguments.split())
    assert done.status == 2 and message in done.err
    assert Path("a.txt").read_text() == "f() -> ()"
