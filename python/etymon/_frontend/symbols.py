"""The sizes of a dynamic export, as expressions of the aten dialect (docs/formats.md)."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

import sympy
import torch
from torch.export import ExportedProgram

from etymon._errors import EtymonError
from etymon._frontend.examples import list_inputs
from etymon._frontend.syntax import Raw, attribute

SCALARS = (torch.SymInt, torch.SymFloat, torch.SymBool)
# By the name of a class of SymPy's, of torch's or of Python's syntax, or of a function in a guard.
_FUNCTIONS = {
    name: function
    for function, names in {
        "abs": "Abs abs",
        "add": "Add",
        "and": "And",
        "bitand": "BitwiseFn_bitwise_and BitAnd",
        "bitor": "BitwiseFn_bitwise_or BitOr",
        "ceil": "CeilToInt ceiling ceil",
        "eq": "Equality Eq",
        "exp": "OpaqueUnaryFn_exp exp",
        "float": "ToFloat float sym_float",
        "floor": "FloorToInt floor",
        "floordiv": "FloorDiv CleanDiv",
        "ge": "GreaterThan GtE",
        "gt": "StrictGreaterThan Gt",
        "if": "Where",
        "le": "LessThan LtE",
        "log": "OpaqueUnaryFn_log log",
        "log2": "OpaqueUnaryFn_log2 log2",
        "lt": "StrictLessThan Lt",
        "max": "Max max sym_max",
        "min": "Min min sym_min",
        "mod": "Mod PythonMod",
        "mul": "Mul Mult",
        "ne": "Unequality NotEq",
        "not": "Not",
        "or": "Or",
        "pow": "Pow PowByNatural FloatPow",
        "round": "RoundToInt round",
        "sqrt": "OpaqueUnaryFn_sqrt sqrt _sym_sqrt",
        "sub": "Sub",
        "truediv": "IntTrueDiv FloatTrueDiv Div",
        "trunc": "TruncToInt TruncToFloat trunc int sym_int",
    }.items()
    for name in names.split()
}


class _Locals(dict[str, Any]):
    """The model's arguments by name. Export numbers those of ``*name`` as ``name_0`` and so on."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __missing__(self, name: str) -> dict[int | str, Any]:
        numbered = [self[key] for key in self if key.rpartition("_")[0] == name]
        return dict([*enumerate(numbered or self.args), *self.kwargs.items()])


class Symbols:
    """The symbols that the shapes of the inputs of ``program`` decide.

    An integer input that was exported as dynamic is fixed to its value in ``examples``, which are
    the leaves of a call. Shapes are not: they only say which shapes the listed ops have.
    """

    def __init__(self, program: ExportedProgram, examples: list[Any] | None) -> None:
        self._program = program
        self._inputs = list_inputs(program)
        self._examples = dict(zip(self._inputs, examples or (), strict=False))
        self._fixed = {
            value.node.expr: self._find_example(value, self._examples.get(name))
            for name, value in self._inputs.items()
            if isinstance(value, SCALARS)
        }
        tensors = (each for each in self._inputs.values() if isinstance(each, torch.Tensor))
        self._free = self._gather(size for tensor in tensors for size in tensor.shape)
        self._guards: list[dict[str, Any]] = []

    def knows(self, value: object) -> bool:
        """Whether ``value`` is a symbolic number that does not depend on the data."""
        return isinstance(value, SCALARS) and self._gather([value]) <= self._free

    def write(self, value: Any) -> Any:
        """Gives such a number as an attribute, and leaves anything else as it is."""
        if isinstance(value, list | tuple):
            return list(map(self.write, value))
        if not self.knows(value):
            return value
        expr = self._read(value)
        return _wrap(_spell(expr)) if expr.free_symbols else _to_number(expr)

    def describe_results(self, results: list[Any]) -> dict[str, Any]:
        shapes = [list(getattr(each, "shape", ())) for each in results]
        sizes = [size for shape in shapes for size in shape if isinstance(size, SCALARS)]
        return {"aten.sizes": self.write(shapes)} if sizes and all(map(self.knows, sizes)) else {}

    def describe_input(self, name: str) -> dict[str, Any]:
        shape = self._inputs[name].shape
        if not any(isinstance(size, SCALARS) for size in shape):
            return {}
        given = getattr(self._examples.get(name), "shape", [None] * len(shape))
        if len(given) != len(shape):
            raise EtymonError(f"input '{name}' must have {len(shape)} dimensions, not {len(given)}")
        example = list(map(self._find_example, shape, given))
        return {"aten.sizes": self.write(shape), "aten.example": example}

    def describe_function(self) -> dict[str, Any]:
        if not self._free:
            return {}
        ranges = {str(symbol): self._find_range(symbol) for symbol in sorted(self._free, key=str)}
        return {"aten.symbols": ranges, "aten.guards": self._guards}

    def add_assertion(self, holds: Any) -> None:
        self._guards.append({"holds": self.write(holds), "text": str(self._read(holds))})

    def add_guards(self, exported: ExportedProgram) -> None:
        """Export keeps what it assumed of the sizes as Python code about the model's arguments."""
        leaves = list(self._inputs.values())
        args, kwargs = exported.call_spec.in_spec.unflatten(leaves)
        signature = exported.module_call_graph[0].signature
        names = (signature and signature.forward_arg_names) or []
        local = _Locals({"flat_args": leaves} | dict(zip(names, args, strict=False)) | kwargs)
        local.args, local.kwargs = args, kwargs
        for code in getattr(exported, "_guards_code", ()) if self._free else ():
            # A program sees only the elements of its inputs.
            if ".stride()" not in code and ".storage_offset()" not in code:
                text = self._spell_guard(ast.parse(code, mode="eval").body, local)
                self._guards.append({"holds": _wrap(text), "text": code})

    def _spell_guard(self, node: ast.expr, local: dict[str, Any]) -> str:
        def call(name: object, *operands: ast.expr) -> str:
            name = name if isinstance(name, str) else type(name).__name__
            return _call(name, [self._spell_guard(each, local) for each in operands])

        match node:
            case ast.Constant(value=number):
                return attribute(number)
            case ast.BinOp() | ast.Compare(ops=[_]):
                right = node.right if isinstance(node, ast.BinOp) else node.comparators[0]
                return call(
                    node.op if isinstance(node, ast.BinOp) else node.ops[0], node.left, right
                )
            case ast.Compare():
                links = zip(
                    [node.left, *node.comparators], node.ops, node.comparators, strict=False
                )
                return call("And", *(ast.Compare(left, [op], [right]) for left, op, right in links))
            case ast.BoolOp():
                return call(node.op, *node.values)
            case ast.UnaryOp(op=ast.USub()):
                return call("Sub", ast.Constant(0), node.operand)
            case ast.UnaryOp():
                return call(node.op, node.operand)
            case ast.IfExp():
                return call("Where", node.test, node.body, node.orelse)
            case ast.Call(args=[_, *_]):
                return call(ast.unparse(node.func).rpartition(".")[2], *node.args)
        value = _follow(node, local)
        return _spell(self._read(value)) if isinstance(value, SCALARS) else attribute(value)

    def _read(self, value: Any) -> Any:
        return value.node.expr.xreplace({key: sympy.sympify(x) for key, x in self._fixed.items()})

    def _gather(self, values: Iterable[Any]) -> set[Any]:
        numbers = (each for each in values if isinstance(each, SCALARS))
        return {symbol for each in numbers for symbol in self._read(each).free_symbols}

    def _find_range(self, symbol: Any) -> dict[str, int]:
        known = {str(key): bounds for key, bounds in self._program.range_constraints.items()}
        bounds = known.get(str(symbol))
        ends = {"min": bounds.lower, "max": bounds.upper} if bounds else {}
        return {key: int(end) for key, end in ends.items() if isinstance(end, sympy.Integer)}

    def _find_example(self, value: Any, given: Any) -> Any:
        """A file may have lost both its examples and the sizes that it was traced with."""
        if given is not None or not isinstance(value, SCALARS):
            return value if given is None else given
        if value.node.hint is not None:
            return value.node.hint
        expr = value.node.expr
        least = {each: max(self._find_range(each).get("min", 2), 2) for each in expr.free_symbols}
        return int(expr.subs(least))


def _follow(node: ast.expr, local: dict[str, Any]) -> Any:
    """Evaluates a path such as ``L['x'].size()[0]``."""
    match node:
        case ast.Name(id="L"):
            return local
        case ast.Subscript():
            return _follow(node.value, local)[ast.literal_eval(node.slice)]
        case ast.Attribute():
            return getattr(_follow(node.value, local), node.attr)
        case ast.Call(func=ast.Attribute(attr="size")):
            return _follow(node.func, local)()
    raise EtymonError(f"cannot read '{ast.unparse(node)}' in what the export assumes of its sizes")


def _to_number(expr: Any) -> bool | int | float:
    if expr in (sympy.true, sympy.false):
        return bool(expr)
    return int(expr) if isinstance(expr, sympy.Integer) else float(expr)


def _spell(expr: Any) -> str:
    if isinstance(expr, sympy.Symbol):
        return str(expr)
    if not expr.free_symbols:
        return attribute(_to_number(expr))
    if isinstance(expr, sympy.Piecewise):
        (value, condition), *rest = expr.args
        other = _spell(sympy.Piecewise(*rest))
        return _call("Where", [_spell(condition), _spell(value), other])
    name, operands = type(expr).__name__, list(map(_spell, expr.args))
    return operands[0] if name == "Identity" else _call(name, operands)


def _call(name: str, operands: list[str]) -> str:
    if name not in _FUNCTIONS:
        raise EtymonError(f"a size of the model depends on {name}(), which Etymon cannot compute")
    return f"{_FUNCTIONS[name]}({', '.join(operands)})"


def _wrap(term: str) -> Raw:
    is_number = not term[0].isalpha() or term in ("true", "false")
    return Raw(term if is_number else f"#aten.expr<{term}>")
