"""A model as TOSA: queries, files and calls."""

from __future__ import annotations

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, Literal

from etymon import _core
from etymon._account import Account, Move
from etymon._calling import Caller
from etymon._comparison.result import Comparison
from etymon._errors import EtymonError
from etymon._npu import Request, estimate_program
from etymon._npu.estimate import Estimate
from etymon._origin import Op, Origin, make_origin
from etymon._paths import encode_path
from etymon._profile import Profile, measure
from etymon._state import read_state, write_state
from etymon._values import read_values
from etymon._verdict import Verdict

_STAGES = ("aten", "tosa", "linalg", "llvm")


class Program:
    """A TOSA program with the origins of its ops. ``capture`` and ``load`` make one."""

    __module__ = "etymon"

    def __init__(
        self,
        core: _core.Program,
        unflatten: Callable[[list[Any]], Any] | None = None,
    ) -> None:
        self._core = core
        self._unflatten = unflatten
        # The state of a fork, and the program that this one is a shape of.
        self._forked: _core.State | None = None
        self._general: _core.Program | None = None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Runs the program, compiling it first if this is the first call.

        It is called like the model, with tensors or NumPy arrays, and answers in kind.
        """
        return self._caller.call(args, kwargs, self._forked)

    def __repr__(self) -> str:
        return f"<etymon.Program of {len(self.ops)} ops>"

    @cached_property
    def ops(self) -> list[Op]:
        """The TOSA ops in order, constants included."""
        return list(self._ops)

    @cached_property
    def dead(self) -> list[Origin]:
        """The origins that have no path to an output."""
        return list(map(make_origin, self._core.dead()))

    @property
    def state(self) -> dict[str, Any]:
        """A copy of each buffer that the model changes, by its name, as the last call left it."""
        return read_state(self._stream, self._caller.prefers_torch())

    def reset(self) -> None:
        """Gives the state the values that it was captured with."""
        if self._stream:
            self._stream.reset()

    def load_state(self, values: Mapping[str, Any]) -> None:
        """Replaces the state by ``values``, which has a tensor for each name of ``state``."""
        write_state(self._stream, values)

    def fork(self) -> Program:
        """Returns the same program with a copy of the state. The two share code and weights."""
        forked = copy.copy(self)
        forked._forked = self._stream and self._stream.fork()
        return forked

    def specialize(self, /, *args: Any, **kwargs: Any) -> Program:
        """Returns the program for the shapes of this call, with the same state and weights.

        If the shapes do not vary, that is this program.
        """
        return self._wrap_shape(self._caller.specialize(args, kwargs))

    def find(
        self, *, line: str | None = None, module: str | None = None, node: str | None = None
    ) -> list[Op]:
        """Returns the ops with an origin that meets every condition given.

        ``line`` is ``FILE:LINE`` and matches any frame, by the end of its path. ``module`` is
        a path or a glob, and includes submodules. ``node`` is the name of an FX node.
        """
        return [self._ops[index] for index in self._core.find(make_query(line, module, node))]

    def mlir(self, stage: str = "tosa", *, weights: bool = True) -> str:
        """Returns MLIR text with locations: "aten", "tosa", "linalg" or "llvm".

        The text of the first two stages holds the weights, unless ``weights`` is false.
        """
        if stage not in _STAGES:
            raise EtymonError(f"the stage must be one of {', '.join(_STAGES)}, not {stage!r}")
        return self._core.mlir(_STAGES.index(stage), weights)

    def profile(self, /, *args: Any, **kwargs: Any) -> Profile:
        """Calls the program for about half a second, and tells where a call's time goes.

        It takes the arguments of a call, and changes neither them nor the state. If the shapes
        vary, the ops are those of ``specialize`` for that call.
        """
        return measure(self, args, kwargs)

    def estimate(
        self,
        npu: str | None = None,
        *,
        vela_options: Sequence[str] = (),
        vela_output: str | os.PathLike[str] | None = None,
    ) -> Estimate:
        """Runs Vela, and tells which lines take the cycles and the SRAM of an Ethos-U.

        ``npu`` is a name such as "ethos-u55-128". ``vela_options`` follow ExecuTorch's defaults.
        ``vela_output`` is the folder of your own run with ``--enable-debug-db``, to read instead.
        """
        return estimate_program(self._core, self._ops, Request(npu, vela_options, vela_output))

    def values(self, ops: Iterable[Op | int], /, *args: Any, **kwargs: Any) -> dict[Op, Any]:
        """Calls the program, and returns the result of each of ``ops``, as TOSA lays it out.

        ``find`` gives the ops of a line. Those that give no tensor, such as shapes, are left out.
        The other arguments are those of a call, and it changes neither them nor the state.
        """
        return read_values(self, ops, args, kwargs)

    def debug_json(self) -> str:
        """Returns one debug event for each op but constants, in ExecuTorch's Arm layout."""
        return self._core.debug_json()

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        debug_mode: Literal["tosa", "json"] = "tosa",
        debug_json: str | os.PathLike[str] | None = None,
        narrow_int64: bool = False,
        locations: Literal["full", "short"] = "full",
        generic: bool = False,
    ) -> None:
        """Writes the TOSA with its origins and weights, as ``.mlir``, ``.mlirbc`` or ``.tosa``.

        Three keywords are for ``.tosa``. In the mode "json" the origins go to the file
        ``debug_json``, by default ``debug.json`` beside it. ``narrow_int64`` writes int64, which
        TOSA 1.0 lacks, as int32.

        Two are for handing MLIR to another compiler. With ``locations="short"`` each op has a
        short name, and the origins of ``NAME.mlir`` go to ``NAME.origins.mlir``. ``generic``
        writes text in MLIR's generic form, which other versions of LLVM read best.
        """
        suffix = check_output(path, debug_mode, narrow_int64, locations, generic)
        if debug_json is not None and debug_mode != "json":
            raise EtymonError('debug_json is written only with debug_mode="json"')
        if self._core.varies() and (suffix == ".tosa" or locations == "short"):
            _warn_of_example(self._core, path)
        if suffix != ".tosa":
            self._core.save(encode_path(path), suffix == ".mlirbc", generic, locations == "short")
            return
        events = b""
        if debug_mode == "json":
            events = encode_path(get_debug_json_path(path) if debug_json is None else debug_json)
            if Path(os.fsdecode(events)).resolve() == Path(path).resolve():
                raise EtymonError("the program and its debug.json cannot be the same file")
        for message in self._core.save_flatbuffer(encode_path(path), events, narrow_int64):
            warnings.warn(message, stacklevel=2)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        profile: Profile | None = None,
        divergence: Divergence | None = None,
        estimate: Estimate | None = None,
        comparison: Comparison | None = None,
        title: str | None = None,
        model_explorer: str | os.PathLike[str] | None = None,
        sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        """Writes one HTML page with the source, the ATen nodes and the TOSA ops side by side.

        ``profile`` and ``divergence``, which must be of this program, give the heat for time and
        for error, ``estimate`` for an NPU's cycles and SRAM, and ``comparison`` for SQNR.
        ``model_explorer`` names a ``.json`` file for Model Explorer's graph; its overlays are
        written beside it. ``sources`` has folders or files whose code the page may quote, though
        the program has recorded little or none of it.
        """
        from etymon._report import resolve_sources, write_report
        from etymon._report.heat import gather_heat

        shown = self._choose_shape(profile, divergence)
        heat = gather_heat(shown, profile, divergence, estimate, comparison)
        write_report(shown, path, heat, title, model_explorer, resolve_sources(sources))

    def _wrap_shape(self, core: _core.Program | None) -> Program:
        if core is None:
            return self
        special = Program(core, self._unflatten)
        special._forked, special._general = self._forked, self._core
        return special

    def _choose_shape(self, profile: Profile | None, divergence: Divergence | None) -> Program:
        """A measurement is of the program for one call's shapes."""
        for measured in (getattr(profile, "_program", None), getattr(divergence, "program", None)):
            if isinstance(measured, Program) and measured._general is self._core:
                return measured
        return self

    def _save_debug_json(self, path: str | os.PathLike[str]) -> None:
        self._core.save_debug_json(encode_path(path))

    def _explain(self, query: _core.Query | None = None) -> list[Account]:
        """Accounts for each origin that meets the conditions, whether an op is left or not."""
        query = query or make_query()
        return list(map(self._make_account, self._core.explain(query, make_origin)))

    def _explain_op(self, index: int) -> list[Account]:
        return list(map(self._make_account, self._core.explain_op(index, make_origin)))

    def _make_account(self, fields: _core._Account[Origin]) -> Account:
        origin, indices, other_ops, is_dead, removed_by, moves = fields
        ops = tuple(self._ops[index] for index in indices)
        return Account(origin, ops, other_ops, is_dead, removed_by, tuple(starmap(Move, moves)))

    @property
    def _stream(self) -> _core.State | None:
        return self._forked or self._core.state()

    # Queries index this, so that the user may sort the public list.
    @cached_property
    def _ops(self) -> tuple[Op, ...]:
        return tuple(Op(index, *op) for index, op in enumerate(self._core.ops(make_origin)))

    @cached_property
    def _caller(self) -> Caller:
        return Caller(self._core, self._unflatten)


# It and ``Program.report`` name each other, so they share a file.
@dataclass(frozen=True, repr=False)
class Divergence(Verdict):
    """The outcome of ``diverge``. The lists are in the order of the model."""

    __module__ = "etymon"

    program: Program
    """The program whose ops are meant: after the pass that is named, or else after the last."""


def _warn_of_example(core: _core.Program, path: str | os.PathLike[str]) -> None:
    """TOSA that came with dynamic shapes has no example, and is saved or refused as it is."""
    if core.has_aten():
        warnings.warn(
            f"'{os.fspath(path)}' has only the shapes of the example; choose shapes with "
            "specialize(), or keep them all in a .mlir or .mlirbc file with full locations",
            stacklevel=3,
        )


def make_query(
    line: str | None = None,
    module: str | None = None,
    node: str | None = None,
    symbol: str | None = None,
) -> _core.Query:
    if not isinstance(line, str | None):
        raise EtymonError(f"expected FILE:LINE, such as model.py:42, not {line!r}")
    for name in (module, node):
        if not isinstance(name, str | None):
            raise EtymonError(f"expected a name as a string, not {type(name).__name__}")
    return _core.Query(line, module, node, symbol)


def get_debug_json_path(path: str | os.PathLike[str]) -> Path:
    """Where ExecuTorch puts the origins of a ``.tosa`` file."""
    return Path(path).with_name("debug.json")


def check_output(
    path: str | os.PathLike[str], debug_mode: str, narrow_int64: bool, locations: str, generic: bool
) -> str:
    """Refuses what ``Program.save`` cannot write, and returns the suffix."""
    suffix, refusal = Path(path).suffix.lower(), f"cannot write '{os.fspath(path)}'"
    if suffix not in (".mlir", ".mlirbc", ".tosa"):
        raise EtymonError(f"{refusal}: expected a .mlir, .mlirbc or .tosa file")
    if debug_mode not in ("tosa", "json"):
        raise EtymonError(f"the debug mode must be tosa or json, not {debug_mode!r}")
    if suffix != ".tosa" and (debug_mode == "json" or narrow_int64):
        raise EtymonError(f"{refusal}: the debug mode and narrowing are for .tosa files only")
    if locations not in ("full", "short"):
        raise EtymonError(f"the locations must be full or short, not {locations!r}")
    if suffix == ".tosa" and locations == "short":
        raise EtymonError(f"{refusal}: short locations are for .mlir and .mlirbc files only")
    if suffix != ".mlir" and generic:
        raise EtymonError(f"{refusal}: the generic form is for .mlir files only")
    return suffix
