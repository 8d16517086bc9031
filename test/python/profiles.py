"""Reading what the profiler writes."""

import json
from pathlib import Path

import pytest

from etymon import profiler


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    profiler.finalize()


def read_tree(name="p"):
    """Gives the metrics of each node below the root, by its names joined with slashes."""
    root, _ = json.loads(Path(f"{name}.hatchet").read_text())
    nodes, stack = {}, [((), root)]
    while stack:
        path, node = stack.pop()
        if path:
            assert "/".join(path) not in nodes
            nodes["/".join(path)] = node["metrics"]
        stack += [((*path, child["frame"]["name"]), child) for child in node["children"]]
    return nodes


def finish():
    profiler.finalize()
    return read_tree()


def read_trace(name="p"):
    """Gives the events, each with the `path` of those around it. They must nest on each thread."""
    events = json.loads(Path(f"{name}.chrome_trace").read_text())["traceEvents"]
    for event in events:
        event["begin"] = round(event["ts"] * 1000)
        event["end"] = event["begin"] + round(event["dur"] * 1000)
    events.sort(key=lambda event: (event["begin"], -event["end"]))
    stacks = {}
    for event in events:
        stack = stacks.setdefault(event["tid"], [])
        while stack and stack[-1]["end"] <= event["begin"]:
            stack.pop()
        assert not stack or event["end"] <= stack[-1]["end"]
        stack.append(event)
        event["path"] = "/".join(each["name"] for each in stack)
    return events
