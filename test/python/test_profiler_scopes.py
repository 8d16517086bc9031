"""Scopes and sessions."""

import asyncio
import inspect
import json
import math
import os
import random
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType

import hatchet
import numpy as np
import pytest
import torch

from etymon import EtymonError, capture, profiler
from etymon.profiler import (
    cpu_timed_scope,
    enter_scope,
    enter_state,
    exit_scope,
    exit_state,
    scope,
    state,
)
from profiles import finish, in_empty_folder, read_trace, read_tree  # noqa: F401

ONE = {"n": 1}


def mark(name):
    with scope(name, ONE):
        pass


def run_python(code):
    command = [sys.executable, "-c", f"from etymon.profiler import *\n{code}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_metrics_add_up_by_kind():
    profiler.start("p")
    for step in (1, 2, 3):
        metrics = {"bytes (B)": step, "loss": step / 2, "own(exc)": step, "last (pty)": step}
        with scope("outer"), scope("inner", metrics):
            pass
    nodes = finish()
    assert nodes == {"outer": {}, "outer/inner": {"bytes (B)": 6, "loss": 3.0, "own": 6, "last": 3}}
    assert type(nodes["outer/inner"]["bytes (B)"]) is int


def test_numbers_of_any_size_and_from_numpy():
    profiler.start("p")
    metrics = {"exact": 2**60 + 1, "wide": 2**62, "vast": 10**30, "most": 1e308}
    metrics |= {"i": np.int16(3), "f": np.float32(0.5)}
    for _ in range(2):
        with scope("s", MappingProxyType(metrics)):
            pass
    expected = {"exact": 2**61 + 2, "wide": 2.0**63, "vast": 2e30, "most": sys.float_info.max}
    assert finish()["s"] == expected | {"i": 6, "f": 1.0}


@pytest.mark.parametrize(
    ("metrics", "error", "message"),
    [
        ({"cpu_time": 1}, ValueError, "'cpu_time' has a reserved name"),
        ({"cpu_time (ns)(exc)": 1}, ValueError, "reserved"),
        ({"name": 1}, ValueError, "reserved"),
        ({"(exc)": 1}, ValueError, "has no name"),
        ({"x": math.nan}, ValueError, "'x' must be finite"),
        ({"x": 10**400}, ValueError, "'x' must be finite"),
        ({"x": [1, math.inf]}, ValueError, "'x' must be finite"),
        ({"x": b"1"}, TypeError, "'x' must be a number, a list of numbers or a str, not bytes"),
        ({"x": None}, TypeError, "not NoneType"),
        ({"x": [1, "2"]}, TypeError, "the list of the metric 'x' must hold numbers, not str"),
        ({"x": np.eye(2)}, TypeError, "must hold numbers, not list"),
        ({1: 1}, TypeError, "the name of a metric must be a str, not int"),
        ([1], TypeError, "metrics must be a dict, not list"),
    ],
)
def test_bad_metrics_are_refused_and_change_no_scope(metrics, error, message):
    for kind in (scope, cpu_timed_scope):
        with pytest.raises(error, match=message):
            kind("s", metrics)
    profiler.start("p")
    with pytest.raises(error, match=message):
        enter_scope("refused", metrics=metrics)
    entered = enter_scope("s")
    with pytest.raises(error, match=message):
        exit_scope(metrics=metrics)
    assert exit_scope("s") == entered
    assert finish() == {"s": {}}


def test_names_stay_text():
    names = ['"}]\\', "línea\n\0</script>", ""]
    profiler.start("p")
    profiler.start("p", data="trace")
    for name in names:
        with scope("in"), scope(name, {name + "m": 1}):
            pass
    assert finish() == {"in": {}} | {f"in/{name}": {name + "m": 1} for name in names}
    assert {event["name"] for event in read_trace()} == {"in", *names}
    with pytest.raises(TypeError, match="the name of a scope must be a str, not function"):
        scope(mark)


def test_cpu_time_is_wall_time():
    profiler.start("p")
    start = time.perf_counter_ns()
    with scope("plain"), cpu_timed_scope("outer", ONE), cpu_timed_scope("inner"):
        time.sleep(0.02)
    elapsed = time.perf_counter_ns() - start
    nodes = finish()
    outer, inner = nodes["plain/outer"], nodes["plain/outer/inner"]
    assert 2e7 <= inner["cpu_time (ns)"] <= outer["cpu_time (ns)"] <= elapsed
    assert (nodes["plain"], outer["n"]) == ({}, 1)


def test_enter_and_exit_give_the_id_and_check_the_name():
    profiler.start("p")
    outer, inner = enter_scope("a", metrics=ONE), enter_scope("b")
    assert outer != inner
    with pytest.raises(ValueError, match="the scope 'a': the innermost one is 'b'"):
        exit_scope("a")
    assert (exit_scope("b"), exit_scope(metrics={"n": 2, "m": 0.5})) == (inner, outer)
    assert finish() == {"a": {"n": 3, "m": 0.5}, "a/b": {}}


def test_a_scope_entered_while_off_is_not_recorded():
    assert (enter_scope("a"), exit_scope("other"), enter_scope("b")) == (None, None, None)
    with scope("block"):
        profiler.start("p")
    assert exit_scope("b") is None
    assert finish() == {}


def test_no_scope_outlives_the_last_session():
    profiler.start("first")
    enter_scope("manual", metrics=ONE)
    with scope("block", ONE):
        profiler.finalize()
        profiler.start("p")
        mark("later")
    assert exit_scope("another") is None
    assert read_tree("first") == {"manual": ONE, "manual/block": ONE}
    assert finish() == {"later": ONE}


def test_a_recursive_function_nests_and_closes_each_scope_once():
    @cpu_timed_scope("f", ONE)
    def factorial(n):
        """Multiplies."""
        return n * factorial(n - 1) if n else 1

    profiler.start("p")
    assert (factorial(3), factorial.__name__, factorial.__doc__) == (6, "factorial", "Multiplies.")
    mark("after")
    nodes = finish()
    paths = ["f", "f/f", "f/f/f", "f/f/f/f"]
    assert {path: each["n"] for path, each in nodes.items()} == dict.fromkeys([*paths, "after"], 1)
    times = [nodes[path]["cpu_time (ns)"] for path in paths]
    assert times == sorted(times, reverse=True)


def test_methods_of_each_kind_are_decorated():
    class Owner:
        plain = scope("plain", ONE)(lambda self: self)
        static = scope("static", ONE)(staticmethod(lambda x: x))
        of_class = scope("class", ONE)(classmethod(lambda cls: cls))

    profiler.start("p")
    owner = Owner()
    assert (owner.plain(), owner.static(2), owner.of_class()) == (owner, 2, Owner)
    assert finish() == {"plain": ONE, "static": ONE, "class": ONE}


def test_an_exception_closes_scopes_and_those_entered_inside():
    @scope("function", ONE)
    def fail():
        enter_scope("forgotten", metrics=ONE)
        raise KeyError

    profiler.start("p")
    enter_scope("outer")
    with pytest.raises(KeyError), cpu_timed_scope("block"):
        fail()
    exit_scope("outer")
    mark("after")
    nodes = finish()
    assert nodes.pop("outer/block")["cpu_time (ns)"] > 0
    inside = dict.fromkeys(["outer/block/function", "outer/block/function/forgotten"], ONE)
    assert nodes == {"outer": {}, "after": ONE} | inside


def test_eight_threads_have_a_stack_each():
    shared, barrier = scope("shared", ONE), threading.Barrier(8)

    def work(number):
        for _ in range(50):
            entered = enter_scope(f"t{number}")
            with shared:
                barrier.wait(60)
                mark("leaf")
            assert exit_scope(f"t{number}") == entered
        return threading.get_native_id()

    profiler.start("p")
    profiler.start("p", data="trace")
    with scope("main"), ThreadPoolExecutor(8) as pool:
        threads = list(pool.map(work, range(8)))
    expected = {"main": {}}
    for top in (f"t{number}" for number in range(8)):
        expected |= {top: {}, f"{top}/shared": {"n": 50}, f"{top}/shared/leaf": {"n": 50}}
    assert finish() == expected
    leaves = Counter((e["tid"], e["path"]) for e in read_trace() if e["name"] == "leaf")
    assert leaves == {(thread, f"t{n}/shared/leaf"): 50 for n, thread in enumerate(threads)}


def test_a_block_may_end_on_another_thread():
    def stream():
        with scope("stream", ONE):
            yield

    profiler.start("p")
    steps = stream()
    next(steps)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(list, steps).result()
    mark("after")
    assert finish() == {"stream": ONE, "after": ONE}


def test_a_generator_is_in_its_scope_only_while_it_runs():
    @scope("generator", ONE)
    def echo():
        with scope("held"):
            try:
                mark((yield 1))
                yield 2
            except KeyError:
                mark("caught")
        return "result"

    profiler.start("p")
    profiler.start("p", data="trace")
    steps, abandoned = echo(), echo()
    assert inspect.isgeneratorfunction(echo) and next(steps) == next(abandoned) == 1
    mark("between")
    assert steps.send("sent") == 2
    with pytest.raises(StopIteration, match="result"):
        steps.throw(KeyError())
    abandoned.close()
    mark("after")
    marks = ["between", "after", "generator/held/sent", "generator/held/caught"]
    assert finish() == {"generator": {"n": 2}, "generator/held": {}} | dict.fromkeys(marks, ONE)
    assert {event["path"] for event in read_trace()} == set(read_tree())


def test_tasks_that_take_turns_do_not_nest():
    @scope("numbers", ONE)
    async def numbers():
        for number in range(2):
            await asyncio.sleep(0)
            mark("made")
            yield number

    @cpu_timed_scope("task")
    async def task(name):
        with scope(name):
            await asyncio.sleep(0.01)
            return [(mark("used"), number)[1] async for number in numbers()]

    async def main():
        cancelled = asyncio.create_task(task("c"))
        await asyncio.sleep(0)
        cancelled.cancel()
        return await asyncio.gather(task("a"), task("b"))

    profiler.start("p")
    assert inspect.iscoroutinefunction(task) and inspect.isasyncgenfunction(numbers)
    assert asyncio.run(main()) == [[0, 1], [0, 1]]
    nodes = finish()
    assert nodes.pop("task")["cpu_time (ns)"] >= 2e7
    inside = {"": {}, "/used": {"n": 2}, "/numbers": ONE, "/numbers/made": {"n": 2}}
    assert nodes == {"task/c": {}} | {
        f"task/{name}{path}": metrics for name in "ab" for path, metrics in inside.items()
    }


def test_a_block_that_awaits_holds_only_its_own_task_and_those_that_it_starts():
    shared = scope("shared", ONE)

    async def task(name, turns):
        with scope(name), shared:
            entered = enter_scope("manual")
            for _ in range(turns):
                await asyncio.sleep(0)
                mark("step")
            assert exit_scope("manual") == entered
        mark(f"after {name}")

    async def main():
        earlier = asyncio.create_task(task("earlier", 2))
        with scope("batch"):
            await asyncio.gather(task("a", 1), task("b", 3))
            later = asyncio.create_task(task("later", 1))
        await asyncio.gather(earlier, later)

    profiler.start("p")
    profiler.start("p", data="trace")
    with scope("run"):
        asyncio.run(main())
    expected = {"run": {}, "run/batch": {}}
    for path, turns in {"earlier": 2, "batch/a": 1, "batch/b": 3, "later": 1}.items():
        outer, _, name = f"run/{path}".rpartition("/")
        inside = {"": {}, "/shared": ONE, "/shared/manual": {}, "/shared/manual/step": {"n": turns}}
        expected |= {f"run/{path}{rest}": metrics for rest, metrics in inside.items()}
        expected[f"{outer}/after {name}"] = ONE
    assert finish() == expected
    assert {event["path"] for event in read_trace()} == set(expected)


@pytest.mark.parametrize("seed", range(10))
def test_sessions_are_independent(seed):
    """Random steps, beside a model of what each session must hold."""
    rng, stack = random.Random(seed), []
    names, active, expected = {}, set(), {}
    profiler.deactivate(profiler.start("paused"))
    for step in range(300):
        action, session = rng.randrange(12), rng.choice([*names, None])
        if action == 0:
            session = profiler.start(f"s{step}")
            names[session], expected[session] = f"s{step}", Counter()
            active.add(session)
        elif action < 6:
            stack.append(rng.choice("ab"))
            enter_scope(stack[-1], metrics=ONE)
            for each in active:
                expected[each]["/".join(stack)] += 1
        elif action < 10 and stack:
            exit_scope(stack.pop())
        elif session in active:
            profiler.deactivate(session)
            active.remove(session)
        elif session is not None and action == 10:
            profiler.activate(session)
            active.add(session)
        elif session is not None:
            profiler.finalize(session)
            nodes = read_tree(names.pop(session))
            assert {path: each["n"] for path, each in nodes.items() if each} == expected[session]
    profiler.finalize()
    for session, name in names.items():
        assert {path: m["n"] for path, m in read_tree(name).items() if m} == expected[session]
    assert read_tree("paused") == {}


def test_bad_sessions_are_refused():
    with pytest.raises(ValueError, match="data must be 'tree' or 'trace', not 'flame'"):
        profiler.start("p", data="flame")
    with pytest.raises(EtymonError, match=r"'none/p\.hatchet': its folder does not exist"):
        profiler.start("none/p")
    session = profiler.start("p")
    assert profiler.start(Path("p").absolute()) == session
    for function in (profiler.activate, profiler.deactivate, profiler.finalize):
        with pytest.raises(ValueError, match=f"there is no session {session + 1}"):
            function(session + 1)
    profiler.finalize(session)
    profiler.finalize(session)
    with pytest.raises(ValueError, match=f"session {session} has ended"):
        profiler.activate(session)


def test_a_file_that_cannot_be_written_loses_nothing():
    os.mkdir("gone")
    session = profiler.start("gone/p")
    profiler.start("p")
    mark("kept")
    os.rmdir("gone")
    with pytest.raises(EtymonError, match=rf"cannot write '.*gone/p.hatchet'.*\({session}\)"):
        profiler.finalize()
    assert enter_scope("off") is None
    os.mkdir("gone")
    os.chdir("gone")
    profiler.finalize(session)
    assert read_tree("p") == read_tree("../p") == {"kept": ONE}
    assert os.listdir() == ["p.hatchet"]


def test_a_forked_child_starts_afresh_and_exit_writes_what_is_open():
    done = run_python("""
import os, sys
parent = start("p")
with scope("parent", {"n": 1}):
    if os.fork() == 0:
        assert enter_scope("off") is None
        finalize(parent)
        start("child")
        enter_scope("own", metrics={"n": 1})
        sys.exit()
    assert os.wait()[1] == 0 and not os.path.exists("p.hatchet")
""")
    assert (done.returncode, done.stderr) == (0, "")
    assert (read_tree("p"), read_tree("child")) == ({"parent": ONE}, {"own": ONE})


def test_scopes_nest_to_any_depth():
    profiler.start("p")
    for _ in range(100_000):
        enter_scope("deep")
    profiler.finalize()
    assert Path("p.hatchet").read_text().count('"deep"') == 100_000


def test_a_long_trace_keeps_every_event():
    profiler.start("p", data="trace")
    step, count = scope("s"), 2**21 + 3
    for _ in range(count):
        with step:
            pass
    profiler.finalize()
    trace = Path("p.chrome_trace")
    assert trace.read_bytes().count(b'"ph"') == count
    trace.unlink()


def test_a_worker_process_writes_its_session_when_it_ends():
    done = run_python("""
import multiprocessing
def work():
    start("child")
    enter_scope("own", metrics={"n": 1})
multiprocessing.get_context("fork").Process(target=work).start()
""")
    assert (done.returncode, done.stderr) == (0, "")
    assert read_tree("child") == {"own": ONE}


def read_root():
    return json.loads(Path("p.hatchet").read_text())[0]["metrics"]


def test_text_stays_text_and_keeps_its_last_value():
    profiler.start("p")
    profiler.start("p", data="trace")
    texts = ["first", '"é\0\n', "007"]
    for text in texts:
        with scope("s", dict.fromkeys(["a", "b (pty)", "c (exc)", "d (inc)"], text)):
            pass
    assert finish() == {"s": dict.fromkeys("abcd", "007")}
    assert [event["args"]["metrics"]["a"] for event in read_trace()] == texts


def test_lists_add_up_by_element():
    profiler.start("p")
    metrics = {"list": [2**60 + 1, 0.25], "tuple": (1,), "empty": [], "array": np.arange(3)}
    metrics |= {"tensor": torch.tensor([0.5, 2]), "scalar": torch.tensor(4)}
    for size in (1, 2):
        with scope("s", metrics | {"shape (pty)": [7] * size}):
            pass
    expected = {"list": [2**61 + 2, 0.5], "tuple": [2], "empty": [], "array": [0, 2, 4]}
    assert finish()["s"] == expected | {"tensor": [1, 4], "scalar": 8, "shape": [7, 7]}


def test_viewers_sum_only_inclusive_numbers():
    profiler.start("p")
    others = {"own (exc)": 1, "last (pty)": 1, "text": "t", "list": [1, 2]}
    with scope("a", {"n (inc)": 2, "mixed": 1}), scope("b", ONE | others | {"mixed": "t"}):
        pass
    profiler.finalize()
    assert read_root() == {"n": 0}
    frame = hatchet.GraphFrame.from_literal(json.loads(Path("p.hatchet").read_text())[:1])
    frame.update_inclusive_columns()
    rows = frame.dataframe.set_index("name")
    assert (rows["n (inc)"]["ROOT"], rows["text"]["b"], rows["list"]["b"]) == (3, "t", [1, 2])


def test_exclusive_metrics_leave_the_root_empty():
    profiler.start("p")
    with scope("a", {"x (exc)": 1}), scope("b", {"y (exc)": "2"}):
        pass
    assert (finish(), read_root()) == ({"a": {"x": 1}, "a/b": {"y": "2"}}, {})


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (1, "1", "a number in this scope, not text"),
        ("1", 1, "text in this scope, not a number"),
        ([1], 1, "a list of 1 in this scope, not a number"),
        ([1, 2], [1, 2, 3], "a list of 2 in this scope, not a list of 3"),
    ],
)
def test_values_that_cannot_be_added_are_refused(first, second, message):
    session = profiler.start("p")
    enter_scope("s", metrics={"x": first})
    with pytest.raises(ValueError, match=f"the metric 'x' is {message}"):
        exit_scope(metrics={"x": second})
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match=message):
        pool.submit(enter_scope, "s", metrics={"x": second}).result()
    exit_scope("s")
    with pytest.raises(ValueError, match=message), scope("s", {"x": second}):
        pass
    profiler.deactivate(session)
    profiler.start("other")
    with scope("s", {"x": second}):
        pass
    assert (finish(), read_tree("other")) == ({"s": {"x": first}}, {"s": {"x": second}})


def test_a_state_ends_each_path():
    profiler.start("p")
    profiler.start("p", data="trace")
    with scope("a", ONE):
        enter_state("replaced")
        enter_state("warm")
        with scope("b", ONE):
            mark("c")
    mark("d")
    with scope("e"):
        exit_state()
        exit_state()
        mark("f")
    filled = {path for path, metrics in finish().items() if metrics == ONE}
    assert filled == {"a", "a/b/warm", "a/b/c/warm", "d/warm", "e/f"}
    states = {event["path"]: event["args"].get("state") for event in read_trace()}
    assert states == dict.fromkeys(["a", "e/f"]) | dict.fromkeys(["a/b", "a/b/c", "d", "e"], "warm")


def test_a_block_restores_the_state_around_it():
    @state("inner")
    def fail():
        exit_state()
        mark("a")
        enter_state("forgotten")
        raise KeyError

    profiler.start("p")
    enter_state("outer")
    with pytest.raises(KeyError):
        fail()
    mark("b")
    profiler.finalize()
    assert read_tree() == {"a": {}, "a/inner": ONE, "b": {}, "b/outer": ONE}
    with state("while off"):
        profiler.start("p")
        mark("c")
    assert finish() == {"c": ONE}
    with pytest.raises(TypeError, match="the name of a state must be a str, not int"):
        state(1)


def test_threads_and_tasks_have_a_state_each():
    async def task(name):
        with state(name):
            await asyncio.sleep(0)
            mark("step")

    async def main():
        await asyncio.gather(task("a"), task("b"))

    profiler.start("p")
    asyncio.run(main())
    with state("main"), ThreadPoolExecutor(1) as pool:
        pool.submit(mark, "thread").result()
    assert finish() == {"step": {}, "step/a": ONE, "step/b": ONE, "thread": ONE}


def test_kernels_are_filed_under_the_state():
    x = torch.ones(4)
    program = capture(torch.nn.Tanh(), (x,))
    profiler.start("p")
    profiler.start("p", data="trace")
    with state("warm"), scope("step"):
        program(x)
    timed = [path for path, metrics in finish().items() if "time (ns)" in metrics]
    assert timed and all(path.startswith("step/warm/") for path in timed)
    assert {e["args"]["state"] for e in read_trace() if e["cat"] == "kernel"} == {"warm"}


def test_depth_counts_the_open_scopes_of_a_session():
    depth = profiler.context.depth
    assert depth() is None
    first = profiler.start("p")
    assert depth(first) == 0
    with scope("a"), state("no level"), ThreadPoolExecutor(1) as pool:
        second = profiler.start("second")
        enter_scope("b")
        assert (depth(first), depth(second), pool.submit(depth, first).result()) == (2, 1, 0)
        exit_scope()
        assert depth(first) == 1
        profiler.finalize()
        assert depth(profiler.start("third")) == 0
    with pytest.raises(ValueError, match=f"session {first} has ended"):
        depth(first)
    with pytest.raises(ValueError, match="there is no session -1"):
        depth(-1)


def test_profile_records_calls_and_nothing_between_them():
    @profiler.profile(name="p")
    def countdown(n):
        """Fails below zero."""
        if n < 0:
            raise KeyError
        result = countdown(n - 1) if n else "done"
        mark("inside")
        return result

    assert (countdown(2), countdown.__doc__) == ("done", "Fails below zero.")
    mark("between")
    with pytest.raises(KeyError):
        countdown(-1)
    mark("between")
    countdown(0)
    assert finish() == {"inside": {"n": 4}}
    profiler.profile(mark)("default")
    profiler.profile(profiler.finalize)()
    assert read_tree(profiler.DEFAULT_PROFILE_NAME) == {"default": ONE}
    with pytest.raises(TypeError, match="profile decorates a function, not str"):
        profiler.profile("p")
    with pytest.raises(ValueError, match="data must be"):
        profiler.profile(data="flame")


def test_profile_lasts_to_the_last_step():
    traced = profiler.profile(name="p", data="trace")

    @traced
    def generator():
        yield
        mark("generator")

    @traced
    async def coroutine():
        await asyncio.sleep(0)
        mark("coroutine")

    @traced
    async def stream():
        yield 1
        mark("stream")

    async def main():
        await coroutine()
        return [item async for item in stream()]

    assert (list(generator()), asyncio.run(main())) == ([None], [1])
    mark("after")
    profiler.finalize()
    assert [event["name"] for event in read_trace()] == ["generator", "coroutine", "stream"]


@pytest.mark.parametrize(("value", "files"), [("1", []), ("0", ["p.hatchet"])])
def test_the_environment_disables_sessions(monkeypatch, value, files):
    monkeypatch.setenv("ETYMON_PROFILER_DISABLE", value)
    session = profiler.start("p")
    profiler.profile(mark, name="p")("s")
    assert (session is None) == (profiler.data.get(session) is None) == (not files)
    profiler.finalize(session)
    assert os.listdir() == files


def test_phases_are_read_and_cleared_one_by_one():
    data, session = profiler.data, profiler.start("p")

    def get_names():
        roots = [data.get(session, phase)[0] for phase in range(4)]
        return ["".join(child["frame"]["name"] for child in root["children"]) for root in roots]

    for phase, name in enumerate("abc"):
        mark(name)
        assert not data.is_phase_complete(session, phase)
        assert data.advance_phase(session) == phase + 1
        assert data.is_phase_complete(session, phase)
    mark("d")
    profiler.deactivate(session, flushing=True)
    assert get_names() == ["a", "b", "c", "d"]
    data.clear(session, 1)
    assert get_names() == ["a", "", "c", "d"]
    data.clear(session, 3, clear_up_to_phase=True)
    assert get_names() == [""] * 4
    for function in (data.get, data.get_msgpack, data.clear):
        with pytest.raises(ValueError, match=f"session {session} has no phase 4"):
            function(session, 4)
    profiler.activate(session)
    mark("e")
    last = data.get(session, 3)
    assert finish() == {"e": ONE}
    assert last == json.loads(Path("p.hatchet").read_text())
    with pytest.raises(ValueError, match="has ended"):
        data.get(session)


def test_messagepack_keeps_each_value_exact():
    session = profiler.start("p")
    with scope("s", {"x": [2**60 + 1, 0.1, 2.0**63], "y": "1"}):
        pass
    numbers = struct.pack(">BQBdBd", 0xCF, 2**60 + 1, 0xCB, 0.1, 0xCB, 2.0**63)
    packed = profiler.data.get_msgpack(session)
    assert packed.startswith(b"\x92\x83\xa8children\x91") and packed.endswith(b"\x80")
    assert b"\xa7metrics\x82\xa1x\x93" + numbers + b"\xa1y\xa11" in packed


def test_a_tree_too_deep_to_return_is_refused():
    session = profiler.start("p")
    for _ in range(401):
        enter_scope("deep")
    with pytest.raises(ValueError, match="nest more than 400 deep"):
        profiler.data.get_msgpack(session)
