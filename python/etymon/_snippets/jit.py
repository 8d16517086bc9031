"""``etymon.jit``."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn, overload

from etymon._errors import EtymonError
from etymon._snippets import sources, units
from etymon._snippets.errors import Refusal
from etymon._snippets.units import FunctionUnit, Options
from etymon._snippets.variants import Dispatcher


class Function(Dispatcher):
    """A function that is compiled for the types of each call."""

    def __init__(self, function: FunctionType, options: Options) -> None:
        code = function.__code__
        try:
            if code.co_name == "<lambda>":
                raise Refusal("it is a lambda")
            # The file may have changed by the first call.
            text = sources.read(function)
        except Refusal as why:
            place = f"{code.co_filename}:{code.co_firstlineno}"
            raise EtymonError(f"{place}: cannot compile {function.__name__}(): {why}") from None
        self._source = function, options, text
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        positions = code.co_posonlyargcount, code.co_argcount
        super().__init__(names, positions, units.get_defaults(function))
        functools.update_wrapper(self, function, updated=())

    if TYPE_CHECKING:

        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    def __repr__(self) -> str:
        return f"<etymon.jit function {self._source[0].__qualname__}>"

    def __reduce__(self) -> str:
        return self._source[0].__qualname__

    def mlir(self, /, *args: Any, **kwargs: Any) -> str:
        """Returns the MLIR that a call with these arguments would compile, with locations."""
        bound = inspect.signature(self._source[0]).bind(*args, **kwargs)
        bound.apply_defaults()
        return self._show([bound.arguments[name] for name in self._names])

    @functools.cached_property
    def _unit(self) -> FunctionUnit:  # type: ignore[override]
        return FunctionUnit(*self._source)

    def _refuse(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> NoReturn:
        name = self._unit.name
        try:
            inspect.signature(self._source[0]).bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{name}(): {error}") from None
        raise TypeError(f"{name}() cannot take these arguments")


@overload
def jit(
    function: Callable[..., Any], /, *, options: Mapping[str, Any] | None = None
) -> Function: ...
@overload
def jit(
    *, options: Mapping[str, Any] | None = None
) -> Callable[[Callable[..., Any]], Function]: ...
def jit(function: Any = None, /, *, options: Mapping[str, Any] | None = None) -> Any:
    """Decorates a function in the language of ``inline``, to be compiled when it is called.

    It is compiled for each new set of types, and reads its globals anew at each call.
    """
    chosen = Options.read(options)
    if function is None:
        return functools.partial(jit, options=options)
    if not isinstance(function, FunctionType):
        raise EtymonError(f"etymon.jit takes a Python function, not {type(function).__name__}")
    return Function(function, chosen)
