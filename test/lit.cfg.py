# ruff: noqa: F821 - lit defines `config`.
import os

import lit.formats

config.name = "Etymon"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".c"]
config.excludes = ["Inputs", "fuzz", "opinfo", "python", "unit"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.etymon_binary_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.etymon_binary_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["ETYMON_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
config.substitutions.append(
    ("%plugin", os.path.join(config.etymon_binary_dir, "lib", "EtymonPlugin.so"))
)
# The packaged LLVM is not instrumented, so the poisoning in its headers gives false alarms.
config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"
