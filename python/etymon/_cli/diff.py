"""``etymon diff``: what changed between two programs or deployments."""

from __future__ import annotations

import argparse
import json

import etymon
from etymon import Deployment, EtymonError, Program
from etymon._cli import deployments, models
from etymon._report import check_outputs

_PAIRED = {
    "artifacts": "the folders of the Arm backend's intermediate files",
    "etrecord": "the ETRecords",
    "debug-json": "the debug.json of each .tosa file",
}


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "show the ops, fallbacks, cycles and bytes that changed, by module and by line"
    parser = commands.add_parser("diff", help=summary, description=summary)
    add = parser.add_argument
    add(
        "old", metavar="OLD", help="a .pte, .tosa, .mlir, .mlirbc or .pt2 file, or FILE.py:FUNCTION"
    )
    add("new", metavar="NEW", help="the same, after a change")
    for flag, meaning in _PAIRED.items():
        text = f'{meaning}: that of OLD and then that of NEW, with "" for none'
        add(f"--{flag}", action="extend", nargs="+", metavar="PATH", help=text)
    add("--entry", metavar="NAME", help="the method or the function of both")
    add("--npu", metavar="CONFIG", help="add Vela's cycles for this NPU, such as ethos-u55-128")
    add("--report", metavar="FILE", help="also write the .html page of NEW, with the changes")
    add("--json", action="store_true", help="print JSON, for scripts")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    if options.report is not None:
        check_outputs(options.report, None)
    old, new = _open(options, 0), _open(options, 1)
    with models.progress("Comparing"), models.relay_warnings():
        result = etymon.diff(old, new, npu=options.npu)
    if options.report is not None:
        result.report(options.report)
    print(json.dumps(result._describe(), indent=2) if options.json else result)
    if not options.json:
        deployments.show_notes(result.notes)


def _open(options: argparse.Namespace, side: int) -> Program | Deployment:
    paths = []
    for flag in _PAIRED:
        pair = getattr(options, flag.replace("-", "_")) or ["", ""]
        if len(pair) != 2:
            raise EtymonError(f'--{flag} takes two paths, for OLD and for NEW; give "" for none')
        paths.append(pair[side] or None)
    artifacts, etrecord, events = paths
    one = argparse.Namespace(
        model=(options.old, options.new)[side],
        artifacts=artifacts,
        etrecord=etrecord,
        model_debug_json=events,
        entry=options.entry,
    )
    return deployments.open_named(one) or models.open_with_examples(one, options.entry)[0]
