"""``etymon report``: one HTML page of a model, with its time and errors where they can be had."""

from __future__ import annotations

import argparse
import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import etymon
from etymon import Deployment, Divergence, EtymonError, Program
from etymon._calling import Arguments
from etymon._cli import deployments, diverge, inputs, models
from etymon._cli.render import show
from etymon._cli.scripts import find_script
from etymon._display import escape_controls
from etymon._profile import Profile
from etymon._report import check_outputs, explorer, resolve_sources, write_report
from etymon._report.heat import gather_heat, state_verdict


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "write one HTML page with source, ATen and TOSA side by side"
    parser = commands.add_parser("report", help=summary, description=summary)
    models.add_arguments(parser)
    models.add_entry(parser)
    deployments.add_files(parser)
    deployments.add_measures(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="the .html file")
    add("--program", metavar="FILE", help="show this saved TOSA of the model, and do not capture")
    add(
        "--input",
        action="append",
        default=[],
        metavar="FILE",
        help="a .npy file for each input tensor, in order, on which to time the program",
    )
    add(
        "--source",
        action="append",
        default=[],
        metavar="PATH",
        help="a folder or file whose code the page may quote for a saved program; may be repeated",
    )
    add("--no-profile", action="store_true", help="do not time the program")
    add("--no-diverge", action="store_true", help="do not compare it with eager")
    add("--title", help="the heading of the page (default: the class of the model)")
    add(
        "--model-explorer",
        metavar="FILE",
        help="also write Model Explorer's graph as this .json file, and its overlays beside it",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    # Capture is slow, so what is known to fail is refused before it.
    check_outputs(options.output, options.model_explorer)
    events, graph = options.model_debug_json, options.model_explorer
    written = [graph, *explorer.name_overlays(graph).values()] if graph else []
    if events and os.path.realpath(events) in map(os.path.realpath, written):
        raise EtymonError("--model-explorer would overwrite the --debug-json")
    if options.input and options.no_profile:
        raise EtymonError("--input is for timing, which --no-profile leaves out")
    arrays = [inputs.read_array(file) for file in options.input]
    sources = resolve_sources(options.source)

    if deployment := deployments.open_named(options):
        _report_deployment(deployment, options, sources)
        return 0
    program, examples, divergence = _open(options)
    # The user has named these files too. One that was printed without locations names itself.
    script = find_script(options.model)
    named = (script.path if script else options.model, options.program)
    sources += [Path(file).resolve() for file in named if file]
    profile = None if options.no_profile else _time(program, examples, arrays)
    estimate = (
        deployments.estimate(program, options) if deployments.wants_estimate(options) else None
    )
    with models.progress("Writing"):
        heat = gather_heat(program, profile, divergence, estimate)
        files = write_report(program, options.output, heat, options.title, graph, sources)

    if options.json:
        facts = {"total": profile and profile.total, "ok": divergence and divergence.ok}
        show(json.dumps({"ops": len(program.ops), **facts, "files": files}))
    else:
        show(f"{len(program.ops)} TOSA ops; wrote {', '.join(files)}")
        if divergence is not None:
            show(escape_controls(state_verdict(divergence)))
            if diverge.has_other_weights(divergence):
                show(diverge.OTHER_WEIGHTS)
    return 1 if divergence is not None and not divergence.ok else 0


def _report_deployment(
    deployment: Deployment, options: argparse.Namespace, sources: list[Path]
) -> None:
    """This machine's times would mislead, so the page has only those of an ETDump."""
    if options.input or options.program:
        raise EtymonError("a .pte takes neither --input nor --program")
    profile, estimate, notes = None, None, list(deployment.notes)
    if options.etdump is not None:
        profile = deployment.read_etdump(options.etdump, clock=options.clock)
    if deployments.wants_estimate(options):
        estimate = deployments.estimate(deployment, options)
    elif any("target" in each.options for each in deployment.partitions):
        notes.append("for Vela's cycles and SRAM on the page, give --npu")
    outline, graph = deployment._outline, options.model_explorer
    with models.progress("Writing"):
        heat = deployment._mark_steps(gather_heat(outline, profile, None, estimate))
        files = write_report(outline, options.output, heat, options.title, graph, sources)
    if options.json:
        facts = {"total": profile and profile.total, "ok": None, "notes": notes}
        show(json.dumps({"ops": len(deployment.ops), **facts, "files": files}))
    else:
        show(f"{len(deployment.ops)} ops; wrote {', '.join(files)}")
        deployments.show_notes(notes)


def _open(options: argparse.Namespace) -> tuple[Program, Arguments | None, Divergence | None]:
    """Returns the program; and if the model itself is there, its inputs and the comparison."""
    model = options.model
    is_eager = find_script(model) or model.lower().endswith(".pt2")
    if options.program is None and (options.no_diverge or not is_eager):
        return *models.open_with_examples(options, options.entry), None

    if options.program is None and options.model_debug_json is not None:
        raise EtymonError("a debug.json goes with a .tosa file only")
    if options.program is None and options.entry is not None:
        raise EtymonError("--entry needs a file of TOSA as --program")
    built, program = diverge._open_model(model), None
    if options.program is not None:
        program = models._load(options.program, options.model_debug_json, options.entry)
    examples = models._get_examples(*built[1:]) if built[1:] else None
    if program is not None and options.no_diverge:
        return program, examples, None
    with redirect_stdout(sys.stderr), models.progress("Comparing"):
        try:
            divergence = etymon.diverge(*built, program=program)
            return divergence.program, examples, divergence
        except EtymonError as error:
            # If capture is what failed, that is an error.
            program, failure = program or etymon.capture(*built), error
    models.warn(f"the report shows no errors, since nothing could be compared: {failure}")
    return program, examples, None


def _time(program: Program, examples: Arguments | None, arrays: list[Any]) -> Profile | None:
    """A program that cannot run is still worth a report, unless its inputs were asked for."""
    try:
        with models.progress("Timing"):
            if arrays:
                examples = inputs.arrange(program, arrays)
            args, kwargs = examples or inputs.invent(program)
            return program.profile(*args, **kwargs)
    except EtymonError as error:
        if arrays:
            raise
        reason = str(error).partition("\n")[0]
        models.warn(f"the report shows no times, since the program did not run: {reason}")
        return None
