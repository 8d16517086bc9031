"""Checks what ``compare`` takes as ``program``: a program of any shapes, or a deployment."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.utils import _pytree

from etymon import _api
from etymon._comparison.faults import Fault, NotJoined
from etymon._deployment import Deployment
from etymon._diverge.backend import Backend
from etymon._diverge.reference import Reference
from etymon._errors import EtymonError
from etymon._program import Program


class Partitions:
    """Checks each partition of a deployment. Their faults name the ops of the whole."""

    def __init__(self, quantized: ExportedProgram, deployment: Deployment) -> None:
        self._quantized = quantized
        self._partitions = [each for _, each in deployment._list_tosa("a comparison")]
        self._backends: list[Backend] = []

    def add(self, args: Sequence[Any]) -> None:
        if not self._backends:
            reference = Reference(self._quantized, tuple(args), None)
            programs = filter(None, (each.program for each in self._partitions))
            self._backends = [Backend(reference, program) for program in programs]
        for partition, backend in zip(self._partitions, self._backends, strict=True):
            try:
                backend.add(args)
            except EtymonError as error:
                raise EtymonError(f"partition {partition.number}: {error}") from error

    @property
    def faults(self) -> list[Fault]:
        return [
            replace(fault, op=fault.op and partition.ops[fault.op.index])
            for partition, backend in zip(self._partitions, self._backends, strict=True)
            for fault in backend.faults
        ]

    @property
    def skipped(self) -> list[NotJoined]:
        first, *others = ([each.origin for each in backend.skipped] for backend in self._backends)
        nowhere = set(first).intersection(*others)
        reason = "no partition has a value like this layer's; it may run on the CPU"
        return [NotJoined(origin, reason) for origin in first if origin in nowhere]

    def save_reproducer(self, folder: str | os.PathLike[str]) -> list[str]:
        return next(each for each in self._backends if each.faults).save_reproducer(folder)


class Shapes:
    """Checks a program whose shapes vary, as the program for each sample's."""

    def __init__(self, quantized: ExportedProgram, program: Program) -> None:
        self._quantized, self._program = quantized, program
        self._reference: Reference | None = None
        self._backends: dict[object, Backend] = {}
        self._state: dict[str, torch.Tensor] = {}

    def add(self, args: Sequence[Any]) -> None:
        self._reference = self._reference or Reference(self._quantized, tuple(args), None)
        shapes = tuple(getattr(each, "shape", None) for each in _pytree.tree_leaves(args))
        if shapes not in self._backends:
            reference = self._reference.bind(args, {}, {})
            self._backends[shapes] = Backend(reference, reference.choose_shape(self._program))
        backend = self._backends[shapes]
        backend.state = self._state or backend.state
        backend.add(args)
        self._state = backend.state

    @property
    def faults(self) -> list[Fault]:
        """Those of the first shape that has any."""
        return next(filter(None, (each.faults for each in self._backends.values())), [])

    @property
    def skipped(self) -> list[NotJoined]:
        return next(iter(self._backends.values())).skipped

    def save_reproducer(self, folder: str | os.PathLike[str]) -> list[str]:
        backends = list(self._backends.values())
        return next((each for each in backends if each.faults), backends[0]).save_reproducer(folder)


def check_program(
    quantized: ExportedProgram, program: Program | Deployment | str | os.PathLike[str]
) -> Backend | Partitions | Shapes:
    loaded = _api.load(program) if isinstance(program, str | os.PathLike) else program
    if isinstance(loaded, Deployment):
        return Partitions(quantized, loaded)
    return (Shapes if loaded._core.varies() else Backend)(quantized, loaded)
