"""Finds the other versions of Python that the decompiler supports."""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
OTHERS = [f"3.{minor}" for minor in (11, 12, 13, 14) if minor != sys.version_info.minor]


def find(version):
    """The command that runs a module under that version, or None."""
    name = f"python{version}"
    candidates = [
        HERE.parents[2] / ".venv" / "pythons" / version / "bin" / name,
        shutil.which(name),
        *sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/{name}")),
    ]
    for path in filter(None, candidates):
        # A shim of pyenv is there even for a version that is not selected.
        if Path(path).exists() and not subprocess.run([path, "-V"], capture_output=True).returncode:
            return [str(path), str(HERE / "alone.py")]
    return None


if __name__ == "__main__":
    print(*(version for version in OTHERS if not find(version)))
