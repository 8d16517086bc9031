"""Runs Arm's Vela compiler, and reads the files of a run.

``import etymon`` loads this module, so what is slow to import is imported where it is used.
"""

from __future__ import annotations

import io
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from etymon._errors import EtymonError

_NPU = re.compile(r"ethos-(u\d+)-(\d+)")
# The system and the memory mode that ExecuTorch gives each family.
_DEFAULTS = {
    "u55": ("Ethos_U55_High_End_Embedded", "Shared_Sram"),
    "u65": ("Ethos_U65_High_End", "Dedicated_Sram_384KB"),
    "u85": ("Ethos_U85_SYS_DRAM_Mid", "Sram_Only"),
}
_DATABASE = "_debug.xml"
_MOST_BYTES = 1 << 30
_LINES_OF_A_FAILURE = 8


@dataclass(frozen=True)
class Run:
    path: Path
    tables: dict[str, list[list[str]]]
    npu: str | None
    clock: float | None
    """In hertz."""

    @property
    def stem(self) -> str:
        """That of the file which was compiled."""
        return self.path.name.removesuffix(_DATABASE)


def split_npu(npu: object) -> tuple[str, int]:
    """Returns the family, and the multiply-adds of a cycle."""
    match = _NPU.fullmatch(npu) if isinstance(npu, str) else None
    if not match or match[1] not in _DEFAULTS:
        raise EtymonError(
            f"the NPU must be an Ethos-U55, U65 or U85, such as ethos-u55-128, not {npu!r}"
        )
    return match[1], int(match[2])


def choose_flags(npu: str, recorded_npu: str | None, recorded: str) -> list[str]:
    """The flags of an export also serve another size of its NPU."""
    family = split_npu(npu)[0]
    if recorded_npu and recorded_npu.lower().startswith(f"ethos-{family}-"):
        return [*recorded.split(), f"--accelerator-config={npu}"]
    system, memory = _DEFAULTS[family]
    flags = [f"--accelerator-config={npu}", "--config=Arm/vela.ini"]
    return [*flags, f"--system-config={system}", f"--memory-mode={memory}"]


def find_command() -> list[str] | None:
    import importlib.util

    if program := shutil.which("vela"):
        return [str(Path(program).absolute())]
    if importlib.util.find_spec("ethosu"):
        return [sys.executable, "-m", "ethosu.vela"]
    return None


def compile_tosa(tosa: Path, flags: Sequence[str], name: str) -> Run:
    """Vela runs in the folder of ``tosa``, and writes only there, whatever the flags say."""
    import subprocess

    command = find_command()
    if command is None:
        raise EtymonError("an estimate needs Arm's Vela compiler: pip install ethos-u-vela")
    command += map(_anchor, flags)
    command += ["--output-format=raw", "--enable-debug-db", "--output-dir=.", tosa.name]
    try:
        done = subprocess.run(
            command,
            cwd=tosa.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
    except (OSError, ValueError) as error:
        raise EtymonError(f"cannot run Vela as '{command[0]}': {error}") from error
    database = tosa.with_name(tosa.stem + _DATABASE)
    if done.returncode or not database.exists():
        # The indented lines are those of a traceback.
        said = [line for line in done.stdout.splitlines() if line[:1].strip()]
        said = [line for line in said if not line.startswith("Traceback")][-_LINES_OF_A_FAILURE:]
        outcome = f"exited with {done.returncode}" if done.returncode else "wrote no estimates"
        raise EtymonError("\n  ".join([f"Vela {outcome} on {name}", *said]))
    return read_run(database)


def _anchor(flag: str) -> str:
    """A file of settings that is named from the working directory must be found from another."""
    start, equals, path = flag.rpartition("=")
    if path.endswith(".ini") and Path(path).is_file():
        return f"{start}{equals}{Path(path).absolute()}"
    return flag


def list_runs(output: Path) -> list[Run]:
    """``output`` is a debug database, or a folder with some, at any depth."""
    paths = sorted(output.rglob(f"*{_DATABASE}")) if output.is_dir() else [output]
    if not paths:
        raise EtymonError(f"'{output}' has no *{_DATABASE}: run Vela with --enable-debug-db")
    return list(map(read_run, paths))


def read_run(path: Path) -> Run:
    import csv
    from xml.etree import ElementTree

    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError("it is larger than 1 GiB")
        tables = {
            table.get("name", ""): list(filter(None, csv.reader(io.StringIO(table.text or ""))))
            for table in ElementTree.parse(path).getroot()
        }
        summary = _read_summary(path)
        npu = summary.get("accelerator_configuration", "").lower().replace("_", "-")
        return Run(path, tables, npu or None, float(summary.get("core_clock", 0)) or None)
    except OSError as error:
        raise EtymonError(f"cannot read '{path}': {error.strerror}") from error
    except (ElementTree.ParseError, csv.Error, ValueError, LookupError) as error:
        raise EtymonError(f"cannot read '{path}' as Vela's debug database: {error}") from error


def _read_summary(database: Path) -> dict[str, str]:
    """Runs for several systems leave a summary each, and the database of the last."""
    import csv

    start = database.name.removesuffix(_DATABASE) + "_summary_"
    paths = [each for each in database.parent.iterdir() if each.name.startswith(start)]
    if not paths:
        return {}
    with max(paths, key=lambda each: each.stat().st_mtime).open(encoding="utf-8-sig") as stream:
        return next(csv.DictReader(stream, restval=""), {})


def read_commands(archive: Path) -> bytes | None:
    """The command stream in Vela's raw output, if that can be read."""
    try:
        with np.load(archive, allow_pickle=False) as arrays:
            return bytes(arrays["cmd_data"].tobytes())
    except Exception:  # NumPy and zipfile raise errors of many kinds.
        return None
