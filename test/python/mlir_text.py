"""Reads the origins in printed MLIR without Etymon's help, to check what it claims."""

import functools
import re
from typing import NamedTuple

_ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)$", re.MULTILINE)
_FUNCTION = re.compile(r"^ *(?:func|llvm)\.func (?:\w+ )*@([\w.]+)")
_OP = re.compile(r'^ *(?:%\S+ = )?"?([a-z][\w.]*)"?(.*) loc\((#loc\d*)\)$')
_REFERENCE = re.compile(r"#loc\d*")


class TextOp(NamedTuple):
    name: str
    function: str
    symbols: list[str]
    """The functions that it calls, or takes the address of."""
    origins: frozenset[tuple[str, str]]
    """The graph and node of each."""


class Module:
    """The ops of functions whose ops have no regions, and the origins recorded as dead."""

    def __init__(self, text):
        self._aliases = dict(_ALIAS.findall(text))
        self._find_origins = functools.cache(self._find_origins)
        self.ops = []
        function = None
        for line in text.splitlines():
            if header := _FUNCTION.match(line):
                function = header[1]
            elif op := _OP.match(line):
                symbols = re.findall(r"@([\w.]+)", op[2])
                self.ops.append(TextOp(op[1], function, symbols, self._find_origins(op[3])))
        self.dead = {
            origin
            for body in self._aliases.values()
            if "etymon.record = " in body
            for alias in re.findall(r"\{origin = (#loc\d*), pass = ", body)
            for origin in self._find_origins(alias)
        }

    def _find_origins(self, alias):
        body = self._aliases[alias]
        if "etymon.origin = " in body:
            return frozenset(re.findall(r'\bgraph = "(\w+)".*\bnode = "(\w+)"', body))
        # What a record names is on no op for that, and only its last part is a location.
        if "etymon.record = " in body:
            body = body.rpartition("}>")[2]
        return frozenset().union(*map(self._find_origins, _REFERENCE.findall(body)))
