"""The walk over the model's nodes that judges the program's value for each."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.fx import Node

from etymon._diverge.blame import Blame
from etymon._diverge.evaluation import Span, Term, call, has_numbers, only_moves
from etymon._diverge.nans import NanSources
from etymon._diverge.probe import Probe, Tap, as_node
from etymon._diverge.reference import Reference
from etymon._diverge.tolerance import Tolerance, Verdict, measure_drift
from etymon._errors import EtymonError
from etymon._program import Divergence, Program
from etymon._state import read_state
from etymon._verdict import Comparison, Finding, Skipped

# Within how many nodes a value must turn right again for its mark to count as misplaced.
_MOST_DISTANCE = 6
_NO_MARK = "no op is marked as holding it"
_MISPLACED = "its mark is on another value: a later node is right without it, and wrong with it"


class Judge:
    """Judges one program. Its records are keyed by the position of a node in the walk."""

    def __init__(self, reference: Reference, program: Program, tolerance: Tolerance) -> None:
        self._reference = reference
        self._program = program
        self._tolerance = tolerance
        self._probe = Probe(reference, program)
        self._blame = Blame(reference, program, self._probe)
        self._compared: dict[int, Comparison] = {}
        self._skipped: dict[int, Skipped] = {}
        self._findings: dict[int, Finding] = {}
        self._reproducers: dict[int, Callable[[Path], list[str]]] = {}
        self._excused: set[int] = set()
        self._confirmed: set[int] = set()
        # A NaN that eager makes too is a finding only if it reaches an output.
        self._nan_sources = NanSources()
        self._nans: dict[int, Finding] = {}
        # The value of each output, and eager's.
        self._outputs: list[tuple[torch.Tensor, torch.Tensor]] = []

    def judge_ops(self) -> None:
        with torch.autocast("cpu", enabled=False):
            self._walk()

    def _walk(self) -> None:
        nodes, taps = self._reference.nodes, self._probe.taps
        run = self._probe.start(self._probe.order)
        uses = Counter(each for node in nodes for each in node.all_input_nodes)
        uses.update(node for node, _ in self._probe.outputs)
        terms: dict[Node, Term] = {}
        eager: dict[Node, Any] = {}
        for position, node in enumerate(nodes):
            term = terms[node] = Term(node, position, [terms[i] for i in node.all_input_nodes])
            try:
                eager[node] = self._run_eager(node, eager)
                actual = run.take(taps[node].value) if node in taps else None
            except EtymonError:
                if not self._findings:
                    raise
                for later, each in enumerate(nodes[position:], position):
                    self._skip(later, each, "the program stopped with an error before it")
                return
            self._visit(term, actual, eager)
            for operand in node.all_input_nodes:
                uses[operand] -= 1
                if not uses[operand]:
                    del terms[operand], eager[operand]
                    self._nan_sources.forget(operand)

        # An output may have ops of its own, which give it PyTorch's layout.
        for position, (node, tap) in enumerate(self._probe.outputs, len(nodes)):
            actual = as_node(run.take(tap.value), tap, node)
            self._outputs.append((actual, eager[node]))
            verdict = self._tolerance.judge(actual, Span(terms[node], self._reference.leaves))
            if verdict.is_right or not self._is_excused(terms[node], actual):
                self._confirmed |= terms[node].suspects
                if not verdict.is_right:
                    self._add_finding(position, terms[node], tap, actual, verdict, eager[node])
            for source in self._nan_sources.find(node) & self._nans.keys():
                self._findings.setdefault(source, self._nans[source])
            self._nan_sources.forget(node)
        for position in self._excused - self._confirmed:
            del self._findings[position], self._compared[position]
            self._skip(position, nodes[position], _MISPLACED)

    def judge_build(self) -> bool:
        """Once each op is known to be right, tells if the normal build is, which fuses them."""
        outputs = zip(self._probe.outputs, self._probe.run_whole(), self._outputs, strict=True)
        for position, ((node, tap), tensor, (right, eager)) in enumerate(
            outputs, len(self._reference.nodes)
        ):
            actual = as_node(tensor, tap, node)
            verdict = self._tolerance.judge_build(actual, right, eager)
            if not verdict.is_right:
                comparison = self._blame.describe(node, tap, verdict, measure_drift(right, eager))
                finding = _make_finding(comparison, actual, verdict)
                self._findings[position] = dataclasses.replace(finding, kind="fused")
                self._reproducers[position] = self._probe.reproduce_whole
        return not self.has_wrong_op()

    def advance(self, stream: Program) -> tuple[Program, dict[str, torch.Tensor]]:
        """After ``judge_build``, returns ``stream`` with the new state, and that as the model's."""
        stream = copy.copy(stream)
        stream._forked = self._probe.after._forked
        state, updates = read_state(stream._stream, use_torch=True), self._reference.updates
        return stream, {
            buffer: state[name].to(updates[buffer].before.meta["val"].dtype)
            for buffer, name in self._probe.variables.items()
        }

    def has_wrong_op(self) -> bool:
        """Whether anything was found but a NaN of the model's own."""
        return bool(self._findings.keys() - self._nans.keys())

    def report(self, pass_name: str | None = None, pass_number: int | None = None) -> Divergence:
        # What a pass broke comes before a NaN that was there already.
        order = sorted(self._findings, key=lambda at: (bool(pass_name) and at in self._nans, at))
        cause = partial(dataclasses.replace, pass_name=pass_name, pass_number=pass_number)
        # An op whose value was not compared is blamed by each of its users.
        findings: dict[object, Finding] = {}
        for each in (self._nans.get(at) or cause(self._findings[at]) for at in order):
            findings.setdefault((each.origin, each.result, each.op), each)
        return Divergence(
            self._program,
            list(self._compared.values()),
            [self._skipped[at] for at in sorted(self._skipped)],
            list(findings.values()),
            self._reproducers[order[0]] if order else None,
        )

    def _run_eager(self, node: Node, values: dict[Node, Any]) -> Any:
        if node in self._reference.leaves:
            return self._reference.leaves[node]
        try:
            return call(node, values)
        except (RuntimeError, IndexError, ValueError) as error:
            raise EtymonError(f"{self._blame.place(node)} fails in eager: {error}") from error

    def _visit(self, term: Term, tensor: torch.Tensor | None, eager: dict[Node, Any]) -> None:
        node, position = term.node, term.position
        for operand in term.operands:
            term.suspects |= operand.suspects
            term.distance = max(term.distance, operand.distance)
        term.distance += bool(term.suspects) and not only_moves(node)
        if tensor is None:
            self._skip(position, node, _NO_MARK)
            if node in self._reference.inputs:
                self._nan_sources.add_input(node, eager[node])
            else:
                self._nan_sources.add(node, position, None, eager)
            return

        tap = self._probe.taps[node]
        actual = as_node(tensor, tap, node)
        verdict = self._judge(term, tap, actual, eager[node])
        is_new = self._nan_sources.add(node, position, actual, eager)
        if is_new is not None and verdict and verdict.is_right:
            self._note_nan(term, tap, actual, is_new, verdict)
        # A copy that is nearly right must not hide a small change of a weight from its user.
        is_copy = verdict and verdict.is_right and not Span(term, self._reference.leaves).steps
        term.known = verdict.expected.to(actual.dtype) if verdict and is_copy else actual
        if term.distance > _MOST_DISTANCE:
            self._confirmed |= term.suspects
            term.suspects = frozenset()
        if not term.suspects:
            term.operands, term.distance = [], 0

    def _judge(self, term: Term, tap: Tap, actual: torch.Tensor, eager: Any) -> Verdict | None:
        node, position = term.node, term.position
        try:
            verdict = self._tolerance.judge(actual, Span(term, self._reference.leaves))
        except (RuntimeError, IndexError) as error:
            self._skip(position, node, f"its node fails on the program's values: {error}")
            return None
        if not verdict.is_right:
            verdict = self._is_excused(term, actual) or verdict
        drift = measure_drift(actual, eager)
        self._compared[position] = self._blame.describe(node, tap, verdict, drift)
        if not verdict.is_right:
            self._add_finding(position, term, tap, actual, verdict, eager)
            term.suspects |= {position}
        return verdict

    def _is_excused(self, term: Term, actual: torch.Tensor) -> Verdict | None:
        """Tells if ``actual`` is right for what the suspects should be. If so, they are not wrong.

        A pass that moves a factor into a weight leaves the marks between on other values.
        """
        if not term.suspects:
            return None
        verdict = self._tolerance.judge(actual, Span(term, self._reference.leaves, distrust=True))
        if not verdict.is_right:
            return None
        self._excused |= term.suspects
        term.suspects = frozenset()
        return verdict

    def _add_finding(
        self, position: int, term: Term, tap: Tap, actual: Any, verdict: Verdict, eager: Any
    ) -> None:
        comparison = self._blame.describe(term.node, tap, verdict, measure_drift(actual, eager))
        span = Span(term, self._reference.leaves)
        finding = _make_finding(comparison, actual, verdict, self._count_unseen(span))
        self._findings[position] = self._blame.narrow(finding, span)
        # Only the first finding is reproduced, and each of these holds a tensor.
        if position <= min(self._confirmed, default=position):
            expected = verdict.expected.to(actual.dtype)
            self._reproducers[position] = partial(self._probe.reproduce, tap, expected)

    def _note_nan(
        self, term: Term, tap: Tap, actual: torch.Tensor, is_nan: torch.Tensor, verdict: Verdict
    ) -> None:
        position, unseen = term.position, self._count_unseen(Span(term, self._reference.leaves))
        first, count = int(is_nan.flatten().byte().argmax()), int(is_nan.sum())
        verdict = verdict._replace(worst=first, wrong_elements=count)
        comparison = dataclasses.replace(self._compared[position], ratio=math.inf)
        self._nans[position] = _make_finding(comparison, actual, verdict, unseen)
        self._reproducers[position] = partial(self._probe.reproduce, tap, actual)

    def _count_unseen(self, span: Span) -> int:
        unmarked = (node for node in span.nodes if node not in self._probe.taps)
        return sum(has_numbers(node) and node not in self._reference.inputs for node in unmarked)

    def _skip(self, position: int, node: Node, reason: str) -> None:
        if has_numbers(node) and node not in self._reference.inputs:
            self._skipped[position] = Skipped(*self._blame.identify(node), reason)


def _make_finding(
    comparison: Comparison, actual: torch.Tensor, verdict: Verdict, unseen: int = 0
) -> Finding:
    index = tuple(map(int, np.unravel_index(verdict.worst, actual.shape)))
    return Finding(
        **vars(comparison),
        kind="nan" if actual[index].isnan() else "wrong",
        index=index,
        actual=actual[index].item(),
        expected=verdict.expected[index].item(),
        wrong_elements=verdict.wrong_elements,
        elements=actual.numel(),
        _unseen=unseen,
    )
