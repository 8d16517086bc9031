"""A session's results as a folder of text files."""

from __future__ import annotations

import dis
import fcntl
import io
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import CodeType

from etymon._dynamo.result import CaptureResult
from etymon._errors import EtymonError
from etymon._paths import encode_path


def write_folder(results: Sequence[CaptureResult], path: str | os.PathLike[str]) -> None:
    """The files appear only once all are written, and never in the place of others."""
    encode_path(path)
    refusal = f"cannot write '{os.fspath(path)}'"
    # This is the slow part, and what may fail in it must leave nothing behind.
    files = list(_list_files(results))
    try:
        folder = Path(os.path.realpath(path))
        is_new = not folder.exists()
        if not is_new and not folder.is_dir():
            raise EtymonError(f"{refusal}: it exists, and is not an empty folder")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _stage(folder.parent if is_new else folder) as stage:
            if not is_new and any(entry != stage for entry in folder.iterdir()):
                raise EtymonError(f"{refusal}: it exists, and is not an empty folder")
            for name, text in files:
                file = stage / name
                file.parent.mkdir(exist_ok=True)
                file.write_text(text.rstrip("\n") + "\n", "utf-8", "backslashreplace")
            if is_new:
                stage.rename(folder)
            else:
                _move_entries(stage, folder)
    except OSError as error:
        raise EtymonError(f"{refusal}: {error.strerror}") from error


@contextmanager
def _stage(parent: Path) -> Iterator[Path]:
    """Gives an empty folder in ``parent``, in the place of what a killed save has left."""
    stage, lock = parent / f".etymon-partial-{os.getuid()}", os.open(parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS cannot lock a folder.
            fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        os.close(lock)


def _move_entries(source: Path, folder: Path) -> None:
    """Fills a folder that must stay itself: it has its mode, and may be the working folder."""
    with ExitStack() as undo:
        for entry in sorted(source.iterdir()):
            undo.callback(entry.rename(folder / entry.name).rename, entry)
        undo.pop_all()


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
