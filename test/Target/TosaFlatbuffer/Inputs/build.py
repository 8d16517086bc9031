"""Builds a flatbuffer for each case of a test, and prints what importing it gives.

usage: build.py TEST FOLDER FLATC SCHEMA

TEST is Python that calls `case` with the functions below. No file is checked before it is
written, so a case can be as wrong as the schema allows.
"""

import json
import subprocess
import sys
from pathlib import Path

test, folder, flatc, schema = sys.argv[1:]


def tensor(name, shape=(2,), dtype="FP32", **fields):
    return {"name": name, "shape": shape, "type": dtype, **fields}


def shape(name, *sizes):
    data = b"".join(size.to_bytes(8, "little", signed=True) for size in sizes)
    return {"name": name, "rank": len(sizes), "data": list(data)}


def op(opcode, inputs, outputs, tag=None, **attributes):
    fields = {"op": opcode, "inputs": inputs.split(), "outputs": outputs.split()}
    if attributes:
        fields |= {"attributes_type": tag or opcode, "attributes": attributes}
    return fields


def region(*operators, name="main", tensors=None, shapes=(), inputs="x", outputs="y"):
    block = {
        "name": name,
        "operators": operators,
        "tensors": [tensor("x"), tensor("y")] if tensors is None else tensors,
        "shapes": shapes,
        "inputs": inputs.split(),
        "outputs": outputs.split(),
    }
    return {"name": name, "blocks": [block]}


def case(name, *regions, version=(1, 0), draft=False, **fields):
    numbers = {"major_number": version[0], "minor_number": version[1], "is_draft": draft}
    source = Path(folder, f"{name}.json")
    source.write_text(json.dumps({"version": numbers, "regions": regions, **fields}))
    subprocess.run([flatc, "--binary", "--no-warnings", "-o", folder, schema, source], check=True)
    command = ["etymon-translate", "--import-tosa", "--locations=false", f"{name}.tosa"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    print(f"{name}: {result.stderr}{result.stdout}")
    if result.returncode != ("error:" in result.stderr):
        sys.exit(f"{name}: the exit status is {result.returncode}")


Path(folder).mkdir(parents=True, exist_ok=True)
exec(compile(Path(test).read_text(), test, "exec"))
