"""The sizes that Dynamo has made dynamic, and inputs that have symbols for them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch._dynamo.source import ConstantSource
from torch._subclasses import FakeTensorMode
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

from etymon._dynamo.layout import Layout


def get_symbol(size: object) -> str | None:
    """Returns the same text for sizes that Dynamo keeps equal, and None for a fixed one."""
    is_free = isinstance(size, torch.SymInt) and size.node.expr.free_symbols
    return str(size.node.expr) if is_free else None  # type: ignore[attr-defined]


class Sizes:
    """Which dimensions of the tensors ``inputs`` of a graph vary."""

    def __init__(self, inputs: Sequence[Node]) -> None:
        shapes = (getattr(node.meta.get("example_value"), "shape", ()) for node in inputs)
        self._symbols = [list(map(get_symbol, shape)) for shape in shapes]
        # For each symbol, an input and a dimension that have it.
        self.places: dict[str, tuple[int, int]] = {}
        for index, symbols in enumerate(self._symbols):
            for dim, symbol in enumerate(symbols):
                if symbol:
                    self.places.setdefault(symbol, (index, dim))

    def make_key(self, inputs: Sequence[torch.Tensor]) -> tuple[Hashable, ...] | None:
        """The layouts without the sizes that vary. None if such a tensor has gaps or is empty."""
        key: list[Hashable] = []
        for tensor, symbols in zip(inputs, self._symbols, strict=True):
            if not any(symbols):
                key.append((tensor.dtype, tensor.shape, tensor.stride()))
                continue
            order = _find_order(tensor)
            if not tensor.numel() or not tensor.permute(order).is_contiguous():
                return None
            sizes = zip(symbols, tensor.shape, strict=True)
            key.append((tensor.dtype, order, *(symbol or size for symbol, size in sizes)))
        return tuple(key)

    def read(self, inputs: Sequence[torch.Tensor]) -> list[int]:
        return [inputs[index].shape[dim] for index, dim in self.places.values()]

    def make_fakes(self, inputs: Sequence[torch.Tensor]) -> tuple[list[torch.Tensor], Guards]:
        """The symbols are new ones, so that a trace adds nothing to Dynamo's guards."""
        shape_env, own = ShapeEnv(), {}
        for number, (symbol, size) in enumerate(zip(self.places, self.read(inputs), strict=True)):
            source = ConstantSource(f"size{number}")
            expr = shape_env.create_symbol(size, source, DimDynamic.DYNAMIC)
            own[symbol] = shape_env.create_symintnode(expr, hint=size, source=source)
        layouts = [(Layout.of(each), _find_order(each)) for each in inputs]
        fakes = []
        with FakeTensorMode(shape_env=shape_env, static_shapes=True):
            for (layout, order), symbols in zip(layouts, self._symbols, strict=True):
                if not any(symbols):
                    fakes.append(layout.allocate())
                    continue
                sizes = zip(symbols, layout.shape, strict=True)
                shape: list[Any] = [own[symbol] if symbol else size for symbol, size in sizes]
                fakes.append(torch.empty_permuted(shape, order, dtype=layout.dtype, device="cpu"))
        return fakes, Guards(shape_env, list(own.values()))


class Guards:
    """What a trace assumed of its symbols."""

    def __init__(self, shape_env: ShapeEnv, symbols: list[Any]) -> None:
        self._shape_env, self._symbols = shape_env, symbols
        self._code: str | None = None

    def close(self) -> None:
        """Must follow the trace."""
        self._code = self._shape_env.produce_guards_expression(self._symbols, ignore_static=False)

    def admit(self, sizes: list[int]) -> bool:
        return not self._code or self._shape_env.evaluate_guards_expression(self._code, sizes)


def _find_order(tensor: torch.Tensor) -> tuple[int, ...]:
    if tensor.is_contiguous():
        return tuple(range(tensor.dim()))
    return tuple(sorted(range(tensor.dim()), key=lambda dim: -tensor.stride()[dim]))
