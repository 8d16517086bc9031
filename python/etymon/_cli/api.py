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

from etymon._cli import models
from etymon._cli.api_report import count_signatures, describe_check, render_check
from etymon._cli.render import join_command, show
from etymon._compat.check import Check
from etymon._compat.consent import Consent
from etymon._compat.entries import Entry, find_releases, select
from etymon._compat.files import SignatureFile
from etymon._compat.releases import EVERY_RELEASE, Release, Releases, name_release, parse_release
from etymon._compat.sources import Snapshot, Sources
from etymon._display import escape_controls
from etymon._errors import EtymonError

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
        help="another such file; by default the sources below, or else torch's operators",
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
    SignatureFile(path, "lines" if is_lines else "json", sources=sources).write(entries)
    problems = [*snapshot.failures.values(), *map(str, snapshot.malformed)]
    for message in problems:
        models.warn(message)
    if options.output != "-":
        show(f"wrote {count_signatures(len(entries))} to {path}")
    return 1 if problems else 0


def run_check(options: argparse.Namespace) -> int:
    release, given = _get_release(options), _get_sources(options)
    baseline = SignatureFile.read(Path(options.baseline))
    if options.update and baseline.form == "yaml":
        raise EtymonError(f"cannot update '{baseline.path}': Etymon does not write YAML")
    if options.current is None:
        check = _check_sources(options, baseline, release)
    elif given != Sources():
        raise EtymonError("give either CURRENT or flags that name sources, not both")
    else:
        current = SignatureFile.read(Path(options.current))
        snapshot = Snapshot(current.entries, current.covers, malformed=current.malformed)
        check = Check(baseline, snapshot, release, wants_new=not options.listed_only)
    has_problems = bool(check.failures or check.malformed)
    if baseline.entries and not check.compared and not check.new and not has_problems:
        which = f" for {name_release(check.release)}" if check.release else ""
        raise EtymonError(f"'{baseline.path}' has no entry{which} that could be compared")
    differs = bool(check.changed or check.compatible or check.deleted or check.new)
    is_updated = options.update and differs
    if is_updated:
        _update(baseline, check, release, given)
    _show(check, options, baseline.path if is_updated else None)
    return 0 if check.is_clean() or (options.update and not has_problems) else 1


def _update(baseline: SignatureFile, check: Check, release: Release | None, given: Sources) -> None:
    for each in check.malformed:
        if check.deleted and not each.name and each not in baseline.malformed:
            reason = "an entry that seems deleted may be this malformed one"
            raise EtymonError(f"cannot update '{baseline.path}': {reason}: {each}")
    baseline.sources = baseline.sources and baseline.sources.extend(given)
    baseline.write(check.update(baseline.has_releases(release)))


def _show(check: Check, options: argparse.Namespace, updated: Path | None) -> None:
    if options.json:
        show(json.dumps(describe_check(check) | {"updated": bool(updated)}, indent=2))
    else:
        lines = render_check(check) + ([f"updated {updated}"] if updated else [])
        show("\n".join(map(escape_controls, lines)))


def _get_sources(options: argparse.Namespace) -> Sources:
    return Sources(**{name: getattr(options, name) for _, name, _, _ in _SOURCE_FLAGS})


def _get_release(options: argparse.Namespace) -> Release | None:
    return None if options.version is None else parse_release(options.version)


def _check_sources(
    options: argparse.Namespace, baseline: SignatureFile, release: Release | None
) -> Check:
    """If the baseline needs more than was named, shows what can be told without it, and fails."""
    recorded = baseline.sources or Sources.infer(baseline.entries)
    consent = Consent(_get_sources(options), recorded, baseline.path.parent)
    if not consent.wanted.has_entries():
        raise EtymonError(f"'{baseline.path}' is empty: name CURRENT, --ops, --yaml or --package")
    latest = max(find_releases(baseline.entries), default=None)
    snapshot = _take_snapshot(consent.granted, release or latest)
    check = Check(baseline, consent.narrow(snapshot), release, wants_new=not options.listed_only)

    withheld = consent.list_withheld()
    if withheld != Sources():
        message = (
            f"'{baseline.path}' names modules or files that the command line does not. If you "
            f"trust them, run: {join_command(_make_command(options, consent.wanted))}"
        )
        if withheld.has_entries() or any(map(snapshot.covers, check.skipped)):
            if check.compared or check.malformed:
                _show(check, options, updated=None)
            raise EtymonError(f"the check is not complete: {message}")
        models.warn(message)
    for message in _find_empty_namespaces(consent.granted, snapshot):
        if options.update:
            raise EtymonError(f"cannot update '{baseline.path}': {message}")
        models.warn(message)
    return check


def _make_command(options: argparse.Namespace, sources: Sources) -> list[str]:
    """The command that was given, with these sources."""
    baseline = options.baseline
    words = ["etymon", "api", "check", f"./{baseline}" if baseline.startswith("-") else baseline]
    for flag, name, _, _ in _SOURCE_FLAGS:
        for value in dict.fromkeys(getattr(sources, name)):
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    words += [] if options.version is None else ["--version", options.version]
    switches = {
        "--listed-only": options.listed_only,
        "--update": options.update,
        "--json": options.json,
    }
    return words + [flag for flag, is_given in switches.items() if is_given]


def _take_snapshot(sources: Sources, release: Release | None) -> Snapshot:
    # As with `python -m`, a package in this folder need not be installed.
    if sources.packages or sources.imports:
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
