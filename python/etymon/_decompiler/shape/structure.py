"""Makes nested statements of the graph, in which every path ends in an exit or a Goto."""

import ast
from typing import Any

from etymon._decompiler.blocks import Block
from etymon._decompiler.limits import Budget, Unconfirmed
from etymon._decompiler.nodes import Incoming, Literal, Operation, Step, Temporary, is_a
from etymon._decompiler.shape.conditions import negate
from etymon._decompiler.shape.labels import Goto, Label, Labelled, Loop, Protected
from etymon._decompiler.shape.placement import Placement


def _take_target(body: list[ast.stmt]) -> ast.expr | None:
    """Removes the statement that receives the value of a ``for``, ``with`` or ``except``."""
    while body and isinstance(body[0], Labelled):
        body = body[0].body
    match body[:1]:
        case [ast.Assign(targets=[target], value=Incoming())]:
            del body[0]
            return target
        case [ast.Expr(value=Incoming())]:
            del body[0]
    return None


class Structure:
    def __init__(self, entry: Block, may_return: bool, budget: Budget) -> None:
        self._placement, self._budget, self._may_return = (
            Placement(entry, budget),
            budget,
            may_return,
        )
        self._labels: dict[object, Label] = {}
        self._built: set[Block] = set()
        self._active: dict[Block, Label] = {}
        """The label of ``continue`` for each loop that is being built."""

    def _label(self, key: object) -> Label:
        if key not in self._labels:
            is_return = isinstance(key, Block) and key.only_returns and self._may_return
            self._labels[key] = Label(
                key.statements[0] if isinstance(key, Block) and is_return else None
            )
        return self._labels[key]

    def jump(self, block: Block) -> list[ast.stmt]:
        """The statements for an edge to a block."""
        if block in self._active:
            return [Goto(self._active[block])]
        return (
            [Goto(self._label(block))] if block in self._placement.followers else self.build(block)
        )

    def build(self, block: Block) -> list[ast.stmt]:
        """Goes along a sequence in a loop, so that only nesting makes it recurse."""
        done: list[ast.stmt] = []
        following: Block | None = block
        while following:
            self._budget.spend()
            if following in self._built:
                raise Unconfirmed("the control flow is not that of nested statements")
            self._built.add(following)
            statements, following = self._step(following)
            done += statements
        return done

    def _step(self, block: Block) -> tuple[list[ast.stmt], Block | None]:
        placement = self._placement
        if block in placement.loops:
            return self._followed([self._while(block)], placement.outer.get(block, []))
        return self._plain(block)

    def _followed(
        self, statements: list[ast.stmt], followers: list[Block]
    ) -> tuple[list[ast.stmt], Block | None]:
        for follower in followers:
            statements = [Labelled(self._label(follower), statements)]
            if follower is not followers[-1]:
                statements += self.build(follower)
        return statements, followers[-1] if followers else None

    def _onward(
        self, statements: list[ast.stmt], block: Block
    ) -> tuple[list[ast.stmt], Block | None]:
        if block in self._active or block in self._placement.followers:
            return statements + self.jump(block), None
        return statements, block

    def _plain(self, block: Block) -> tuple[list[ast.stmt], Block | None]:
        """A block and what follows it, without the loop that it may head."""
        *before, last = block.statements or [ast.Pass()]
        followers = self._placement.inner.get(block, [])
        following = None
        statements: list[ast.stmt]
        if not isinstance(last, Step) or last.name not in ("TEST", "FOR", "TRY", "WITH", "RERAISE"):
            before, statements = list(block.statements), []
            if block.successors:
                statements, following = self._onward([], block.successors[0])
        elif last.name == "TEST":
            statements, following = self._if(block, last.operands[0])
        elif last.name == "FOR":
            (head,) = block.successors
            statements, following = self._followed(
                [self._for(head, last)], self._placement.outer.get(head, [])
            )
        elif last.name == "WITH":
            statements = self._with(block, last)
        elif last.name == "TRY":
            statements = [self._try(block, last)]
        else:
            is_finally = last.arg is not None and last.arg.is_finally
            statements = [Goto(self._label(last.arg)) if is_finally else last]
        if followers:
            statements, following = self._followed(
                statements + (self.build(following) if following else []), followers
            )
        return before + statements, following

    def _if(self, block: Block, test: ast.expr) -> tuple[list[ast.stmt], Block | None]:
        yes, no = block.successors
        is_jump = [to in self._active or to in self._placement.followers for to in (yes, no)]
        is_swapped = is_jump[1] if is_jump[0] != is_jump[1] else no.offset < yes.offset
        if is_swapped and not is_a(test, "MATCHES"):
            test, yes, no = negate(test), no, yes
        return self._onward([ast.If(test, self.jump(yes), [])], no)

    def _while(self, header: Block) -> ast.stmt:
        again = self._active[header] = Label()
        after = self._placement.else_clause(header)
        if after is None:
            body, following = self._plain(header)
            loop = ast.While(Literal(True), body + (self.build(following) if following else []), [])
        else:
            step = header.ending("TEST")
            assert step
            is_direct = header.successors[1] is after
            body, following = self._followed(
                self.jump(header.successors[not is_direct]), self._placement.inner.get(header, [])
            )
            body += self.build(following) if following else []
            test = step.operands[0] if is_direct else negate(step.operands[0])
            loop = ast.While(test, body, self.jump(after))
        del self._active[header]
        return Loop(again, loop)

    def _for(self, head: Block, step: Step) -> ast.stmt:
        again = self._active[head] = Label()
        body = self.jump(head.successors[0])
        del self._active[head]
        target = _take_target(body) or Temporary()
        kind = ast.AsyncFor if step.arg.is_async else ast.For
        return Loop(again, kind(target, step.operands[0], body, self.jump(head.successors[1])))

    def _with(self, block: Block, step: Step) -> list[ast.stmt]:
        body, suppressed = map(self.jump, block.successors)
        item = ast.withitem(step.operands[0], _take_target(body))
        kind = ast.AsyncWith if step.arg else ast.With
        (goto,) = suppressed
        assert isinstance(goto, Goto)
        return [Protected(goto.label, kind([item], body))]

    def _try(self, block: Block, step: Step) -> ast.stmt:
        body, handler = map(self.jump, block.successors)
        if step.arg.is_finally:
            return ast.Try(body, [], [], [Labelled(self._label(step.arg), handler)])
        clauses = []
        while True:
            match handler:
                case [
                    ast.If(test=Operation(name="MATCHES", operands=[kind]), body=caught),
                    *handler,
                ]:
                    name: Any = _take_target(caught)
                    clauses.append(ast.ExceptHandler(kind, name, caught))
                case [Step(name="RERAISE")] if clauses:
                    break
                case [*_] if any(is_a(getattr(s, "test", None), "MATCHES") for s in handler):
                    raise Unconfirmed("the type of an except clause is not one expression")
                case _:
                    clauses.append(ast.ExceptHandler(None, None, handler))
                    break
        return ast.Try(body, clauses, [], [])
