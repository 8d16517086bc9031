"""The folder of a reproducer, where the user names none. It holds weights, and may be large."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from etymon import Divergence, EtymonError

_PREFIX = "etymon-reproducer-"
_KEPT_SECONDS = 3 * 24 * 3600
_OWN_FILE = re.compile(r"reproducer\.mlir|(input|expected|actual)\d*\.npy")


def save_temporary(result: Divergence) -> list[str]:
    """Writes the reproducer to a new private folder, and clears those of earlier days."""
    try:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    except OSError as error:
        reason = f"cannot make a temporary folder: {error.strerror}"
        raise EtymonError(f"{reason}; name a folder with --reproducer") from error
    for earlier in folder.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if _is_abandoned(earlier):
                shutil.rmtree(earlier)
    try:
        return result.save_reproducer(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _is_abandoned(folder: Path) -> bool:
    """A folder to which the user has added a file is theirs to remove."""
    if folder.lstat().st_uid != os.getuid():
        return False
    files = list(folder.iterdir())
    changed = max(path.lstat().st_mtime for path in (folder, *files))
    is_old = time.time() - changed > _KEPT_SECONDS
    return is_old and all(_OWN_FILE.fullmatch(file.name) for file in files)
