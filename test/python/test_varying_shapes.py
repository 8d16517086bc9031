"""Dynamic exports and TOSA with unknown sizes, which are specialized for each shape."""

import gc
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional

import etymon
from against_eager import Wrapper

AUTO = Dim.AUTO


def capture(function, *examples, shapes):
    return etymon.capture(Wrapper(function), examples, dynamic_shapes=(shapes,))


FUNCTIONS = {
    "reshape": lambda x: x.reshape(-1) * x.shape[0],
    "halves": lambda x: x[: x.shape[0] // 2] + x[-(x.shape[0] // 2) :].flip(0),
    "positions": lambda x: x + torch.arange(x.shape[1]) / x.shape[1] ** 0.5,
    "mask": lambda x: (x @ x.T).masked_fill(x.new_ones(x.shape[0], x.shape[0]).triu(1) > 0, -9),
    "resize": lambda x: functional.interpolate(x[None, None], scale_factor=1.5, mode="bilinear"),
    "pool": lambda x: functional.max_pool2d(functional.pad(x[None], (0, x.shape[1] % 3)), 2),
    "number": lambda x: (x.mean(0), x.shape[0] * 2),
    "branch": lambda x: torch.cond(x.shape[0] > 7, torch.sin, torch.cos, (x,)),
    "strided": lambda x: x.contiguous().as_strided((x.shape[1],), (1,)) + 1,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_shape_equals_eager(name, tmp_path):
    function = FUNCTIONS[name]
    program = capture(function, torch.ones(6, 7), shapes=({0: AUTO, 1: AUTO},))
    program.save(tmp_path / "model.mlir")
    torch.manual_seed(0)
    for each, shape in [
        (program, (6, 7)),
        (program, (9, 4)),
        (etymon.load(tmp_path / "model.mlir"), (8, 11)),
    ]:
        x = torch.randn(shape)
        torch.testing.assert_close(each(x), function(x))


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    layers = [nn.Conv2d(16, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 5)).eval()


@pytest.fixture(scope="module")
def exported(network):
    shapes = ({0: Dim("batch", max=8), 2: Dim("height", min=4, max=40), 3: AUTO},)
    return torch.export.export(network, (torch.ones(2, 16, 8, 8),), dynamic_shapes=shapes)


@pytest.mark.parametrize("suffix", ["", ".pt2", ".mlir", ".mlirbc"])
def test_an_export_stays_dynamic_in_its_files(network, exported, suffix, tmp_path):
    program, path = etymon.capture(exported), tmp_path / f"model{suffix}"
    if suffix:
        torch.export.save(exported, path) if suffix == ".pt2" else program.save(path)
        program = etymon.load(path)
    for shape in [(1, 16, 4, 5), (8, 16, 13, 2)]:
        x = torch.randn(shape)
        torch.testing.assert_close(program(x), network(x).detach())
    assert program.find(module="0") and program.find(module="5")


def test_examples_choose_the_shapes_that_are_listed(exported):
    program = etymon.capture(exported, (torch.ones(3, 16, 5, 6),))
    assert "tensor<3x5xf32>" in program.mlir() and "tensor<?x5xf32>" in program.mlir("aten")
    assert program(torch.ones(4, 16, 7, 7)).shape == (4, 5)


def test_a_flatbuffer_says_that_it_has_one_shape(exported, tmp_path):
    program, x = etymon.capture(exported), torch.ones(3, 16, 5, 6)
    with pytest.warns(UserWarning, match="has only the shapes of the example"):
        program.save(tmp_path / "example.tosa")
    program.specialize(x).save(tmp_path / "three.tosa")
    torch.testing.assert_close(etymon.load(tmp_path / "three.tosa")(x), program(x))


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((9, 16, 8, 8), "dimension 0 of input 'input' is 9, but the export allows at most 8"),
        ((2, 16, 3, 8), "dimension 2 of input 'input' is 3, but the export allows at least 4"),
        ((2, 15, 8, 8), "input 'input' must have shape [?, 16, ?, ?], but has [2, 15, 8, 8]"),
        ((16, 8, 8), "input 'input' must have shape [?, 16, ?, ?], but has [16, 8, 8]"),
    ],
)
def test_a_call_outside_the_range_is_refused_by_name(exported, shape, message):
    with pytest.raises(etymon.EtymonError, match=re.escape(message)):
        etymon.capture(exported)(torch.ones(shape))


def test_sizes_that_depend_on_each_other():
    n = Dim("n", min=3, max=9)
    shapes = ({0: 2 * n + 1}, {0: n}, {0: n})
    examples = (torch.ones(9), torch.ones(4), torch.ones(4))
    program = capture(lambda x, y, z: x[1::2] + y * z, *examples, shapes=shapes)
    assert program(torch.ones(11), torch.ones(5), torch.ones(5)).tolist() == [2] * 5
    for sizes, message in [
        (
            (9, 4, 5),
            "'inputs_2' is 5, but the export needs 4, since dimension 0 of input 'inputs_1'",
        ),
        ((8, 4, 4), "'inputs_0' is 8, but the export needs 9, since"),
    ]:
        with pytest.raises(etymon.EtymonError, match=message):
            program(*map(torch.ones, sizes))
    odd = capture(lambda x: x[1::2], torch.ones(9), shapes=shapes[:1])
    for size, message in [(8, "needs a multiple of 2, plus 1"), (21, "allows at most 19")]:
        with pytest.raises(etymon.EtymonError, match=message):
            odd(torch.ones(size))


@pytest.mark.parametrize("from_file", [False, True])
def test_what_the_export_assumed_is_checked(from_file, tmp_path):
    """The graph holds only the branch that the example took."""
    model = Wrapper(lambda x: x + 1 if x.shape[0] % 3 == 0 else x - 1)
    exported = torch.export.export(model, (torch.ones(6),), dynamic_shapes=(({0: AUTO},),))
    torch.export.save(exported, tmp_path / "model.pt2")
    program = etymon.load(tmp_path / "model.pt2") if from_file else etymon.capture(exported)
    assert program(torch.ones(9)).tolist() == [2] * 9
    with pytest.raises(
        etymon.EtymonError, match=r"the export needs .*3.*, but dimension 0 .* is 7"
    ):
        program(torch.ones(7))


def test_an_integer_input_is_fixed_to_its_example():
    program = capture(lambda x, n: x * n, torch.ones(3), 4, shapes=({0: AUTO}, AUTO))
    assert program(torch.ones(5), 4).tolist() == [4] * 5
    with pytest.raises(etymon.EtymonError, match="was captured as the constant 4, not 5"):
        program(torch.ones(5), 5)


def test_a_size_that_depends_on_the_data_is_refused():
    with pytest.raises(etymon.UnsupportedOpError, match="it may depend on the data"):
        capture(lambda x: x.nonzero(), torch.ones(3), shapes=({0: AUTO},))


def measure_memory():
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) * 1024


def test_shapes_share_their_weights():
    model = nn.Linear(2048, 4096)
    program = etymon.capture(model, (torch.ones(2, 2048),), dynamic_shapes=({0: AUTO},))
    program(torch.ones(2, 2048))
    before = measure_memory()
    for rows in (1, 3, 4, 5, 7, 12, 30):
        x = torch.randn(rows, 2048)
        torch.testing.assert_close(program(x), model(x).detach(), atol=1e-4, rtol=1e-4)
    assert measure_memory() - before < model.weight.nbytes


def test_a_shape_outlives_the_cache_and_its_program():
    model = nn.Linear(4, 3)
    program = etymon.capture(model, (torch.ones(2, 4),), dynamic_shapes=({0: AUTO},))
    x = torch.randn(2, 4)
    kept = program.specialize(x)
    program(torch.ones(3, 4))
    for rows in range(4, 80):
        program.specialize(torch.ones(rows, 4))
    assert program.specialize(x)._core is not kept._core
    torch.testing.assert_close(program(x), model(x).detach())
    del program
    gc.collect()
    torch.testing.assert_close(kept(x), model(x).detach())


def test_threads_meet_new_shapes_at_once(network, exported):
    program = etymon.capture(exported)
    inputs = [torch.randn(1 + index % 3, 16, 4, 4) for index in range(12)]
    with ThreadPoolExecutor(4) as pool:
        torch.testing.assert_close(
            list(pool.map(program, inputs)), [network(x).detach() for x in inputs]
        )


def test_the_tools_take_any_shape(network, exported, tmp_path):
    program, x = etymon.capture(exported), torch.randn(3, 16, 9, 5)
    (conv,) = (op for op in program.find(module="0") if op.name == "tosa.conv2d")
    (value,) = program.values([conv], x).values()
    torch.testing.assert_close(value.permute(0, 3, 1, 2), network[0](x).detach())
    profile, divergence = program.profile(x), etymon.diverge(exported, (x,), program=program)
    assert "0" in profile.by_module() and divergence.ok and len(divergence.compared) > 5
    program.report(tmp_path / "report.html", profile=profile, divergence=divergence)
    assert "3x9x5x32" in (tmp_path / "report.html").read_text()
    assert etymon.diverge(exported, (x,), passes="canonicalize").ok


def test_the_commands(exported, command, run_tool, tmp_path):
    torch.export.save(exported, tmp_path / "model.pt2")
    np.save(tmp_path / "x.npy", np.ones((3, 16, 5, 5), np.float32))
    assert command("capture", "model.pt2", "-o", "model.mlir").status == 0
    assert "tosa.conv2d" in command("why", "model.mlir", "--module", "0").out
    assert command("diverge", "model.pt2", "--program", "model.mlir").status == 0
    assert command("profile", "model.mlir", "--input", "x.npy", "--calls", 1).status == 0
    assert "the shape of input 'input' varies" in command("profile", "model.mlir").err
    assert command("report", "model.mlir", "-o", "report.html").status == 0
    run_tool("etymon-run", "model.mlir", "--input", "x.npy", "--output", "y.npy")
    assert np.load(tmp_path / "y.npy").shape == (3, 5)


def load_text(tmp_path, text):
    (tmp_path / "foreign.mlir").write_text(text)
    return etymon.load(tmp_path / "foreign.mlir")


@pytest.mark.parametrize("kind", ["tensor<?x2xf32>", "tensor<*xf32>"])
def test_tosa_with_unknown_sizes(kind, tmp_path):
    program = load_text(
        tmp_path,
        f"""func.func @main(%x: {kind}, %y: {kind}) -> {kind} {{
          %0 = tosa.add %x, %y : ({kind}, {kind}) -> {kind} loc("model.py":7:1)
          return %0 : {kind}
        }}""",
    )
    for rows in (1, 3):
        x = np.arange(2 * rows, dtype=np.float32).reshape(rows, 2)
        np.testing.assert_array_equal(program(x, x[:1]), x + x[:1])
    with pytest.raises(etymon.EtymonError, match=r"model.py:7:1: 'tosa.add'"):
        program(x, x[:2])
    assert "model.py:7" in program.profile(x, x).by_line()


def test_tosa_that_computes_shapes(tmp_path):
    """The last half of the rows, rounded up, as one row, and then a branch."""
    program = load_text(
        tmp_path,
        """
        !s = !tosa.shape<1>
        !t = tensor<?xf32>
        func.func @main(%x: tensor<?x?xf32>, %c: tensor<i1>) -> !t {
          %zero = tosa.const_shape {values = dense<0> : tensor<1xindex>} : () -> !s
          %two = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !s
          %rows = tosa.dim %x {axis = 0 : i32} : (tensor<?x?xf32>) -> !s
          %width = tosa.dim %x {axis = 1 : i32} : (tensor<?x?xf32>) -> !s
          %half = tosa.div_ceil_shape %rows, %two : (!s, !s) -> !s
          %first = tosa.sub_shape %rows, %half : (!s, !s) -> !s
          %start = tosa.concat_shape %first, %zero : (!s, !s) -> !tosa.shape<2>
          %size = tosa.concat_shape %half, %width : (!s, !s) -> !tosa.shape<2>
          %part = tosa.slice %x, %start, %size
              : (tensor<?x?xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x?xf32>
          %count = tosa.mul_shape %half, %width : (!s, !s) -> !s
          %flat = tosa.reshape %part, %count : (tensor<?x?xf32>, !s) -> !t
          %0 = "tosa.cond_if"(%c, %flat) ({
          ^bb0(%a: !t):
            %1 = tosa.abs %a : (!t) -> !t
            tosa.yield %1 : !t
          }, {
          ^bb0(%a: !t):
            tosa.yield %a : !t
          }) : (tensor<i1>, !t) -> !t
          return %0 : !t
        }""",
    )
    for shape in [(1, 1), (5, 3), (4, 2)]:
        x = -np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
        np.testing.assert_array_equal(program(x, np.True_), -x[len(x) // 2 :].ravel())
