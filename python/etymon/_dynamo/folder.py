"""A session's results as a folder of text files."""

from __future__ import annotations

import dis
import io
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType

from etymon._dynamo.result import CaptureResult
from etymon._errors import EtymonError
from etymon._program import encode_path


def write_folder(results: Sequence[CaptureResult], path: str | os.PathLike[str]) -> None:
    """The files appear only once all are written, and never in the place of others."""
    encode_path(path)
    folder, refusal = Path(path), f"cannot write '{os.fspath(path)}'"
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise EtymonError(f"{refusal}: it exists, and is not an empty folder")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
            for name, text in _list_files(results):
                file = Path(temporary, name)
                file.parent.mkdir(exist_ok=True)
                file.write_text(text.rstrip("\n") + "\n", "utf-8", "backslashreplace")
            for entry in sorted(Path(temporary).iterdir()):
                entry.rename(folder / entry.name)
    except OSError as error:
        raise EtymonError(f"{refusal}: {error.strerror}") from error


def _list_files(results: Sequence[CaptureResult]) -> Iterator[tuple[str, str]]:
    index = []
    for number, result in enumerate(results):
        # A code object's name may be any text.
        name = re.sub(r"[^\w.-]+", "_", result.function_name).encode()[:100].decode(errors="ignore")
        folder = f"{number:0{max(2, len(str(len(results))))}}-{name}"
        index.append(f"{folder}/\n{result.summary()}")
        yield from ((f"{folder}/{file}", text) for file, text in _list_result(result))
    yield "index.txt", "\n\n".join(index) or "Nothing was compiled in this session."


def _list_result(result: CaptureResult) -> Iterator[tuple[str, str]]:
    yield "summary.txt", result.summary()
    yield "decompiled.py", result.decompiled_source
    yield "original-bytecode.txt", _disassemble(result.original_code)
    yield "dynamo-bytecode.txt", _disassemble(result.dynamo_code)
    yield "guards.txt", "\n".join(result.guards)
    if result.graph_break_reason is not None:
        yield "graph-break.txt", result.graph_break_reason
    if result.graph_source is not None:
        yield "graph.py", result.graph_source
    for number, program in enumerate(result.programs):
        yield f"program-{number}.mlir", program.mlir(weights=False)


def _disassemble(code: CodeType) -> str:
    text = io.StringIO()
    dis.dis(code, file=text)
    return text.getvalue()
