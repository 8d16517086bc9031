"""Which of a baseline's sources may be read. It is data, and may be someone else's."""

from __future__ import annotations

import dataclasses
import os
import sys
from pathlib import Path

from etymon._compat.entries import OPERATOR, Entry
from etymon._compat.sources import Snapshot, Sources


def _is_near(file: str, folder: Path) -> bool:
    path = Path(os.path.realpath(file))
    return os.path.isfile(path) and any(map(path.is_relative_to, (folder.resolve(), Path.cwd())))


class Consent:
    """A module is imported only if the command line has ``given`` it.

    A recorded file is read if it lies under the baseline's ``folder`` or the current one.
    """

    def __init__(self, given: Sources, recorded: Sources, folder: Path) -> None:
        if given.has_entries():
            recorded = dataclasses.replace(recorded, ops=[], yaml=[], packages=[])
        allow_lists = set(map(os.path.realpath, given.allow))
        allow = [path for path in recorded.allow if os.path.realpath(path) not in allow_lists]
        near = Sources(
            ops=recorded.ops,
            yaml=[path for path in recorded.yaml if _is_near(path, folder)],
            allow=[path for path in allow if _is_near(path, folder)],
        )
        self._unnamed = Sources(
            yaml=[path for path in recorded.yaml if path not in near.yaml],
            packages=recorded.packages,
            imports=recorded.imports,
            allow=[path for path in allow if path not in near.allow],
        )
        self.granted = given + near + Sources(skip=recorded.skip)
        self.wanted = given + near + self._unnamed
        """What a command line must give for the whole check."""

    def list_withheld(self) -> Sources:
        """The sources that the check lacks, once those that are granted have been read."""
        unloaded = [name for name in self._unnamed.imports if name not in sys.modules]
        return dataclasses.replace(
            self._unnamed,
            imports=unloaded if self.wanted.ops or self.wanted.packages else [],
            allow=self._unnamed.allow if self.wanted.packages else [],
        )

    def narrow(self, snapshot: Snapshot) -> Snapshot:
        """An entry that a withheld source may hold does not count as deleted."""
        withheld = self.list_withheld()

        def covers(entry: Entry) -> bool:
            others = withheld.packages + withheld.yaml if entry.kind == OPERATOR else withheld.allow
            return snapshot.covers(entry) and not (withheld.imports or others)

        return dataclasses.replace(snapshot, covers=covers)
