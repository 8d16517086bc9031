"""Reads the input as the --allow file of a small package, which must import nothing."""

import sys

import harness

with harness.instrument("etymon"):
    from etymon import EtymonError
    from etymon._compat.sources import Sources

PACKAGE = "graphlib"


def try_input(data, folder):
    (folder / "allow.json").write_bytes(data)
    sources = Sources(packages=[PACKAGE], allow=[str(folder / "allow.json")])
    before = set(sys.modules)
    try:
        sources.take_snapshot((2, 3) if len(data) % 2 else None)
    except EtymonError:
        return
    assert all(
        name == PACKAGE or name.startswith("encodings.") for name in sys.modules.keys() - before
    )


if __name__ == "__main__":
    harness.run(try_input)
