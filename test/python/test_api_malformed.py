"""``etymon api`` on files that are damaged, in some entries or as a whole."""

import json
from pathlib import Path

import pytest

CUT = "repeat(Tensor self, SymInt[] "
WHOLE = "repeat(Tensor self, SymInt[] repeats) -> Tensor"
GOOD = '{\n"func: f() -> ()": {"version": ["v2.1"]},\n'


def write(name, *schemas):
    """Puts the first schema on line 2, and each further one on the next."""
    if name.endswith(".json"):
        members = (f'"func: {text}": {{"version": ["all_version"]}}' for text in schemas)
        Path(name).write_text("{\n" + ",\n".join(members) + "\n}")
    else:
        prefix = "- func: " if name.endswith(".yaml") else ""
        Path(name).write_text("".join(f"\n{prefix}{text}" for text in schemas))


def list_names(done, *kinds):
    return [[entry["name"] for entry in json.loads(done.out)[kind]] for kind in kinds]


@pytest.mark.parametrize("name", ["a.json", "a.yaml", "a.txt"])
def test_the_other_entries_are_compared(command, name):
    write(name, "f(int k=0) -> ()", CUT, "g() -> ()", "threshold(Tensor self, Scalar ")
    write("now.txt", "f(int k=1) -> ()", WHOLE, "g() -> ()", "h() -> ()")
    done = command("api", "check", name, "now.txt", "--json")
    assert list_names(done, "changed", "deleted", "new") == [["f"], [], ["h"]]
    places = [(x["file"], x["line"], x["name"]) for x in json.loads(done.out)["malformed"]]
    assert places == [(name, 3, "repeat"), (name, 5, "threshold")]
    done = command("api", "check", name, name)
    assert done.status == 1 and f"malformed: {name}:3: column " in done.out
    assert done.out.endswith("compared 2 signatures: 2 malformed\n")


@pytest.mark.parametrize("name", ["a.json", "a.txt"])
def test_an_update_keeps_a_malformed_entry_in_its_place(command, name):
    write(name, "f(int k=0) -> ()", CUT, "g() -> ()", "gone() -> ()")
    (line,) = [x.strip() for x in Path(name).read_text().split("\n") if "repeat" in x]
    write("now.txt", "f(int k=1) -> ()", "g() -> ()", WHOLE)
    assert command("api", "check", name, "now.txt", "--update").status == 1
    text = Path(name).read_text()
    assert text.index("k=1") < text.index(line) < text.index("g()") and "gone" not in text
    assert command("api", "check", name, "now.txt").out.endswith("2 signatures: 1 malformed\n")


@pytest.mark.parametrize("current", ["now.txt", "now.json", "now.yaml", "--yaml=now.yaml"])
def test_what_is_malformed_in_the_current_file_is_not_deleted(command, current):
    write("a.txt", "aten::f(int k=0) -> ()", f"aten::{WHOLE}")
    write(current.removeprefix("--yaml="), "f(int k=1) -> ()", CUT)
    done = command("api", "check", "a.txt", current, "--update")
    assert done.status == 1 and "1 changed, 1 malformed, 1 not compared" in done.out
    assert Path("a.txt").read_text() == f"\naten::f(int k=1) -> ()\naten::{WHOLE}\n"


def test_an_update_deletes_nothing_that_may_be_a_malformed_entry(command):
    write("a.txt", "f() -> ()", "g() -> ()")
    Path("now.yaml").write_text("- func: f() -> ()\n- fnuc: g() -> ()")
    done = command("api", "check", "a.txt", "now.yaml", "--update")
    assert done.status == 2 and "now.yaml:2" in done.err and "g()" in Path("a.txt").read_text()


def test_a_snapshot_tells_what_it_left_out(command):
    write("a.yaml", "f() -> ()", CUT)
    done = command("api", "snapshot", "--yaml=a.yaml", "-o", "a.txt")
    assert done.status == 1 and "warning: a.yaml:3: " in done.err
    assert Path("a.txt").read_text() == "f() -> ()\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "f() -> ()\n\n g(Tensor) -> ()", "3: column 10: expected the argument's name"),
        ("a.json", GOOD + '"func: g(": {"version": ["v2.1"]}}', "3: column 3: expected a type"),
        ("a.json", GOOD + '"op_api: g(a, 1)": {"version": ["v2.1"]}}', "3: expected a parameter"),
        ("a.json", GOOD + '"op_api: g(a=[)": {"version": ["v2.1"]}}', "3: unexpected ')'"),
        ("a.json", GOOD + '"g() -> ()": {}}', "3: expected a key that begins 'func: '"),
        ("a.json", GOOD + '"func: f() -> ()": 1}', "3: expected an object"),
        ("a.json", GOOD + '"func: g() -> ()": {}}', '3: "version" must be a list'),
        ("a.json", GOOD + '"func: g() -> ()": {"version": [2.1]}}', "3: expected a version"),
        ("a.json", GOOD + '"func: g() -> ()": {"version": ["v2"], "ranges": 1}}', '3: "ranges"'),
        ("a.yaml", "- func: f() -> ()\n- func: g(int) -> ()", "2: column 6: expected the arg"),
        ("a.yaml", "- func: f() -> ()\n- fnuc: g() -> ()", "2: expected an entry with 'func:'"),
        ("a.yaml", "- func: f() -> ()\n- func: [g]", "2: expected a schema"),
        ("a.yaml", "custom:\n- func: f() -> ()\n- func: g", "3: column 2: expected '('"),
    ],
)
def test_a_malformed_entry_names_its_line(command, name, text, message):
    Path(name).write_text(text)
    done = command("api", "check", name, name)
    assert done.status == 1 and done.out.startswith(f"malformed: {name}:{message}")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "# Notes\nNot one schema.\n", "2: column 5: expected '('"),
        ("a.txt", b"f() -> ()\n\xff", "2: the text is not valid utf-8"),
        ("a.json", "", "1: column 1: the file is empty"),
        ("a.json", "[]", "1: expected a JSON object"),
        ("a.json", GOOD + "}", "3: column 1: JSON allows no comma before '}'"),
        ("a.json", GOOD + "// Why.", "3: column 1: JSON has no comments"),
        ("a.json", GOOD + '"func: g() -> ()" {}}', "3: column 19: Expecting ':'"),
        ("a.json", GOOD + '"etymon": {"format": 2}}', "3: the snapshot has format 2"),
        ("a.json", GOOD + '"etymon": {"format": 1, "ops": "aten"}}', "3: the header's 'ops'"),
        ("a.json", GOOD + '"etymon": {"format": 1, "yaml": ["\\u0000"]}}', "3: the header's"),
        pytest.param("a.json", "[" * 100000, " the JSON nests too deeply", id="deep-json"),
        ("a.yaml", "- func: f() -> ()\n  a: b: c", "2: mapping values are not allowed"),
        ("a.yaml", "- func: f() -> ()\n\0", "2: "),
        ("a.yaml", "- func: f() -> ()\n  op_api: [v2.3, v2.1]", "1: the range from v2.3 ends"),
        ("a.yaml", "- func: 'f()\n- a\n- b", "3: while scanning a quoted scalar at line 1, found"),
        ("a.yaml", "- a\n---\n- b", "2: expected a single document in the stream at line 1, but"),
        ("a.yaml", "", "1: found no 'func:' entry"),
        pytest.param(
            "a.yaml", "[" * 65 + "]" * 65, "1: the YAML nests deeper than 64", id="deep-yaml"
        ),
    ],
)
def test_a_file_that_cannot_be_read_names_its_line(command, name, text, message):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    done = command("api", "check", name, name)
    assert (done.status, done.out) == (2, "")
    assert done.err.startswith(f"etymon: error: {name}:{message}")
