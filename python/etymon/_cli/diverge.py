"""``etymon diverge``: the first op whose numbers go wrong."""

from __future__ import annotations

import argparse
import dataclasses
import json
import math
import os
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import etymon
from etymon import Divergence, _api
from etymon._cli import models
from etymon._cli.render import Renderer, join_command, show
from etymon._cli.reproducers import save_temporary
from etymon._cli.scripts import call_script, find_script, run_script
from etymon._display import escape_controls
from etymon._verdict import Comparison, Finding, Skipped, Value

_MOST_LISTED = 8
OTHER_WEIGHTS = (
    "The program seems to hold other weights than the model: a script should seed or load them."
)


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "name the first op that gives a wrong value or a NaN"
    parser = commands.add_parser("diverge", help=summary, description=summary)
    add = parser.add_argument
    add("model", metavar="MODEL", help="FILE.py:FUNCTION, or a .pt2 file with example inputs")
    add("--program", metavar="FILE", help="the model's saved TOSA (default: capture it now)")
    add("--debug-json", metavar="FILE", help="the origins of a .tosa program")
    models.add_entry(parser)
    add("--steps", type=int, metavar="N", help="make the example call N times, keeping the state")
    add("--calls", metavar="FILE.py:FUNCTION", help="make the calls that this function returns")
    add("--passes", metavar="PIPELINE", help="run these, and name the first to change the result")
    add(
        "--load-pass-plugin",
        action="append",
        default=[],
        dest="plugins",
        metavar="FILE",
        help="let --passes use the passes of this mlir-opt plugin; may be repeated",
    )
    add("--rtol", type=float, help="the relative tolerance of all float types")
    add("--atol", type=float, help="the absolute tolerance of all float types")
    add("--reproducer", metavar="DIR", help="where to write it (default: a new temporary folder)")
    add("--json", action="store_true", help="print JSON, for scripts")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if options.debug_json is not None and options.program is None:
        raise etymon.EtymonError("--debug-json needs a .tosa file as --program")
    if options.entry is not None and options.program is None:
        raise etymon.EtymonError("--entry needs a file of TOSA as --program")
    program = None
    if options.program is not None:
        program = models._load(options.program, options.debug_json, options.entry)
    settings = {key: getattr(options, key) for key in ("passes", "rtol", "atol", "plugins")}
    built = _open_model(options.model)
    settings["calls"] = _list_calls(options, built)
    with redirect_stdout(sys.stderr), models.progress("Comparing"):
        result = etymon.diverge(*built, program=program, **settings)
    command, failure = None, None
    if not result.ok:
        folder = options.reproducer
        try:
            with models.progress("Writing the reproducer"):
                command = result.save_reproducer(folder) if folder else save_temporary(result)
        except etymon.EtymonError as error:
            failure = error  # The finding is still worth printing.
    if options.json:
        show(json.dumps(_to_json(result) | {"reproducer": command}, indent=2))
    else:
        show(_render(result, command, has_passes=options.passes is not None))
    if failure:
        raise failure
    return 0 if result.ok else 1


def has_other_weights(result: Divergence) -> bool:
    """Whether several weights, or all, are mostly wrong, and no pass is the cause.

    Norms start from the same ones and zeros under any seed, so many weights may be right.
    """
    weights = sum(each.origin.kind == "parameter" for each in result.compared)
    others = sum(
        each.origin.kind == "parameter" and 2 * each.wrong_elements > each.elements
        for each in result.findings
        if each.kind == "wrong" and not each.pass_name
    )
    return others > 1 or others == weights == 1


def _list_calls(options: argparse.Namespace, built: tuple[Any, ...]) -> Any:
    if options.calls is not None:
        if options.steps is not None or not (script := find_script(options.calls)):
            raise etymon.EtymonError("--calls takes FILE.py:FUNCTION, and goes without --steps")
        with redirect_stdout(sys.stderr):
            return call_script(script)
    if options.steps is None:
        return None
    args, kwargs = (*built[1:], None, None)[:2]
    if args is None and kwargs is None:
        args, kwargs = getattr(built[0], "example_inputs", None) or ((), None)
    if options.steps < 1 or (args and kwargs):
        raise etymon.EtymonError(
            "--steps needs 1 or more, and examples by position or by keyword, not both"
        )
    return [kwargs or args or ()] * options.steps


def _open_model(model: str) -> tuple[Any, ...]:
    """Returns the model itself and its inputs, which a file of TOSA lacks."""
    with redirect_stdout(sys.stderr), models.progress("Building the model"):
        if script := find_script(model):
            return run_script(script)
        if model.lower().endswith(".pt2"):
            return (_api._import_frontend().read_archive(Path(model)),)
    raise etymon.EtymonError(
        f"cannot run '{model}' in eager: the model must be FILE.py:FUNCTION or a .pt2 file, "
        "and its TOSA goes after --program"
    )


def _to_json(result: Divergence) -> dict[str, Any]:
    def convert(value: Value) -> dict[str, Any]:
        # JSON has no numbers for infinity and NaN.
        fields = {
            key: str(item) if isinstance(item, float) and not math.isfinite(item) else item
            for key, item in vars(value).items()
            if not key.startswith("_")
        }
        origin = dataclasses.asdict(value.origin)
        brief = {key: origin[key] for key in ("kind", "node", "target", "module", "source")}
        fields["origin"] = origin if isinstance(value, Finding) else brief
        if isinstance(value, Comparison):
            fields["op"] = value.op and {"index": value.op.index, "name": value.op.name}
            fields["ops"] = [op.index for op in value.ops]
        return fields

    lists = {key: getattr(result, key) for key in ("findings", "compared", "skipped")}
    return {
        "ok": result.ok,
        "steps": result.steps,
        "first": result.first and convert(result.first),
    } | {key: list(map(convert, values)) for key, values in lists.items()}


def _render(result: Divergence, command: list[str] | None, has_passes: bool) -> str:
    renderer = Renderer(color=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    if first := result.first:
        lines = [
            escape_controls(_state(first, has_passes)),
            renderer.value(first.op, first.origin, _describe_error(first)),
        ]
    else:
        after = " after each pass" if has_passes else ""
        after += f" in each of {result.steps} calls" if result.steps > 1 else ""
        lines = [f"No divergence: each op is right{after}, and so is the fused build."]

    notes = []
    if later := result.findings[1:]:
        notes.append(f"Also wrong: {_list(later)}")
    if has_other_weights(result):
        notes.append(OTHER_WEIGHTS)
    notes.append(f"Compared {_count_values(len(result.compared))}.")
    if result.ok and (worst := max(result.compared, key=lambda each: each.ratio, default=None)):
        notes[-1] += f" The largest error is {worst.ratio:.2g} of its tolerance, at {_name(worst)}."
    by_reason: dict[str, list[Skipped]] = defaultdict(list)
    for each in result.skipped:
        by_reason[each.reason].append(each)
    for reason, values in by_reason.items():
        notes.append(f"Could not compare {len(values)} ({reason}): {_list(values)}")
    if command:
        notes += ["To reproduce it, and compare with expected.npy:", f"  {join_command(command)}"]
    return "\n".join([*lines, *map(escape_controls, notes)])


def _state(finding: Finding, has_passes: bool) -> str:
    place = f"module {finding.origin.module}" if finding.origin.module else "the model"
    too = ", as in eager" if math.isnan(finding.expected) else ""
    if finding.kind == "fused":
        what = "Each op is right by itself, but the fused build gives a wrong output"
    elif finding.kind == "nan":
        what = f"The first NaN {'shows' if finding._unseen else 'is made'} in {place}{too}"
    else:
        what = f"The first wrong value {'shows' if finding._unseen else 'is'} in {place}"
    if finding.step is not None:
        what += f", in call {finding.step} (from 0)"
    if finding.pass_name:
        what = f"Pass {finding.pass_number}, {finding.pass_name}, changes the result. {what}"
    elif has_passes:
        what += ", before any pass"
    if finding._unseen:
        unseen = _count_values(finding._unseen)
        what += f". The cause is there, or in the {unseen} before it that could not be compared"
    return f"{what}:"


def _count_values(count: int) -> str:
    return f"{count} value{'' if count == 1 else 's'}"


def _describe_error(finding: Finding) -> list[str]:
    count = f"{finding.wrong_elements} of {finding.elements} elements"
    worst = f"at {list(finding.index)} it is {finding.actual:.8g}"
    if finding.kind == "nan" and math.isnan(finding.expected):
        return [f"NaN in {count}, the first at {list(finding.index)}"]
    size = f"up to {finding.max_abs_error:.3g}, {finding.ratio:.3g} times the tolerance, "
    return [
        f"{size if math.isfinite(finding.ratio) else ''}in {count}",
        f"{worst}, and should be {finding.expected:.8g}",
    ]


def _name(value: Value) -> str:
    module = value.origin.module
    return f"{value.origin.node}{f' in {module}' if module else ''}"


def _list(values: list[Finding] | list[Skipped]) -> str:
    more = len(values) - _MOST_LISTED
    names = ", ".join(map(_name, values[:_MOST_LISTED]))
    return f"{names} and {more} more; --json lists all" if more > 0 else names
