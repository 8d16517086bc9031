"""A virtual environment that knows nothing of the checkout."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WITHOUT_LLVM = HERE / "without-llvm"


def run(*command, **options):
    """Returns what a command printed, which must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


class Environment:
    def __init__(self, folder, pip_cache, *packages):
        self.folder = folder
        self.python = folder / "bin" / "python"
        self.pip_cache = pip_cache
        self.source = None
        if not self.python.exists():
            run(sys.executable, "-m", "venv", folder)
        if packages:
            self.pip("install", "--no-cache-dir", "--no-compile", *packages)

    def pip(self, *arguments):
        return run(self.python, "-I", "-m", "pip", "--cache-dir", self.pip_cache, *arguments)

    def install(self, source):
        """Puts Etymon from `source` in the place of any other."""
        if source != self.source:
            self.pip("uninstall", "--yes", "etymon")
            self.pip("install", source)
            self.source = source
        return self

    @property
    def variables(self):
        """What a user's shell has. The home is the working folder, so each test has a new cache."""
        variables = {"PATH": f"{self.folder}/bin:/usr/bin:/bin", "HOME": os.getcwd()}
        return variables | {"MLIR_DIR": os.environ.get("MLIR_DIR", "")}

    def run(self, *command):
        return run(WITHOUT_LLVM, *command, env=self.variables)

    def run_python(self, code):
        """Runs code from a file, because snippets and origins read their source."""
        Path("script.py").write_text(code)
        return self.run("python", "script.py")

    @property
    def package(self):
        (package,) = self.folder.glob("lib/*/site-packages/etymon")
        return package
