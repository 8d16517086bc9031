"""Sessions around torch.compile: their hook, their results and their folders."""

import gc
import multiprocessing
import resource
import signal
import subprocess
import sys
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch._dynamo import convert_frame

import etymon
from compiled import fresh_dynamo  # noqa: F401
from etymon._decompiler import decompile


def branching(x):
    y = x + 1
    if y.max() > 2:
        return y * 10
    return y - 10


def record(function, *inputs, backend="eager"):
    compiled = torch.compile(function, backend=backend)
    with etymon.CaptureSession() as session:
        for x in inputs:
            torch.testing.assert_close(compiled(x), function(x))
    return session


def unwrapped(module, inputs):
    return lambda *args: module(*args)


def destructive(module, inputs):
    run = torch.fx.GraphModule(module, torch.fx.Graph.__deepcopy__(module.graph, {}))
    module.graph.output_node().op = "broken"
    return run


@pytest.mark.parametrize("backend", ["eager", "aot_eager", "etymon", unwrapped, destructive])
def test_each_frame_has_a_result_with_any_backend(backend, place):
    session = record(branching, torch.tensor([0.0]), torch.tensor([5.0]), backend=backend)
    first, low, high = session.results
    assert (first.function_name, first.original_code) == ("branching", branching.__code__)
    assert first.dynamo_code.co_code != branching.__code__.co_code
    assert first.fn_globals is globals()
    assert first.graph_break_reason.startswith(f"{place(branching, 'y.max()')}: Data-dependent")
    assert any("L['x']" in guard and "size=[1]" in guard for guard in first.guards)
    assert "max" in first.graph_source
    assert ("sub" in low.graph_source, "mul" in high.graph_source) == (True, True)
    assert (low.graph_break_reason, high.graph_break_reason) == (None, None)
    for result in session.results:
        assert "branching" in result.function_name
        assert result.function_name in result.summary()
        assert len(result.programs) == (backend == "etymon")


def test_the_source_does_what_the_bytecode_does():
    results = record(branching, torch.tensor([0.0]), torch.tensor([5.0])).results
    assert [result.verified for result in results] == [True] * 3
    first = results[0]
    assert first.decompiled_source == decompile(first.dynamo_code).source
    function = types.FunctionType(decompile(first.dynamo_code).code, first.fn_globals)
    assert [function(torch.tensor([x])).item() for x in (0.0, 5.0)] == [-9, 60]


def test_a_line_leads_to_its_graph_and_its_tosa(place):
    _, result = record(branching, torch.tensor([5.0]), backend="etymon").results
    assert "return y * 10" in result.graph_source
    (program,) = result.programs
    ops = program.find(line=place(branching, "y * 10"))
    assert "tosa.mul" in [op.name for op in ops]
    assert {op.origins[0].source.function for op in ops} == {"branching"}
    assert program(torch.tensor([2.0])).item() == 20


def test_a_frame_without_a_graph(place, capsys):
    def function(x):
        print("first")
        return x + 1

    first, rest = record(function, torch.ones(1), backend="etymon").results
    assert (first.graph_source, first.programs) == (None, [])
    assert first.graph_break_reason.startswith(place(function, "print"))
    assert "print" in first.graph_break_reason
    assert rest.programs
    assert capsys.readouterr().out == "first\n" * 2


def test_each_recompile_has_its_own_guards():
    first, second = record(lambda x: x + 1, torch.ones(2), torch.ones(3), torch.ones(4)).results
    torch.compiler.reset()
    assert any("size=[2]" in guard for guard in first.guards)
    assert any("size=[None]" in guard for guard in second.guards)


def test_guards_outlast_a_reset_inside_the_session():
    with etymon.CaptureSession() as session:
        torch.compile(branching, backend="eager")(torch.ones(2))
        torch.compiler.reset()
        torch.compile(branching, backend="eager")(torch.ones(3))
    before, _, after, _ = session.results
    assert any("L['y']" in guard for guard in session.results[1].guards)
    assert not any("size=[3]" in guard for guard in before.guards)
    assert any("size=[3]" in guard for guard in after.guards)


def compile_one(number):
    namespace = {}
    exec(f"def f{number}(x): return x + {number}", namespace)
    assert torch.compile(namespace[f"f{number}"], backend="eager")(torch.ones(1)) == number + 1


def names(session):
    return [result.function_name for result in session.results]


def test_sessions_nest_and_can_be_entered_again():
    outer = etymon.CaptureSession()
    with outer:
        compile_one(1)
        with etymon.CaptureSession() as inner, outer:
            compile_one(2)
        compile_one(3)
    compile_one(4)
    with inner:
        compile_one(5)
    assert (names(outer), names(inner)) == (["f1", "f2", "f3"], ["f2", "f5"])
    assert not convert_frame._bytecode_hooks


@pytest.mark.parametrize("kind", [ValueError, KeyboardInterrupt])
def test_an_exception_passes_and_the_hook_goes(kind):
    with pytest.raises(kind), etymon.CaptureSession() as session:
        compile_one(1)
        raise kind
    assert not convert_frame._bytecode_hooks
    assert names(session) == ["f1"]


def test_results_are_a_copy_and_can_be_cleared():
    with etymon.CaptureSession() as session:
        compile_one(1)
        session.results.clear()
        kept = session.results
        session.clear()
        compile_one(2)
    assert ([result.function_name for result in kept], names(session)) == (["f1"], ["f2"])


def test_threads_open_sessions_while_others_compile():
    def work(number):
        with etymon.CaptureSession() as session:
            compile_one(number)
        return f"f{number}" in names(session)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))
    assert not convert_frame._bytecode_hooks


@pytest.mark.parametrize("backend", ["eager", "etymon"])
def test_a_session_keeps_no_tensor_alive(backend):
    model, x = torch.nn.Sequential(torch.nn.Linear(2, 2)), torch.ones(2)
    session = record(model, x, backend=backend)
    references = [weakref.ref(value) for value in (x, model, model[0].weight)]
    del model, x
    gc.collect()
    assert [reference() for reference in references] == [None] * 3
    assert session.results[0].guards


def test_without_torch_the_error_says_what_to_install():
    script = (
        "import sys; sys.modules['torch'] = None\nimport etymon\nwith etymon.CaptureSession(): 0"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    last = done.stderr.splitlines()[-1]
    assert last == "ImportError: etymon.CaptureSession needs PyTorch: pip install torch"


def test_the_folder_holds_everything(tmp_path, place):
    session = record(branching, torch.tensor([5.0]), backend="etymon")
    session.save(tmp_path / "a" / "b")
    first, rest, index = sorted((tmp_path / "a" / "b").iterdir())
    assert (first.name, index.name) == ("00-branching", "index.txt")
    assert rest.name in index.read_text()
    files = {file.name: file.read_text() for file in first.iterdir()}
    result = session.results[0]
    assert files.pop("decompiled.py").strip() == result.decompiled_source.strip()
    assert files.pop("graph.py").strip() == result.graph_source.strip()
    assert files.pop("guards.txt").splitlines() == result.guards
    assert files.pop("graph-break.txt").strip() == result.graph_break_reason
    assert files.pop("summary.txt").strip() == result.summary()
    assert "__compiled_fn" in files.pop("dynamo-bytecode.txt")
    assert "__compiled_fn" not in files.pop("original-bytecode.txt")
    assert list(files) == ["program-0.mlir"]
    assert etymon.load(first / "program-0.mlir").find(line=place(branching, "x + 1"))


@pytest.mark.parametrize("name", ["<lambda>", "../../up", "größe", "é" * 300, "a\0b\n"])
def test_a_function_name_stays_inside_the_folder(name, tmp_path):
    function = types.FunctionType((lambda x: x + 1).__code__.replace(co_name=name), globals())
    record(function, torch.ones(1)).save(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    (summary,) = tmp_path.glob("out/00-*/summary.txt")
    assert summary.read_text("utf-8").startswith(name)


def test_saving_replaces_nothing(tmp_path):
    (tmp_path / "index.txt").write_text("mine")
    session = record(branching, torch.ones(1))
    for path in (tmp_path, tmp_path / "index.txt", tmp_path / "index.txt" / "below"):
        with pytest.raises(etymon.EtymonError, match=f"cannot write '{path}'"):
            session.save(path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("exists", [False, True])
def test_a_save_that_fails_or_is_killed_leaves_nothing_half_written(exists, tmp_path):
    session, folder = record(branching, torch.ones(1)), tmp_path / "out"
    if exists:
        folder.mkdir()

    def save_with_small_files(reaction):
        signal.signal(signal.SIGXFSZ, reaction)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))
        with pytest.raises(etymon.EtymonError, match="File too large"):
            session.save(folder)

    def run_child(reaction):
        context = multiprocessing.get_context("fork")
        child = context.Process(target=save_with_small_files, args=(reaction,))
        child.start()
        child.join(60)
        return child.exitcode

    assert run_child(signal.SIG_IGN) == 0
    assert list(tmp_path.rglob("*")) == [folder] * exists
    assert run_child(signal.SIG_DFL) == -signal.SIGXFSZ
    assert folder.exists() == exists
    assert not list(folder.glob("[!.]*"))
    session.save(folder)
    assert (folder / "index.txt").exists()
    assert not list(tmp_path.rglob(".*"))
