"""``etymon capture``: writes a model as TOSA with origins."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from etymon import EtymonError
from etymon._cli import models
from etymon._program import is_bytecode_path


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "write a model as TOSA, each op with its origins"
    parser = commands.add_parser("capture", help=summary, description=summary)
    models.add_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="the .mlir or .mlirbc file to write")
    parser.add_argument("--debug-json", metavar="FILE", help="write ExecuTorch's debug.json")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    files = [file for file in (options.output, options.debug_json) if file]
    # Capture is slow, so what is known to fail is refused before it.
    if options.output:
        is_bytecode_path(options.output)
    for file in files:
        if not Path(file).parent.is_dir():
            raise EtymonError(f"cannot write '{file}': its folder does not exist")
    if len({Path(file).resolve() for file in files}) < len(files):
        raise EtymonError("--output and --debug-json name the same file")
    if options.debug_json and Path(options.debug_json).resolve() == Path(options.model).resolve():
        raise EtymonError("--debug-json would overwrite the model")

    program = models.open_model(options.model)
    with models.progress("Writing"):
        if options.output:
            program.save(options.output)
        if options.debug_json:
            program._save_debug_json(options.debug_json)
    if options.debug_json == "-":
        return

    origins = {origin for op in program.ops for origin in op.origins}
    if options.json:
        counts = {"ops": len(program.ops), "origins": len(origins), "dead": len(program.dead)}
        print(json.dumps(counts | {"files": files}))
    else:
        written = f"wrote {' and '.join(files)}" if files else "pass -o FILE to write them"
        print(f"{len(program.ops)} TOSA ops from {len(origins)} origins; {written}")
