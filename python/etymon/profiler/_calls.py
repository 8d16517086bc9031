"""Keeps a session active for as long as a call of a decorated function lasts."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from etymon import _core


def record_calls(start: Callable[[], int | None], function: Callable[..., Any]) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(record_calls(start, function.__func__))
    if not callable(function):
        raise TypeError(f"profile decorates a function, not {type(function).__name__}")

    def call(*args: Any, **kwargs: Any) -> Any:
        with _hold(start):
            return function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with _hold(start):
            return (yield from function(*args, **kwargs))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with _hold(start):
            return await function(*args, **kwargs)

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with _hold(start):
            inner = function(*args, **kwargs)
            step = inner.asend(None)
            while True:
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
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
def _hold(start: Callable[[], int | None]) -> Iterator[None]:
    session = start()
    if session is not None:
        _core.hold_session(session)
    try:
        yield
    finally:
        if session is not None:
            _core.release_session(session)
