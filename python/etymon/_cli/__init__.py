"""The ``etymon`` command. It exits with 0, with 1 on a finding, or with 2 on bad input."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import metadata

from etymon._cli import (
    api,
    audit,
    cache,
    capture,
    compare,
    diff,
    diverge,
    partitions,
    profile,
    report,
    why,
)
from etymon._display import escape_controls
from etymon._errors import EtymonError, UnsupportedOpError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="etymon", description="Find which line of a PyTorch model made a TOSA op."
    )
    parser.add_argument("--version", action="version", version=metadata.version("etymon"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    capture.add_command(commands)
    why.add_command(commands)
    audit.add_command(commands)
    profile.add_command(commands)
    diverge.add_command(commands)
    compare.add_command(commands)
    partitions.add_command(commands)
    diff.add_command(commands)
    report.add_command(commands)
    cache.add_command(commands)
    api.add_command(commands)
    options = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = None
    try:
        status = options.run(options)
        sys.stdout.flush()
    except EtymonError as error:
        # The message may hold text from a file, which must not steer the terminal.
        lines = list(map(escape_controls, str(error).split("\n")))
        for message in lines if isinstance(error, UnsupportedOpError) else ["\n".join(lines)]:
            print(f"etymon: error: {message}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python must not flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return status or 0
