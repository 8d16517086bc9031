"""The report's HTML page. The files in ``assets`` draw it from the data that is gathered here."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import math
from collections import defaultdict
from importlib import resources
from string import Template
from typing import Any

from etymon._account import Account, describe_absence, describe_move
from etymon._origin import Frame, Origin
from etymon._program_like import ProgramLike
from etymon._report.heat import Heat
from etymon._report.rows import Row, list_aten, list_scopes
from etymon._report.sources import Quoter, name_files

# In the order in which they run, as one script.
_SCRIPTS = ("format", "heats", "model", "list", "rows", "details", "search", "main")

Record = dict[str, Any]


def make_page(program: ProgramLike, tosa: list[Row], heat: Heat, title: str, quoter: Quoter) -> str:
    known = {account.origin: account for account in program._explain()}
    aten = list_aten(program, known.values())
    origins = list(dict.fromkeys(origin for row in aten for origin in row.origins))

    numbers = {origin: number for number, origin in enumerate(origins)}
    source, modules = _Source(origins, quoter), _Modules(origins)
    data = {
        "title": title,
        "files": source.files,
        "lines": source.lines,
        "modules": modules.records,
        "origins": [
            _describe_origin(origin, known.get(origin)) | source.find(origin) | modules.find(origin)
            for origin in origins
        ],
        "stacks": source.stacks,
        "aten": [_describe_row(row, numbers) for row in aten],
        "tosa": [_describe_row(row, numbers) for row in tosa],
        "time": heat.time,
        "total": heat.total,
        "error": None if heat.error is None else _describe_figures(heat.error),
        **{kind: _describe_figures(values) for kind, values in heat.figures.items()},
        "chips": heat.chips,
        "facts": heat.facts,
        "verdict": heat.verdict,
        "firstWrong": heat.first_wrong,
    }
    style = _read_asset("report.css")
    script = "\n".join(_read_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_read_asset("report.html")).substitute(
        title=html.escape(title),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # Without a "<", no text can end the element or open a comment in it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )


class _Source:
    """Numbers the lines that are shown, and the distinct stacks."""

    def __init__(self, origins: list[Origin], quoter: Quoter) -> None:
        self._stack_numbers = {
            stack: number for number, stack in enumerate(dict.fromkeys(o.frames for o in origins))
        }
        # Files that hold the source of an op come before those that only call or are called.
        frames: dict[str, set[Frame]] = defaultdict(set)
        for frame in (*(o.source for o in origins), *(f for s in self._stack_numbers for f in s)):
            if frame:
                frames[frame.file].add(frame)

        self.files: list[Record] = []
        self.lines: list[Record] = []
        self._line_numbers: dict[tuple[str, int], int] = {}
        excerpts = quoter.make_excerpts(frames)
        for file, name in name_files(frames).items():
            excerpt = excerpts[file]
            for number, text in excerpt.lines.items():
                self._line_numbers[file, number] = len(self.lines)
                self.lines.append({"file": len(self.files), "number": number, "text": text})
            self.files.append({"path": file, "name": name, "note": excerpt.note})
        self.stacks = [
            [(self._line_numbers[frame.file, frame.line], frame.function) for frame in stack]
            for stack in self._stack_numbers
        ]

    def find(self, origin: Origin) -> Record:
        record = {"stack": self._stack_numbers[origin.frames]}
        if origin.source:
            record["line"] = self._line_numbers[origin.source.file, origin.source.line]
        return record


class _Modules:
    """Numbers the modules, each after its parent."""

    def __init__(self, origins: list[Origin]) -> None:
        # Weights come first in a graph, but the tree follows the order of the calls.
        ordered = sorted(origins, key=lambda origin: origin.kind == "parameter")
        paths = dict.fromkeys(path for origin in ordered for path in list_scopes(origin))
        self._numbers = {path: number for number, path in enumerate(paths)}
        classes = {path: kind for origin in origins for path, kind in origin.module_stack if kind}
        self.records = [
            {
                "path": path,
                "type": classes.get(path),
                "parent": self._numbers[path.rpartition(".")[0]] if path else None,
            }
            for path in paths
        ]

    def find(self, origin: Origin) -> Record:
        if origin.module is None:
            return {}
        scopes = [self._numbers[path] for path in list_scopes(origin)]
        return {"module": self._numbers[origin.module], "scopes": scopes}


def _describe_origin(origin: Origin, account: Account | None) -> Record:
    record: Record = {"node": origin.node, "target": origin.target, "call": origin.call}
    if account is None:
        record["fate"] = ["no op carries this"]
    else:
        fate = [describe_absence(account), *map(describe_move, account.moves)]
        if account.removed_by:
            fate.append(f"removed by {account.removed_by}")
        record |= {"fate": list(filter(None, fate)), "dead": account.is_dead}
    return {key: value for key, value in record.items() if value}


def _describe_row(row: Row, numbers: dict[Origin, int]) -> Record:
    return row._asdict() | {"origins": [numbers[origin] for origin in row.origins]}


def _describe_figures(figures: dict[int, float]) -> dict[int, float | str]:
    """JSON has no infinity, and JavaScript's ``Number`` reads these words."""
    return {
        op: value if math.isfinite(value) else "-Infinity" if value < 0 else "Infinity"
        for op, value in figures.items()
    }


def _read_asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text("utf-8")


def _hash(text: str) -> str:
    """How a content security policy names the one script, or style, that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
