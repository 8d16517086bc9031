"""``etymon.jit``."""

from __future__ import annotations

import ast
import functools
import inspect
from collections.abc import Callable, Mapping
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, overload

from etymon._errors import EtymonError
from etymon._signatures import read_signature
from etymon._snippets import sources, units
from etymon._snippets.errors import Refusal
from etymon._snippets.explanation import Explanation
from etymon._snippets.units import FunctionUnit, Options
from etymon._snippets.variants import Dispatcher


class Function(Dispatcher):
    """A function that is compiled for the types of each call."""

    def __init__(
        self, function: FunctionType, options: Options, text: str, node: ast.stmt | None = None
    ) -> None:
        self._source = function, options, text, node
        code = function.__code__
        stars = (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars]
        positions = code.co_posonlyargcount, code.co_argcount
        super().__init__(names, positions, None if stars else units.get_defaults(function))
        functools.update_wrapper(self, function, updated=())

    if TYPE_CHECKING:

        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<etymon.jit function {self._source[0].__qualname__}>"

    def __reduce__(self) -> str:
        return self._source[0].__qualname__

    def mlir(self, /, *args: Any, **kwargs: Any) -> str:
        """Returns the MLIR that a call with these arguments would compile, with locations."""
        return self._show(self._bind(args, kwargs))

    def explain(self, /, *args: Any, **kwargs: Any) -> Explanation:
        """Tells which lines would use objects in a call with these arguments, and why."""
        return self._explain(self._bind(args, kwargs))

    @functools.cached_property
    def _unit(self) -> FunctionUnit:  # type: ignore[override]
        return FunctionUnit(*self._source)

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        return read_signature(self._source[0])

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        """The extension asks for this only if it cannot match the arguments itself."""
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self._source[0].__name__}(): {error}") from None
        bound.apply_defaults()
        return [bound.arguments[name] for name in self._names]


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
    code = function.__code__
    try:
        if code.co_name == "<lambda>":
            raise Refusal("it is a lambda")
        # The file may have changed by the first call.
        return Function(function, chosen, sources.read(function))
    except Refusal as why:
        place = f"{code.co_filename}:{code.co_firstlineno}"
        raise EtymonError(f"{place}: cannot compile {function.__name__}(): {why}") from None
