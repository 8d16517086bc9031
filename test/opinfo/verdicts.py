"""Runs samples through Etymon, many in one capture, and judges each against eager."""

import re
from typing import NamedTuple

import torch

import etymon
from comparison import compare

BATCH = 96
REFUSAL = re.compile(r"cannot lower (\S+) \(node [^,]*, module parts\.(\d+)[^)]*\): (.*)")


class Verdict(NamedTuple):
    # "match", "rounding" (see compare), "refused", "wrong" or "crash".
    kind: str
    # The overloads in the sample's graph, or those that were refused, each with the reason.
    overloads: dict[str, str]
    detail: str = ""


class Batch(torch.nn.Module):
    def __init__(self, samples):
        super().__init__()
        self.parts = torch.nn.ModuleList(samples)

    def forward(self, inputs):
        results = []
        for index, (part, tensors) in enumerate(zip(self.parts, inputs, strict=True)):
            Batch.failed = index
            results.append(part(*tensors))
        Batch.failed = None
        return results


def judge(samples):
    """Returns a verdict for each of the samples, which are keyed by number."""
    verdicts = {}
    # Those that do not count are mostly refused, which costs their batch another capture.
    for counts in (True, False):
        numbers = [number for number, sample in samples.items() if sample.counts == counts]
        pending = [numbers[start : start + BATCH] for start in range(0, len(numbers), BATCH)]
        while pending:
            batch = pending.pop()
            found = _try_batch([samples[number] for number in batch])
            verdicts |= {batch[index]: verdict for index, verdict in found.items()}
            rest = [number for number in batch if number not in verdicts]
            halves = [rest] if found else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]
            pending += filter(None, halves)
    return verdicts


def _try_batch(samples):
    """Returns verdicts by place in the batch. After an error some are missing, or all."""
    Batch.failed = None
    try:
        program = etymon.capture(Batch(samples), ([each.copy_inputs() for each in samples],))
    except etymon.EtymonError as error:
        refusals = {}
        for target, index, reason in REFUSAL.findall(str(error)):
            refusals.setdefault(int(index), {})[target] = reason
        if refusals:
            return {index: Verdict("refused", reasons) for index, reasons in refusals.items()}
        culprit = 0 if len(samples) == 1 else Batch.failed
        is_clear = isinstance(error, etymon.UnsupportedOpError) or error.__cause__ is not None
        verdict = Verdict("refused" if is_clear else "crash", {}, str(error))
        return {} if culprit is None else {culprit: verdict}
    overloads = _list_overloads(program, len(samples))
    try:
        results = program([each.copy_inputs() for each in samples])
    except etymon.EtymonError as error:
        kind = "refused" if isinstance(error, etymon.UnsupportedOpError) else "crash"
        return {} if len(samples) > 1 else {0: Verdict(kind, overloads[0], str(error))}
    verdicts = {}
    for index, (sample, result) in enumerate(zip(samples, results, strict=True)):
        kind, detail = compare(sample, result)
        verdicts[index] = Verdict(kind, overloads[index], detail)
    return verdicts


def _list_overloads(program, count):
    """The overloads of each sample, before decomposition and after it."""
    overloads = [{} for _ in range(count)]
    for origin in {origin for op in program.ops for origin in op.origins}:
        if origin.kind == "fx" and (origin.module or "").startswith("parts."):
            targets = [origin.target, *(target for _, target in origin.from_node)]
            overloads[int(origin.module.split(".")[1])] |= dict.fromkeys(targets, "")
    return overloads
