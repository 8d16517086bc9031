"""``etymon why`` on dumps: one line through the passes."""

from __future__ import annotations

import argparse
import json
from typing import Any

from etymon import EtymonError, _core
from etymon._cli import models
from etymon._display import escape_controls
from etymon._paths import encode_optional_path, encode_path

_MOST_NAMES = 6
_VERDICTS = {
    "lost": "the pass lost an origin",
    "dead": "the pass removed dead code",
    "undecided": "an origin is gone, and the dumps cannot tell whether it was dead",
}


def run(options: argparse.Namespace, query: _core.Query) -> None:
    if options.op is not None:
        raise EtymonError(
            f"'{options.model}' holds many dumps, so --op names no op; "
            "give --line, --module or --node, or ask about one dump"
        )
    with models.progress("Reading"):
        paths, origins = [encode_path(options.model)], encode_optional_path(options.origins)
        steps = _core.follow_origins(paths, origins, query)
    if options.json:
        print(json.dumps({"steps": steps}, indent=2))
        return
    position = None
    for step in steps:
        if step["position"] != position:
            position = step["position"]
            print(escape_controls(f"{position}. {step['pass']}") if position else "at the start")
        print(escape_controls(f"  {_describe(step)}"))
        for verdict in step["verdicts"]:
            print(f"  {_VERDICTS[verdict]}")


def _describe(step: dict[str, Any]) -> str:
    place = f"@{step['symbol']}: " if step["symbol"] else ""
    before, after = step["before"], step["after"]
    if not before:
        return place + _list_ops(after)
    if not after:
        return f"{place}{_list_ops(before)} -> no op"
    changes = {name: after.get(name, 0) - before.get(name, 0) for name in before | after}
    removed = {name: -change for name, change in changes.items() if change < 0}
    added = {name: change for name, change in changes.items() if change > 0}
    if removed and added:
        return f"{place}{_list_ops(removed)} -> {_list_ops(added)}"
    return f"{place}{'added' if added else 'removed'} {_list_ops(added or removed)}"


def _list_ops(counts: dict[str, int]) -> str:
    names = [name if count == 1 else f"{count} {name}" for name, count in counts.items()]
    if len(names) > _MOST_NAMES + 1:
        names[_MOST_NAMES:] = [f"and {len(names) - _MOST_NAMES} more"]
    return ", ".join(names)
