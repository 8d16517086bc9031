"""Ops that only move values: those of the stack, and of the frame's own slots."""

import ast
from types import CodeType

from etymon._decompiler.nodes import CellOf, Incoming, Literal, Named, Step, assign
from etymon._decompiler.ops import Op, Variable
from etymon._decompiler.read.expressions import place
from etymon._decompiler.read.path import NULL, Marker, Path
from etymon._decompiler.signature import parameters

_SILENT = {"START", "LEAVE", "YIELD_FIRST", "YIELD_FROM", "ASYNC_GEN_WRAP", "SETUP_ANNOTATIONS"}
_SILENT |= {"SPIN", "GET_AITER"}
_MARKERS = {"LOAD_BUILD_CLASS": "class builder", "LOAD_LOCALS": "namespace"}


class Variables:
    def __init__(self, code: CodeType, ops: list[Op]) -> None:
        changed = {op.arg for op in ops if type(op.arg) is Variable and op.name != "LOAD_FAST"}
        self._fixed = {Variable(name) for name in parameters(code)} - changed
        self._ops = ops
        self._cells = {Variable(name) for name in code.co_cellvars}

    def read(self, path: Path, op: Op) -> bool:
        """Whether the op is one of this file's."""
        stack, arg = path.stack, op.arg
        top = stack[-1] if stack else None
        kind = top.kind if isinstance(top, Marker) else None
        match op.name:
            case name if name in _SILENT:
                pass
            case name if name in _MARKERS:
                stack.append(Marker(_MARKERS[name]))
            case "LOAD_CONST":
                stack.append(Literal(arg))
            case "PUSH_NULL":
                stack.append(NULL)
            case "POP_TOP" | "POP_EXCEPT":
                stack.pop()
            case "COPY":
                # An assignment or a test in the middle of an expression needs a temporary.
                is_used = self._ops[op.next].name.startswith(("STORE_", "BRANCH"))
                if arg == 1 and is_used and isinstance(top, Named | Literal):
                    stack[-1] = path.compute(top)
                stack.append(stack[-arg])
            case "SWAP":
                stack[-1], stack[-arg] = stack[-arg], stack[-1]
            case "PUSH_EXC_INFO":
                stack.insert(-1, Marker("earlier exception"))
            case "LOAD_FAST":
                self._load(path, arg)
            case "LOAD_FROM_DICT_OR_DEREF":
                stack.pop()
                path.push(Named(arg.name, "DEREF"))
            case "LOAD_FROM_DICT_OR_GLOBALS":
                stack.pop()
                path.push(Named(arg, "NAME"))
            case "STORE_NAME" if isinstance(top, Marker) and kind == "annotations":
                stack.pop()
                path.emit(Step("ANNOTATE", [], top.payload))
            case "LOAD_FAST_AND_CLEAR":
                # A comprehension borrows the variable, and the compiler will do so again.
                stack.append(Marker("saved variable", [arg, False]))
            case "MAKE_CELL":
                if saved := self._saved(path, arg):
                    saved.payload[1] = True
            case "STORE_FAST" if kind == "saved variable":
                stack.pop()
            case "STORE_FAST" if top is NULL:
                stack.pop()
                path.emit(assign(place(op), Literal(None)))
                path.emit(ast.Delete([place(op)]))
            case "STORE_FAST" | "STORE_DEREF" | "STORE_GLOBAL" | "STORE_NAME" if (
                kind == "exception"
            ):
                stack.pop()
                path.emit(assign(place(op), Incoming()))
            case _:
                return False
        return True

    def _saved(self, path: Path, variable: Variable) -> Marker | None:
        for value in reversed(path.stack):
            match value:
                case Marker(kind="saved variable", payload=[saved, _]) if saved == variable:
                    return value
        return None

    def _load(self, path: Path, variable: Variable) -> None:
        is_cell = variable.is_free or variable in self._cells
        if is_cell and (saved := self._saved(path, variable)):
            is_cell = saved.payload[1]
        if is_cell:
            path.stack.append(CellOf(Named(variable.name, "DEREF")))
        elif variable in self._fixed:
            path.stack.append(Named(variable.name, "FAST", is_fixed=True))
        else:
            path.push(Named(variable.name, "FAST"))
