"""The origin of an FX node, read from its metadata alone, so the model need not be lowered."""

from __future__ import annotations

import re

from torch.fx import Node

from etymon._comparison.finder import list_ancestors
from etymon._frontend.frames import STACK_KEY, TORCH_ROOT
from etymon._frontend.meta import target_name
from etymon._origin import Frame, Origin

_FRAME = re.compile(r'^ *File "(.*)", line (\d+)(?:, in (.*))?(?:\n {4}(?! *File ")(.*))?', re.M)
# A file may have been exported under another installation of torch.
_INSTALLED_TORCH = re.compile(r"/(site|dist)-packages/torch/")


def list_modules(node: Node) -> list[str]:
    return [path for path, _ in (node.meta.get("nn_module_stack") or {}).values()]


def read_origin(node: Node) -> Origin:
    stack = (node.meta.get("custom") or {}).get(STACK_KEY) or node.meta.get("stack_trace") or ""
    frames = tuple(
        Frame(file, int(line), function or None, text.strip() or None)
        for file, line, function, text in _FRAME.findall(stack)
        if not file.startswith("<eval_with_key>")
    )
    users = [
        frame
        for frame in frames
        if not frame.file.startswith(TORCH_ROOT) and not _INSTALLED_TORCH.search(frame.file)
    ]
    scopes = node.meta.get("nn_module_stack") or {}
    modules = tuple(
        (path, kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__qualname__}")
        for path, kind in scopes.values()
    )
    # Export tells the later calls of a module apart by a suffix on their key.
    repeat = re.search(r"@(\d+)$", next(reversed(scopes), ""))
    torch_fn = node.meta.get("torch_fn")
    return Origin(
        kind="fx",
        graph=None,
        node=node.name,
        target=None if node.op == "placeholder" else target_name(node),
        module=modules[-1][0] if modules else None,
        module_class=modules[-1][1] if modules else None,
        call=(int(repeat[1]) if repeat else 0) if modules else None,
        torch_fn=(torch_fn[0], torch_fn[1]) if torch_fn else None,
        source=(users or frames)[-1] if frames else None,
        frames=frames,
        module_stack=modules,
        from_node=tuple(list_ancestors(node)),
    )
