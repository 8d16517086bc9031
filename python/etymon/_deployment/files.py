"""Opens a ``.pte`` with the files of its export."""

from __future__ import annotations

import filecmp
import os
import zlib
from pathlib import Path

from etymon import _core
from etymon._errors import EtymonError
from etymon._npu.vela import read_commands
from etymon._paths import encode_optional_path, encode_path

_GRAPH = "edge_dialect_exported_program"
_MOST_BYTES = 256 << 20

AnyPath = str | os.PathLike[str]


def open_deployment(
    path: AnyPath, method: str | None, artifacts: AnyPath | None, etrecord: AnyPath | None
) -> _core.Deployment:
    record = [] if etrecord is None else [encode_path(etrecord), *_read_record(etrecord, method)]
    core = _core.load_deployment(
        encode_path(path), method or "", encode_optional_path(artifacts), record
    )
    if artifacts is not None:
        _check_last_output(core, Path(artifacts))
        _check_kept_events(core, Path(artifacts))
    return core


def _read_record(path: AnyPath, method: str | None) -> list[bytes]:
    """Takes only the JSON out of the archive. Its other members are pickles."""
    import zipfile

    refusal = f"cannot read the ETRecord '{os.fspath(path)}'"
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            graphs = [each for each in names if each.startswith(_GRAPH)]
            if not graphs:
                raise EtymonError(f"{refusal}: it is an archive without a graph of ExecuTorch")
            if "debug_handle_map" not in names:
                raise EtymonError(f"{refusal}: it was saved before to_executorch() was called")
            graph = f"{_GRAPH}/{method or 'forward'}"
            members = [graph if graph in names else graphs[0], "debug_handle_map", "delegate_map"]
            if any(archive.getinfo(each).file_size > _MOST_BYTES for each in members):
                raise EtymonError(f"{refusal}: its graph is larger than {_MOST_BYTES >> 20} MiB")
            return list(map(archive.read, members))
    except OSError as error:
        raise EtymonError(f"{refusal}: {error.strerror or error}") from error
    except EtymonError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, ValueError, RuntimeError) as error:
        raise EtymonError(f"{refusal}: it is truncated, or no ETRecord ({error})") from error


def _check_last_output(core: _core.Deployment, folder: Path) -> None:
    """The folder has Vela's output for the last partition, which the ``.pte`` must hold too."""
    written, copy = read_commands(folder / "output" / "out_vela.npz"), folder / "out.tosa"
    if written is None or not copy.is_file():
        return
    size = copy.stat().st_size
    for index, step in enumerate(core.steps()):
        if not step.get("file") or os.path.getsize(step["file"]) != size:
            continue
        shipped = core.read_commands(index)
        if shipped and shipped != written and filecmp.cmp(step["file"], copy, shallow=False):
            raise EtymonError(
                f"'{folder}' is the folder of another export: Vela's output in it is not the "
                "one in the .pte. Each export, and each method, overwrites the files of the last"
            )


def _check_kept_events(core: _core.Deployment, folder: Path) -> None:
    """An export without the hook writes ``debug.json``, and leaves the hook's earlier copies."""
    is_read = any(
        step["options"].get("dump_debug_info") == "JSON"
        and Path(step["file"]).with_suffix(".debug.json").is_file()
        for step in core.steps()
        if step.get("file")
    )
    last = folder / "debug.json"
    if not is_read or not last.is_file():
        return
    if not any(filecmp.cmp(each, last, shallow=False) for each in folder.glob("*.debug.json")):
        raise EtymonError(
            f"the files *.debug.json in '{folder}' are of an earlier export: delete them, or "
            "export again inside `with etymon.record_export(DIR):`"
        )
