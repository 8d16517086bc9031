"""What the fuzzers in Python share. Each is a script with libFuzzer's command line."""

import sys
import tempfile
from pathlib import Path

import atheris


def instrument(*packages):
    """A block whose imports from these packages report their coverage."""
    return atheris.instrument_imports(include=packages, enable_loader_override=False)


def run(try_input):
    """Calls ``try_input(data, folder)`` with each input and an empty folder."""

    def try_in_folder(data):
        with tempfile.TemporaryDirectory(prefix="etymon-fuzz-") as folder:
            try_input(data, Path(folder))

    # Python makes few runs, too few for libFuzzer to lengthen the inputs at its usual pace.
    atheris.Setup([sys.argv[0], "-len_control=10", *sys.argv[1:]], try_in_folder)
    atheris.Fuzz()
