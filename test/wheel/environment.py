"""A virtual environment that knows nothing of the checkout."""

import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WITHOUT_LLVM = HERE / "without-llvm"
# What ./dev installs to build the wheels.
PREFIXES = ROOT / "build-wheel"
# The oldest and the newest.
PYTHONS = ["3.11", "3.14"]


def run(*command, **options):
    """Returns what a command printed, which must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


def find_wheel(python):
    wheels = list((ROOT / "dist").glob(f"etymon-*-cp{python.replace('.', '')}-*.whl"))
    assert wheels, f"dist holds no wheel for Python {python}: run ./dev test-wheel"
    return max(wheels, key=os.path.getmtime)


class Environment:
    def __init__(self, python, folder, pip_cache):
        self.folder = folder
        self.python = folder / "bin" / "python"
        self.packages = folder / f"lib/python{python}/site-packages"
        self.pip_cache = pip_cache
        self.source = None
        if not self.python.exists():
            run(PREFIXES / f"python-{python}/bin/python", "-m", "venv", folder)

    def borrow_cuda(self, release):
        """Links to our own CUDA libraries if they fit this torch. They suit any Python."""
        torch = metadata.distribution("torch")
        ours = Path(torch.locate_file(""))
        if not torch.version.startswith(f"{release}.") or not (ours / "nvidia").exists():
            return
        if (self.packages / "nvidia").exists():
            return
        # Each file is linked by itself, so that pip can replace one without touching ours.
        shutil.copytree(ours / "nvidia", self.packages / "nvidia", copy_function=os.symlink)
        for record in ours.glob("nvidia_*.dist-info"):
            shutil.copytree(record, self.packages / record.name)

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
        return self.packages / "etymon"
