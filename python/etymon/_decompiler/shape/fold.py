"""Folds a temporary into its one use, where that keeps the order of all effects."""

import ast
from collections.abc import Iterable

from etymon._decompiler.limits import MAX_EXPRESSION_DEPTH, Budget
from etymon._decompiler.nodes import Definition, Incoming, Named, Temporary, defined, is_a, is_atom
from etymon._decompiler.ops import THREADS_SHORT_CIRCUITS
from etymon._decompiler.shape import assignments
from etymon._decompiler.shape.displays import merge_growth
from etymon._decompiler.shape.order import Slot, find_first


def _may_short_circuit(value: ast.expr) -> bool:
    """Whether the value may be one whose truth has been tested already."""
    match value:
        case ast.UnaryOp(op=ast.Not()):
            return _may_short_circuit(value.operand)
        case ast.IfExp():
            return _may_short_circuit(value.body) or _may_short_circuit(value.orelse)
        case ast.Compare():
            return len(value.ops) > 1
    return isinstance(value, ast.BoolOp)


def _fits(value: ast.expr, slot: Slot) -> bool:
    parent = slot.parent
    if isinstance(value, Incoming):
        return isinstance(parent, ast.Assign) and len(parent.targets) == 1
    if isinstance(value, Definition):
        return value.is_lambda
    if is_a(value, "IN_PLACE"):
        return False
    # Here the compiler would skip a second call of `__bool__` that the bytecode makes.
    if is_a(parent, "TEST") or isinstance(parent, ast.IfExp):
        return not _may_short_circuit(value)
    if isinstance(parent, ast.BoolOp) and THREADS_SHORT_CIRCUITS:
        is_threaded = isinstance(value, ast.BoolOp | ast.IfExp) and _may_short_circuit(value)
        return getattr(value, "tests_once", not is_threaded)
    return True


class Folder:
    def __init__(self, budget: Budget, is_cautious: bool) -> None:
        self.budget, self.is_cautious = budget, is_cautious

    def extend(self, done: list[ast.stmt], statements: Iterable[ast.stmt]) -> list[ast.stmt]:
        """Adds statements to a folded list, and keeps it folded."""
        for statement in statements:
            done.append(statement)
            while done and self._simplify(done):
                pass
        return done

    def _simplify(self, done: list[ast.stmt]) -> bool:
        self.budget.spend()
        last = done[-1]
        if (unused := defined(last)) and unused.count == 1 and isinstance(last, ast.Assign):
            if is_atom(last.value):
                assignments.forget(done.pop())
                return True
            if not is_a(last.value, "IN_PLACE") and not isinstance(last.value, Definition):
                done[-1] = ast.Expr(last.value)
                return True
        if len(done) < 2:
            return False
        if merge_growth(done) or assignments.merge_target(done) or self._inline(done):
            return True
        if self.is_cautious:
            return False
        return (
            assignments.augment(done)
            or assignments.chain(done)
            or assignments.pair_up(done)
            or self._name_in_passing(done)
        )

    def _inline(self, done: list[ast.stmt]) -> bool:
        earlier, last = done[-2:]
        temporary = defined(earlier)
        if temporary is None or temporary.count != 2:
            return False
        assert isinstance(earlier, ast.Assign)
        return self._move(done, earlier.value, find_first(last, temporary))

    def _move(self, done: list[ast.stmt], value: ast.expr, found: tuple[Slot, int] | None) -> bool:
        earlier, last = done[-2:]
        if found is None or not _fits(value, found[0]):
            return False
        slot, level = found
        self.budget.spend(slot.key // 4 if type(slot.key) is int else 0)
        depth = level + getattr(earlier, "depth", 1)
        if depth > MAX_EXPRESSION_DEPTH:
            return False
        vars(last)["depth"] = max(depth, getattr(last, "depth", 1))
        slot.put(value)
        del done[-2]
        return True

    def _name_in_passing(self, done: list[ast.stmt]) -> bool:
        """``t = x = e`` and one use of ``t`` become ``(x := e)``."""
        match done[-2]:
            case ast.Assign(targets=[Temporary(count=2) as first, Named() as name], value=value):
                named = ast.NamedExpr(name, value)  # type: ignore[arg-type]
                return self._move(done, named, find_first(done[-1], first))
        return False
