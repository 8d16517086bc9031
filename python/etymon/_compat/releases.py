"""The releases that an entry of a baseline holds for."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from etymon._errors import EtymonError

# Numbers, so that v2.10 comes after v2.9 and before v3.0. There are at least two.
Release: TypeAlias = tuple[int, ...]

# An update lists this many minor releases of a major one, and leaves the rest to a range.
_MOST_MINORS = 100
_RELEASE = re.compile(r"[vV]?([0-9]{1,4}(?:\.[0-9]{1,4}){0,3})((?:a|b|rc|\.dev|\.post|\+)\S*)?")


def parse_release(text: object) -> Release:
    """Reads ``v2.3``, ``2.3`` or ``2.3.1+cpu``."""
    match = _RELEASE.fullmatch(text.strip()) if isinstance(text, str) else None
    if not match:
        raise EtymonError(f"expected a version such as 'v2.3', found {text!r:.40}")
    major, minor, *patch = (*map(int, match[1].split(".")), 0)
    while patch and not patch[-1]:
        patch.pop()
    return major, minor, *patch


def name_release(release: Release) -> str:
    return "v" + ".".join(map(str, release))


@dataclass(frozen=True)
class Releases:
    """The ``named`` releases with their patches, and all from ``since`` on. ``()`` is earliest."""

    named: frozenset[Release] = frozenset()
    since: Release | None = None
    spans: frozenset[tuple[Release, Release]] = frozenset()
    """Further ones, from a first up to a second that is not among them."""

    @staticmethod
    def read(labels: object) -> Releases:
        """Reads torch_npu's list, where ``newest`` continues the version before it."""
        if not isinstance(labels, list) or not labels:
            raise EtymonError('"version" must be a list such as ["v2.1", "newest"]')
        named: list[Release] = []
        starts: list[Release] = []
        for label in labels:
            if label in ("all_version", "newest"):
                starts.append(named[-1] if named and label == "newest" else ())
            else:
                named.append(parse_release(label))
        return Releases(frozenset(named), min(starts, default=None))

    @staticmethod
    def read_fields(fields: Mapping[str, object]) -> Releases:
        """Reads an entry of a JSON file. ``ranges`` has what torch_npu's list cannot say."""
        releases, ranges = Releases.read(fields.get("version")), fields.get("ranges", [])
        if not isinstance(ranges, list) or any(type(x) is not list or len(x) != 2 for x in ranges):
            raise EtymonError('"ranges" must be a list such as [["v2.3", "v3.0"]]')
        spans = frozenset((parse_release(first), parse_release(end)) for first, end in ranges)
        return releases | Releases(spans=spans)

    @staticmethod
    def between(first: Release, last: Release) -> Releases:
        if first > last:
            raise EtymonError(f"the range from {name_release(first)} ends at an earlier version")
        return Releases(frozenset([first, last]), spans=frozenset([(first, last)]))

    def write_fields(self) -> dict[str, object]:
        ranges = [list(map(name_release, span)) for span in sorted(self.spans)]
        return {"version": self._write_labels()} | ({"ranges": ranges} if ranges else {})

    def _write_labels(self) -> list[str]:
        if self.since == ():
            return ["all_version"]
        if self.since is None:
            return list(map(name_release, sorted(self.named)))
        earlier = sorted(release for release in self.named if release < self.since)
        return [*map(name_release, earlier), name_release(self.since), "newest"]

    def __or__(self, other: Releases) -> Releases:
        starts = [since for since in (self.since, other.since) if since is not None]
        return Releases(
            self.named | other.named, min(starts, default=None), self.spans | other.spans
        )

    def __bool__(self) -> bool:
        return bool(self.named) or self.since is not None

    def holds_for(self, release: Release | None) -> bool:
        """None stands for any release, where none is named."""
        if release is None or (self.since is not None and release >= self.since):
            return True
        is_inside = any(first <= release < end for first, end in self.spans)
        return is_inside or release in self.named or release[:2] in self.named

    def get_mentioned(self) -> frozenset[Release]:
        ends = self.named | {end for _, end in self.spans}
        return ends | {self.since} if self.since else ends

    def find_start(self, release: Release) -> Release:
        """Returns the minor release if these hold for it, as its patches cannot be left out."""
        return release[:2] if self.holds_for(release[:2]) else release

    def without(self, release: Release, known: Collection[Release]) -> Releases:
        """Leaves out ``release``, and what follows it unless a later release is ``known``."""
        start = self.find_start(release)
        latest = max([release, *known])
        listed = self.named if self.since is None else _fill_in([release, *known])
        kept = frozenset(x for x in listed if not start <= x <= release and self.holds_for(x))
        is_past = release < latest
        since = max(latest, self.since) if self.since is not None and is_past else None
        spans = {*self.spans, *([] if self.since is None else [(max(self.since, (0, 0)), latest)])}
        # A patch stands for itself, and a minor release for its patches too.
        following = (*start[:-1], start[-1] + 1)
        rest = [(first, min(end, start)) for first, end in spans]
        rest += [(max(first, following), end) for first, end in spans if is_past]
        parts = (part for span in rest for part in _split_at_major(*span))
        unlisted = frozenset(part for part in parts if not _is_listed(*part, kept))
        # The list must not be empty.
        return Releases(kept or frozenset(first for first, _ in unlisted), since, unlisted)


EVERY_RELEASE = Releases(since=())


def _fill_in(releases: list[Release]) -> set[Release]:
    """Adds the earlier minor releases of each."""
    earlier = ((x[0], minor) for x in releases for minor in range(min(x[1] + 1, _MOST_MINORS)))
    return {*releases, *earlier}


def _split_at_major(first: Release, end: Release) -> list[tuple[Release, Release]]:
    major = (end[0], 0)
    return [(first, major), (max(first, major), end)]


def _is_listed(first: Release, end: Release, named: Collection[Release]) -> bool:
    """Whether ``named`` has all from ``first`` up to ``end``. A major release has no last minor."""
    minors = range(first[1], end[1] + (len(end) > 2))
    return first >= end or (first[0] == end[0] and all((end[0], x) in named for x in minors))
