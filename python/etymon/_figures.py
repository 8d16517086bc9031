"""Figures on ops, summed by the module and the line of their origins.

Time, cycles, bytes and counts all take this form, and so share one printer and one JSON layout.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from etymon._display import escape_controls, quote_frame
from etymon._origin import Frame, Op

_Key = TypeVar("_Key")
Row = Mapping[str, float]
DEFAULT_THRESHOLD = 1.0


class Figures:
    """Rows are sorted by the first of ``keys``, and then by the next. A missing figure is 0."""

    def __init__(self, keys: Sequence[str], entries: Iterable[tuple[Op, Row]]) -> None:
        self.keys, self.entries = keys, list(entries)

    def sum(self, key: str) -> float:
        return sum(row.get(key, 0) for _, row in self.entries)

    def sum_placed(self, key: str) -> float:
        """Leaves out the ops that have neither a module nor a line."""
        placed = (row for op, row in self.entries if list_modules(op) or get_source(op))
        return sum(row.get(key, 0) for row in placed)

    def group(self, get_keys: Callable[[Op], Iterable[_Key]]) -> dict[_Key, Row]:
        sums: dict[_Key, dict[str, float]] = {}
        for op, row in self.entries:
            for group in get_keys(op):
                total = sums.setdefault(group, dict.fromkeys(self.keys, 0))
                for key, value in row.items():
                    total[key] += value
        return dict(sorted(sums.items(), key=lambda item: [-abs(x) for x in item[1].values()]))

    def by_op(self) -> dict[int, Row]:
        return self.group(lambda op: [op.index])

    def by_module(self) -> dict[str, Row]:
        return self.group(list_modules)

    def by_line(self) -> dict[str, Row]:
        return self.group(lambda op: [str(source)] if (source := get_source(op)) else [])

    def describe(self) -> dict[str, Any]:
        """The part of a command's JSON that has the figures."""
        return {"modules": self.by_module(), "lines": self.by_line(), "ops": self.by_op()}


def pick(rows: Mapping[_Key, Row], key: str) -> dict[_Key, float]:
    return {group: row[key] for group, row in rows.items()}


def list_modules(op: Op) -> list[str]:
    """Gives the model, and each path down to the op's module."""
    module = op.origins[0].module if op.origins else None
    if not module:
        return [] if module is None else [""]
    return list(dict.fromkeys(["", *accumulate(module.split("."), "{}.{}".format)]))


def get_source(op: Op) -> Frame | None:
    return op.origins[0].source if op.origins else None


class Column(NamedTuple):
    heading: str
    width: int
    format: Callable[[Row], str]


def render_figures(
    figures: Figures, columns: Sequence[Column], total: float, threshold: float
) -> list[str]:
    """A tree by module and a table by line, without the rows under ``threshold`` percent."""
    tables = {"module": list(label_modules(figures)), "line": list(label_lines(figures))}
    # Another tool's file may know neither.
    if not any(tables.values()):
        ops = figures.group(lambda op: [f"op {op.index}: {op.name} : {op.type}"])
        tables = {"op": list(ops.items())}
    lines = []
    for title, rows in tables.items():
        shown = [each for each in rows if 100 * each[1][figures.keys[0]] >= threshold * total]
        if rows:
            lines += render_table(title, shown, columns)
        if hidden := len(rows) - len(shown):
            indent = sum(column.width + 1 for column in columns) + 1
            lines.append(f"{'':{indent}}and {hidden} more, each under {threshold:g}%")
    return lines


def render_table(
    title: str, rows: Iterable[tuple[str, Row]], columns: Sequence[Column]
) -> list[str]:
    lines = ["", " ".join(each.heading.rjust(each.width) for each in columns) + f"  {title}"]
    for label, row in rows:
        cells = (each.format(row).rjust(each.width) for each in columns)
        lines.append(f"{' '.join(cells)}  {escape_controls(label)}")
    return lines


def label_modules(figures: Figures) -> Iterator[tuple[str, Row]]:
    """Gives each module before those inside it, and the greatest of these first."""
    rows = figures.by_module()
    classes = {
        path: name.rpartition(".")[2]
        for op, _ in figures.entries
        for origin in op.origins[:1]
        for path, name in origin.module_stack
        if name and not name.startswith("torch.export.")
    }
    children: dict[str, list[str]] = {}
    for path in filter(None, rows):
        children.setdefault(path.rpartition(".")[0], []).append(path)
    stack = [("", 0)] if rows else []
    while stack:
        path, depth = stack.pop()
        kind = f" ({classes[path]})" if path in classes else ""
        yield f"{'  ' * depth}{path or 'the model'}{kind}", rows[path]
        stack += [(child, depth + 1) for child in reversed(children.get(path, []))]


def label_lines(figures: Figures) -> Iterator[tuple[str, Row]]:
    frames = {str(source): source for op, _ in figures.entries if (source := get_source(op))}
    for line, row in figures.by_line().items():
        yield quote_frame(frames[line]), row
