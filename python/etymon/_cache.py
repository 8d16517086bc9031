"""The cache of compiled code."""

from __future__ import annotations

from typing import NamedTuple

from etymon import _core


class CacheInfo(NamedTuple):
    # Calls of a snippet or of a jitted function whose code was loaded count here too.
    memory_hits: int
    disk_hits: int
    compiles: int


def cache_info() -> CacheInfo:
    """Returns how often this process has found code in memory or on disk, or compiled it."""
    return CacheInfo(*_core.cache_statistics())
