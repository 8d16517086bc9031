"""``etymon audit``: which pass of any MLIR compiler drops locations."""

from __future__ import annotations

import argparse

from etymon import _core
from etymon._cli import models
from etymon._cli.render import show
from etymon._paths import encode_optional_path, encode_path


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "name the passes that drop locations, from the IR dumps of any MLIR tool"
    parser = commands.add_parser("audit", help=summary, description=summary)
    parser.add_argument(
        "dumps",
        metavar="DUMPS",
        nargs="+",
        help="what the tool printed with --mlir-print-ir-after-all and --mlir-print-debuginfo: "
        "a log, a folder, or - for the standard input. The tool's input may be named first",
    )
    parser.add_argument("--baseline", metavar="FILE", help="fail only on what this report lacks")
    parser.add_argument("-o", "--output", metavar="FILE", help="save the report, as JSON")
    models.add_origins(parser)
    parser.add_argument(
        "--all", action="store_true", help="list every finding, and what is dead or undecided"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    with models.progress("Reading"):
        is_clean, report = _core.audit_dumps(
            list(map(encode_path, options.dumps)),
            encode_optional_path(options.origins),
            encode_optional_path(options.baseline),
            encode_optional_path(options.output),
            options.json,
            options.all,
        )
    show(report.removesuffix("\n"))
    return 0 if is_clean else 1
