"""``Program.report``: one HTML page, and Model Explorer's files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path

from etymon import _core
from etymon._errors import EtymonError
from etymon._paths import encode_path
from etymon._program_like import ProgramLike
from etymon._report import explorer
from etymon._report.heat import Heat
from etymon._report.page import make_page
from etymon._report.rows import Row, list_tosa
from etymon._report.sources import Quoter


def write_report(
    program: ProgramLike,
    path: str | os.PathLike[str],
    heat: Heat,
    title: str | None,
    model_explorer: str | os.PathLike[str] | None,
    sources: list[Path],
) -> list[str]:
    """Returns the files that it wrote. ``sources`` is what ``resolve_sources`` gives."""
    check_outputs(path, model_explorer)
    if not isinstance(title, str | None):
        raise EtymonError(f"the title must be a string, not {type(title).__name__}")
    rows = list_tosa(program)
    title = title or _name_model(rows)
    # Only a capture knows the containers of the model's result.
    quoter = Quoter(sources, is_captured=program._unflatten is not None)
    files = {os.fspath(path): make_page(program, rows, heat, title, quoter)}
    if model_explorer is not None:
        files[os.fspath(model_explorer)] = json.dumps(explorer.make_graph(rows, title))
        overlays = explorer.make_overlays(heat)
        for word, file in explorer.name_overlays(model_explorer).items():
            if word in overlays:
                files[file] = json.dumps(overlays[word])
            else:
                explorer.remove_overlay(file, word)
    for file, text in files.items():
        _core.write_files([(encode_path(file), text.encode("utf-8", "backslashreplace"))])
    return list(files)


def resolve_sources(
    sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
) -> list[Path]:
    """Follows the links in the folders and files that a report may quote."""
    if isinstance(sources, str | os.PathLike) or not isinstance(sources, Iterable):
        sources = [sources]
    paths = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            raise EtymonError(f"a source must be a path, not {type(source).__name__}")
        if not os.path.exists(encode_path(source)):
            raise EtymonError(f"cannot read source from '{source}': no such folder or file")
        paths.append(Path(source).resolve())
    return paths


def check_outputs(
    path: str | os.PathLike[str], model_explorer: str | os.PathLike[str] | None
) -> None:
    """Refuses what cannot be written. The suffixes keep a slip from replacing a model."""
    for file, suffixes in ((path, (".html", ".htm")), (model_explorer, (".json",))):
        if file is None:
            continue
        encode_path(file)
        refusal = f"cannot write '{os.fspath(file)}'"
        if Path(file).suffix.lower() not in suffixes:
            raise EtymonError(f"{refusal}: expected a {suffixes[0]} file")
        if not os.path.isdir(Path(file).parent):
            raise EtymonError(f"{refusal}: its folder does not exist")


def _name_model(rows: list[Row]) -> str:
    scopes = (scope for row in rows for origin in row.origins for scope in origin.module_stack)
    return next((kind for path, kind in scopes if kind and not path), "Program").rpartition(".")[2]
