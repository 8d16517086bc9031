"""Everyday Python gives CPython's results, side effects and exceptions, and leaks nothing."""

import collections
import contextlib
import enum
import gc
import math
import re
import sys
import textwrap
import traceback
import types
import warnings
from pathlib import Path

import numpy as np
import pytest

import etymon

SNIPPETS = (Path(__file__).parent / "Inputs/everyday.txt").read_text("utf-8").split("\n---\n")
Point = collections.namedtuple("Point", "x y")
Flag = enum.IntEnum("Flag", "ON")


def plain(v, by=2):
    return v * by


def failing(number):
    raise OSError(number)


def make_values():
    events, xs = [], [3, 1, 4, 1, 5, 9, 2, 6]

    @contextlib.contextmanager
    def manager(name, swallows=False):
        events.append(f"enter {name}")
        try:
            yield name
        except ZeroDivisionError:
            if not swallows:
                raise
        finally:
            events.append(f"exit {name}")

    text = "the quick fox and the dog"
    return {
        **{"n": 7, "x": 7.25, "big": 3**50, "nothing": None, "flag": Flag.ON, "point": Point(3, 4)},
        **{"xs": xs, "same": xs, "nested": {"list": xs}, "fs": [0.5, -2.25, 4.0], "empty": []},
        **{"text": text, "words": text.split(), "data": b"abc", "buffer": bytearray(b"ab")},
        **{"d": {"a": 1, "b": 2, "c": 3}, "thing": types.SimpleNamespace(size=1, spare=0)},
        **{"a": np.arange(6.0), "m": np.arange(12).reshape(3, 4), "events": events},
        **{"plain": plain, "failing": failing, "manager": manager},
    }


def observe(run, is_ours):
    """The result or the error with its lines, and the values afterwards."""
    values = make_values()
    try:
        outcome = repr(run(values))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [x.lineno for x in frames if x.filename.startswith("<snippet")]
        outcome = type(error).__name__, lines[-1] - (not is_ours)
    return outcome, repr({name: x for name, x in values.items() if not callable(x)})


def run_cpython(code, values):
    namespace = {"math": math, "np": np}
    text = f"def snippet({', '.join(values)}):\n{textwrap.indent(code, ' ')}"
    with warnings.catch_warnings(action="ignore"):
        exec(compile(text, "<snippet>", "exec"), namespace)
    return namespace["snippet"](**values)


def run_etymon(code, values):
    return etymon.inline(f"{code}\nreturn", locals={}, globals={}, quiet=True, **values)


def test_there_are_many_and_few_are_alike():
    assert len(set(SNIPPETS)) >= 150


@pytest.mark.parametrize("code", SNIPPETS, ids=[re.sub(r"\W+", "_", x)[:40] for x in SNIPPETS])
def test_a_snippet_does_what_cpython_does_and_leaks_nothing(code):
    expected = observe(lambda values: run_cpython(code, values), is_ours=False)
    assert observe(lambda values: run_etymon(code, values), is_ours=True) == expected

    def count_blocks():
        for _ in range(30):
            with contextlib.suppress(Exception):
                run_etymon(code, make_values())
        gc.collect(1)
        return sys.getallocatedblocks()

    # A class that is made anew fills caches, so one quiet round is enough.
    counts = [count_blocks() for _ in range(2)]
    while counts[-1] - counts[-2] >= 30 and len(counts) < 8:
        gc.collect()
        counts.append(count_blocks())
    assert counts[-1] - counts[-2] < 30


@etymon.jit
def juggle(token, table, mode):
    def wrap(value):
        return value, [token]

    pair = wrap(token)
    try:
        for key in (token, mode):
            table[key] = f"{pair!s:.1}"
            del table[key]
        if mode == 1:
            return pair[1][mode]
        return 1 // (mode - 2), pair
    except IndexError:
        return None
    finally:
        pair = None


@pytest.mark.parametrize("mode", [0, 1, 2], ids=["returns", "catches", "raises"])
def test_a_million_calls_leak_no_reference(mode):
    token, table = "token".upper(), {}

    def run(count):
        for _ in range(count):
            try:  # noqa: SIM105 - a context manager would double the time.
                juggle(token, table, mode)
            except ZeroDivisionError:
                pass
        gc.collect()
        return np.array([sys.getrefcount(token), sys.getrefcount(table), sys.getallocatedblocks()])

    before = run(100)
    assert (abs(run(1_000_000) - before) <= [0, 0, 100]).all()
