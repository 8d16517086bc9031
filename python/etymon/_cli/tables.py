"""A profile as text for people: a tree by module and a table by line."""

from __future__ import annotations

from collections.abc import Iterator

from etymon._cli.render import escape_controls, shorten_frame
from etymon._profile import Cost, Profile

DEFAULT_THRESHOLD = 1.0


def render_profile(profile: Profile, threshold: float = DEFAULT_THRESHOLD) -> str:
    """Leaves out the rows that take less than ``threshold`` percent of the call."""
    total = profile.total
    tables = {"module": list(_list_modules(profile)), "line": list(_list_lines(profile))}
    # Another tool's file may know neither.
    if not any(tables.values()):
        ops = profile._group(lambda op: [f"op {op.index}: {op.name} : {op.type}"])
        tables = {"op": list(ops.items())}

    unit, flop_unit, scale = ("ms", "MFLOP", 1e3) if total >= 1e-3 else ("us", "kFLOP", 1e6)
    flop_scale = scale / 1e9
    header = f"{unit:>9} {'%':>6} {flop_unit:>10} {'GFLOP/s':>8}  "
    lines = [
        f"{total * scale:.3f} {unit} a call, and {profile.overhead * scale:.3f} {unit} in Python "
        f"around it; {profile.calls} timed",
        f"{profile.flops * flop_scale:.1f} {flop_unit} at {profile.flops / total / 1e9:.1f} "
        f"GFLOP/s; {profile.unattributed / total:.1%} unattributed",
    ]
    for title, rows in tables.items():
        shown = [row for row in rows if 100 * row[1].seconds >= threshold * total]
        if rows:
            lines += ["", header + title]
        for label, (seconds, flops) in shown:
            rate = flops / seconds / 1e9 if seconds else 0
            lines.append(
                f"{seconds * scale:>9.3f} {100 * seconds / total:>6.1f} "
                f"{flops * flop_scale:>10.1f} {rate:>8.1f}  {escape_controls(label)}"
            )
        if hidden := len(rows) - len(shown):
            lines.append(f"{'':{len(header)}}and {hidden} more, each under {threshold:g}%")
    return "\n".join(lines)


def _list_modules(profile: Profile) -> Iterator[tuple[str, Cost]]:
    """Gives each module before those inside it, and the slowest of these first."""
    costs = profile._by_module()
    classes = {
        path: name.rpartition(".")[2]
        for op, _ in profile._costs
        for origin in op.origins[:1]
        for path, name in origin.module_stack
        if name
    }
    children: dict[str, list[str]] = {}
    for path in filter(None, costs):
        children.setdefault(path.rpartition(".")[0], []).append(path)
    stack = [("", 0)] if costs else []
    while stack:
        path, depth = stack.pop()
        kind = f" ({classes[path]})" if path in classes else ""
        yield f"{'  ' * depth}{path or 'the model'}{kind}", costs[path]
        stack += [(child, depth + 1) for child in reversed(children.get(path, []))]


def _list_lines(profile: Profile) -> Iterator[tuple[str, Cost]]:
    sources = (origin.source for op, _ in profile._costs for origin in op.origins[:1])
    frames = {str(source): shorten_frame(source) for source in sources if source}
    for line, cost in profile._by_line().items():
        yield f"{frames[line]}  {frames[line].text or ''}".rstrip(), cost
