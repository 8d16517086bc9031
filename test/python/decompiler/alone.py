"""Runs a module with ``etymon._decompiler`` but not the extension, which suits one Python only."""

import runpy
import sys
import types
from pathlib import Path

if __name__ == "__main__":
    package = sys.modules["etymon"] = types.ModuleType("etymon")
    package.__path__ = [str(Path(__file__).resolve().parents[3] / "python" / "etymon")]
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
