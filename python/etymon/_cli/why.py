"""``etymon why``: from an op to the line that made it, and back."""

from __future__ import annotations

import argparse
import dataclasses
import difflib
import json
import os
import sys
from pathlib import Path

from etymon import EtymonError, Frame, Op, Origin, Program
from etymon._cli import models
from etymon._cli.render import Renderer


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
    program = models.open_model(options.model)
    warnings = _check_origins(program, options.model)
    for warning in warnings:
        print(f"etymon: warning: {warning}", file=sys.stderr)

    matches: list[tuple[Op, list[Origin]]]
    dead: list[Origin]
    if options.op is None:
        matches, dead = program._match(**conditions)
        if not matches and not dead:
            raise EtymonError(f"no op comes from {asked}{_suggest(program, **conditions)}")
    elif 0 <= options.op < len(program.ops):
        matches, dead = [(program.ops[options.op], [])], []
    else:
        raise EtymonError(
            f"there is no op {options.op}: the program has {len(program.ops)}, from 0"
        )

    if options.json:
        answer = {
            "ops": [dataclasses.asdict(op) for op, _ in matches],
            "dead": [dataclasses.asdict(origin) for origin in dead],
            "warnings": warnings,
        }
        print(json.dumps(answer, indent=2))
        return
    renderer = Renderer(color=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    if options.op is not None:
        print(renderer.op(matches[0][0]))
        return
    groups: dict[Origin, list[Op]] = {}
    for op, origins in sorted(matches, key=lambda match: match[0].name.startswith("tosa.const")):
        for origin in origins:
            groups.setdefault(origin, []).append(op)
    print(renderer.origins(groups | {origin: [] for origin in dead}))


def _check_origins(program: Program, model: str) -> list[str]:
    """MLIR's parser gives an op without a location its place in the file being read."""
    origins = {origin for op in program.ops for origin in op.origins}
    files = {frame.file for origin in origins for frame in origin.frames}
    if any(origin.kind != "location" for origin in origins) or not all(
        file == "<stdin>" or Path(file).suffix.lower() == ".mlir" for file in files
    ):
        return []
    state = "point only at the MLIR file itself" if files else "name no file"
    return [
        f"the origins in '{model}' {state}, not at a model. Its locations were probably left "
        "out when it was printed: pass --mlir-print-debuginfo to the tool that wrote it"
    ]


def _suggest(program: Program, line: str | None, module: str | None, node: str | None) -> str:
    """Says what comes close to the first condition that nothing meets."""
    origins = {origin for op in program.ops for origin in op.origins}
    if line is not None and not program.find(line=line):
        return _suggest_lines({frame for origin in origins for frame in origin.frames}, line)
    if module is not None and not program.find(module=module):
        asked, names = module, {path for origin in origins for path, _ in origin.module_stack}
    elif node is not None and not program.find(node=node):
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
