"""Bad input gets an error that names the cause and the place."""

import random
import re

import numpy as np
import pytest
import torch
from torch import nn

import etymon
from against_eager import Wrapper
from etymon import EtymonError, UnsupportedOpError

X = torch.linspace(-1, 1, 6).reshape(2, 3)
SAMPLE_INPUT = np.array([[2, 3]], np.float32)


@torch.library.custom_op("etymon_test::mystery", mutates_args=())
def mystery(x: torch.Tensor) -> torch.Tensor:
    return x.clone()


mystery.register_fake(torch.empty_like)


class Unsupported(nn.Module):
    def helper(self, x):
        return mystery(x)

    def forward(self, x):
        a = x.sin().nonzero()
        b = torch.rand(3) + x
        c = b.mode().values
        d = x.double()
        return a, self.helper(c), d


def test_one_error_lists_every_unsupported_op(place):
    with pytest.raises(UnsupportedOpError) as raised:
        etymon.capture(Unsupported(), (X,))
    assert isinstance(raised.value, EtymonError)
    lines = str(raised.value).splitlines()
    expected = {
        ".nonzero()": "aten.nonzero",
        "torch.rand": "aten.rand",
        ".mode()": "aten.mode",
        ".double()": "64",
        "mystery(x)": "etymon_test.mystery",
    }
    for text, name in expected.items():
        (line,) = [line for line in lines if line.startswith(place(Unsupported, text) + ": ")]
        assert name in line
    assert len(lines) == len(expected)


def test_an_unsupported_op_in_a_layer_names_the_users_line(place):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.noise = nn.RReLU()

        def forward(self, x):
            return self.noise(x)

    with pytest.raises(UnsupportedOpError, match="module noise") as raised:
        etymon.capture(Model().train(), (X,))
    assert place(Model, "self.noise(x)") in str(raised.value)


def test_an_unsupported_op_without_a_use_is_no_error():
    def function(x):
        x.sort()
        return -x

    torch.testing.assert_close(etymon.capture(Wrapper(function), (X,))(X), -X)


def test_a_float64_model_is_refused_by_line(place):
    def function(x):
        return x.sin()

    with pytest.raises(UnsupportedOpError, match=re.escape(place(function, "x.sin()"))):
        etymon.capture(Wrapper(function), (X.double(),))


def test_a_model_that_export_cannot_trace_names_the_line(place):
    def function(x):
        if x.sum() > 0:
            return x
        return -x

    with pytest.raises(EtymonError) as raised:
        etymon.capture(Wrapper(function), (X,))
    assert str(raised.value).startswith(place(function, "if x.sum()") + ": torch.export failed")


def test_an_op_in_a_branch_is_refused_by_line(place):
    class Model(nn.Module):
        def forward(self, x):
            return torch.cond(x.sum() > 0, lambda y: y.sin(), lambda y: y.lgamma(), (x,))

    with pytest.raises(UnsupportedOpError, match=re.escape(place(Model, "torch.cond"))):
        etymon.capture(Model(), (X,))


def test_a_python_number_from_a_tensor_is_refused_by_line(place):
    def function(x):
        return x.sum().item()

    with pytest.raises(UnsupportedOpError, match=re.escape(place(function, "item()"))):
        etymon.capture(Wrapper(function), (X,))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((torch.sin, (X,)), "expected an nn.Module or an ExportedProgram"),
        ((nn.Tanh, (X,)), "expected an nn.Module or an ExportedProgram"),
        ((nn.Tanh(), X), "args must be a tuple of example inputs, not Tensor"),
        ((nn.Tanh(), (), [X]), "kwargs must be a dict of example inputs, not list"),
        ((nn.Tanh(),), "needs example inputs"),
        ((nn.Tanh(), (X, X)), "torch.export failed"),
        ((nn.Linear(3, 3, device="meta"), (X.to("meta"),)), "'weight' has no data"),
    ],
)
def test_bad_arguments_of_capture(arguments, message):
    with pytest.raises(EtymonError, match=message):
        etymon.capture(*arguments)


@pytest.fixture(scope="module")
def sample(inputs):
    return etymon.load(inputs / "net.v1.mlir")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "expected 1 input (x), but got 0"),
        ((X, X), "expected 1 input (x), but got 2"),
        ((X,), "input 'x' must have shape [1, 2], but has [2, 3]"),
        ((torch.ones(2),), "input 'x' must have shape [1, 2], but has [2]"),
        ((torch.ones(0, 2),), "input 'x' must have shape [1, 2], but has [0, 2]"),
        ((torch.ones(1, 2).int(),), "input 'x' must have dtype float32, but has int32"),
        ((np.ones((1, 2)),), "input 'x' must have dtype float32, but has float64"),
        ((torch.ones(1, 2).cfloat(),), "input 'x' must have dtype float32, but has complex64"),
        ((torch.ones(1, 2).to(torch.float8_e5m2),), "input 'x' has the dtype float8_e5m2"),
        ((np.array([["a", "b"]]),), "input 'x' has the dtype <U1"),
        (([[1.0, 2.0]],), "input 'x' must be a tensor or an array, not list"),
        ((None,), "input 'x' must be a tensor or an array, not NoneType"),
        ((torch.ones(1, 2, device="meta"),), "input 'x' must be a plain dense tensor on the CPU"),
        ((torch.ones(1, 2).to_sparse(),), "input 'x' must be a plain dense tensor on the CPU"),
    ],
)
def test_wrong_inputs(sample, arguments, message):
    with pytest.raises(EtymonError, match=re.escape(message)):
        sample(*arguments)


def test_a_tensor_without_data_is_refused(sample):
    fake = torch._subclasses.FakeTensorMode().from_tensor(torch.ones(1, 2))
    with pytest.raises(EtymonError, match="input 'x' must be a plain dense tensor"):
        sample(fake)


def test_a_token_out_of_range_names_the_line(place):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.words = nn.Embedding(5, 3)

        def forward(self, ids):
            return self.words(ids)

    model, ids = Model(), torch.tensor([0, 4])
    program = etymon.capture(model, (ids,))
    for bad in (5, -1, 2**31, 2**32 + 1, -(2**63)):
        with pytest.raises(EtymonError, match="an index is out of range") as raised:
            program(torch.tensor([0, bad]))
        assert str(raised.value).startswith(place(Model, "self.words(ids)") + ": ")
    torch.testing.assert_close(program(ids), model(ids))


def test_division_by_zero_names_its_own_line(place):
    def function(a, b, c):
        first = a // b
        return first, a // c

    good, zero = torch.tensor([7, -2], dtype=torch.int32), torch.tensor([1, 0], dtype=torch.int32)
    program = etymon.capture(Wrapper(function), (good, good + 1, good + 3))
    for arguments, text in [((zero, good), "a // b"), ((good, zero), "a // c")]:
        with pytest.raises(EtymonError, match="integer division by zero") as raised:
            program(good, *arguments)
        assert str(raised.value).startswith(place(function, text) + ": ")


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc", ".pt2"])
@pytest.mark.parametrize("content", ["missing", "folder", b"", b"\x00\x01\x02", b"hello\n"])
def test_files_that_hold_no_program(tmp_path, suffix, content):
    path = tmp_path / f"net{suffix}"
    if content == "folder":
        path.mkdir()
    elif content != "missing":
        path.write_bytes(content)
    with pytest.raises(EtymonError, match=re.escape(f"cannot load '{path}': ")) as raised:
        etymon.load(path)
    assert ("No such file" in str(raised.value)) == (content == "missing")


def test_unknown_formats_and_stages(sample, tmp_path):
    with pytest.raises(EtymonError, match=r"expected a \.mlir, \.mlirbc, \.tosa, \.pt2 or \.pte"):
        etymon.load(tmp_path / "net.onnx")
    with pytest.raises(EtymonError, match=r"expected a \.mlir, \.mlirbc or \.tosa file"):
        sample.save(tmp_path / "net.pt2")
    with pytest.raises(EtymonError, match=r"cannot write .* No such file"):
        sample.save(tmp_path / "absent" / "net.mlir")
    with pytest.raises(EtymonError, match="one of aten, tosa, linalg, llvm"):
        sample.mlir("ptx")
    with pytest.raises(EtymonError, match="no aten stage"):
        sample.mlir("aten")
    assert list(tmp_path.iterdir()) == []


def test_a_null_character_does_not_cut_a_path_short(sample, tmp_path):
    with pytest.raises(EtymonError, match="null character"):
        sample.save(tmp_path / "net\0.mlir")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
def test_a_truncated_file_never_runs(inputs, tmp_path, suffix):
    data = (inputs / f"net.v1{suffix}").read_bytes()
    end = len(data.rstrip() if suffix == ".mlir" else data)
    cuts = {*random.Random(0).sample(range(end), 200), *range(24), *range(end - 24, end)}
    if suffix == ".mlir":
        cuts |= {match.start() for match in re.finditer(b"\n", data[:end])}
    path = tmp_path / f"cut{suffix}"
    for cut in sorted(cuts):
        path.write_bytes(data[:cut])
        with pytest.raises(EtymonError, match=r"cannot load|the file was cut short"):
            etymon.load(path)(SAMPLE_INPUT)


def test_a_truncated_pt2(tmp_path):
    path = tmp_path / "net.pt2"
    torch.export.save(torch.export.export(nn.Linear(3, 3), (X,)), path)
    data = path.read_bytes()
    for cut in [*random.Random(0).sample(range(len(data)), 20), len(data) - 1]:
        path.write_bytes(data[:cut])
        with pytest.raises(EtymonError, match="cannot load"):
            etymon.load(path)


def test_a_checkpoint_named_pt2(tmp_path):
    torch.save({"weight": X}, tmp_path / "net.pt2")
    with pytest.raises(EtymonError, match=r"torch\.export\.save"):
        etymon.load(tmp_path / "net.pt2")


def load_edited(text, old, new, folder):
    assert old in text
    (folder / "edited.mlir").write_text(text.replace(old, new, 1))
    return etymon.load(folder / "edited.mlir")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("etymon.origin = 1", "etymon.origin = 2", "format version 2"),
        ("etymon.record = 1", "etymon.record = 2", "format version 2"),
        ("etymon.value = 1", "etymon.value = 2", "format version 2"),
        (" version = 1", " version = 2", "format version 2"),
        ("etymon.origin = 1 : i64", 'etymon.origin = "1"', "etymon.origin"),
        ('kind = "fx"', 'kind = "rumour"', "'rumour' is not a kind of origin"),
        ('kind = "fx", ', "", "'kind'"),
        ('node = "addmm"', "node = 7", "'node'"),
        ('path = "fc"', "path = []", "'path'"),
        ('text = ["x.tanh()"]', 'text = ["a", "b"]', "one string for each frame"),
        ("library_frames = 1", "library_frames = -1", "library_frames"),
        ('torch_fn = ["tanh_1", ', "torch_fn = [", "torch_fn"),
        ("dead = [", "dead = [3, ", "dead"),
        ('{name = "x", tensor = 0', '{name = "x", tensor = 1', "there is no tensor 1"),
        ('{name = "x", tensor = 0 : i64}', "", "each input must stand once"),
        ('{dtype = "float32", name', '{dtype = "int8", name', "does not fit"),
        ('outputs = [{dtype = "float32"}]', "outputs = []", "it has 0 outputs"),
        ('[{dtype = "float32"}]', '[{dtype = "float32", writes_input = 3}]', "names no input"),
        ('kind = "dict"', 'kind = "set"', "not a kind of container"),
        ('keys = ["y", "scale"]', 'keys = ["y"]', "one constant for each item"),
        ("{constant = 2 : i64}", "{constant = [2]}", "a constant must be"),
        ('fc.bias: "0x08000000', 'fc.bias: "0x0800000000', "has 9 bytes"),
        ("0000003F000080BF", "0000003F", "weight 'fc.bias' has 4 bytes"),
    ],
)
def test_malformed_metadata(inputs, tmp_path, old, new, message):
    with pytest.raises(EtymonError, match=f"cannot load .*{message}"):
        load_edited((inputs / "net.v1.mlir").read_text(), old, new, tmp_path)


@pytest.fixture(scope="module")
def aten_text():
    return etymon.capture(nn.Tanh(), (X,)).mlir("aten")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{fx.meta = ", "{fx.meta = 3, other = "),
        ('name = "tanh", nn_module_stack', "nn_module_stack"),
        ("stack_trace = ", "stack_trace = 3, other = "),
        ("nn_module_stack = [", 'nn_module_stack = ["fc", '),
        ("torch_fn = [", 'torch_fn = ["extra", '),
        ("from_node = [", "from_node = [[], "),
        ("fx.removed = [", "fx.removed = [{}"),
        ("fx.libraries = [", "fx.libraries = [1, "),
    ],
)
def test_malformed_fx_meta(aten_text, tmp_path, old, new):
    with pytest.raises(EtymonError, match=r"malformed (fx\.meta|FX metadata)"):
        load_edited(aten_text, old, new, tmp_path)


def test_deeply_nested_brackets(inputs, tmp_path):
    nested = "[" * 100_000 + "]" * 100_000
    with pytest.raises(EtymonError, match="nested more than"):
        load_edited((inputs / "net.v1.mlir").read_text(), "2 : i64}", nested + "}", tmp_path)


def load_nested_location(inputs, folder, form, depth=50_000):
    aliases = [f"#l{index + 1} = loc({form.format(index)})\n" for index in range(depth)]
    text = "".join(['#l0 = loc("a":1:1)\n', *aliases, (inputs / "foreign.mlir").read_text()])
    return load_edited(text, "loc(unknown)", f"loc(#l{depth})", folder)


@pytest.mark.parametrize("form", ['"n"(#l{})', 'callsite("a":1:1 at #l{})'])
def test_deeply_nested_frames(inputs, tmp_path, form):
    with pytest.raises(EtymonError, match="more than"):
        load_nested_location(inputs, tmp_path, form)


def test_deeply_nested_fusions_are_flattened(inputs, tmp_path):
    load_nested_location(inputs, tmp_path, "fused<1>[#l{}]").save(tmp_path / "flat.mlir")
    assert str(etymon.load(tmp_path / "flat.mlir").ops[0].origins[0].source) == "a:1"


def test_deeply_nested_containers():
    def function(x):
        for _ in range(100):
            x = [x]
        return x

    with pytest.raises(EtymonError, match="nested more than"):
        etymon.capture(Wrapper(function), (X,))


@pytest.mark.parametrize("shape", ["4000000000x4000000000", "1000000x1000000000"])
def test_a_result_that_cannot_be_allocated(tmp_path, shape):
    (tmp_path / "huge.mlir").write_text(
        f"""func.func @main(%x: tensor<{shape}xf32>) -> tensor<{shape}xf32> {{
              %0 = tosa.abs %x : (tensor<{shape}xf32>) -> tensor<{shape}xf32>
              return %0 : tensor<{shape}xf32>
            }}"""
    )
    program = etymon.load(tmp_path / "huge.mlir")
    assert [op.name for op in program.ops] == ["tosa.abs"]
    with pytest.raises(EtymonError):
        program(SAMPLE_INPUT)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda i: torch.ones(1, 1)[i + 3], "an index is out of range"),
        (lambda i: 0 // i, "integer division by zero"),
    ],
)
def test_no_fold_hides_an_error_that_eager_raises(function, message):
    zero = torch.tensor([0])
    with pytest.raises(EtymonError, match=message):
        etymon.capture(Wrapper(function), (zero,))(zero)
