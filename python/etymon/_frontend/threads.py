"""Tracing in a process whose other threads use PyTorch too.

PyTorch traces by changing what all threads share: it replaces ``Module.__call__``, and puts fake
tensors in the place of the model's weights.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import get_ident
from typing import Any

from torch._dynamo.convert_frame import compile_lock
from torch.compiler import is_dynamo_compiling
from torch.fx._symbolic_trace import _Patcher
from torch.nn import Module


@contextmanager
def tracing_alone(model: object = None) -> Iterator[None]:
    """Waits for any other trace, Dynamo's too, and hides this one from other threads."""
    with compile_lock, ExitStack() as undo:
        undo.callback(setattr, _Patcher, "patch_method", _Patcher.patch_method)
        _Patcher.patch_method = _confine_patches(_Patcher.patch_method)  # type: ignore[method-assign]
        for module in model.modules() if isinstance(model, Module) else ():
            for name in ("_parameters", "_buffers"):
                if isinstance(weights := vars(module).get(name), dict):
                    undo.callback(vars(module).__setitem__, name, weights)
                    vars(module)[name] = _PrivateCopy(weights)
        yield


def _is_on(thread: int) -> bool:
    """Dynamo, which traces the branches of ``torch.cond``, cannot ask for the thread."""
    return is_dynamo_compiling() or get_ident() == thread


def _confine_patches(patch_method: Callable[..., None]) -> Callable[..., None]:
    """Makes the methods that the tracer puts on a class act on its own thread only."""

    def patch(patcher: _Patcher, cls: type, name: str, new: Any, *rest: Any, **named: Any) -> None:
        thread, old = get_ident(), getattr(cls, name)

        @functools.wraps(new)
        def method(*args: Any, **kwargs: Any) -> Any:
            return (new if _is_on(thread) else old)(*args, **kwargs)

        patch_method(patcher, cls, name, method, *rest, **named)

    return patch


def _by_thread(name: str) -> Any:
    def method(self: _PrivateCopy, *args: Any) -> Any:
        return getattr(dict, name)(self if _is_on(self.thread) else self.shared, *args)

    return method


class _PrivateCopy(dict[str, Any]):
    """A copy of ``shared`` for the thread that makes it, and ``shared`` itself for all others."""

    def __init__(self, shared: dict[str, Any]) -> None:
        super().__init__(shared)
        self.shared, self.thread = shared, get_ident()

    def __reduce__(self) -> Any:
        return dict, (list(self.items()),)

    __contains__, __iter__ = _by_thread("__contains__"), _by_thread("__iter__")
    __getitem__, get = _by_thread("__getitem__"), _by_thread("get")
    __setitem__, __delitem__ = _by_thread("__setitem__"), _by_thread("__delitem__")
    items, keys, values = _by_thread("items"), _by_thread("keys"), _by_thread("values")
