"""What ``etymon api check`` found, for scripts and for people."""

from __future__ import annotations

from typing import Any

from etymon._compat.check import Change, Check
from etymon._compat.entries import Entry
from etymon._compat.releases import name_release

REPORT_FORMAT = 1
_MOST_COLUMNS = 200


def describe_check(check: Check) -> dict[str, Any]:
    def describe_old(old: Entry) -> dict[str, Any]:
        return {"kind": old.kind, "name": old.name, "line": old.line, "old": old.text}

    def describe_change(change: Change) -> dict[str, Any]:
        old, new, breaks, notes = change
        return describe_old(old) | {"new": new.text, "breaks": breaks, "notes": notes}

    return {
        "format": REPORT_FORMAT,
        "version": check.release and name_release(check.release),
        "compared": check.compared,
        "skipped": len(check.skipped),
        "changed": list(map(describe_change, check.changed)),
        "deleted": list(map(describe_old, check.deleted)),
        "new": [{"kind": new.kind, "name": new.name, "new": new.text} for new in check.new],
        "compatible": list(map(describe_change, check.compatible)),
        "failed": [{"name": name, "error": error} for name, error in check.failures.items()],
        "malformed": [
            {"file": str(x.path), "line": x.line, "name": x.name, "error": x.error}
            for x in check.malformed
        ],
    }


def render_check(check: Check) -> list[str]:
    lines = []
    for label, changes in (("compatible", check.compatible), ("changed", check.changed)):
        for old, new, breaks, notes in changes:
            lines += [f"{label}: {old.name}", f"  old: {old.text}", f"  new: {new.text}"]
            lines += [f"  - {text}" for text in breaks] + [f"  - note: {text}" for text in notes]
    lines += [f"deleted: {old.text}" for old in check.deleted]
    lines += [f"new: {new.text}" for new in check.new]
    lines += [f"failed: {error}" for error in check.failures.values()]
    for each in check.malformed:
        lines += [f"malformed: {each}", *([f"  {each.text[:_MOST_COLUMNS]}"] if each.text else [])]
    counts = {
        "changed": len(check.changed),
        "deleted": len(check.deleted),
        "new": len(check.new),
        "compatible": len(check.compatible),
        "failed": len(check.failures),
        "malformed": len(check.malformed),
        "not compared": len(check.skipped),
    }
    found = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
    release = f" of {name_release(check.release)}" if check.release else ""
    return [*lines, f"compared {count_signatures(check.compared)}{release}: {found or 'no change'}"]


def count_signatures(entries: int) -> str:
    return f"{entries} {'signature' if entries == 1 else 'signatures'}"
