"""Gets rid of labels. A jump becomes nothing, an ``else``, ``break`` or ``continue``; where none of
them will do, it sets a flag that is tested further out.
"""

import ast
from typing import NamedTuple

from etymon._decompiler.limits import Budget, Unconfirmed
from etymon._decompiler.nodes import Literal, Temporary, assign, bodies, is_a
from etymon._decompiler.shape.conditions import negate
from etymon._decompiler.shape.labels import Goto, Label, Labelled, Loop, Protected, divert, escapes

Labels = frozenset[Label]
_NONE: Labels = frozenset()
_SHORT = 3
"""After a bare early exit, more statements than this stay at their level."""
_LONG = 40
"""The same after an early exit that does something first."""


class Reach(NamedTuple):
    """The labels that ``continue`` and ``break`` reach."""

    again: Label | None = None
    after: Labels = _NONE

    def has(self, label: Label) -> bool:
        return label is self.again or label in self.after or label.copy is not None


def terminates(statements: list[ast.stmt]) -> bool:
    """Whether control is certain not to run off the end."""
    match last := statements[-1] if statements else None:
        case ast.If():
            return terminates(last.body) and terminates(last.orelse)
        case ast.Try():
            arms = [last.orelse or last.body, *(handler.body for handler in last.handlers)]
            return all(map(terminates, arms))
        case ast.While(test=Literal(value=True)):
            return not has_break(last.body)
    return isinstance(last, ast.Return | ast.Raise | ast.Break | ast.Continue) or is_a(
        last, "RERAISE"
    )


def has_break(statements: list[ast.stmt]) -> bool:
    for statement in statements:
        is_loop = isinstance(statement, ast.While | ast.For | ast.AsyncFor)
        inside = bodies(statement)[is_loop:]
        if isinstance(statement, ast.Break) or any(map(has_break, inside)):
            return True
    return False


class Jumps:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    def _targets(self, statements: list[ast.stmt]) -> list[Label]:
        found = [jump.label for _, jump in escapes(statements)]
        self._budget.spend(len(statements) + len(found))
        return list(dict.fromkeys(found))

    def lower(self, statements: list[ast.stmt], end: Labels, reach: Reach) -> list[ast.stmt]:
        """``end`` holds the labels that running off the end of these statements reaches."""
        done: list[ast.stmt] = []
        work = statements[::-1]
        while work:
            self._budget.spend()
            match statement := work.pop():
                case Goto():
                    return done + self._goto(statement.label, end, reach)
                case ast.If() if self._needs_else(statement, work, end, reach):
                    return [*done, self._if_else(statement, work[::-1], end, reach)]
                case ast.If():
                    done.append(
                        ast.If(statement.test, self.lower(statement.body, _NONE, reach), [])
                    )
                case Labelled():
                    done += self._labelled(statement, work, end, reach)
                    if terminates(done):
                        break
                case Loop():
                    done += self._loop(statement, work, end, reach)
                case Protected() if statement.label not in end:
                    label, statement.label = statement.label, Label()
                    divert(statement.body, label, statement.label)
                    work += [Goto(label), Labelled(statement.label, [statement])]
                case Protected():
                    statement.statement.body = self.lower(statement.body, end, reach)
                    done.append(statement.statement)
                case ast.Try():
                    done.append(self._try(statement, end, end, reach))
                case _:
                    done.append(statement)
        return done

    def _goto(self, label: Label, end: Labels, reach: Reach) -> list[ast.stmt]:
        if label in end:
            return []
        if label is reach.again:
            return [ast.Continue()]
        if isinstance(label.copy, ast.Return) and label not in reach.after:
            return [ast.Return(label.copy.value)]
        if label in reach.after:
            return [ast.Break()]
        raise Unconfirmed("a jump has no place among nested statements")

    def _needs_else(self, branch: ast.If, rest: list[ast.stmt], end: Labels, reach: Reach) -> bool:
        wanted = [label for label in self._targets(branch.body) if label in end]
        if not all(map(reach.has, wanted)):
            return True
        is_bare = len(branch.body) == 1 and isinstance(branch.body[0], Goto)
        is_short = len(rest) <= _SHORT + 1 and not any(isinstance(s, ast.If) for s in rest[1:-1])
        return bool(wanted) and len(rest) <= _LONG and (is_short or not is_bare)

    def _if_else(self, branch: ast.If, rest: list[ast.stmt], end: Labels, reach: Reach) -> ast.If:
        body, orelse = self.lower(branch.body, end, reach), self.lower(rest, end, reach)
        if orelse and not body:
            return ast.If(negate(branch.test), orelse, [])
        return ast.If(branch.test, body, orelse)

    def _flag(self, body: list[ast.stmt], old: Label, new: Label, work: list[ast.stmt]) -> ast.stmt:
        """Makes the jumps to ``old`` go by way of ``new``. Gives the statement to put before."""
        flag = Temporary("leave")
        divert(body, old, new, flag)
        work.append(ast.If(flag, [Goto(old)], []))
        return assign(flag, Literal(False))

    def _labelled(
        self, statement: Labelled, work: list[ast.stmt], end: Labels, reach: Reach
    ) -> list[ast.stmt]:
        label, body = statement.label, statement.body
        own = frozenset([label])
        match work:
            case []:
                own |= end
            case [Goto(label=following)]:
                own |= end if following in end else {following}
        targets = self._targets(body)
        others = [other for other in targets if other not in own and not reach.has(other)]
        if others and set(others) <= end and (found := self._try_else(body, label, reach)):
            found.orelse = self.lower(work[::-1], end, reach)
            work.clear()
            return [self._try(found, own, end, reach)]
        if not others:
            return self.lower(body, own, reach)
        # The tests of the flags come first now, so the old label's `return` must not be copied.
        after = Label()
        divert(body, label, after)
        flags = [self._flag(body, other, after, work) for other in others]
        return flags + self.lower(body, frozenset([after]), reach)

    def _try_else(self, body: list[ast.stmt], label: Label, reach: Reach) -> ast.Try | None:
        """The ``try`` that is the whole body, if what follows can be its ``else`` clause."""
        match body:
            case [ast.Try(handlers=[_, *_] as handlers) as found]:
                is_apart = not any(label in self._targets(handler.body) for handler in handlers)
                can_leave = all(to is label or reach.has(to) for to in self._targets(found.body))
                return found if is_apart and can_leave else None
        return None

    def _try(self, statement: ast.Try, body_end: Labels, end: Labels, reach: Reach) -> ast.Try:
        statement.body = self.lower(statement.body, body_end, reach)
        for handler in statement.handlers:
            handler.body = self.lower(handler.body, end, reach)
        if statement.finalbody:
            statement.finalbody = self.lower(statement.finalbody, _NONE, reach) or [ast.Pass()]
        return statement

    def _loop(self, node: Loop, work: list[ast.stmt], end: Labels, reach: Reach) -> list[ast.stmt]:
        exits = [label for label in self._targets(node.body) if label is not node.label]
        stranded = [label for label in exits if label not in end and label.copy is None]
        if stranded:
            # `break` goes to a new label right after the loop, and the jumps go on from there.
            after = Label()
            usual = [t for t in self._targets(node.orelse) + exits if t in end or t in stranded]
            work.append(Goto(usual[0]))
            divert([node], usual[0], after)
            others = [label for label in exits if label is not usual[0] and label.copy is None]
            flags = [self._flag([node], other, after, work) for other in others]
            work.append(Labelled(after, [node]))
            return flags
        again = frozenset([node.label])
        node.loop.body = self.lower(node.body, again, Reach(node.label, end))
        node.loop.orelse = self.lower(node.orelse, end, reach)
        if has_break(node.loop.body):
            return [node.loop]
        rest, node.loop.orelse = node.loop.orelse, []
        return [node.loop, *rest]
