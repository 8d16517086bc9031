"""``etymon.timeit``."""

from __future__ import annotations

import ast
import gc
import importlib
import sys
import time
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

from etymon._errors import EtymonError
from etymon._snippets import places, units
from etymon._snippets.inline import Snippet, check_code, check_namespace
from etymon._snippets.jit import Function
from etymon._snippets.units import Options, SnippetUnit, Unit
from etymon._snippets.values import look_up

TARGET_SECONDS = 0.2
# Ends the search for a count if the timer does not follow the clock.
_MAX_WALL_SECONDS = 2.0


def timeit(
    code: str,
    /,
    setup: str | Callable[[], object] | None = None,
    *,
    repeat: int = 9,
    timer: Callable[[], float] = time.perf_counter,
    globals: Mapping[str, Any] | None = None,
    import_module: str | None = None,
    options: Mapping[str, Any] | None = None,
    **values: Any,
) -> tuple[list[float], int]:
    """Times compiled ``code``. Returns the seconds a loop for each repeat, and the loop count.

    ``setup`` runs once, untimed, as ordinary Python, and ``code`` sees the names that it binds.
    The functions that it defines are compiled. ``code`` also sees the public names of the module
    ``import_module``. ``timer`` gives seconds as a float, or nanoseconds as an int.
    """
    if not isinstance(repeat, int) or repeat < 1:
        raise EtymonError(f"repeat must be a positive int, not {repeat!r}")
    check_namespace("globals", globals)
    unit = SnippetUnit(check_code(code), Options.read(options))
    unit.is_timed = True
    caller = sys._getframe(1)
    outer = {**caller.f_globals, **caller.f_locals} if globals is None else globals
    members = vars(importlib.import_module(import_module)) if import_module else {}
    namespace = {**outer, **{k: x for k, x in members.items() if k[:1] != "_"}, **values}
    _run_setup(setup, namespace, unit.options)
    snippet, given = Snippet(unit, unit.names), [look_up(name, namespace) for name in unit.names]

    def measure(loops: int) -> float:
        start = timer()
        snippet._repeat(given, loops)
        elapsed = timer() - start
        return elapsed / 1e9 if hasattr(elapsed, "__index__") else float(elapsed)

    was_collecting = gc.isenabled()
    gc.disable()
    try:
        snippet._repeat(given, 1)
        loops = _choose_loops(measure)
        return [measure(loops) / loops for _ in range(repeat)], loops
    finally:
        if was_collecting:
            gc.enable()


def _run_setup(
    setup: str | Callable[[], object] | None, namespace: dict[str, Any], options: Options
) -> None:
    if not isinstance(setup, str) and callable(setup):
        setup()
    elif setup is not None:
        with Unit(check_code(setup), options, "<setup>").placing_errors():
            tree = units.parse(setup)
        file = places.publish(setup)
        exec(compile(tree, file, "exec", dont_inherit=True), namespace)
        for node in tree.body:
            function = namespace.get(node.name) if isinstance(node, ast.FunctionDef) else None
            code = function.__code__ if isinstance(function, FunctionType) else None
            # The name may have been given to something else since.
            if function and code and (code.co_filename, code.co_firstlineno) == (file, node.lineno):
                namespace[code.co_name] = Function(function, options, setup, node)


def _choose_loops(measure: Callable[[int], float]) -> int:
    loops = 1
    while True:
        start = time.perf_counter()
        seconds = measure(loops)
        if seconds >= TARGET_SECONDS:
            return loops
        if time.perf_counter() - start > _MAX_WALL_SECONDS:
            if seconds <= 0:
                raise EtymonError("the timer does not advance")
            return loops
        # Aims a little beyond the target, so that noise seldom calls for another round.
        factor = min(1.2 * TARGET_SECONDS / seconds, 10) if seconds > 0 else 10
        loops = max(int(loops * factor), loops + 1)
