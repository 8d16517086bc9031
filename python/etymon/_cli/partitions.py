"""``etymon partitions``: what runs on a delegate, and what is left on the CPU."""

from __future__ import annotations

import argparse
import json

from etymon import EtymonError
from etymon._cli import deployments
from etymon._cli.render import show
from etymon._deployment.baseline import find_new, read_baseline
from etymon._deployment.listing import name_step
from etymon._display import count, escape_controls
from etymon._npu.estimate import describe_op


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "list the partitions of a .pte file, and the ops that are left on the CPU"
    parser = commands.add_parser("partitions", help=summary, description=summary)
    add = parser.add_argument
    add("model", metavar="PTE", help="ExecuTorch's .pte file")
    deployments.add_files(parser)
    add("--entry", metavar="NAME", help="the method, if it is not forward or the only one")
    add(
        "--baseline",
        metavar="FILE",
        help="what --json printed earlier: exit with 1 if an op is on the CPU that was not then",
    )
    add("--json", action="store_true", help="print JSON, for scripts and for --baseline")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if not deployments.is_deployment(options.model):
        raise EtymonError(f"cannot list the partitions of '{options.model}': expected a .pte file")
    known = None if options.baseline is None else read_baseline(options.baseline)
    deployment = deployments.load(options.model, options.artifacts, options.etrecord, options.entry)
    new = [] if known is None else find_new(deployment.fallbacks, known)
    if options.json:
        described = deployment._describe()
        if known is not None:
            described["new"] = [{"target": each.target} | describe_op(each.op) for each in new]
        show(json.dumps(described, indent=2))
        return 1 if new else 0

    lines = [str(deployment)]
    if new:
        lines += ["", f"{count(len(new), 'op')} on the CPU that the baseline does not have:"]
        lines += (f"  {escape_controls(name_step(each))}" for each in new)
    elif known is not None:
        lines += ["", "No op is on the CPU that the baseline does not have."]
    show("\n".join(lines))
    deployments.show_notes(deployment.notes)
    return 1 if new else 0
