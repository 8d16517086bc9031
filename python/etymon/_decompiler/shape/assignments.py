"""Finds the forms of assignment that the compiler spreads over several ops.

Each function looks at the end of a list of statements, and says whether it changed it.
"""

import ast

from etymon._decompiler.nodes import (
    Definition,
    Incoming,
    Named,
    Operation,
    Temporary,
    defined,
    identity,
    is_a,
    is_atom,
    walk,
)
from etymon._decompiler.shape.order import Slot, slots

_LONGEST_SWAP = 3


def forget(node: ast.AST) -> None:
    """Notes that a tree is gone."""
    for part in walk([node]):
        if isinstance(part, Temporary):
            part.count -= 1


def _leaves(target: ast.AST) -> list[Slot]:
    found = []
    for slot in slots(target, "elts", "value"):
        found += _leaves(slot.get()) if isinstance(slot.get(), ast.Tuple | ast.Starred) else [slot]
    return found


def merge_target(done: list[ast.stmt]) -> bool:
    """``t, u = e`` and ``x = t`` become ``x, u = e``."""
    match done[-2:]:
        case [
            ast.Assign(targets=[*_, ast.Tuple() as pattern]),
            ast.Assign(targets=[target], value=Temporary(count=2) as value),
        ] if not isinstance(target, Temporary):
            leaves = _leaves(pattern)
            waiting = [slot for slot in leaves if isinstance(slot.get(), Temporary)]
            # The stores must stay in their order, so no later one may have been merged.
            if waiting and waiting[0].get() is value and leaves[-len(waiting)] == waiting[0]:
                waiting[0].put(target)
                done.pop()
                return True
    return False


def _same_place(read: ast.expr, written: ast.expr) -> bool:
    match read, written:
        case Named(), Named():
            return identity(read) == identity(written)
        case ast.Attribute(), ast.Attribute():
            return read.attr == written.attr and identity(read.value) == identity(written.value)
        case ast.Subscript(), ast.Subscript():
            parts = [(identity(node.value), identity(node.slice)) for node in (read, written)]
            return parts[0] == parts[1]
    return False


def augment(done: list[ast.stmt]) -> bool:
    """``t = x`` changed in place by ``e``, and ``x = t``, become ``x += e``."""
    earlier, last = done[-2:]
    match earlier, last:
        case (
            ast.Assign(value=Operation(name="IN_PLACE", operands=[read, right]) as operation),
            ast.Assign(targets=[written], value=Temporary(count=2) as value),
        ) if defined(earlier) is value and _same_place(read, written):
            if all(
                is_atom(n) for n in walk([written]) if isinstance(n, Named) and n is not written
            ):
                forget(read)
                done[-2:] = [ast.AugAssign(written, operation.arg, right)]  # type: ignore[arg-type]
                return True
    return False


def chain(done: list[ast.stmt]) -> bool:
    """``t = e`` and ``x = t`` become ``t = x = e``, and lose ``t`` with its last use."""
    match done[-2:]:
        case [
            ast.Assign(targets=[Temporary() as first, *_], value=value) as earlier,
            ast.Assign(targets=[target], value=used),
        ] if used is first and not isinstance(target, Temporary):
            is_statement = isinstance(value, Definition) and not value.is_lambda
            if is_statement or isinstance(value, Incoming) or is_a(value, "IN_PLACE"):
                return False
            earlier.targets.append(target)
            first.count -= 1
            if first.count == 1:
                del earlier.targets[0]
            done.pop()
            return True
    return False


def _are_locals(targets: list[ast.expr]) -> bool:
    names = {node.name for node in targets if isinstance(node, Named) and node.kind == "FAST"}
    return len(names) == len(targets)


def _single(statement: ast.stmt) -> tuple[ast.expr, ast.expr] | None:
    """The target and value of an assignment whose value may stand in a tuple."""
    match statement:
        case ast.Assign(targets=[target], value=value):
            if not isinstance(value, Definition | Incoming) and not is_a(value, "IN_PLACE"):
                return target, value
    return None


def pair_up(done: list[ast.stmt]) -> bool:
    """``t = e; u = f; x = t; y = u`` becomes ``x, y = e, f``."""
    tail: list[tuple[ast.expr, ast.expr]] = []
    for statement in reversed(done[-2 * _LONGEST_SWAP :]):
        if (parts := _single(statement)) is None:
            break
        tail.insert(0, parts)
    for count in range(2, min(_LONGEST_SWAP + 1, len(tail))):
        stores = tail[-count:]
        held = [value for _, value in stores if isinstance(value, Temporary)]
        sources = dict(tail[-count - len(held) : -count])
        if not held or any(isinstance(target, Temporary) for target, _ in stores):
            continue
        are_adjacent = list(sources) == held and all(value.count == 2 for value in held)
        if are_adjacent and all(is_atom(value) for _, value in stores):
            pattern = ast.Tuple([target for target, _ in stores])
            display = ast.Tuple([sources.get(value, value) for _, value in stores])
            done[-count - len(held) :] = [ast.Assign([pattern], display)]
            return True
    return _pair_up_locals(done, tail)


def _pair_up_locals(done: list[ast.stmt], tail: list[tuple[ast.expr, ast.expr]]) -> bool:
    """The compiler stores locals from the last: ``t = e; y = f; x = t``."""
    if len(tail) < 3:
        return False
    (held, first), (others, rest), (target, value) = tail[-3:]
    targets, values = [target, others], [first, rest]
    if isinstance(others, ast.Tuple) and isinstance(rest, ast.Tuple):
        targets[1:], values[1:] = others.elts, rest.elts
    if held is not value or not isinstance(held, Temporary) or held.count != 2:
        return False
    if not _are_locals(targets) or len(targets) != len(values):
        return False
    done[-3:] = [ast.Assign([ast.Tuple(targets)], ast.Tuple(values))]
    return True
