"""Reads the input as a baseline in each format, checks it, and updates it."""

import json

import harness

with harness.instrument("etymon"):
    from etymon import EtymonError
    from etymon._cli.api_report import describe_check, render_check
    from etymon._cli.render import join_command
    from etymon._compat import native_functions  # noqa: F401
    from etymon._compat.check import Check
    from etymon._compat.consent import Consent
    from etymon._compat.entries import CALLABLE, OPERATOR, Entry
    from etymon._compat.files import SignatureFile
    from etymon._compat.sources import Snapshot, Sources

CURRENT = [
    Entry(OPERATOR, "ns::pool(Tensor x, int[] stride=[1, 1]) -> Tensor"),
    Entry(OPERATOR, "fuse(Tensor x, *, str mode='#') -> Tensor"),
    Entry(CALLABLE, "shop.quote(item: str, /, *, digits={1, 2}, **rest) -> float"),
]


def compare(file, snapshot, release):
    check = Check(file, snapshot, release, wants_new=True)
    json.dumps(describe_check(check))
    render_check(check)
    return check


def try_file(path, release):
    try:
        file = SignatureFile.read(path)
    except EtymonError:
        return
    wanted = Consent(Sources(), file.sources or Sources.infer(file.entries)).wanted
    assert join_command([x for names in vars(wanted).values() for x in names]).isprintable()
    check = compare(file, Snapshot(file.entries, file.covers), release)
    assert not (check.changed or check.deleted or check.new)
    if file.form == "yaml":
        return

    current = Snapshot([entry for entry in CURRENT if file.covers(entry)], file.covers)
    entries = compare(file, current, release).update(file.has_releases(release))
    file.write(entries)
    if entries:
        updated = SignatureFile.read(path)
        assert [x.text for x in updated.malformed] == [x.text for x in file.malformed]
        assert {x.key for x in updated.entries} == {x.key for x in entries}


def try_input(data, folder):
    for name in ("a.txt", "a.yaml"):  # The first is read as JSON if it begins like that.
        (folder / name).write_bytes(data)
        try_file(folder / name, (None, (2, 3), (2, 3, 1), (3, 0))[len(data) % 4])


if __name__ == "__main__":
    harness.run(try_input)
