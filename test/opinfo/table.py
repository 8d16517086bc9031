"""The table in docs/operators.md: made from results, and read back to check them against it."""

import collections
import re
from pathlib import Path
from typing import NamedTuple

import torch

from etymon import UnsupportedOpError, _core
from samples import CORE_OVERLOADS, get_stem

PATH = Path(__file__).resolve().parents[2] / "docs" / "operators.md"
MARKER = "<!-- ./dev opinfo writes the rest of this page. -->"
ROW = re.compile(r"\| `(\S+)` \| ([a-z ]+) \| (\d*)(?: of )?(\d*) ?\| (\d*) ?\| (.*?) ?\|")


class Row(NamedTuple):
    matched: int
    counted: int
    rounded: int
    reasons: frozenset[str]

    @property
    def state(self):
        if not self.counted:
            return "refused" if self.reasons else "no sample"
        if not self.matched:
            return "refused"
        return "passes" if self.matched >= 0.9 * self.counted else "in part"


def tally(results):
    """Returns a row for each Core overload."""
    holding = collections.defaultdict(list)
    for result in results:
        for overload in result.verdict.overloads:
            holding[overload].append(result)
    return {name: _make_row(name, holding[name]) for name in CORE_OVERLOADS}


def _make_row(overload, results):
    own = [result for result in results if get_stem(result.op) == get_stem(overload)] or results
    counted = [result for result in own if result.counts]
    # Why an empty or a complex sample is refused matters only if there are no others.
    reasons = frozenset(result.verdict.overloads[overload] for result in counted or own) - {""}
    kinds = collections.Counter(result.verdict.kind for result in counted)
    return Row(
        kinds["match"], len(counted), kinds["rounding"], reasons if own else ask_compiler(overload)
    )


def ask_compiler(overload):
    """Returns why an overload has no lowering at all, if so. No sample reaches some of them."""
    node = f'%0 = aten.op "{overload}"() {{}} : () -> tensor<f32> loc("node")'
    try:
        _core.parse(f"func.func @main() {{\n{node}\nreturn\n}}", [], False)
    except UnsupportedOpError as error:
        return frozenset(why for why in error._refusals.values() if "is not a valid" not in why)
    raise AssertionError(f"{overload} was lowered without arguments")


def write(results):
    rows = tally(results)
    kinds = collections.Counter(result.verdict.kind for result in results)
    passing = sum(row.state == "passes" for row in rows.values())
    version = torch.__version__.partition("+")[0]
    lines = [
        f"With torch {version}, {passing} of {len(rows)} overloads pass."
        f" Of {len(results):,} samples, {kinds['match']:,} match, {kinds['rounding']:,}",
        f"differ by PyTorch's own rounding, {kinds['refused']:,} are refused,"
        f" {kinds['wrong']} are wrong and {kinds['crash']} crash.",
        "",
        "| Overload | State | Match | Rounding | Why others are refused |",
        "|---|---|---|---|---|",
    ]
    for overload, row in rows.items():
        share = f"{row.matched} of {row.counted}" if row.counted else ""
        name, why = f"`{overload.removeprefix('aten.')}`", ". ".join(sorted(row.reasons))
        cells = name, row.state, share, str(row.rounded or ""), why
        lines.append(f"| {' | '.join(cells)} |".replace("  ", " "))
    introduction = PATH.read_text().partition(MARKER)[0]
    draft = PATH.with_suffix(".draft")
    draft.write_text("\n".join([introduction + MARKER, "", *lines, ""]))
    draft.replace(PATH)


def read():
    return {
        f"aten.{name}": Row(
            *(int(count or 0) for count in counts), frozenset(why.split(". ")) - {""}
        )
        for name, _, *counts, why in ROW.findall(PATH.read_text())
    }
