"""The ``func:`` entries of native_functions.yaml, and of the backends' files like it."""

from __future__ import annotations

import operator
from functools import reduce
from pathlib import Path

import yaml

from etymon._compat.entries import OPERATOR, Entry, Malformed, require_entries
from etymon._compat.releases import EVERY_RELEASE, Releases, parse_release
from etymon._compat.text import read_text
from etymon._errors import EtymonError

MAX_DEPTH = 64

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# What looks like a space, and is none to YAML.
_BLANKS = {"\t": "a tab", "\xa0": "a no-break space"}
# Where torch_npu says which releases have an operator.
_VERSION_FIELDS = ("acl_op", "op_api")
# The sections in which a backend may list ATen operators by their names alone.
_NAME_SECTIONS = ("supported", "autograd", "symint", "tocpu", "unsupported")


def read(path: Path) -> tuple[list[Entry], list[Malformed]]:
    """The file is a list of entries, or a mapping of sections that are."""
    root = _compose(path)
    sections = root.value if isinstance(root, yaml.MappingNode) else [(None, root)]
    lists = {
        node: key and key.value for key, node in sections if isinstance(node, yaml.SequenceNode)
    }
    entries, malformed = [], []
    # An alias repeats a node.
    for item, section in {x: name for node, name in lists.items() for x in node.value}.items():
        fields = _get_fields(item)
        schema = fields.get("func", item)
        line = schema.start_mark.line + 1
        text = schema.value if isinstance(schema, yaml.ScalarNode) else ""
        # Names of ATen operators have no schema: ExecuTorch's `op:`, and the items of a backend.
        if "func" in fields:
            is_name = section in _NAME_SECTIONS and "(" not in text and text
        else:
            is_name = "op" in fields or (section and not isinstance(item, yaml.MappingNode))
        if is_name:
            continue
        try:
            entries.append(_read_entry(fields, line))
        except EtymonError as error:
            malformed.append(Malformed(path, line, text, str(error)))
    require_entries(entries, malformed)
    if not entries:
        raise EtymonError(f"{path}:1: found no 'func:' entry")
    return entries, malformed


def _get_fields(item: yaml.Node) -> dict[str, yaml.Node]:
    pairs = item.value if isinstance(item, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key.value, str)}


def _compose(path: Path) -> yaml.Node | None:
    text, depth = read_text(path), 0
    try:
        # Events come without recursion, and nodes do not.
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise EtymonError(f"{path}:{line}: the YAML nests deeper than {MAX_DEPTH}")
        root: yaml.Node | None = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" at line {error.context_mark.line + 1}" if error.context_mark else ""
        context = f"{error.context}{start}, " if error.context else ""
        faulty = "".join(text.split("\n")[line - 1 : line])
        hint = "".join(f"; the line has {name}" for x, name in _BLANKS.items() if x in faulty)
        raise EtymonError(f"{path}:{line}: {context}{error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise EtymonError(f"{path}:{line}: {error.reason}") from None
    return root


def _read_entry(fields: dict[str, yaml.Node], line: int) -> Entry:
    if "func" not in fields:
        raise EtymonError("expected an entry with 'func:'")
    if not isinstance(fields["func"], yaml.ScalarNode):
        raise EtymonError("expected a schema after 'func:'")
    # `op_api: True` chooses a kernel, and names no release.
    nodes = (fields[name] for name in _VERSION_FIELDS if name in fields)
    given = [_read_releases(node) for node in nodes if node.tag != "tag:yaml.org,2002:bool"]
    releases = reduce(operator.or_, given) if given else EVERY_RELEASE
    return Entry(OPERATOR, fields["func"].value, releases, line)


def _read_releases(node: yaml.Node) -> Releases:
    """``v2.1, v2.3`` names two releases, and ``[v2.1, v2.3]`` is a range."""
    if isinstance(node, yaml.ScalarNode):
        return Releases.read([label.strip() for label in node.value.split(",")])
    labels = [item.value if isinstance(item, yaml.ScalarNode) else None for item in node.value]
    if len(labels) == 2 and labels[1] != "newest":
        return Releases.between(*map(parse_release, labels))
    return Releases.read(labels)
