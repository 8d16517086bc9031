"""A comparison as one HTML page. It has no script, and loads nothing."""

from __future__ import annotations

import html
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from etymon import _core
from etymon._comparison.layers import Histogram, Layer
from etymon._comparison.tables import format_decibels, format_share, locate, name_layer
from etymon._display import Table
from etymon._errors import EtymonError
from etymon._paths import encode_path

# The chart and the colours span these dB: above, int8 has nothing more to give.
_WORST, _BEST = 0.0, 60.0
_WIDTH, _HEIGHT, _MARGIN = 900, 240, 30
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width"><title>Quantization error</title><style>
body { font: 14px system-ui, sans-serif; margin: 2em auto; max-width: 72em; padding: 0 1em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: 2px 10px; border-bottom: 1px solid #ddd }
details details { margin-left: 1.5em } summary { cursor: pointer; padding: 2px }
.heat { display: inline-block; width: 4em; margin-right: 1em; text-align: center }
.layer { margin: .5em 0 1em 1.5em } .layer:target { outline: 2px solid #1f5fbf }
svg { max-width: 100% } svg text { font-size: 11px; fill: #555 }
</style><h1>Quantization error</h1>
"""


def check_path(path: str | os.PathLike[str]) -> None:
    """The suffix keeps a slip from replacing a model."""
    encode_path(path)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise EtymonError(f"cannot write '{os.fspath(path)}': expected a .html file")
    if not Path(path).parent.is_dir():
        raise EtymonError(f"cannot write '{os.fspath(path)}': its folder does not exist")


def write_page(
    path: str | os.PathLike[str], layers: Sequence[Layer], sections: list[tuple[str, Table[Any]]]
) -> None:
    """The first section has the summary and the table of layers."""
    (summary, table), *others = sections
    parts = [_HEAD, f"<p>{summary}</p><h2>Along the model</h2>", *_draw_chart(layers)]
    for title, rows in others:
        parts.append(f"<h2>{title.rstrip(':')}</h2>{rows._repr_html_()}")
    parts.append("<h2>Modules, by the lowest own SQNR inside</h2>")
    parts += _write_modules(list(enumerate(layers)), 1)
    parts.append(f"<h2>Layers</h2>{table._repr_html_()}</html>")
    text = "\n".join(parts).encode("utf-8", "backslashreplace")
    _core.write_files([(encode_path(path), text)])


def _scale(sqnr: float) -> float:
    return 0.0 if math.isnan(sqnr) else (min(max(sqnr, _WORST), _BEST) - _WORST) / (_BEST - _WORST)


def _draw_chart(layers: Sequence[Layer]) -> Iterator[str]:
    def place(number: int, sqnr: float) -> tuple[float, float]:
        x = _MARGIN + (number + 0.5) * (_WIDTH - _MARGIN) / max(len(layers), 1)
        return round(x, 1), round(10 + (1 - _scale(sqnr)) * (_HEIGHT - 20), 1)

    yield "<p>The line is the SQNR so far, in dB. Each dot is a layer's own, and leads to it.</p>"
    yield f'<svg width="{_WIDTH}" viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-label="SQNR by layer">'
    for level in range(int(_WORST), int(_BEST) + 1, 10):
        y = place(0, level)[1]
        yield f'<path d="M{_MARGIN} {y}H{_WIDTH}" stroke="#ddd"/><text y="{y + 4}">{level}</text>'
    points = " ".join("{},{}".format(*place(number, x.sqnr)) for number, x in enumerate(layers))
    yield f'<polyline points="{points}" fill="none" stroke="#1f5fbf" stroke-width="2"/>'
    for number, layer in enumerate(layers):
        x, y = place(number, layer.local_sqnr)
        label = f"{name_layer(layer.origin)}: own {layer.local_sqnr:.1f}, total {layer.sqnr:.1f}"
        yield (
            f'<a href="#layer{number}"><circle cx="{x}" cy="{y}" r="4" stroke="#555" '
            f'fill="{_colour(layer.local_sqnr)}"><title>{html.escape(label)}</title></circle></a>'
        )
    yield "</svg>"


def _colour(sqnr: float) -> str:
    return f"hsl(10 90% {55 + 45 * _scale(sqnr):.0f}%)"


def _summarize(name: str, sqnr: float) -> str:
    heat = f'<span class="heat" style="background:{_colour(sqnr)}">{format_decibels(sqnr)}</span>'
    return f"<summary>{heat}{html.escape(name)}</summary>"


def _write_modules(layers: list[tuple[int, Layer]], depth: int) -> Iterator[str]:
    """Nests the layers under the first ``depth`` parts of their modules' paths."""
    groups: dict[str | int, list[tuple[int, Layer]]] = {}
    for number, layer in layers:
        parts = layer.origin.module.split(".") if layer.origin.module else []
        key = ".".join(parts[:depth]) if len(parts) >= depth else number
        groups.setdefault(key, []).append((number, layer))
    for key, group in groups.items():
        if len(group) == 1:
            yield _write_layer(*group[0])
        else:
            yield f"<details>{_summarize(str(key), min(x.local_sqnr for _, x in group))}"
            yield from _write_modules(group, depth + 1)
            yield "</details>"


def _write_layer(number: int, layer: Layer) -> str:
    facts = f"Total {layer.sqnr:.1f} dB, and {min(layer.channel_sqnrs):.1f} in the worst channel."
    if layer.histogram:
        facts += (
            f" Clipped: {format_share(layer.clipped, 2)}."
            f" Range used: {format_share(layer.range_used, 0)}.<br>{_draw_bars(layer.histogram)}"
        )
    return (
        f"<details>{_summarize(name_layer(layer.origin), layer.local_sqnr)}"
        f'<div class="layer" id="layer{number}">'
        f"<code>{html.escape(locate(layer.origin)['line'])}</code><br>{facts}</div></details>"
    )


def _draw_bars(histogram: Histogram) -> str:
    """Heights are logarithmic, since the few values in the tails are what matters."""
    counts, bar, height = histogram.counts, 3, 80
    width, tallest = bar * len(counts), math.log1p(max(*counts, 1))
    bars = "".join(
        f"M{index * bar + 1.5} {height}v-{height * math.log1p(count) / tallest:.0f}"
        for index, count in enumerate(counts)
        if count
    )
    third = width // 3
    return (
        f'<svg width="{width}" viewBox="0 0 {width} {height + 16}" aria-label="Histogram">'
        f'<rect x="{third}" width="{third}" height="{height}" fill="#e3edfb"/>'
        f'<path d="{bars}" stroke="#1f5fbf" stroke-width="{bar}"/>'
        f'<text x="{third}" y="{height + 13}" text-anchor="middle">{histogram.low:.3g}</text>'
        f'<text x="{2 * third}" y="{height + 13}" text-anchor="middle">{histogram.high:.3g}</text>'
        "</svg>"
    )
