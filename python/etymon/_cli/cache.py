"""``etymon cache``: measures or empties the cache of compiled code."""

from __future__ import annotations

import argparse
import json

from etymon import _core
from etymon._paths import encode_path


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "measure or empty the cache of compiled code"
    parser = commands.add_parser("cache", help=summary, description=summary)
    parser.add_argument("action", choices=("info", "clear"))
    parser.add_argument("--dir", metavar="FOLDER", help="the folder, if not the usual one")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    act = _core.clear_cache if options.action == "clear" else _core.measure_cache
    folder, entries, size, limit = act(b"" if options.dir is None else encode_path(options.dir))
    held = f"{entries} {'entry' if entries == 1 else 'entries'}, {size:,} bytes"
    if options.json:
        print(json.dumps({"folder": folder, "entries": entries, "bytes": size, "max_bytes": limit}))
    elif options.action == "clear":
        print(f"{folder}: removed {held}")
    else:
        print(f"{folder}: {held} of at most {limit:,}")
