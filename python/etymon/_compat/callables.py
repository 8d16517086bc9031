"""Signatures of Python callables as ``inspect`` prints them, and what breaks between two."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from inspect import Parameter as Kinds
from typing import NamedTuple

from etymon._errors import EtymonError

MAX_LENGTH = 65536

_NAME = re.compile(r"\s*([^\W\d]\w*(?:\.\w+)*)\s*")
_PARAMETER = re.compile(r"(\*{0,2})([^\W\d]\w*)\s*(?::\s*(\S.*))?", re.DOTALL)
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|->|.""", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=[>;,])")
_DIGEST = re.compile(r" #[0-9a-f]{12}(?=>)")
_SET = re.compile(r"(?<=\{)[^{}:]*(?=\})")


class Parameter(NamedTuple):
    name: str
    kind: int
    annotation: str | None
    default: str | None
    text: str


class PythonSignature:
    """Reads ``pkg.f(x, *, k=1) -> int``. A property has no parentheses, and ``(...)`` is unknown.

    The text need not be Python: a default may be ``<Color.RED: 1>``.
    """

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise EtymonError(f"the signature is longer than {MAX_LENGTH} characters")
        if not (name := _NAME.match(text)):
            raise EtymonError("expected a dotted name")
        self._name, self._shape = name[1], text[name.end() :].rstrip()
        self._parameters: list[Parameter] | None = None
        listed, *result = split_outside_brackets(self._shape, "->")
        self._result = "->".join(result) or None
        if self._shape and not (listed.startswith("(") and listed.endswith(")")):
            raise EtymonError(f"expected parameters in parentheses after '{self._name}'")
        if self._shape and listed != "(...)":
            self._parameters = _read_parameters(listed[1:-1])

    def __str__(self) -> str:
        return self._name + self._shape

    def name(self) -> str:
        return self._name

    def find_breaks(self, after: PythonSignature) -> list[str]:
        """A break makes a call that worked fail or bind in another way, or changes a default."""
        if bool(self._shape) != bool(after._shape):
            was, now = (x._shape or "a property" for x in (self, after))
            return [_say("the kind of member changed", was, now)]
        if self._parameters is None or after._parameters is None:
            return []
        return list(_Comparison(self._parameters, after._parameters).find_breaks())

    def find_notes(self, after: PythonSignature) -> list[str]:
        """Tells what differs and breaks no call."""
        now = {parameter.name: parameter for parameter in after._parameters or ()}
        kept = [(old, now[old.name]) for old in self._parameters or () if old.name in now]
        pairs = [(f"parameter '{old.name}'", old.annotation, new.annotation) for old, new in kept]
        notes = [
            _say(f"{subject} changed its annotation", old or "absent", new or "absent")
            for subject, old, new in [*pairs, ("the result", self._result, after._result)]
            if re.sub(r"[\s'\"]", "", old or "") != re.sub(r"[\s'\"]", "", new or "")
        ]
        return notes + [
            f"the default of '{old.name}' was recorded by its type alone; --update adds its value"
            for old, new in kept
            if _lacks_digests(old.default, new.default)
        ]


def split_outside_brackets(text: str, separator: str) -> list[str]:
    pieces: list[list[str]] = [[]]
    closers: list[str] = []
    for token in (match[0] for match in _TOKEN.finditer(text)):
        if token == separator and not closers:
            pieces.append([])
            continue
        pieces[-1].append(token)
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
        elif [token] == closers[-1:]:
            closers.pop()
        elif token in ("'", '"'):
            raise EtymonError("a string has no closing quote")
        elif token in (")", "]", "}"):
            raise EtymonError(f"unexpected '{token}'")
    if closers:
        raise EtymonError(f"expected '{closers[-1]}', found the end")
    return ["".join(piece).strip() for piece in pieces]


def drop_addresses(text: str) -> str:
    return _ADDRESS.sub("", text)


def sort_sets(text: str) -> str:
    """The order in which a set prints its strings differs from run to run."""
    return _SET.sub(lambda match: ", ".join(sorted(match[0].split(", "))), text)


def _read_parameters(text: str) -> list[Parameter]:
    parameters: list[Parameter] = []
    kind: int = Kinds.POSITIONAL_OR_KEYWORD
    for piece in split_outside_brackets(text, ",") if text.strip() else ():
        declaration, *default = split_outside_brackets(piece, "=")
        match = _PARAMETER.fullmatch(declaration)
        if piece == "/" and kind == Kinds.POSITIONAL_OR_KEYWORD:
            parameters = [each._replace(kind=Kinds.POSITIONAL_ONLY) for each in parameters]
        elif piece == "*":
            kind = Kinds.KEYWORD_ONLY
        elif match and all(default):
            stars, name, annotation = match.groups()
            own = (kind, Kinds.VAR_POSITIONAL, Kinds.VAR_KEYWORD)[len(stars)]
            parameters.append(Parameter(name, own, annotation, "=".join(default) or None, piece))
            kind = Kinds.KEYWORD_ONLY if stars else kind
        else:
            raise EtymonError(f"expected a parameter, found {piece!r:.60}")
    if len({parameter.name for parameter in parameters}) < len(parameters):
        raise EtymonError("two parameters have one name")
    return parameters


def _say(change: str, before: str, after: str) -> str:
    return f"{change}: was {before}, now {after}"


def _identify(default: str) -> str:
    """Gives the same for ``1e-6`` and ``1e-06``, but not for ``1`` and ``True``."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(default, mode="eval")
        for node in ast.walk(tree):
            if isinstance(node, ast.Set):
                node.elts.sort(key=ast.dump)
        return ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return sort_sets(drop_addresses(default))


def _lacks_digests(default: str | None, other: str | None) -> bool:
    """Whether ``default`` has only the types of what ``other`` also has a digest of."""
    return other is not None and default != other and default == _DIGEST.sub("", other)


class _Side:
    def __init__(self, parameters: list[Parameter]) -> None:
        self.positional = [x for x in parameters if x.kind < Kinds.VAR_POSITIONAL]
        self.places = {x.name: index for index, x in enumerate(self.positional)}
        self.stars = {x.kind: x for x in parameters if x.text.startswith("*")}
        self.named = {x.name: x for x in parameters if x.kind not in self.stars}


class _Comparison:
    def __init__(self, before: list[Parameter], after: list[Parameter]) -> None:
        self._old, self._new = _Side(before), _Side(after)

    def find_breaks(self) -> Iterator[str]:
        sources: dict[str, Parameter] = {}
        for old in self._old.named.values():
            if new := self._follow(old):
                sources[new.name] = old
                yield from self._compare(old, new)
            else:
                yield _say(f"parameter '{old.name}' was removed", old.text, "absent")
        for kind, old in self._old.stars.items():
            if kind not in self._new.stars:
                yield _say(f"parameter '{old.name}' was removed", old.text, "absent")
        for new in self._new.named.values():
            source = sources.get(new.name)
            was, subject = source.text if source else "absent", f"parameter '{new.name}'"
            if not source and new.default is None:
                yield _say(f"{subject} is new and has no default", was, new.text)
            elif star := self._find_robbed(source, new):
                yield _say(f"{subject} takes what went to {star.text}", was, new.text)

    def _follow(self, old: Parameter) -> Parameter | None:
        """Returns what became of ``old``: its namesake, or a new name in its position."""
        if old.name in self._new.named:
            return self._new.named[old.name]
        place = self._old.places.get(old.name, len(self._new.positional))
        there = self._new.positional[place : place + 1]
        return next((new for new in there if new.name not in self._old.named), None)

    def _compare(self, old: Parameter, new: Parameter) -> Iterator[str]:
        subject = f"parameter '{old.name}'"
        was, now = self._old.places.get(old.name), self._new.places.get(new.name)
        if was is not None and now is None:
            yield _say(f"{subject} became keyword-only", old.text, f"*, {new.text}")
        elif was is not None and now is not None and was != now:
            yield _say(f"{subject} moved", f"at position {was + 1}", f"at position {now + 1}")
        if old.kind != Kinds.POSITIONAL_ONLY:
            if old.name != new.name:
                yield _say(f"{subject} was renamed", old.text, new.text)
            if new.kind == Kinds.POSITIONAL_ONLY:
                yield _say(f"{subject} became positional-only", old.text, f"{new.text}, /")
        if old.default is None or old.default == new.default:
            return
        if new.default is None:
            yield _say(f"{subject} lost its default", old.text, new.text)
        elif _lacks_digests(old.default, new.default) or _lacks_digests(new.default, old.default):
            return
        elif _identify(old.default) != _identify(new.default):
            yield _say(f"{subject} changed its default", old.text, new.text)

    def _find_robbed(self, old: Parameter | None, new: Parameter) -> Parameter | None:
        """Returns the ``*args`` or ``**kwargs`` that used to get a value which ``new`` gets."""
        had_place = old is not None and old.kind != Kinds.KEYWORD_ONLY
        had_keyword = old is not None and old.kind != Kinds.POSITIONAL_ONLY
        args = self._old.stars.get(Kinds.VAR_POSITIONAL)
        if args and new.kind != Kinds.KEYWORD_ONLY and not had_place:
            return args
        if new.kind != Kinds.POSITIONAL_ONLY and not had_keyword:
            return self._old.stars.get(Kinds.VAR_KEYWORD)
        return None
