"""``etymon audit`` on the dumps of stock mlir-opt, and on dumps in dialects that nobody has."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from random_mlir import make_module, make_pipeline

BEFORE, AFTER = "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"
TWINS = """
func.func @f(%x: f32) -> f32 {
  %a = math.sin %x : f32 loc("a"("net.py":1:0))
  %b = math.sin %x : f32 loc("b"("net.py":2:0))
  %c = math.cos %x : f32 loc("c"("net.py":3:0))
  %d = arith.addf %a, %b : f32 loc("d"("net.py":4:0))
  return %d : f32
}
func.func @g(%x: f32) -> f32 {
  %a = arith.negf %x : f32 loc("e"("net.py":5:0))
  %b = arith.negf %a : f32 loc("f"("net.py":6:0))
  %c = math.exp %b : f32 loc("g"("net.py":7:0))
  return %c : f32
}
"""
PIPELINE = "builtin.module(symbol-dce,func.func(cse,canonicalize),symbol-dce)"
LOST = [("cse", "b"), ("canonicalize", "e"), ("canonicalize", "f")]


@pytest.fixture
def dump(tool, command):
    """Runs mlir-opt in the folder of the test, and saves what it prints in the file log."""

    def run(*flags, text=TWINS, pipeline=PIPELINE):
        Path("in.mlir").write_text(text)
        flags = ["--mlir-print-debuginfo", f"--pass-pipeline={pipeline}", *flags]
        with Path("log").open("w") as log:
            subprocess.run(
                [tool("mlir-opt"), "in.mlir", *flags], stdout=log, stderr=log, check=True
            )
        return Path("log")

    return run


@pytest.fixture
def audit(command):
    def run(*arguments):
        done = command("audit", "--json", *arguments)
        assert done.status in (0, 1), done.err
        return json.loads(done.out)

    return run


def entries(report, kind="lost", key="node"):
    return [(each["pass"], entry[key]) for each in report["passes"] for entry in each[kind]]


def write_log(*dumps):
    """Takes the name of a pass and the IR after it, in turn."""
    header = "// -----// IR Dump After {0}Pass ({0}) //----- //\n{1}\n\n"
    pairs = zip(dumps[::2], dumps[1::2], strict=True)
    Path("log").write_text("".join(header.format(name, ir.strip()) for name, ir in pairs))
    return "log"


def kernel(*ops, name="@k", result="%r"):
    body = "".join(f"  {op}\n" for op in ops)
    return (
        f'npu.func {name}(%x: !npu.vec loc("k.npu":1:1)) {{\n{body}'
        f'  npu.return {result} : !npu.vec loc("k.npu":99:1)\n}} loc("k.npu":1:1)'
    )


@pytest.mark.parametrize("when", [[AFTER], [BEFORE], [BEFORE, AFTER]])
@pytest.mark.parametrize(
    "form",
    [
        [],
        ["--mlir-print-op-generic"],
        ["--mlir-print-local-scope"],
        ["--mlir-print-ir-module-scope", "--mlir-disable-threading"],
        ["--mlir-timing", "--mlir-print-value-users"],
    ],
)
def test_every_way_to_print_gives_the_same_findings(dump, audit, when, form):
    report = audit(dump(*when, *form))
    assert entries(report) == LOST
    assert entries(report, "dead") == [("cse", "c")]
    assert entries(report, "without_origin", "op") == entries(report, "undecided") == []
    names = [each["pass"] for each in report["passes"]]
    assert names == ["symbol-dce", "cse", "canonicalize", "symbol-dce"]


@pytest.mark.parametrize("when", [[AFTER], [BEFORE], [BEFORE, AFTER]])
def test_a_tree_of_files(dump, audit, when):
    pipeline = PIPELINE.replace("symbol-dce,", "symbol-dce," * 11)
    dump(*when, "--mlir-print-ir-tree-dir=tree", pipeline=pipeline)
    Path("tree/notes.txt").write_text("not IR")
    assert entries(audit("tree")) == LOST


def test_the_summary_and_the_status(dump, command):
    done = command("audit", dump(AFTER))
    assert done.status == 1
    assert done.out.splitlines() == [
        "etymon audit: findings in 2 of 4 passes",
        "  2. cse lost 1 origin and left 0 ops without one",
        "    lost: b (net.py:2), from math.sin in @f",
        "  3. canonicalize lost 2 origins and left 0 ops without one",
        "    lost: e (net.py:5), from arith.negf in @g",
        "    lost: f (net.py:6), from arith.negf in @g",
        "  1 origin was written off as dead",
        "  not checked: 1. symbol-dce: no dump shows the IR before it",
    ]
    assert "dead: c (net.py:3), from math.cos in @f" in command("audit", "log", "--all").out
    assert command("audit", dump(BEFORE, AFTER, pipeline="builtin.module(symbol-dce)")).status == 0


def test_the_input_stands_for_the_dump_before_the_first_pass(dump, audit, command):
    plain = "\n".join(line.split(" loc(")[0] for line in TWINS.splitlines())
    log = dump(AFTER, text=plain, pipeline="builtin.module(cse)")
    assert "nothing to compare" in command("audit", log).err
    assert entries(audit("in.mlir", log), key="line") == [("cse", 4)]


def test_a_baseline_excuses_only_what_it_has(dump, command):
    assert command("audit", dump(AFTER), "-o", "known.json").status == 1
    assert command("audit", "log", "--baseline", "known.json").status == 0
    more = TWINS.replace("%c = math.cos %x", "%c = math.sin %x").replace("%a, %b", "%c, %b")
    more = more.replace("return %d", "%e = arith.mulf %d, %a : f32\n  return %e")
    done = command("audit", dump(AFTER, text=more), "--baseline", "known.json")
    assert done.status == 1
    assert [line.strip() for line in done.out.splitlines() if "lost:" in line] == [
        "lost: c (net.py:3), from math.sin in @f"
    ]


def test_it_agrees_with_the_audit_in_process(dump, audit, run_tool):
    agreed = total = 0
    for seed in range(40):
        pipeline = make_pipeline(seed)
        ours = audit(dump(BEFORE, AFTER, text=make_module(seed), pipeline=pipeline))
        run_tool("etymon-opt", "in.mlir", f"--pass-pipeline={pipeline}", "--etymon-audit=a.json")
        theirs = json.loads(Path("a.json").read_text())
        found, true = Counter(entries(ours)), Counter(entries(theirs))
        assert {name for name, _ in found} <= {name for name, _ in true}, seed
        agreed += (found & true).total()
        total += true.total()
    assert total > 200
    assert agreed >= 0.95 * total


def test_a_dialect_that_nobody_has(audit, command):
    load = '%a = npu.load %x [stride 2] {mode = "fast"} : !npu.vec loc("load"("k.npu":2:1))'
    report = audit(
        write_log(
            "import",
            kernel(
                load,
                '%b = npu.mul %a, %a : !npu.vec loc("mul"("k.npu":3:1))',
                '%p = npu.probe %a : !npu.vec loc("probe"("k.npu":4:1))',
                '%r = npu.add %b, %x : !npu.vec loc("add"("k.npu":5:1))',
            ),
            "fuse",
            kernel(load, "%r = npu.mac %a, %a, %x : !npu.vec loc(unknown)"),
            "lower",
            kernel(load, "%r = hw.mac %a, %a, %x : !npu.vec loc(unknown)"),
        )
    )
    assert entries(report) == [("fuse", "mul"), ("fuse", "add")]
    assert entries(report, "without_origin", "op") == [("fuse", "npu.mac")]
    # Nothing says whether a probe has an effect, nor that lowering is to blame.
    assert entries(report, "undecided", "op") == [("fuse", "npu.probe"), ("lower", "hw.mac")]


def test_a_branch_that_may_never_run_is_undecided(dump, audit):
    text = """
    func.func @f(%x: f32) -> f32 {
      %true = arith.constant true loc("true")
      %only = math.cos %x : f32 loc("only")
      %r = scf.if %true -> f32 {
        %a = math.sin %x : f32 loc("taken")
        scf.yield %a : f32
      } else {
        %b = math.exp %only : f32 loc("other")
        scf.yield %b : f32
      } loc("if")
      return %r : f32
    }"""
    report = audit(dump(BEFORE, AFTER, text=text, pipeline="builtin.module(canonicalize)"))
    assert [node for _, node in entries(report)] == ["true", "if"]
    assert [node for _, node in entries(report, "undecided")] == ["only", "other"]


def test_ops_without_names_are_told_apart(audit, command):
    def initializer(number, *ops):
        store = f'  util.global.store %v, @g{number} : f32 loc("store{number}")\n'
        return "util.initializer {\n" + "".join(f"  {op}\n" for op in ops) + store + '} loc("m")'

    def make(number):
        return f'%v = npu.make : f32 loc("make{number}")'

    first, second = initializer(1, make(1)), initializer(2, make(2))
    module = "module {\n  " + f"{first}\n{second}".replace("\n", "\n  ") + '\n} loc("m")'
    bare = initializer(1, "%v = npu.make : f32 loc(unknown)")
    report = audit(write_log("hoist", module, "clean", second, "clean", bare))
    assert entries(report) == [("clean", "make1")]


def test_a_log_of_several_compiles(dump, audit):
    first = dump(AFTER).read_text()
    second = dump(AFTER, text=TWINS.replace("net.py", "other.py").replace('"b"', '"z"')).read_text()
    Path("log").write_text(first + first + second + first)
    lost = entries(audit("log"), key="file")
    assert Counter(lost) == {
        (name, file): count
        for name, count in (("cse", 1), ("canonicalize", 2))
        for file in ("net.py", "other.py")
    }


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.rstrip().encode(),
        lambda text: (
            b"caf\xe9 {\n" + text.replace("\n\n//", "\n\nwarning: slow {\nat 50%//").encode()
        ),
    ],
)
def test_logs_as_people_save_them(dump, audit, save):
    log = dump(AFTER)
    log.write_bytes(save(log.read_text()))
    assert entries(audit(log)) == LOST


def test_the_standard_input(dump):
    line = [sys.executable, "-m", "etymon", "audit", "-", "--json"]
    done = subprocess.run(line, input=dump(AFTER).read_bytes(), capture_output=True, check=False)
    assert (done.returncode, entries(json.loads(done.stdout))) == (1, LOST)


def test_a_log_that_is_cut_short_or_ends_in_a_failure(dump, audit):
    text = dump(AFTER, "--mlir-disable-threading").read_text()
    last = text.rindex("// -----// IR Dump")
    Path("log").write_text(text[: text.index("math.exp", last)])
    report = audit("log")
    assert entries(report) == LOST
    assert "is never closed" in report["passes"][-1]["unchecked"]
    failure = "// -----// IR Dump After Lower Failed (lower) //----- //\n<<INVALID>>\n"
    Path("log").write_text(text[:last] + failure)
    assert (audit("log")["passes"][-1] | {"anchor": 0})["unchecked"] == "it failed"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("", "there are no dumps of passes"),
        (TWINS, "there are no dumps of passes"),
        ("{ a log of something else", "it has no header of a dump, and is not MLIR: line 1"),
        ("// -----// IR Dump After A (a) //----- //\nmodule {\n}\n", "line 2 has no locations"),
        (
            "// -----// IR Dump After A (a) //----- //\nmodule {\n} loc(#no)\n",
            "'#no' is not defined",
        ),
    ],
)
def test_bad_input(command, text, message):
    if text is not None:
        Path("log").write_text(text)
    done = command("audit", "log")
    assert done.status == 2
    assert message in done.err


def test_text_from_a_dump_cannot_steer_the_terminal(command):
    gone = '%r = npu.add %x, %x : !npu.vec loc("\\1B[31m")'
    done = command("audit", write_log("a", kernel(gone), "b\x1b", kernel(result="%x")))
    assert done.status == 1
    assert "\x1b" not in done.out


def test_why_follows_a_line_through_the_passes(dump, command):
    pipeline = "builtin.module(func.func(cse,convert-math-to-llvm),symbol-dce)"
    dump(BEFORE, AFTER, "--mlir-print-ir-tree-dir=tree", pipeline=pipeline)
    assert command("why", "tree", "--line", "net.py:1").out.splitlines() == [
        "at the start",
        "  @f: math.sin",
        "2. convert-math-to-llvm",
        "  @f: math.sin -> llvm.intr.sin",
    ]
    log = dump(BEFORE, pipeline=pipeline)
    assert json.loads(command("why", log, "--node", "b", "--json").out)["steps"][1] == {
        "position": 1,
        "pass": "cse",
        "symbol": "f",
        "before": {"math.sin": 1},
        "after": {},
        "verdicts": ["lost"],
    }
    assert "the pass removed dead code" in command("why", log, "--node", "c").out
    assert "the nearest lines with ops are 3, 4, 5" in command("why", log, "--line", "net.py:9").err
    assert "holds many dumps" in command("why", log, "--op", "0").err
