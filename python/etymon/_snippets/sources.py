"""The text that a Python function was compiled from."""

from __future__ import annotations
import __future__

import ast
import inspect
import linecache
import os
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType

from etymon._snippets.errors import Refusal


def _find_process_start() -> float:
    with suppress(OSError):
        ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
        boot = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
        return boot + ticks / os.sysconf("SC_CLK_TCK")
    return 0.0


# Found now, since a forked child starts later than what it has imported.
_PROCESS_START = _find_process_start()


def read(function: FunctionType) -> str:
    """The text of a function from its first decorator on."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, function.__globals__)
    if not lines:
        is_command = code.co_filename == "<string>" and sys.argv[:1] == ["-c"]
        lines = sys.orig_argv[-len(sys.argv)].splitlines(keepends=True) if is_command else []
        if not _compiles_to(lines, code):
            raise Refusal("its source cannot be found")
    elif not (_is_older_than_process(code.co_filename) or _compiles_to(lines, code)):
        raise Refusal("its file has changed since it was imported")
    first = code.co_firstlineno
    lines = lines[first - 1 :]
    if not lines:
        raise Refusal("its source cannot be found")
    # `inspect` takes longer to start than a function takes to load from the cache.
    end = max(last or first for _, last, _, _ in code.co_positions()) - first + 1
    indent = len(lines[0]) - len(lines[0].lstrip())
    following = next((line for line in lines[end:] if line.strip()[:1] not in ("", "#")), "")
    if len(following) - len(following.lstrip()) > indent or following.lstrip()[:1] in (")", "]"):
        return "".join(inspect.getblock(lines))
    return "".join(lines[:end])


def _is_older_than_process(path: str) -> bool:
    """Such a file is the source even if an import hook, as pytest's, has changed the bytecode."""
    try:
        return os.stat(path).st_ctime < _PROCESS_START
    except (OSError, ValueError):
        return False


def _compiles_to(lines: list[str], code: CodeType) -> bool:
    flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        tree = ast.parse("".join(lines))
        # A notebook compiles each statement on its own, which may give other bytecode.
        alone = [node for node in tree.body if (node.end_lineno or 0) >= code.co_firstlineno][:1]
        for body in (tree.body, alone):
            pending = [compile(ast.Module(body, []), "", "exec", flags, dont_inherit=True)]
            for found in pending:
                if found == code:
                    return True
                pending += [item for item in found.co_consts if isinstance(item, CodeType)]
    return False
