"""Comparing a baseline with a snapshot, and bringing the baseline up to date."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import NamedTuple

from etymon._compat.entries import OPERATOR, Entry, Malformed, find_releases, select
from etymon._compat.files import SignatureFile
from etymon._compat.releases import EVERY_RELEASE, Release, Releases
from etymon._compat.sources import Snapshot


class Change(NamedTuple):
    old: Entry
    new: Entry
    breaks: list[str]
    notes: list[str]
    """What changed and is no break, such as an annotation."""


class Check:
    """Compares the entries of one release: by default the latest that either side names."""

    def __init__(
        self, file: SignatureFile, snapshot: Snapshot, release: Release | None, wants_new: bool
    ) -> None:
        self._baseline = baseline = file.entries
        self.release = release or max(find_releases(baseline + snapshot.entries), default=None)
        self.failures = snapshot.failures
        self.malformed = list(dict.fromkeys(file.malformed + snapshot.malformed))
        self.compared = 0
        self.skipped: list[Entry] = []
        self.changed: list[Change] = []
        self.compatible: list[Change] = []
        self.deleted: list[Entry] = []

        listed = select(baseline, self.release)
        current = _group(_align(select(snapshot.entries, self.release), baseline))
        # What is there but cannot be read is neither deleted nor new.
        is_malformed_now, was_malformed = _name_in(snapshot.malformed), _name_in(file.malformed)
        for old in listed:
            candidates = current.get(old.key, [])
            is_unread = is_malformed_now(old) and all(new.text != old.text for new in candidates)
            if is_unread or not (candidates or snapshot.covers(old)):
                self.skipped.append(old)
            else:
                self.compared += 1
                self._compare(old, candidates)
        known = {old.key for old in listed}
        added = (group[0] for key, group in current.items() if wants_new and key not in known)
        self.new = [new for new in added if not was_malformed(new)]

    def is_clean(self) -> bool:
        return not (self.changed or self.deleted or self.new or self.failures or self.malformed)

    def _compare(self, old: Entry, candidates: list[Entry]) -> None:
        """As in PyTorch, one of several signatures with a name is enough to serve the old one."""
        if not candidates:
            self.deleted.append(old)
        elif all(new.text != old.text for new in candidates):
            changes = (
                Change(old, new, old.find_breaks(new), old.find_notes(new)) for new in candidates
            )
            best = min(changes, key=lambda change: len(change.breaks))
            if best.breaks:
                self.changed.append(best)
            elif best.notes or best.new.find_breaks(old):
                self.compatible.append(best)

    def update(self, has_releases: bool) -> list[Entry]:
        """Returns the baseline as it would pass. Other releases keep their entries."""
        release = self.release if has_releases else None
        known = find_releases(self._baseline)

        def succeed(earlier: Releases) -> Releases:
            if release is None:
                return EVERY_RELEASE
            start = earlier.find_start(release)
            is_past = release < max(known, default=())
            return Releases(frozenset([start])) if is_past else Releases(since=start)

        successors = {change.old: change.new for change in self.changed + self.compatible}
        outdated = {*successors, *self.deleted}
        entries = []
        for old in self._baseline:
            if old not in outdated:
                entries.append(old)
                continue
            others = {
                key: value for key, value in old.fields.items() if key not in ("version", "ranges")
            }
            if rest := release and old.releases.without(release, known):
                entries.append(dataclasses.replace(old, releases=rest, fields=others))
            if new := successors.get(old):
                entries.append(Entry(new.kind, new.text, succeed(old.releases), old.line, others))
        entries += [Entry(new.kind, new.text, succeed(Releases())) for new in self.new]
        keys = [old.key for old in self._baseline]
        return sorted(entries, key=lambda entry: entry.key) if keys == sorted(keys) else entries


def _name_in(malformed: list[Malformed]) -> Callable[[Entry], bool]:
    """Tells whether one of these has an entry's name. Either may lack the namespace."""
    names = {each.name for each in malformed if each.name}
    bare = {name.rpartition("::")[2] for name in names}
    return lambda x: x.name in names or x.name in bare or x.name.rpartition("::")[2] in names


def _group(entries: Iterable[Entry]) -> dict[tuple[str, str], list[Entry]]:
    groups: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.key, []).append(entry)
    return groups


def _align(current: list[Entry], baseline: list[Entry]) -> Iterable[Entry]:
    """Names operators as the baseline does: YAML leaves out the namespace, and torch has it."""
    names = {entry.name for entry in baseline if entry.kind == OPERATOR and not entry.is_method}
    namespaces = {name.rpartition("::")[0] for name in names}
    usual = next(iter(namespaces)) if len(namespaces) == 1 else "aten"
    for entry in current:
        if entry.kind != OPERATOR or entry.is_method or entry.name in names or not names:
            yield entry
        elif entry.namespace and (not usual or entry.name.removeprefix("aten::") in names):
            yield entry.move_to("")
        elif not entry.namespace and "" not in namespaces:
            homes = (x for x in (usual, *sorted(namespaces)) if f"{x}::{entry.name}" in names)
            yield entry.move_to(next(homes, usual))
        else:
            yield entry
