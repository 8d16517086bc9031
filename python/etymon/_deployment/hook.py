"""Records what ExecuTorch knows during an export, but writes to no file."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from etymon import _core
from etymon._errors import EtymonError
from etymon._paths import encode_path

_FILE, _VERSION = "etymon-export.json", 1


@contextmanager
def record_export(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Put this around the quantization and the lowering of a model with ExecuTorch.

    It writes the partitioner's reasons to ``folder``, which should be that of the intermediate
    files. It also keeps each partition's ``debug.json``, which TOSA was compiled into which
    partition, and the lines of the ops that the quantizer decomposes. What is compiled does not
    change.
    """
    path = encode_path(Path(folder, _FILE))
    try:
        reporter = import_module("executorch.exir.backend.utils").WhyNoPartitionReporter
        details = import_module("executorch.exir.backend.backend_details").BackendDetails
    except ModuleNotFoundError as error:
        raise EtymonError(f"record_export is for a script that runs ExecuTorch: {error}") from error
    from unittest import mock

    from torch.fx import Node

    refused: dict[Node, dict[str, str]] = {}
    compiled: list[dict[str, str]] = []
    reject = reporter.report_reject
    replace_all, replace_one = Node.replace_all_uses_with, Node.replace_input_with

    def report_reject(self: Any, node: Node, reason: str) -> Any:
        if node.op == "call_function":
            target = str(getattr(node.target, "_op", node.target))
            refused.setdefault(node, {"node": node.name, "target": target, "reason": str(reason)})
        return reject(self, node, reason)

    def replace_all_uses_with(self: Node, replace_with: Any, *args: Any, **kwargs: Any) -> Any:
        users = replace_all(self, replace_with, *args, **kwargs)
        if isinstance(replace_with, Node):
            _hand_down_stack(self, replace_with)
        return users

    def replace_input_with(self: Node, old_input: Node, new_input: Node) -> None:
        replace_one(self, old_input, new_input)
        # The decomposition of a matmul takes over its users one by one.
        if isinstance(new_input, Node) and isinstance(old_input, Node) and not old_input.users:
            _hand_down_stack(old_input, new_input)

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(reporter, "report_reject", report_reject))
        for method in (replace_all_uses_with, replace_input_with):
            patches.enter_context(mock.patch.object(Node, method.__name__, method))
        for backend in details.__subclasses__():
            if isinstance(vars(backend).get("preprocess"), staticmethod):
                keeping = staticmethod(_watch_backend(backend.preprocess, compiled))
                patches.enter_context(mock.patch.object(backend, "preprocess", keeping))
        yield
    record = {"version": _VERSION, "refused": list(refused.values()), "compiled": compiled}
    text = json.dumps(record, indent=2)
    Path(folder).mkdir(parents=True, exist_ok=True)
    _core.write_files([(path, f"{text}\n".encode())])


def _hand_down_stack(old: Any, new: Any) -> None:
    """Gives the stack of a node to the nodes without one that take its place."""
    stack, pending = old.meta.get("stack_trace"), [new]
    while stack and pending:
        node = pending.pop()
        is_bare = node.op == "call_function" and not node.meta.get("stack_trace")
        if is_bare and node not in old.all_input_nodes and old not in node.all_input_nodes:
            node.meta["stack_trace"] = stack
            pending += node.all_input_nodes


def _watch_backend(
    preprocess: Callable[..., Any], compiled: list[dict[str, str]]
) -> Callable[..., Any]:
    """Arm's backend writes a partition's TOSA, and then overwrites ``debug.json``."""

    def watching(edge_program: Any, compile_specs: Any) -> Any:
        result = preprocess(edge_program, compile_specs)
        options = {each.key: os.fsdecode(bytes(each.value)) for each in compile_specs}
        tags = (node.meta.get("delegation_tag") for node in edge_program.graph.nodes)
        tag, folder = next(filter(None, tags), None), options.get("debug_artifact_path")
        tosa = Path(folder or "", f"output_{tag}_{options.get('tosa_spec')}.tosa")
        if folder and tosa.is_file():
            pair = {"tosa": tosa.read_bytes(), "blob": bytes(result.processed_bytes)}
            compiled.append({key: _core.get_fingerprint(data) for key, data in pair.items()})
            if options.get("dump_debug_info") == "JSON":
                shutil.copyfile(tosa.with_name("debug.json"), tosa.with_suffix(".debug.json"))
        return result

    return watching
