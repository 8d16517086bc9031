"""``etymon why``: from an op to the line that made it, and back."""

from __future__ import annotations

import argparse
import dataclasses
import difflib
import json
import os
import sys
from pathlib import Path
from typing import Any

from etymon import EtymonError, Frame, Op, Origin, Program
from etymon._account import Account
from etymon._cli import models
from etymon._cli.render import Renderer
from etymon._program import get_debug_json_path


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "show the ATen node, module and Python stack behind TOSA ops"
    parser = commands.add_parser("why", help=summary, description=summary)
    models.add_arguments(parser)
    parser.add_argument("--op", type=int, metavar="N", help="the op with this index, from 0")
    parser.add_argument("--line", metavar="FILE:LINE", help="the ops with this line on their stack")
    parser.add_argument("--module", metavar="GLOB", help="the ops of these modules, or inside them")
    parser.add_argument("--node", metavar="NAME", help="the ops of this FX node")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    conditions = {key: getattr(options, key) for key in ("line", "module", "node")}
    asked = " ".join(f"--{key} {value}" for key, value in conditions.items() if value is not None)
    if (options.op is not None) == bool(asked):
        raise EtymonError("give either --op, or any of --line, --module and --node")
    program = models.open_model(options)
    # A file that was lowered further has origins, though few TOSA ops or none.
    carried = {each.origin for each in program._explain() if each.ops or each.other_ops}
    has_events = options.model_debug_json is not None
    warnings = [] if has_events else _check_origins(carried, options.model)
    for warning in warnings:
        models.warn(warning)
    warnings[:0] = program._core.warnings()

    if options.op is None:
        ops, accounts = program.find(**conditions), program._explain(**conditions)
        if not accounts:
            raise EtymonError(f"no op comes from {asked}{_suggest(program, carried, **conditions)}")
    elif 0 <= options.op < len(program.ops):
        ops, accounts = [program.ops[options.op]], program._explain_op(options.op)
    else:
        raise EtymonError(
            f"there is no op {options.op}: the program has {len(program.ops)}, from 0"
        )

    if options.json:
        print(json.dumps(_to_json(ops, accounts) | {"warnings": warnings}, indent=2))
        return
    renderer = Renderer(color=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    print(renderer.origins(accounts) if options.op is None else renderer.op(ops[0], accounts))


def _to_json(ops: list[Op], accounts: list[Account]) -> dict[str, Any]:
    def identify(origin: Origin | None) -> dict[str, str | None] | None:
        return None if origin is None else {"graph": origin.graph, "node": origin.node}

    return {
        "ops": [dataclasses.asdict(op) for op in ops],
        "dead": [
            dataclasses.asdict(each.origin) | {"pass": each.removed_by}
            for each in accounts
            if each.is_dead
        ],
        "elsewhere": [
            dataclasses.asdict(each.origin) | {"held_by": each.other_ops}
            for each in accounts
            if each.other_ops or not (each.ops or each.is_dead)
        ],
        "history": [
            {
                "origin": identify(each.origin),
                "kind": move.kind,
                "op": move.op,
                "into": identify(move.into),
                "pass": move.pass_name,
                "pattern": move.pattern,
            }
            for each in accounts
            for move in each.moves
        ],
    }


def _check_origins(origins: set[Origin], model: str) -> list[str]:
    """MLIR's parser gives an op without a location its place in the file being read."""
    files = {frame.file for origin in origins for frame in origin.frames}
    if any(origin.kind != "location" for origin in origins) or not all(
        file == "<stdin>" or Path(file).suffix.lower() == ".mlir" for file in files
    ):
        return []
    if Path(model).suffix.lower() == ".tosa":
        beside = get_debug_json_path(model)
        advice = f"try --debug-json {beside}" if beside.is_file() else "it needs a --debug-json"
        return [f"no op of '{model}' names a line of a model; {advice}"]
    state = "point only at the MLIR file itself" if files else "name no file"
    return [
        f"the origins in '{model}' {state}, not at a model. Its locations were probably left "
        "out when it was printed: pass --mlir-print-debuginfo to the tool that wrote it"
    ]


def _suggest(
    program: Program, origins: set[Origin], line: str | None, module: str | None, node: str | None
) -> str:
    """Says what comes close to the first condition that nothing meets."""
    if line is not None and not program._explain(line=line):
        return _suggest_lines({frame for origin in origins for frame in origin.frames}, line)
    if module is not None and not program._explain(module=module):
        asked, names = module, {path for origin in origins for path, _ in origin.module_stack}
    elif node is not None and not program._explain(node=node):
        asked, names = node, {origin.node or "" for origin in origins}
    else:
        return ""
    close = difflib.get_close_matches(asked, names)
    return f"; did you mean {' or '.join(close)}?" if close else ""


def _suggest_lines(frames: set[Frame], line: str) -> str:
    file, _, number = line.rpartition(":")
    same_name = {frame for frame in frames if Path(frame.file).name == Path(file).name}
    if not same_name:
        names = sorted({Path(frame.file).name for frame in frames})
        return f"; the files with ops are {', '.join(names)}" if names else ""
    lines = {frame.line for frame in same_name if frame.file.endswith(file.removeprefix("./"))}
    if not lines:
        paths = sorted({frame.file for frame in same_name})
        return f"; the file with that name is {' or '.join(paths)}"
    nearest = sorted(sorted(lines), key=lambda other: abs(other - int(number)))[:5]
    return f"; the nearest lines with ops are {', '.join(map(str, sorted(nearest)))}"
