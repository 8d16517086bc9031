"""A line of progress, shown only on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def show_progress(activity: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each piece of the work."""
    is_shown = sys.stderr is not None and sys.stderr.isatty()
    done = 0

    def advance() -> None:
        nonlocal done
        done += 1
        if is_shown:
            count = f"{done} of {total}" if total else done
            print(f"\r\033[K{activity}: {count}", end="", file=sys.stderr, flush=True)

    try:
        yield advance
    finally:
        if is_shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
