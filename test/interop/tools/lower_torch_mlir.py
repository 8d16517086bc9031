"""Lowers a model to TOSA with torch-mlir, and writes it in generic form with its locations.

usage: lower_torch_mlir.py FILE.py:FUNCTION OUTPUT.mlir [raw]

With raw, it is written as it was imported.
"""

import sys
from pathlib import Path

from torch_mlir import fx

from models import load_model


def lower_model(name, output_type="tosa"):
    model, args = load_model(name)
    module = fx.export_and_import(model, *args, output_type=output_type)
    return module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(lower_model(sys.argv[1], *sys.argv[3:]))
