"""Recording what torch.compile does to each function."""

from __future__ import annotations

import os
import threading
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Self

from etymon._dynamo.folder import write_folder
from etymon._dynamo.result import CaptureResult

if TYPE_CHECKING:
    from torch.utils.hooks import RemovableHandle


class CaptureSession:
    """Records each frame that torch.compile compiles inside a ``with`` block, with any backend.

    A frame that was compiled before the block is not compiled again, and so is not recorded.
    """

    __module__ = "etymon"

    def __init__(self) -> None:
        self._results: list[CaptureResult] = []
        self._lock = threading.Lock()
        self._depth = 0
        self._hook: RemovableHandle | None = None

    def __enter__(self) -> Self:
        observe = _import_observe()
        # Another thread may be going through Dynamo's hooks.
        with observe.compile_lock:
            if self._depth == 0:
                self._hook = observe.register_bytecode_hook(self._record)
            self._depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        with _import_observe().compile_lock:
            self._depth -= 1
            if self._depth == 0 and self._hook is not None:
                self._hook.remove()
            self._settle()

    def __repr__(self) -> str:
        count = len(self._results)
        return f"<etymon.CaptureSession of {count} result{'' if count == 1 else 's'}>"

    @property
    def results(self) -> list[CaptureResult]:
        """A new list of the results, in the order in which Dynamo compiled them."""
        with self._lock:
            return list(self._results)

    def clear(self) -> None:
        """Forgets the results. An open session goes on recording."""
        with self._lock:
            self._results.clear()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the results as text files, into a folder that is new or empty."""
        write_folder(self.results, folder)

    def _record(self, original: CodeType, rewritten: CodeType) -> None:
        self._settle()
        result = _import_observe().observe(original, rewritten)
        with self._lock:
            self._results.append(result)

    def _settle(self) -> None:
        """Dynamo builds guards after its hooks have run, and may drop them at any later time."""
        for result in self.results:
            result._guards.settle()


def _import_observe() -> ModuleType:
    try:
        import torch  # noqa: F401
    except ImportError as error:
        raise ImportError(
            "etymon.CaptureSession needs PyTorch: pip install torch", name="torch"
        ) from error
    from etymon._dynamo import observe

    return observe
