"""``etymon capture``: writes a model as TOSA with origins."""

from __future__ import annotations

import argparse
import json
import warnings
from pathlib import Path

from etymon import EtymonError, _core
from etymon._cli import models
from etymon._paths import encode_path
from etymon._program import check_output, get_debug_json_path


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "write a model as TOSA, each op with its origins"
    parser = commands.add_parser("capture", help=summary, description=summary)
    models.add_arguments(parser, debug_json_flag="--read-debug-json")
    parser.add_argument("-o", "--output", metavar="FILE", help="the .mlir, .mlirbc or .tosa file")
    parser.add_argument("--debug-json", metavar="FILE", help="write ExecuTorch's debug.json")
    parser.add_argument(
        "--debug-mode",
        choices=("tosa", "json"),
        default="tosa",
        help="put the origins of a .tosa file in the file itself, or only in its debug.json",
    )
    parser.add_argument(
        "--narrow-int64", action="store_true", help="write int64 as int32 in a .tosa file"
    )
    parser.add_argument(
        "--locations",
        choices=("full", "short"),
        default="full",
        help="short gives each op a short name, and writes the origins to NAME.origins.mlir",
    )
    parser.add_argument("--generic", action="store_true", help="write MLIR's generic form")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    is_split = options.debug_mode == "json"
    is_short = options.locations == "short"
    # Capture is slow, so what is known to fail is refused before it.
    if options.output:
        check_output(
            options.output,
            options.debug_mode,
            options.narrow_int64,
            options.locations,
            options.generic,
        )
    elif is_split or options.narrow_int64:
        raise EtymonError("--debug-mode and --narrow-int64 need a .tosa file as --output")
    elif is_short or options.generic:
        raise EtymonError("--locations and --generic need a .mlir file as --output")
    if is_split and not options.debug_json:
        options.debug_json = str(get_debug_json_path(options.output))
    files = [file for file in (options.output, options.debug_json) if file]
    if is_short:
        files.append(_core.get_origins_path(encode_path(options.output)))
    for file in files:
        if not Path(file).parent.is_dir():
            raise EtymonError(f"cannot write '{file}': its folder does not exist")
    if len({Path(file).resolve() for file in files}) < len(files):
        raise EtymonError("--output and --debug-json name the same file")
    if options.debug_json and Path(options.debug_json).resolve() == Path(options.model).resolve():
        raise EtymonError("--debug-json would overwrite the model")

    program = models.open_model(options)
    with models.progress("Writing"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if options.output:
            program.save(
                options.output,
                debug_mode=options.debug_mode,
                debug_json=options.debug_json if is_split else None,
                narrow_int64=options.narrow_int64,
                locations=options.locations,
                generic=options.generic,
            )
        if options.debug_json and not is_split:
            program._save_debug_json(options.debug_json)
    for warning in caught:
        models.warn(str(warning.message))
    if options.debug_json == "-":
        return

    origins = {origin for op in program.ops for origin in op.origins}
    if options.json:
        counts = {"ops": len(program.ops), "origins": len(origins), "dead": len(program.dead)}
        print(json.dumps(counts | {"files": files}))
    else:
        written = f"wrote {' and '.join(files)}" if files else "pass -o FILE to write them"
        print(f"{len(program.ops)} TOSA ops from {len(origins)} origins; {written}")
