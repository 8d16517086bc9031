"""The package has no import cycle, between its files or between its folders."""

import ast
import graphlib
from collections import defaultdict
from importlib.util import resolve_name
from itertools import pairwise
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "python" / "etymon"


def list_imports(file, package):
    """Every import counts: in a function, for a type checker, or of a literal by importlib."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.Import(names=names):
                yield from ((node.lineno, each.name) for each in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                base = resolve_name("." * level + (module or ""), package)
                yield from ((node.lineno, f"{base}.{each.name}") for each in names)
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    yield node.lineno, resolve_name(name, package)


def find_cycle(root):
    """Returns the imports that make a cycle, if there is one.

    An import is an arrow between two entries of the innermost folder that holds both files. So a
    folder counts as a whole from outside, as it must: importing from it runs its ``__init__``.
    """
    files = [x.relative_to(root.parent) for x in sorted(root.rglob("*.py*")) if x.suffix != ".pyc"]
    modules = {".".join(x.with_suffix("").parts).removesuffix(".__init__"): x for x in files}
    assert root.name in modules
    arrows = defaultdict(dict)
    for file in files:
        for line, name in list_imports(root.parent / file, ".".join(file.parent.parts)):
            while name and name not in modules:
                name = name.rpartition(".")[0]
            if name and (target := modules[name]) != file:
                depth = 1 + len(set(file.parents[:-1]) & set(target.parents[:-1]))
                arrows[file.parts[:depth]][target.parts[:depth]] = f"{file}:{line} imports {name}"
    try:
        graphlib.TopologicalSorter(arrows).prepare()
    except graphlib.CycleError as error:
        return [arrows[user][used] for user, used in pairwise(reversed(error.args[1]))]
    return []


def test_the_package_has_no_import_cycle():
    cycle = find_cycle(PACKAGE)
    assert not cycle, "\n".join(cycle)


@pytest.mark.parametrize(
    "source",
    [
        "import top.high.user",
        "from top import high",
        "from top import name",
        "from .high import other",
        "def f():\n    from top.high.user import name",
        "if TYPE_CHECKING:\n    from top.high.user import name",
        "importlib.import_module('top.high.user')",
    ],
)
def test_a_cycle_is_found_however_it_is_written(tmp_path, source):
    root = tmp_path / "top"
    (root / "high").mkdir(parents=True)
    for name in ("low.py", "high/__init__.py", "high/other.py"):
        (root / name).touch()
    (root / "__init__.py").write_text("from top.high.user import name")
    (root / "high/user.py").write_text("import os\nfrom top.low import name")
    assert find_cycle(root) == []
    (root / "low.py").write_text(source)
    assert "top/high/user.py:2 imports top.low" in find_cycle(root)
