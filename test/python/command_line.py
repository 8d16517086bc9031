"""The fixture that runs the etymon command, which test/interop uses too."""

import sys
from typing import NamedTuple

import pytest

from etymon._cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capfd, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as error:
            status = error.code
        return Run(status, *capfd.readouterr())

    return run
