"""Which ops are on the CPU that were not when a baseline was saved."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from etymon import _core
from etymon._deployment.listing import FORMAT_VERSION
from etymon._deployment.steps import Fallback
from etymon._errors import EtymonError


def read_baseline(path: str) -> list[tuple[str, str | None]]:
    """Returns the target and the module of each op on the CPU, from ``partitions --json``."""
    refusal = f"cannot read the baseline '{path}'"
    try:
        saved = json.loads(_core.decode_text(Path(path).read_bytes()))
    except OSError as error:
        raise EtymonError(f"{refusal}: {error.strerror}") from error
    except (ValueError, RecursionError, EtymonError) as error:
        raise EtymonError(f"{refusal}: it is not JSON: {error}") from error
    if not isinstance(saved, dict) or not isinstance(saved.get("fallbacks"), list):
        raise EtymonError(f"{refusal}: it is not what `etymon partitions --json` prints")
    if saved.get("version") != FORMAT_VERSION:
        raise EtymonError(
            f"{refusal}: its version is {saved.get('version')!r}, not {FORMAT_VERSION}"
        )
    known = []
    for number, each in enumerate(saved["fallbacks"]):
        target, module = (
            (each.get("target"), each.get("module")) if isinstance(each, dict) else (0, 0)
        )
        if not isinstance(target, str) or not isinstance(module, str | None):
            raise EtymonError(f"{refusal}: fallback {number} needs a target and a module, as text")
        known.append((target, module))
    return known


def find_new(fallbacks: Sequence[Fallback], known: list[tuple[str, str | None]]) -> list[Fallback]:
    """An op is known by its operator and its module, so that lines may move.

    Without an ETRecord on either side, the operator alone decides. Conversions follow from the
    other ops, and are not counted.
    """
    left = Counter((_drop_overload(target), module) for target, module in known)

    def take(key: tuple[str, str | None]) -> bool:
        left[key] -= 1
        return left[key] >= 0

    new = []
    for each in fallbacks:
        operator, module = _drop_overload(each.target), each.origin.module if each.origin else None
        anywhere = (key for key in list(left) if key[0] == operator)
        keys = anywhere if module is None else [(operator, module), (operator, None)]
        if not each.converts and not any(map(take, keys)):
            new.append(each)
    return new


def _drop_overload(target: str) -> str:
    return ".".join(target.split(".")[:2])
