"""Walks the units of a call into a module of the py dialect, without types."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable

from etymon._core import quote
from etymon._snippets.errors import Refusal
from etymon._snippets.foreign import ForeignUnit
from etymon._snippets.handlers import Handlers
from etymon._snippets.inputs import Inputs
from etymon._snippets.names import Variable, Walk
from etymon._snippets.scopes import Scope, get_defaults, list_parameters
from etymon._snippets.units import FunctionUnit, Unit
from etymon._snippets.writer import quote_all

MAX_OPS = 50_000


class _Function(Handlers):
    def emit(self, text: str) -> None:
        if len(self.lines) > MAX_OPS:
            raise Refusal(f"the code needs more than {MAX_OPS} ops", node=(1, 0), unit=self.unit)
        super().emit(text)

    def declare_all(self, names: Iterable[str]) -> None:
        self.variables = {name: self.declare(name) for name in names} | {
            name: each for name, each in self.variables.items() if name not in self.scope.bound
        }

    def run_body(self, body: list[ast.stmt]) -> None:
        last = {name: index for index, node in enumerate(body) for name in Scope([node]).bound}
        settling: dict[int, list[Variable]] = {}
        for name in self.scope.bound.keys() - self.scope.declared:
            settling.setdefault(last.get(name, -1) + 1, []).append(self.variables[name])
        for index, node in enumerate(body):
            self.settled.update(settling.get(index, ()))
            self.run_all([node])

    def close(self, symbol: str, arguments: Iterable[str] = (), *attributes: str) -> str:
        options, number = self.unit.options, self.walk.inputs.units.index(self.unit)
        flags = {"unchecked": not options.checks, "fast_math": options.fast_math}
        flags["no_objects"] = not options.objects
        listed = [f"py.name = {quote(self.name)}", f"py.unit = {number}", *attributes]
        listed += [f"py.{flag}" for flag, is_set in flags.items() if is_set]
        header = f"@{quote(symbol)}({', '.join(arguments)}) attributes {{{', '.join(listed)}}}"
        body = [*self.declarations, *self.lines, "  py.unreachable"]
        return "\n".join([f"func.func {header} {{", *body, "}\n"])


class _Main(_Function):
    """The function that the call starts in, which makes its result."""

    def leave(self, value: str) -> None:
        self.intrinsic("keep" if self.unit.is_timed else "finish", value)
        super().leave(self.constant(None))

    def write_snippet(self, body: list[ast.stmt]) -> None:
        self.at(self.unit.node)
        self.declare_all(self.scope.bound)
        for name, variable in self.variables.items():
            if (index := self.walk.inputs.indices.get((self.unit, name))) is not None:
                self.store(variable, self.op(f"input {index} {{optional}}"))
        self.run_body(body)
        if not self.unit.is_timed:
            names, values = self.list_variables(self.variables)
            # A name that stands alone is in the result too.
            for node in body:
                match node:
                    case ast.Expr(value=ast.Name(id=name) as alone) if name not in names:
                        names, values = [*names, name], [*values, self.evaluate(alone)]
            self.apply("intrinsic", "finish", *values, attributes=f"keywords = {quote_all(names)}")
        super().leave(self.constant(None))

    def write_call(self, node: ast.FunctionDef) -> None:
        """Its ops have no location, so that it is in no traceback."""
        self.location = " loc(unknown)"
        names = [each.arg for each in list_parameters(node.args)]
        values = [self.op(f"input {index}") for index in range(len(names))]
        keywords = names[len(node.args.posonlyargs) + len(node.args.args) :]
        self.leave(self.call(self.apply("closure", "unit0"), *values, keywords=keywords))

    def write_foreign(self, unit: ForeignUnit) -> None:
        values = []
        for index, port in enumerate(unit.arguments):
            self.at(port.node)
            attributes = f"label = {quote(f'%{port.name}')}, type = {port.type}"
            attributes += ", written" * port.is_written
            given = self.op(f"input {index} {{optional}}")
            values.append(self.apply("intrinsic", "pass", given, attributes=attributes))
        self.at(unit.results[0].node if unit.results else unit.node)
        inputs, results = (
            ", ".join(x.type for x in each) for each in (unit.arguments, unit.results)
        )
        attributes = f"type = ({inputs}) -> ({results})"
        attributes += f", kernel = {quote(unit.text)}" * unit.is_kernel
        self.leave(self.apply("intrinsic", "foreign", *values, attributes=attributes))


def _write_function(
    walk: Walk,
    unit: Unit,
    symbol: str,
    node: ast.FunctionDef | ast.Lambda,
    shared: dict[str, str],
    *attributes: str,
) -> str:
    writer = _Function(walk, unit, getattr(node, "name", "<lambda>"), Scope.of(node))
    writer.at(node)
    parameters = list_parameters(node.args)
    values = [writer.fresh() for _ in parameters]
    outer = {name: Variable(writer.fresh(), type) for name, type in shared.items()}
    writer.variables = {x: each for x, each in outer.items() if x not in writer.scope.globals}
    writer.declare_all(writer.scope.bound)
    for parameter, value in zip(parameters, values, strict=True):
        writer.at(parameter)
        writer.store(writer.variables[parameter.arg], value)
    if isinstance(node, ast.Lambda):
        writer.leave(writer.evaluate(node.body))
    else:
        writer.run_body(node.body)
        writer.leave(writer.constant(None))
    only = len(node.args.posonlyargs)
    return writer.close(
        symbol,
        [*(f"{x}: !py.any" for x in values), *(f"{x.value}: {x.type}" for x in outer.values())],
        f"py.parameters = {quote_all(each.arg for each in parameters)}",
        f"py.positions = array<i64: {only}, {only + len(node.args.args)}>",
        *attributes,
    )


def _write_unit(walk: Walk, number: int, unit: FunctionUnit) -> str:
    """A jitted function. Its defaults are inputs, if compiled code calls it."""
    indices = walk.inputs.indices
    defaults = {x: indices[unit, f"={x}"] for x in unit.defaults if (unit, f"={x}") in indices}
    listed = f": {', '.join(map(str, defaults.values()))}" if defaults else ""
    attributes = [f"py.defaults = {quote_all(defaults)}", f"py.default_inputs = array<i64{listed}>"]
    attributes.append(f'py.object = "function:{number}"')
    return _write_function(walk, unit, f"unit{number}", unit.node, {}, *attributes)


def write_module(inputs: Inputs, is_shown: bool = False) -> tuple[str, Walk]:
    walk, root = Walk(inputs, is_shown), inputs.units[0]
    main = _Main(walk, root, root.name, root.scope)
    if isinstance(root, ForeignUnit):
        main.write_foreign(root)
    elif isinstance(root, FunctionUnit):
        main.write_call(root.node)
    else:
        main.write_snippet(root.node.body)
        root.check_syntax()
    functions = [main.close("main")]
    for number, unit in enumerate(inputs.units):
        if isinstance(unit, FunctionUnit):
            functions.append(_write_unit(walk, number, unit))
    # A helper may have more.
    for symbol, unit, node, shared, code in walk.helpers:
        attributes = f"py.defaults = {quote_all(get_defaults(node.args))}", f'py.code = "{code}"'
        functions.append(_write_function(walk, unit, symbol, node, shared, *attributes))
    listed = ",\n  ".join(inputs.attributes)
    settings = f'py.inputs = [\n  {listed}], py.torch_default = "{inputs.torch_default}"'
    settings += ", py.compensates_sums" * (sys.version_info >= (3, 12))
    settings += ", py.complex_of_c" * (sys.version_info >= (3, 14))
    return f"module attributes {{{settings}}} {{\n{''.join(functions)}}}\n", walk
