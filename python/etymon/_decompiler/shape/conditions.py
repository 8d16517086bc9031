"""Merges the blocks of ``and``, ``or``, chained comparisons and conditional expressions.

Each rule looks at a block that ends in a test, and says whether it changed the graph.
"""

import ast

from etymon._decompiler.blocks import Block
from etymon._decompiler.nodes import Step, Temporary, assign, defined, identity, is_a, is_atom
from etymon._decompiler.ops import THREADS_SHORT_CIRCUITS
from etymon._decompiler.shape.assignments import forget
from etymon._decompiler.shape.fold import Folder

_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Is: ast.IsNot, ast.In: ast.NotIn}
_OPPOSITES |= {value: key for key, value in _OPPOSITES.items()}


def _negations(test: ast.expr) -> int:
    if isinstance(test, ast.BoolOp):
        return sum(map(_negations, test.values))
    return isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)


def negate(test: ast.expr) -> ast.expr:
    """The opposite test. It calls what the test calls, so ``<`` does not become ``>=``."""
    match test:
        case ast.UnaryOp(op=ast.Not()):
            return test.operand
        case ast.Compare(ops=[op]) if type(op) in _OPPOSITES:
            return ast.Compare(test.left, [_OPPOSITES[type(op)]()], test.comparators)
        case ast.BoolOp():
            values = [negate(value) for value in test.values]
            opposite = values[0]
            for value in values[1:]:
                opposite = _connect(opposite, isinstance(test.op, ast.Or), value)
            if _negations(opposite) <= _negations(test) + 1:
                return opposite
    return ast.UnaryOp(ast.Not(), test)


def _parts(value: ast.expr, kind: type[ast.boolop]) -> list[ast.expr]:
    return value.values if isinstance(value, ast.BoolOp) and type(value.op) is kind else [value]


def _connect(left: ast.expr, is_and: bool, right: ast.expr) -> ast.BoolOp:
    kind = ast.And if is_and else ast.Or
    return ast.BoolOp(kind(), _parts(left, kind) + _parts(right, kind))


def _chain(left: ast.expr, right: ast.expr) -> ast.expr | None:
    """``a < t`` and ``t < c`` as ``a < t < c``."""
    if isinstance(left, ast.Compare) and isinstance(right, ast.Compare):
        shared = left.comparators[-1]
        is_ordering = not any(type(op) in _OPPOSITES for op in (left.ops[-1], right.ops[0]))
        if _is_kept(shared, right.left) and (is_ordering or isinstance(shared, Temporary)):
            forget(shared)
            return ast.Compare(
                left.left, left.ops + right.ops, left.comparators + right.comparators
            )
    return None


def _is_private(block: Block, parent: Block, length: int = 1) -> bool:
    is_alone = block.predecessors == [parent] and block.scope == parent.scope
    return is_alone and len(block.statements) == length


def _bare_test(block: Block, parent: Block) -> ast.expr | None:
    step = block.ending("TEST")
    if step and _is_private(block, parent) and not is_a(step.operands[0], "MATCHES"):
        test: ast.expr = step.operands[0]
        return test
    return None


def _end_with(block: Block, folder: Folder, statements: list[ast.stmt], *after: Block) -> bool:
    """Replaces the block's test, and drops the blocks that only it led to."""
    old = block.successors
    block.statements.pop()
    block.lead_to(*after)
    while old:
        if not (dropped := old.pop()).predecessors:
            old += dropped.successors
            dropped.lead_to()
    folder.extend(block.statements, statements)
    return True


def merge_tests(block: Block, test: ast.expr, folder: Folder) -> bool:
    yes, no = block.successors
    for inner, other, is_and in ((yes, no, True), (no, yes, False)):
        if (second := _bare_test(inner, block)) and other in inner.successors:
            is_direct = inner.successors[is_and] is other
            rest = inner.successors[is_and != is_direct]
            merged = _chain(test, second) if is_and and is_direct else None
            merged = merged or _connect(test, is_and, second if is_direct else negate(second))
            after = (rest, other) if is_and else (other, rest)
            return _end_with(block, folder, [Step("TEST", [merged])], *after)
    first, second = _bare_test(yes, block), _bare_test(no, block)
    if first and second and set(yes.successors) == set(no.successors):
        choice = ast.IfExp(
            test, first, second if yes.successors == no.successors else negate(second)
        )
        return _end_with(block, folder, [Step("TEST", [choice])], *yes.successors)
    return False


def _result(block: Block, parent: Block) -> tuple[Temporary | None, ast.expr] | None:
    """The temporary that an arm sets, or None if it returns, and its value."""
    if _is_private(block, parent):
        match statement := block.statements[0]:
            case ast.Assign(value=value) if (target := defined(statement)) and block.successors:
                return None if is_a(value, "IN_PLACE") else (target, value)
            case ast.Return(value=ast.expr() as value):
                return None, value
    return None


def _is_kept(test: ast.expr, value: ast.expr) -> bool:
    return is_atom(test) and identity(test) == identity(value)


def merge_values(block: Block, test: ast.expr, folder: Folder) -> bool:
    yes, no = block.successors
    first, second = _result(yes, block), _result(no, block)
    if not first or not second or first[0] is not second[0] or yes.successors != no.successors:
        return False
    target = first[0]
    value: ast.expr
    if _is_kept(test, first[1]) or _is_kept(test, second[1]):
        is_and = not _is_kept(test, first[1])
        right = (first if is_and else second)[1]
        forget(test)
        value = joined = _connect(test, is_and, right)
        if (step := block.ending("TEST")) and step.arg and len(joined.values) > 2:
            # Only with these brackets does the compiler leave the test uncovered again.
            joined.values[:2] = [ast.BoolOp(joined.op, joined.values[:2])]
        match block.statements[-2:-1]:
            case [ast.Assign(value=left) as earlier] if defined(earlier) is test and is_and:
                if (
                    isinstance(test, Temporary)
                    and test.count == 2
                    and (chain := _chain(left, right))
                ):
                    value = chain
                    del block.statements[-2]
    elif target is None:
        return False
    elif yes.offset <= no.offset:
        value = ast.IfExp(test, first[1], second[1])
    else:
        value = ast.IfExp(negate(test), second[1], first[1])
    if target:
        target.count -= 1
    statement = assign(target, value) if target else ast.Return(value)
    return _end_with(block, folder, [statement], *yes.successors)


def merge_threaded(block: Block, test: ast.expr, folder: Folder) -> bool:
    """In ``(a and b) or c``, Python 3.11 and 3.14 go from a false ``a`` straight to ``c``."""
    if not THREADS_SHORT_CIRCUITS:
        return False
    for inner, other in (block.successors, block.successors[::-1]):
        step = inner.ending("TEST")
        if not step or other not in inner.successors or not _is_private(inner, block, 2):
            continue
        is_and = inner.successors[1] is other
        source, kept = inner.statements[0], _result(inner.successors[not is_and], inner)
        if (
            isinstance(source, ast.Assign)
            and kept
            and kept[1] is defined(source) is step.operands[0]
        ):
            left = test if (inner is block.successors[0]) == is_and else negate(test)
            source.value = _connect(left, is_and, source.value)
            vars(source.value)["tests_once"] = True
            return _end_with(block, folder, [source, step], *inner.successors)
    return False
