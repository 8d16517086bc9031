"""A profiler's scope as a decorator.

A generator or coroutine is in its scope from its first step to its last. While it is suspended
the scope is off the stack, so that what runs meanwhile is not filed under it.
"""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from etymon import _core


def decorate(scope: _core.scope, function: Callable[..., Any]) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(decorate(scope, function.__func__))
    if not callable(function):
        raise TypeError(f"a scope decorates a function, not {type(function).__name__}")

    def call(*args: Any, **kwargs: Any) -> Any:
        with scope:
            return function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with _visit(scope) as visit:
            return (yield from _drive(visit, function(*args, **kwargs)))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with _visit(scope) as visit:
            return await _drive(visit, function(*args, **kwargs))

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with _visit(scope) as visit:
            inner = function(*args, **kwargs)
            step = inner.asend(None)
            while True:
                try:
                    item = await _drive(visit, step)
                except StopAsyncIteration:
                    return
                try:
                    with _suspend(visit):
                        step = inner.asend((yield item))
                except BaseException as error:
                    step = inner.athrow(error)

    wrapper: Callable[..., Any] = call
    if inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator
    return functools.wraps(function)(wrapper)


@contextmanager
def _visit(scope: _core.scope) -> Iterator[int]:
    """Gives the id of one entry, since entries of one thread may end in any order."""
    visit, has_failed = scope._open(), True
    try:
        yield visit
        has_failed = False
    finally:
        _core.close_scope(visit, has_failed)


@contextmanager
def _suspend(visit: int) -> Iterator[None]:
    _core.suspend_scope(visit)
    try:
        yield
    finally:
        _core.resume_scope(visit)


@types.coroutine
def _drive(visit: int, steps: Any) -> Generator[Any, Any, Any]:
    """Does as ``yield from steps`` does, with the scope suspended at each yield."""
    advance, value = steps.send, None
    while True:
        try:
            item = advance(value)
        except StopIteration as stop:
            return stop.value
        try:
            with _suspend(visit):
                advance, value = steps.send, (yield item)
        except BaseException as error:
            advance, value = steps.throw, error
