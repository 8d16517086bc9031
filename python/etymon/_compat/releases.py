"""The releases that an entry of a baseline holds for."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeAlias

from etymon._errors import EtymonError

# Numbers, so that v2.10 comes after v2.9 and before v3.0. There are at least two.
Release: TypeAlias = tuple[int, ...]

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
    """Further ones, from a first to a last. Only YAML has these, and it is never written."""

    @staticmethod
    def read(labels: object) -> Releases:
        """Reads torch_npu's list, where ``newest`` continues the version before it."""
        if not isinstance(labels, list) or not labels:
            raise EtymonError('"version" must be a list such as ["v2.1", "newest"]')
        releases = Releases()
        last: Release = ()
        for label in labels:
            if label == "all_version":
                releases |= EVERY_RELEASE
            elif label == "newest":
                releases |= Releases(since=last)
            else:
                last = parse_release(label)
                releases |= Releases(frozenset([last]))
        return releases

    @staticmethod
    def between(first: Release, last: Release) -> Releases:
        if first > last:
            raise EtymonError(f"the range from {name_release(first)} ends at an earlier version")
        return Releases(frozenset([first, last]), spans=frozenset([(first, last)]))

    def write(self) -> list[str]:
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
        is_inside = any(first <= release <= last for first, last in self.spans)
        return is_inside or release in self.named or release[:2] in self.named

    def get_mentioned(self) -> frozenset[Release]:
        return self.named | {self.since} if self.since else self.named

    def find_start(self, release: Release) -> Release:
        """Returns the minor release if these hold for it, as its patches cannot be left out."""
        return release[:2] if self.holds_for(release[:2]) else release

    def without(self, release: Release, known: Collection[Release]) -> Releases:
        """Leaves out ``release``, and what follows it unless a later release is ``known``."""
        start = self.find_start(release)
        latest = max([release, *known])
        listed = self.named if self.since is None else _fill_in([release, *known])
        kept = frozenset(x for x in listed if not start <= x <= release and self.holds_for(x))
        return Releases(kept, latest if self.since is not None and release < latest else None)


EVERY_RELEASE = Releases(since=())


def _fill_in(releases: list[Release]) -> set[Release]:
    """Adds the earlier minor releases of each."""
    return {*releases, *((x[0], minor) for x in releases for minor in range(x[1] + 1))}
