"""etymon-run, and its .npy files against NumPy's."""

import io
import subprocess

import numpy as np
import pytest

from tosa_graph import type_of

X = np.arange(6, dtype=np.float32).reshape(2, 3)
FUNCTIONS = """
!t = tensor<2x3xf32>
func.func @both(%a: !t, %b: !t) -> (!t, !t) {
  %0 = tosa.add %a, %b : (!t, !t) -> !t
  %1 = tosa.sub %a, %b : (!t, !t) -> !t
  return %0, %1 : !t, !t
}
func.func @same(%a: !t) -> !t {
  return %a : !t
}
func.func @widen(%a: tensor<2xbf16>) -> (tensor<2xf32>, tensor<2xbf16>) {
  %0 = tosa.cast %a : (tensor<2xbf16>) -> tensor<2xf32>
  return %0, %a : tensor<2xf32>, tensor<2xbf16>
}
func.func @double(%a: tensor<2xf64>) -> tensor<2xf64> {
  return %a : tensor<2xf64>
}
"""


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + data


@pytest.fixture
def run(tool, tmp_path, monkeypatch):
    """Runs a command line in a folder with f.mlir and x.npy, and gives its errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.mlir").write_text(FUNCTIONS)
    np.save("x.npy", X)

    def call(line, status=0):
        done = subprocess.run([tool("etymon-run"), *line.split()], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr

    return call


@pytest.mark.parametrize(
    "line",
    [
        "f.mlir --entry both --input x.npy y.npy --output a.npy b.npy",
        "--entry=both f.mlir --output a.npy --input x.npy --output=b.npy --input=y.npy",
    ],
)
def test_files_follow_one_flag_or_several(run, line):
    np.save("y.npy", X * X)
    run(line)
    np.testing.assert_array_equal([np.load("a.npy"), np.load("b.npy")], [X + X * X, X - X * X])


def test_every_layout_is_read_and_numpys_own_bytes_are_written(run, tmp_path):
    arrays, files = [], []
    for dtype in ["bool", "int8", "int16", "int32", "int64", "float16", "float32"]:
        cube = (np.arange(24) % 7).astype(dtype).reshape(2, 1, 3, 4)
        swapped = cube.astype(cube.dtype.newbyteorder())
        arrays += [cube, cube, cube, cube[1, 0, 2], np.array(cube[1, 0, 2, 3])]
        files += [npy(np.asfortranarray(cube)), npy(swapped, (2, 0))]
        files += [npy(np.asfortranarray(swapped), (3, 0)), npy(arrays[-2]), npy(arrays[-1])]
    # Other writers order, quote and space the header as they please.
    arrays.append(X)
    files.append(with_header('{"shape":(2L,3L,),"descr":"=f4","fortran_order":False}\r\n', X.data))

    names = [f"v{index}" for index in range(len(arrays))]
    for name, content in zip(names, files, strict=True):
        (tmp_path / name).write_bytes(content)
    types = ", ".join(map(type_of, arrays))
    arguments = ", ".join(f"%{n}: {type_of(a)}" for n, a in zip(names, arrays, strict=True))
    (tmp_path / "all.mlir").write_text(
        f"func.func @main({arguments}) -> ({types}) {{ return %{', %'.join(names)} : {types} }}"
    )
    run(f"all.mlir --input {' '.join(names)} --output {' '.join(names)}")
    assert [(tmp_path / name).read_bytes() for name in names] == [npy(each) for each in arrays]


def test_bfloat16_is_an_opaque_type_of_two_bytes(run):
    np.save("h.npy", np.array([0x3FC0, 0xC000], np.uint16).view("V2"))
    run("f.mlir --entry widen --input h.npy --output a.npy b.npy")
    assert np.load("a.npy").tolist() == [1.5, -2]
    assert np.load("b.npy").view(np.uint16).tolist() == [0x3FC0, 0xC000]


BAD_FILES = {
    "it is empty": b"",
    "it is not an .npy file": X.tobytes(),
    "it is a zip archive": b"PK\3\4",
    "it ends in its header": npy(X)[:40],
    "it is truncated: its shape needs 24 bytes of data, but it has 23": npy(X)[:-1],
    "it is too long": npy(X) * 2,
    "format version 4.0": npy(X).replace(b"\1\0", b"\4\0", 1),
    "it holds records": npy(np.zeros(2, "f4,i4")),
    "its dtype '|O' is not one of": npy(X.astype(object)),
    'expected a size, but found "-2, 3)': npy(X).replace(b"(2, 3), ", b"(-2, 3),"),
    "its header lacks 'shape'": with_header("{'descr': '<f4', 'fortran_order': True}"),
    "it is truncated": with_header(
        f"{{'descr': '<f4', 'fortran_order': True, 'shape': ({2**32}, {2**32})}}"
    ),
    "must be float32[2, 3], but 'bad.npy' holds float64[2, 3]": npy(X.astype(float)),
    "must be float32[2, 3], but 'bad.npy' holds float32[3, 2]": npy(X.T),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_input_is_named_and_nothing_is_written(run, tmp_path, message):
    (tmp_path / "bad.npy").write_bytes(BAD_FILES[message])
    error = run("f.mlir --entry same --input bad.npy --output a.npy", status=2)
    assert message in error
    assert "'bad.npy'" in error
    assert not (tmp_path / "a.npy").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "expected one program"),
        ("f.mlir --inputs x.npy", "unknown option '--inputs'"),
        ("f.mlir --entry --input x.npy", "--entry needs a value"),
        ("f.mlir --entry a --entry b", "--entry is given twice"),
        ("f.mlir --output a.npy a.npy", "'a.npy' is given for two outputs"),
        ("missing.tosa", "'missing.tosa': No such file"),
        ("f.mlir", "name one of 'both', 'same'"),
        ("f.mlir --entry other", "none is named 'other'"),
        ("f.mlir --entry double", "on 'tensor<2xf64>'"),
        ("f.mlir --entry both --input x.npy", "needs 2 files, but has 1\n  '0': float32[2, 3]"),
        ("f.mlir --entry same --input x.npy", "--output needs 1 file, but has 0"),
        ("f.mlir --entry same --input y.npy --output a.npy", "cannot read 'y.npy': No such file"),
        ("f.mlir --entry same --input x.npy --output no/a.npy", "no/a.npy"),
    ],
)
def test_a_bad_command_says_what_is_wrong(run, line, message):
    assert message in run(line, status=2)
