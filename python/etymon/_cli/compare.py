"""``etymon compare``: what quantization costs, by layer, and what to do about it."""

from __future__ import annotations

import argparse
import dataclasses
import json
import math
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

import etymon
from etymon import Comparison, Deployment, EtymonError, Op, Origin, Program, _api
from etymon._cli import deployments, models
from etymon._cli.inputs import read_array
from etymon._cli.render import join_command, show
from etymon._cli.scripts import find_script, run_script
from etymon._comparison import page
from etymon._comparison.result import MOST_ADVISED, Advice

# The advice that is spelled out is the smallest change that has most of the best gain, in dB.
_LEAST_GAIN, _MOST_OF_THE_GAIN = 1.0, 0.75


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "name the layers where a quantized model loses accuracy"
    parser = commands.add_parser("compare", help=summary, description=summary)
    add = parser.add_argument
    add("model", metavar="FLOAT", help="the float model: a .pt2 file, or FILE.py:FUNCTION")
    add("quantized", metavar="QUANTIZED", help="the model after convert_pt2e, in the same way")
    add(
        "--samples",
        action="append",
        required=True,
        metavar="FILE",
        help="a .npy file whose first axis counts the samples; repeat it for each input",
    )
    add("--program", metavar="FILE", help="an integer program or a .pte to check against QUANTIZED")
    deployments.add_files(parser)
    models.add_entry(parser)
    add("--debug-json", metavar="FILE", help="the origins of a .tosa program")
    add("--reproducer", metavar="DIR", help="write a reproducer of the program's first fault")
    add("--worst", type=int, default=5, metavar="N", help="rank N causes; 0 runs no experiments")
    add("--before", metavar="FILE", help="QUANTIZED under an earlier recipe: show what changed")
    add("--report", metavar="FILE", help="also write an HTML page")
    add("--json", action="store_true", help="print JSON, for scripts")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    _check_options(options)
    _api._import_frontend()
    from etymon._quantized.samples import Columns

    samples = Columns(map(_map_array, options.samples))
    program: Program | Deployment | None = None
    if deployments.is_deployment(options.program or ""):
        program = deployments.load(
            options.program, options.artifacts, options.etrecord, options.entry
        )
    elif options.program is not None:
        program = models._load(options.program, options.debug_json, options.entry)
    with redirect_stdout(sys.stderr):
        model = _open_model(options.model)
        result = etymon.compare(model, _open_model(options.quantized), samples, program=program)
        before = None
        if options.before is not None:
            before = etymon.compare(model, _open_model(options.before), samples)
    command, failure = None, None
    try:
        if result.faults and options.reproducer is not None:
            command = result.save_reproducer(options.reproducer)
        if options.report is not None:
            result.report(options.report, worst=options.worst)
    except EtymonError as error:
        failure = error  # The figures are still worth printing.
    if options.json:
        show(json.dumps(_to_json(result, before, options.worst, command), indent=2))
    else:
        show("\n\n".join(_render(result, before, options, command)))
    if failure:
        raise failure
    return 1 if result.faults else 0


def _check_options(options: argparse.Namespace) -> None:
    if options.worst < 0:
        raise EtymonError(f"--worst must be a number of causes, not {options.worst}")
    for flag in ("--debug-json", "--reproducer", "--entry"):
        if getattr(options, flag[2:].replace("-", "_")) is not None and options.program is None:
            raise EtymonError(f"{flag} needs --program")
    is_deployment = deployments.is_deployment(options.program or "")
    if (options.artifacts or options.etrecord) and not is_deployment:
        raise EtymonError("--artifacts and --etrecord need a .pte file as --program")
    if options.debug_json is not None and is_deployment:
        raise EtymonError("a .pte takes no --debug-json: give its folder as --artifacts")
    if options.report is not None:
        page.check_path(options.report)


def _map_array(file: str) -> Any:
    """The samples stay on disk. What cannot be mapped, such as a pipe, is read."""
    try:
        if Path(file).is_file():
            return np.lib.format.open_memmap(file, mode="r")
    except Exception:  # Reading it says what is wrong.
        return read_array(file)
    return read_array(file)


def _open_model(model: str) -> Any:
    with models.progress("Loading"):
        if script := find_script(model):
            return run_script(script)[0]
        return _api._import_frontend().read_archive(Path(model))


def _render(
    result: Comparison,
    before: Comparison | None,
    options: argparse.Namespace,
    command: list[str] | None,
) -> list[str]:
    layers, *findings = (f"{title}\n{table}" for title, table in result._list_sections())
    blocks = [str(before.diff(result)) if before else layers]
    blocks += [f"{title}\n{table}" for title, table in result._list_experiments(options.worst)]
    if advice := _choose(result.advice(min(options.worst, MOST_ADVISED))):
        lines = (f"  {setting}" for setting in advice.settings)
        blocks.append("\n".join([f"For {advice.sqnr:.1f} dB, with Arm's quantizer:", *lines]))
    blocks += findings
    if options.program is not None and not result.faults:
        blocks.append("The program is faithful to the quantized model wherever it was compared.")
    if command:
        blocks.append(f"To reproduce the first fault:\n  {join_command(command)}")
    return blocks


def _choose(advice: list[Advice]) -> Advice | None:
    """Prefers to stay in integers, since an NPU runs nothing else."""
    useful = [each for each in advice if each.gain >= _LEAST_GAIN]
    useful = [each for each in useful if each.remedy == "integer"] or useful
    best = max((each.gain for each in useful), default=0.0)
    good = [each for each in useful if each.gain >= _MOST_OF_THE_GAIN * best]
    return min(good, key=lambda each: len(each.settings), default=None)


def _to_json(
    result: Comparison, before: Comparison | None, worst: int, command: list[str] | None
) -> dict[str, Any]:
    converted: dict[str, Any] = _convert(
        {
            "sqnr": result.sqnr,
            "samples": result.samples,
            "layers": result.layers,
            "worst": result.worst(worst),
            "advice": result.advice(min(worst, MOST_ADVISED)),
            "skipped": result.skipped,
            "faults": result.faults,
            "reproducer": command,
            "before": before and {"sqnr": before.sqnr, "layers": before.layers},
        }
    )
    return converted


def _convert(value: Any) -> Any:
    if isinstance(value, Origin):
        value = {key: getattr(value, key) for key in ("kind", "node", "target", "module", "source")}
    elif isinstance(value, Op):
        value = {"index": value.index, "name": value.name}
    elif isinstance(value, Advice):
        value = vars(value) | {"configuration": value.configuration}
    elif dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _convert(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_convert, value))
    # JSON has no numbers for infinity and NaN.
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
