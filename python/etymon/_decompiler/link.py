"""Compiles the source, and gives the names that it explains in comments their meanings."""

import __future__

import ast
import dis
import inspect
import itertools
import sys
import warnings
from types import CodeType
from typing import Any

from etymon._decompiler import constants
from etymon._decompiler.decode import instructions
from etymon._decompiler.signature import COMPREHENSIONS, all_code, children, is_function, parameters
from etymon._decompiler.write.names import Names

# Flags that say where or how a function was defined, which its own source cannot.
_INHERITED = inspect.CO_NESTED | inspect.CO_ITERABLE_COROUTINE
_INHERITED |= __future__.annotations.compiler_flag | getattr(inspect, "CO_METHOD", 0)
_NAME_FIELDS = ("id", "attr", "arg", "name", "asname")
_DISPLAYS: tuple[type, ...] = (
    ast.Constant,
    ast.Tuple,
    ast.List,
    ast.Set,
    ast.Dict,
    ast.JoinedStr,
    ast.UnaryOp,
)
_DISPLAYS += (ast.BinOp, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _placeholder(name: str) -> str:
    return f"\0etymon {name}"


def _opaque(value: ast.expr) -> ast.expr:
    """The same bytecode, but the compiler neither folds the value nor warns of it."""
    return ast.IfExp(ast.Constant(True), value, ast.Constant(None))


class _Binder(ast.NodeTransformer):
    def __init__(self, original: CodeType, names: Names) -> None:
        self._names, self._class_lines = names, iter(names.class_lines)
        # Whether the compiler fuses `super().name` depends on the rest of the module.
        fused = dis.opmap.get("LOAD_SUPER_ATTR", -1)
        self._has_fast_super = any(fused in list(c.co_code[::2]) for c in all_code(original))

    def visit(self, node: ast.AST) -> Any:
        aliases = self._names.aliases
        if isinstance(node, ast.Name) and node.id in self._names.constants:
            return _opaque(ast.Constant(_placeholder(node.id)))
        if isinstance(node, ast.ClassDef):
            # From 3.13 on, Python stores this line in the class.
            line = next(self._class_lines)
            for part in (node, *node.decorator_list[:1]):
                vars(part).update(lineno=line, end_lineno=line + 1)
        self.generic_visit(node)
        for field in _NAME_FIELDS:
            if isinstance(name := getattr(node, field, None), str) and name in aliases:
                setattr(node, field, aliases[name])
        match node:
            case ast.Global() | ast.Nonlocal():
                node.names = [aliases.get(name, name) for name in node.names]
            case ast.Call() if isinstance(node.func, _DISPLAYS):
                node.func = _opaque(node.func)
            case ast.Call(func=ast.Name(id="super")) if not self._has_fast_super:
                node.func = _opaque(node.func)
            case ast.BinOp(left=ast.Constant(value=str())):
                node.left = _opaque(node.left)
            case ast.Subscript() if isinstance(node.value, (*_DISPLAYS, ast.Lambda)):
                node.value = _opaque(node.value)
            case ast.Assert(test=ast.Tuple()):
                node.test = _opaque(node.test)
            case ast.Compare() if {ast.Is, ast.IsNot} & set(map(type, node.ops)):
                node.left, *node.comparators = (
                    _opaque(part) if _is_odd_identity(part) else part
                    for part in (node.left, *node.comparators)
                )
        return node


def _is_odd_identity(node: ast.expr) -> bool:
    return isinstance(node, _DISPLAYS) and not (
        isinstance(node, ast.Constant) and node.value is None
    )


def link(source: str, original: CodeType, names: Names) -> CodeType:
    if sys.version_info < (3, 14) or "finally:" not in source:
        return _link(source, original, names)
    # Python 3.14 warns of a jump out of a finally clause.
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        return _link(source, original, names)


def _link(source: str, original: CodeType, names: Names) -> CodeType:
    module = _Binder(original, names).visit(ast.parse(source))
    if is_function(original):
        outer = module.body[-1]
        inner = outer.body[0] if original.co_freevars else outer
        # What is defined in the function gets its qualified name from this one.
        inner.name = original.co_qualname
        if original.co_freevars and inner.name not in original.co_freevars:
            outer.body.insert(0, ast.Global([inner.name]))
    file = f"<decompiled {original.co_qualname}>".replace("\0", "")
    code = compile(ast.fix_missing_locations(module), file, "exec", dont_inherit=True, optimize=0)
    for _ in range(is_function(original) + bool(original.co_freevars)):
        code = children(code)[-1]
    return _Patcher(original, names).patch(code, [original])


class _Patcher:
    def __init__(self, original: CodeType, names: Names) -> None:
        self._names = names
        self._values = {_placeholder(name): value for name, value in names.constants.items()}
        self._sets = {
            frozenset(map(constants.key, value)): value
            for code in all_code(original)
            for value in code.co_consts
            if type(value) is frozenset and constants.is_plain(value)
        }

    def patch(self, code: CodeType, originals: list[CodeType]) -> CodeType:
        """``originals`` are the code objects that have this one's name and place."""
        model = next((c for c in originals if c.co_qualname == code.co_qualname), originals[0])
        inside = [child for original in originals for child in children(original)]

        def constant(value: Any) -> Any:
            if type(value) is CodeType:
                name = self._names.functions.get(value.co_name, value.co_name)
                namesakes = [child for child in inside if child.co_name == name]
                return self.patch(value, namesakes or [value])
            if type(value) is tuple:
                return tuple(map(constant, value))
            if type(value) is frozenset:
                # A new set of the same items may have another order.
                return self._sets.get(frozenset(map(constants.key, value)), value)
            return self._values.get(value, value) if type(value) is str else value

        if len(originals) == 1 or model.co_name in COMPREHENSIONS:
            code = _without_added_iteration(code, model)
        return code.replace(
            co_consts=tuple(map(constant, code.co_consts)),
            co_names=tuple(self._names.globals.get(name, name) for name in code.co_names),
            co_name=model.co_name,
            co_qualname=model.co_qualname,
            co_flags=code.co_flags & ~_INHERITED | model.co_flags & _INHERITED,
        )


def _iterations(code: CodeType) -> list[tuple[int, object]]:
    """The offset of each instruction that calls ``iter``, and the variable loaded before it."""
    return [
        (use.offset, load.argval[-1] if type(load.argval) is tuple else load.argval)
        for load, use in itertools.pairwise(instructions(code))
        if use.opname in ("GET_ITER", "GET_AITER")
    ]


def _without_added_iteration(code: CodeType, original: CodeType) -> CodeType:
    """A comprehension's code is handed an iterator, which ``for`` would pass to ``iter`` again."""
    mine, theirs = _iterations(code), _iterations(original)
    handed = set(parameters(original)) - {variable for _, variable in theirs}
    offsets = [offset for offset, variable in mine if variable in handed]
    if len(mine) <= len(theirs) or not offsets:
        return code
    bytecode = bytearray(code.co_code)
    bytecode[offsets[0]] = dis.opmap["NOP"]
    return code.replace(co_code=bytes(bytecode))
