"""``etymon why``: from an op to the line that made it, and back."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import sys
from pathlib import Path
from typing import Any

from etymon import EtymonError, Op, Origin, Program, _api, _core
from etymon._account import Account
from etymon._cli import deployments, follow, models
from etymon._cli.render import Renderer
from etymon._paths import encode_path
from etymon._program import get_debug_json_path, make_query

_CONDITIONS = ("line", "module", "node", "symbol")


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "show the node, module and source line behind ops"
    description = (
        f"{summary}. MODEL may also be a .pte file, MLIR of any dialect, or a log or folder of IR "
        "dumps, through which a line is followed"
    )
    parser = commands.add_parser("why", help=summary, description=description)
    models.add_arguments(parser)
    models.add_origins(parser)
    deployments.add_files(parser)
    parser.add_argument("--entry", metavar="NAME", help="the method of a .pte file")
    parser.add_argument("--op", type=int, metavar="N", help="the op with this index, from 0")
    parser.add_argument("--line", metavar="FILE:LINE", help="the ops with this line on their stack")
    parser.add_argument("--module", metavar="GLOB", help="the ops of these modules, or inside them")
    parser.add_argument("--node", metavar="NAME", help="the ops of this FX node")
    parser.add_argument("--symbol", metavar="GLOB", help="the ops in these functions or dispatches")
    parser.add_argument(
        "--float-model",
        metavar="FILE",
        help="the .pt2 file from before quantization, to tell where a folded line went",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    conditions = [getattr(options, key) for key in _CONDITIONS]
    if (options.op is not None) == any(each is not None for each in conditions):
        raise EtymonError("give either --op, or any of --line, --module, --node and --symbol")
    query = make_query(*conditions)
    deployment = deployments.open_named(options)
    if not deployment and options.entry is not None:
        raise EtymonError("--entry goes with a .pte file only")
    is_mlir = not deployment and models.is_mlir(options)
    if is_mlir and _core.holds_dumps(encode_path(options.model)):
        follow.run(options, query)
        return
    if not is_mlir and options.origins is not None:
        raise EtymonError("--origins goes with MLIR only")
    if deployment:
        program, warnings = deployment._outline, deployment.notes
        deployments.show_notes(warnings)
    else:
        program, warnings = _open(options, is_mlir)

    index = options.op
    accounts = program._explain(query) if index is None else []
    if index is None and not accounts:
        index = program._core.find_in_file(query)
        if index is None and options.float_model is not None:
            _show_folded(program, query, options, warnings)
            return
        if index is None:
            program._core.refuse_miss(query)
    if index is None:
        ops = [program.ops[each] for each in program._core.find(query)]
    elif 0 <= index < len(program.ops):
        ops, accounts = [program.ops[index]], program._explain_op(index)
    else:
        raise EtymonError(f"there is no op {index}: the program has {len(program.ops)}, from 0")

    if options.json:
        described: dict[str, Any] = _to_json(ops, accounts) | {"warnings": warnings}
        if deployment:
            numbers = {op.index: x.number for x in deployment.partitions for op in (x.op, *x.ops)}
            for each in described["ops"]:
                each["partition"] = numbers.get(each["index"])
            described["elsewhere"] = []
        print(json.dumps(described, indent=2))
        return
    renderer = _make_renderer(deployment._locate_ops() if deployment else None)
    print(renderer.origins(accounts) if index is None else renderer.op(ops[0], accounts))


def _open(options: argparse.Namespace, is_mlir: bool) -> tuple[Program, list[str]]:
    """Also returns the warnings that it has printed."""
    program = models.open_any_mlir(options) if is_mlir else models.open_model(options)
    carried = {each.origin for each in program._explain() if each.ops or each.other_ops}
    is_explained = options.model_debug_json is not None or (is_mlir and program._core.warnings())
    warnings = [] if is_explained else _check_origins(carried, options.model)
    for warning in warnings:
        models.warn(warning)
    return program, [*program._core.warnings(), *warnings]


def _make_renderer(places: dict[int, str] | None = None) -> Renderer:
    return Renderer(sys.stdout.isatty() and not os.environ.get("NO_COLOR"), places)


def _show_folded(
    program: Program, query: _core.Query, options: argparse.Namespace, warnings: list[str]
) -> None:
    _api._import_frontend()
    from etymon._quantized.folded import find_folded

    folds = find_folded(program, Path(options.float_model), query)
    if options.json:
        ops = sorted({op for fold in folds for op in fold.ops}, key=lambda op: op.index)
        folded = [dataclasses.asdict(fold.origin) | {"into": fold.into} for fold in folds]
        print(json.dumps(_to_json(ops, []) | {"folded": folded, "warnings": warnings}, indent=2))
    else:
        print("\n\n".join(_make_renderer().folded(*fold) for fold in folds))


def _to_json(ops: list[Op], accounts: list[Account]) -> dict[str, Any]:
    def identify(origin: Origin | None) -> dict[str, str | None] | None:
        return None if origin is None else {"graph": origin.graph, "node": origin.node}

    def list_holders(account: Account) -> list[str]:
        names = [op.name for op in account.ops if not op.name.startswith("tosa.")]
        return list(dict.fromkeys([*names, *account.other_ops]))

    return {
        "ops": [dataclasses.asdict(op) for op in ops],
        "dead": [
            dataclasses.asdict(each.origin) | {"pass": each.removed_by}
            for each in accounts
            if each.is_dead
        ],
        "elsewhere": [
            dataclasses.asdict(each.origin) | {"held_by": list_holders(each)}
            for each in accounts
            if list_holders(each) or not (each.ops or each.is_dead)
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
        file in ("<stdin>", model) or Path(file).suffix.lower() == ".mlir" for file in files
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
