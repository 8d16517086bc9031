# ruff: noqa: F821 - lit defines `config`.
import os

import lit.formats

config.name = "Etymon"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".c"]
config.excludes = ["Inputs", "embedding", "fuzz", "opinfo", "python", "unit"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.etymon_binary_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.etymon_binary_dir, "bin"),
        config.llvm_tools_dir,
        # conda-forge puts FileCheck here.
        os.path.join(config.llvm_tools_dir, os.pardir, "libexec", "llvm"),
        os.environ["PATH"],
    ]
)
config.environment["ETYMON_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
config.substitutions.append(
    ("%plugin", os.path.join(config.etymon_binary_dir, "lib", "EtymonPlugin.so"))
)
# The packaged LLVM is not instrumented, so the poisoning in its headers gives false alarms.
config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"

# "mlir-22" stands for MLIR 22 or later, and "full-build" for Etymon's dialects and other passes.
config.available_features.update(f"mlir-{major}" for major in range(21, config.mlir_version + 1))
if config.etymon_provenance_only:
    folders = [entry.name for entry in os.scandir(config.test_source_root) if entry.is_dir()]
    config.excludes += set(folders) - {"CAPI", "Plugin", "Provenance"}
else:
    config.available_features.add("full-build")
