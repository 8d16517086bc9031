"""``etymon api``: records signatures, and checks them against such a baseline."""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from etymon._cli import models
from etymon._cli.render import escape_controls, show
from etymon._compat.check import Change, Check
from etymon._compat.entries import Entry, find_releases, select
from etymon._compat.files import SignatureFile
from etymon._compat.releases import EVERY_RELEASE, Release, Releases, name_release, parse_release
from etymon._compat.sources import Snapshot, Sources
from etymon._errors import EtymonError

REPORT_FORMAT = 1

_SOURCE_FLAGS = (
    ("--ops", "ops", "NAMESPACE", "the operators that torch has registered, such as aten's"),
    ("--yaml", "yaml", "FILE", "the func: entries of a file like native_functions.yaml"),
    ("--package", "packages", "NAME", "the public callables of a Python package"),
    ("--import", "imports", "MODULE", "import this first, so that it registers its operators"),
    ("--allow", "allow", "FILE", "a JSON object with further public names for each module"),
    ("--skip", "skip", "MODULE", "leave out the modules that match this name or glob"),
)


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "record signatures of operators and Python callables, and check them later"
    parser = commands.add_parser("api", help=summary, description=summary)
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    summary = "write the signatures as they are now"
    snapshot = actions.add_parser("snapshot", help=summary, description=summary)
    snapshot.add_argument(
        "-o", "--output", default="-", metavar="FILE", help="JSON, or in a .txt one schema a line"
    )
    snapshot.add_argument("--version", help="the release that the snapshot is of, such as v2.3")
    snapshot.set_defaults(run=run_snapshot)

    summary = "report the signatures that are changed, deleted or new, and exit with 1 if any is"
    check = actions.add_parser("check", help=summary, description=summary)
    check.add_argument("baseline", metavar="BASELINE", help="JSON, YAML, or one schema a line")
    check.add_argument(
        "current",
        metavar="CURRENT",
        nargs="?",
        help="another such file; by default the sources below, or else the baseline's own",
    )
    check.add_argument("--version", help="check this release's entries, not the latest's")
    check.add_argument("--listed-only", action="store_true", help="pass over new entries")
    check.add_argument("--update", action="store_true", help="accept what is reported")
    check.add_argument("--json", action="store_true", help="print JSON, for scripts")
    check.set_defaults(run=run_check)

    for action in (snapshot, check):
        group = action.add_argument_group("sources, each of which may be repeated")
        for flag, name, metavar, text in _SOURCE_FLAGS:
            group.add_argument(
                flag, dest=name, action="append", default=[], metavar=metavar, help=text
            )


def run_snapshot(options: argparse.Namespace) -> int:
    sources, release, path = _get_sources(options), _get_release(options), Path(options.output)
    if not sources.has_entries():
        raise EtymonError("name what to record with --ops, --yaml or --package")
    if path.suffix.lower() in (".yaml", ".yml"):
        raise EtymonError(f"cannot write '{path}': a snapshot is JSON, or one schema a line")
    if any(path.resolve() == Path(file).resolve() for file in sources.yaml + sources.allow):
        raise EtymonError(f"--output would overwrite the source '{path}'")
    snapshot = _take_snapshot(sources, release)
    for message in _find_empty_namespaces(sources, snapshot):
        raise EtymonError(message)
    chosen = select(snapshot.entries, release or max(find_releases(snapshot.entries), default=None))
    releases = Releases(since=release) if release else EVERY_RELEASE
    entries = [Entry(*x, releases) for x in dict.fromkeys((x.kind, x.text) for x in chosen)]
    is_lines = path.suffix.lower() == ".txt"
    SignatureFile(path, "lines" if is_lines else "json", entries, sources).write()
    for message in snapshot.failures.values():
        models.warn(message)
    if options.output != "-":
        show(f"wrote {_count(len(entries))} to {path}")
    return 1 if snapshot.failures else 0


def run_check(options: argparse.Namespace) -> int:
    release = _get_release(options)
    baseline = SignatureFile.read(Path(options.baseline))
    if options.update and baseline.form == "yaml":
        raise EtymonError(f"cannot update '{baseline.path}': Etymon does not write YAML")
    snapshot = _get_current(options, baseline, release)
    check = Check(baseline.entries, snapshot, release, wants_new=not options.listed_only)
    if baseline.entries and not check.compared and not check.new and not check.failures:
        which = f" for {name_release(check.release)}" if check.release else ""
        raise EtymonError(f"'{baseline.path}' has no entry{which} that could be compared")
    differs = bool(check.changed or check.compatible or check.deleted or check.new)
    is_updated = options.update and differs
    if is_updated:
        is_versioned = bool(release or find_releases(baseline.entries))
        baseline.entries = check.update(has_releases=baseline.form == "json" and is_versioned)
        baseline.sources = baseline.sources and baseline.sources.extend(_get_sources(options))
        baseline.write()
    if options.json:
        show(json.dumps(_describe(check) | {"updated": is_updated}, indent=2))
    else:
        lines = _render(check) + ([f"updated {baseline.path}"] if is_updated else [])
        show("\n".join(map(escape_controls, lines)))
    return 0 if check.is_clean() or (options.update and not check.failures) else 1


def _get_sources(options: argparse.Namespace) -> Sources:
    return Sources(**{name: getattr(options, name) for _, name, _, _ in _SOURCE_FLAGS})


def _get_release(options: argparse.Namespace) -> Release | None:
    return None if options.version is None else parse_release(options.version)


def _get_current(
    options: argparse.Namespace, baseline: SignatureFile, release: Release | None
) -> Snapshot:
    sources = _get_sources(options)
    if options.current is not None:
        if sources != Sources():
            raise EtymonError("give either CURRENT or flags that name sources, not both")
        current = SignatureFile.read(Path(options.current))
        return Snapshot(current.entries, current.covers)
    recorded = baseline.sources or Sources.infer(baseline.entries)
    if sources.has_entries():
        recorded = Sources(imports=recorded.imports, allow=recorded.allow, skip=recorded.skip)
    sources += recorded
    if not sources.has_entries():
        raise EtymonError(f"'{baseline.path}' is empty: name CURRENT, --ops, --yaml or --package")
    latest = max(find_releases(baseline.entries), default=None)
    snapshot = _take_snapshot(sources, release or latest)
    for message in _find_empty_namespaces(sources, snapshot):
        if options.update:
            raise EtymonError(f"cannot update '{baseline.path}': {message}")
        models.warn(message)
    return snapshot


def _take_snapshot(sources: Sources, release: Release | None) -> Snapshot:
    # As with `python -m`, a package in this folder need not be installed.
    sys.path.insert(0, os.getcwd())
    # An import may change the folder, which the paths of the flags are relative to.
    with models.progress("Reading signatures"), chdir("."), _divert_output():
        return sources.take_snapshot(release)


@contextmanager
def _divert_output() -> Iterator[None]:
    """Sends what imports print to standard error, that of native code and subprocesses too."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)


def _find_empty_namespaces(sources: Sources, snapshot: Snapshot) -> list[str]:
    found = {entry.namespace for entry in snapshot.entries}
    return [
        f"torch has no operator in the namespace '{name}'; --import the module that registers them"
        for name in sources.ops
        if name not in found
    ]


def _describe(check: Check) -> dict[str, Any]:
    def describe_old(old: Entry) -> dict[str, Any]:
        return {"kind": old.kind, "name": old.name, "line": old.line, "old": old.text}

    def describe_change(change: Change) -> dict[str, Any]:
        old, new, breaks, notes = change
        return describe_old(old) | {"new": new.text, "breaks": breaks, "notes": notes}

    return {
        "format": REPORT_FORMAT,
        "version": check.release and name_release(check.release),
        "compared": check.compared,
        "skipped": check.skipped,
        "changed": list(map(describe_change, check.changed)),
        "deleted": list(map(describe_old, check.deleted)),
        "new": [{"kind": new.kind, "name": new.name, "new": new.text} for new in check.new],
        "compatible": list(map(describe_change, check.compatible)),
        "failed": [{"name": name, "error": error} for name, error in check.failures.items()],
    }


def _render(check: Check) -> list[str]:
    lines = []
    for label, changes in (("compatible", check.compatible), ("changed", check.changed)):
        for old, new, breaks, notes in changes:
            lines += [f"{label}: {old.name}", f"  old: {old.text}", f"  new: {new.text}"]
            lines += [f"  - {text}" for text in breaks] + [f"  - note: {text}" for text in notes]
    lines += [f"deleted: {old.text}" for old in check.deleted]
    lines += [f"new: {new.text}" for new in check.new]
    lines += [f"failed: {error}" for error in check.failures.values()]
    counts = {
        "changed": len(check.changed),
        "deleted": len(check.deleted),
        "new": len(check.new),
        "compatible": len(check.compatible),
        "failed": len(check.failures),
        "not compared": check.skipped,
    }
    found = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
    release = f" of {name_release(check.release)}" if check.release else ""
    return [*lines, f"compared {_count(check.compared)}{release}: {found or 'no change'}"]


def _count(entries: int) -> str:
    return f"{entries} {'signature' if entries == 1 else 'signatures'}"
