"""The ``func:`` entries of native_functions.yaml, and of the backends' files like it."""

from __future__ import annotations

import operator
from functools import reduce
from pathlib import Path

import yaml

from etymon._compat.entries import OPERATOR, Entry
from etymon._compat.releases import EVERY_RELEASE, Releases, parse_release
from etymon._compat.text import at_line, read_text
from etymon._errors import EtymonError

MAX_DEPTH = 64

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Where torch_npu says which releases have an operator.
_VERSION_FIELDS = ("acl_op", "op_api")


def read(path: Path) -> list[Entry]:
    """The file is a list of entries, or a mapping of sections that are."""
    root = _compose(path)
    sections = [value for _, value in root.value] if isinstance(root, yaml.MappingNode) else [root]
    lists = dict.fromkeys(node for node in sections if isinstance(node, yaml.SequenceNode))
    entries = []
    for item in (item for section in lists for item in section.value):
        is_mapping = isinstance(item, yaml.MappingNode)
        fields = (
            {k.value: v for k, v in item.value if isinstance(k.value, str)} if is_mapping else {}
        )
        line = fields.get("func", item).start_mark.line + 1
        with at_line(path, line):
            if "func" in fields:
                entries.append(_read_entry(fields, line))
            # ExecuTorch's `op:` names an ATen operator, and has no schema.
            elif "op" not in fields and (is_mapping or lists.keys() == {root}):
                raise EtymonError("expected an entry with 'func:'")
    if not entries:
        raise EtymonError(f"{path}:1: found no 'func:' entry")
    return entries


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
        raise EtymonError(f"{path}:{line}: {context}{error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise EtymonError(f"{path}:{line}: {error.reason}") from None
    return root


def _read_entry(fields: dict[str, yaml.Node], line: int) -> Entry:
    if not isinstance(fields["func"], yaml.ScalarNode):
        raise EtymonError("expected a schema after 'func:'")
    given = [_read_releases(fields[name]) for name in _VERSION_FIELDS if name in fields]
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
