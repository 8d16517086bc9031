"""A program is called like its model, also after it is saved and loaded."""

import collections
import dataclasses
import gc
import weakref
from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torch.utils import _pytree

import etymon
from against_eager import Wrapper

X = torch.linspace(-1, 1, 6).reshape(2, 3)
Y = torch.linspace(2, 7, 6).reshape(2, 3)


@pytest.fixture
def capture_both(tmp_path):
    """Gives the captured program and a loaded copy of it."""

    def capture(model, args, kwargs=None):
        program = etymon.capture(
            model if isinstance(model, nn.Module) else Wrapper(model), args, kwargs
        )
        program.save(tmp_path / "program.mlir")
        return program, etymon.load(tmp_path / "program.mlir")

    return capture


class Keywords(nn.Module):
    def forward(self, x, y, *, shift, gain):
        return (x - y + shift) * gain


def test_keywords(capture_both):
    expected = Keywords()(X, Y, shift=X, gain=Y)
    examples = {"gain": Y + 1, "shift": X + 1}
    for program in capture_both(Keywords(), (X, Y), examples):
        assert_close(program(X, Y, shift=X, gain=Y), expected)
        assert_close(program(gain=Y, y=Y, shift=X, x=X), expected)
        with pytest.raises(etymon.EtymonError, match="must be passed by keyword"):
            program(X, Y, X, Y)
        with pytest.raises(etymon.EtymonError, match="keyword 'bias'"):
            program(X, Y, shift=X, bias=Y)
        with pytest.raises(etymon.EtymonError, match="'x'"):
            program(X, Y, shift=X, x=Y)


def test_inputs_captured_by_keyword_can_be_passed_by_position(capture_both):
    class Model(nn.Module):
        def forward(self, x, y, skipped=None, z=None):
            return x - y * z

    for program in capture_both(Model(), (), {"z": X + 1, "y": Y, "x": X}):
        assert_close(program(X, Y, z=Y), X - Y * Y)
        with pytest.raises(etymon.EtymonError, match="'z' must be passed by keyword"):
            program(X, Y, Y)


def test_examples_for_an_exported_program_may_be_in_another_order():
    class Model(nn.Module):
        def forward(self, table, *, shift, gain):
            return (table["a"] - table["b"] + shift) * gain

    exported = torch.export.export(Model(), ({"a": X, "b": Y},), {"shift": X + 1, "gain": Y + 1})
    args, kwargs = ({"b": Y, "a": X},), {"gain": Y + 1, "shift": X + 1}
    program = etymon.capture(exported, args, kwargs)
    assert_close(program(*args, **kwargs), Model()(*args, **kwargs))


def test_nested_containers(capture_both):
    def function(pair, table):
        return {"sum": pair[0] + table["a"], 3: [pair[1][0] * 2, (table["b"] - 1,)], "none": ()}

    for program in capture_both(function, ((X, [Y]), {"a": X + 1, "b": Y + 1})):
        args = ((Y, [X]), {"b": X * 3, "a": Y * 5})
        result, expected = program(*args), function(*args)
        assert_close(result, expected)
        assert _pytree.tree_structure(result) == _pytree.tree_structure(expected)
        with pytest.raises(etymon.EtymonError, match=r"must have the keys \['a', 'b'\]"):
            program((Y, [X]), {"a": X})
        with pytest.raises(etymon.EtymonError, match="must have 1 item, but has 2"):
            program((Y, [X, X]), args[1])
        with pytest.raises(etymon.EtymonError, match="must be a tuple, not Tensor"):
            program(X, args[1])
        with pytest.raises(etymon.EtymonError, match=r"'inputs_1_b' must have shape \[2, 3\]"):
            program(args[0], {"a": X, "b": X[0]})


def test_constants_among_inputs_and_outputs(capture_both):
    def function(x, count, scale, flag, mode, nothing):
        return x * count * scale, count, scale, flag, mode, nothing, float("inf")

    constants = [3, 0.1, True, "é q", None]
    for program in capture_both(function, (X, *constants)):
        result, *rest = program(Y, *constants)
        assert_close(result, Y * 3 * 0.1)
        assert repr(rest) == repr([*constants, float("inf")])
        for index, other in enumerate([4, 0.2, 1, "e", X]):
            changed = [*constants[:index], other, *constants[index + 1 :]]
            with pytest.raises(etymon.EtymonError, match="was captured as the constant"):
                program(Y, *changed)


def test_a_numpy_float_is_a_constant_like_any_float(capture_both):
    for program in capture_both(lambda x, scale: x * scale, (X, 0.5)):
        assert_close(program(X, np.float64(0.5)), X * 0.5)


class Pair(NamedTuple):
    low: torch.Tensor
    high: torch.Tensor


@dataclasses.dataclass
class Record:
    value: torch.Tensor
    weight: torch.Tensor
    absent: torch.Tensor | None = None


class Box:
    def __init__(self, first, second):
        self.first, self.second = first, second


torch.export.register_dataclass(Record)
_pytree.register_pytree_node(
    Box,
    lambda box: ([box.first, box.second], None),
    lambda items, _: Box(*items),
    flatten_with_keys_fn=lambda box: (
        [(_pytree.GetAttrKey("first"), box.first), (_pytree.GetAttrKey("second"), box.second)],
        None,
    ),
)


def test_named_tuples(capture_both):
    program, loaded = capture_both(lambda p: Pair(p.low - 1, p.high + 1), (Pair(X, Y),))
    result = program(Pair(Y, X))
    assert type(result) is Pair
    assert_close(result, Pair(Y - 1, X + 1))
    assert_close(loaded(Pair(Y, X)), {"low": Y - 1, "high": X + 1})


def test_a_named_tuple_is_read_by_its_field_names(capture_both):
    swapped = collections.namedtuple("Swapped", ["high", "low"])
    for program in capture_both(lambda p: p.low - p.high, (Pair(X, Y),)):
        assert_close(program(swapped(high=Y, low=X)), X - Y)


def test_dataclasses(capture_both):
    program, loaded = capture_both(lambda r: Record(r.value - r.weight, -r.weight), (Record(X, Y),))
    result = program(Record(Y, X))
    assert type(result) is Record
    assert_close(vars(result), {"value": Y - X, "weight": -X, "absent": None})
    for argument in (Record(Y, X), {"weight": X, "value": Y}):
        assert_close(loaded(argument), {"value": Y - X, "weight": -X})
    # As many tensors as at capture, but in other fields.
    with pytest.raises(etymon.EtymonError, match="must have the keys"):
        program(Record(X, None, Y))


def test_custom_containers_load_as_dicts(capture_both):
    program, loaded = capture_both(lambda box: Box(box.second + 1, box.first * 2), (Box(X, Y),))
    result = program(Box(Y, X))
    assert type(result) is Box
    assert_close(vars(result), {"first": X + 1, "second": Y * 2})
    assert_close(loaded(Box(Y, X)), {0: X + 1, 1: Y * 2})


def test_an_ordered_dict_keeps_its_type_and_order(capture_both):
    program, loaded = capture_both(lambda x: collections.OrderedDict(b=x + 1, a=x - 1), (X,))
    assert type(program(X)) is collections.OrderedDict
    assert list(program(X)) == list(loaded(X)) == ["b", "a"]


@pytest.fixture(scope="module")
def affine():
    return etymon.capture(Wrapper(lambda x, y: x * 2 + y), (X, Y))


def test_numpy_in_numpy_out(affine):
    result = affine(X.numpy(), Y.numpy())
    assert type(result) is np.ndarray
    assert_close(result, (X * 2 + Y).numpy())


def test_a_tensor_among_arrays_gives_tensors(affine):
    assert_close(affine(X.numpy(), Y), X * 2 + Y)


LAYOUTS = {
    "transposed": lambda: X.T.contiguous().T,
    "strided": lambda: torch.arange(24.0).reshape(4, 6)[::2, ::2],
    "offset": lambda: torch.arange(7.0)[1:].reshape(2, 3),
    "expanded": lambda: torch.arange(3.0).expand(2, 3),
    "negated view": lambda: torch.complex(X, Y).conj().imag,
    "requires grad": lambda: X.clone().requires_grad_(),
    "parameter": lambda: nn.Parameter(X.clone()),
    "array in column order": lambda: np.asfortranarray(X.numpy()),
    "reversed array": lambda: X.numpy()[::-1, ::-1],
    "broadcast array": lambda: np.broadcast_to(np.float32(3), (2, 3)),
    "read-only array": lambda: np.frombuffer(X.numpy().tobytes(), "f4").reshape(2, 3),
    "unaligned array": lambda: np.frombuffer(b"-" + X.numpy().tobytes(), "f4", 6, 1).reshape(2, 3),
    "big-endian array": lambda: X.numpy().astype(">f4"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_right_result(affine, layout):
    x = LAYOUTS[layout]()
    result = affine(x, Y)
    assert_close(result, torch.tensor(x.tolist()) * 2 + Y)
    assert not result.requires_grad


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_earlier_call_changes_no_result(affine, layout):
    x = LAYOUTS[layout]()
    y = Y if isinstance(x, torch.Tensor) else Y.numpy()
    for _ in range(2):
        assert_close(affine(y, y), y * 3)
        assert_close(torch.as_tensor(affine(x, y)), torch.tensor(x.tolist()) * 2 + Y)


@pytest.mark.parametrize("convert", [torch.clone, torch.Tensor.numpy])
def test_an_earlier_call_hides_no_error_and_keeps_no_tensor(affine, convert):
    x = convert(X)
    results = [affine(x, x) for _ in range(3)]
    for wrong, message in [
        ((x,), "expected 2 inputs"),
        ((x, convert(X.int())), "int32"),
        ((x, convert(X[:1])), "shape"),
        ((x, None), "must be a tensor"),
    ]:
        with pytest.raises(etymon.EtymonError, match=message):
            affine(*wrong)
    results[1][...] = 0
    assert_close(results[2], x * 3)
    references = list(map(weakref.ref, [x, *results]))
    del x, results, wrong
    gc.collect()
    assert not any(each() is not None for each in references)


def test_a_masked_array_is_refused(affine):
    affine(X.numpy(), Y.numpy())
    with pytest.raises(etymon.EtymonError, match="masked"):
        affine(np.ma.masked_less(X.numpy(), 0), Y.numpy())


def test_examples_need_not_be_contiguous():
    model = nn.Conv2d(2, 3, 1)
    image = torch.randn(1, 2, 3, 4).contiguous(memory_format=torch.channels_last)
    program = etymon.capture(model, (image,))
    assert_close(program(image), model(image))
    assert_close(program(image.contiguous()), model(image))


def test_results_of_earlier_calls_stay(affine):
    first = affine(X, Y)
    affine(Y, X)
    assert_close(first, X * 2 + Y)


def test_uint8_is_told_from_int8(capture_both):
    pixels = torch.tensor([0, 127, 128, 255], dtype=torch.uint8)
    for program in capture_both(lambda x: (x.float() / 255, x.flip(0)), (pixels,)):
        assert_close(program(pixels), (pixels.float() / 255, pixels.flip(0)))
        with pytest.raises(etymon.EtymonError, match="must have dtype uint8, but has int8"):
            program(pixels.to(torch.int8))


def test_bool(capture_both):
    mask = X > 0
    for program in capture_both(lambda mask, x: (~mask, torch.where(mask, x, -x)), (mask, Y)):
        expected = (~mask, torch.where(mask, Y, -Y))
        assert_close(program(mask, Y), expected)
        assert_close(program(mask.numpy(), Y.numpy()), [each.numpy() for each in expected])


def test_bfloat16(capture_both):
    for program in capture_both(lambda x: x + x, (X.bfloat16(),)):
        assert_close(program(Y.bfloat16()), Y.bfloat16() * 2)


def test_numpy_cannot_take_a_bfloat16_result():
    program = etymon.capture(Wrapper(lambda x: x.bfloat16()), (X,))
    with pytest.raises(etymon.EtymonError, match="bfloat16, which NumPy lacks"):
        program(X.numpy())


def accumulate(total, x):
    total += x
    return total * 2


def test_a_mutated_input_is_written_back(capture_both):
    example = X.clone()
    for program in capture_both(accumulate, (example, Y)):
        assert torch.equal(example, X)
        for total in (X.clone(), X.T.contiguous().T, X.numpy().copy()):
            assert_close(program(total, Y), (X + Y) * 2)
            assert_close(torch.as_tensor(total), X + Y)


def test_a_mutated_input_must_be_writable_and_unshared():
    program = etymon.capture(Wrapper(accumulate), (X.clone(), Y))
    total = X.clone()
    with pytest.raises(etymon.EtymonError, match="overlaps"):
        program(total, total)
    assert torch.equal(total, X)
    expanded = np.lib.stride_tricks.as_strided(np.zeros(3, "f4"), (2, 3), (0, 4))
    for target in (LAYOUTS["read-only array"](), LAYOUTS["expanded"](), expanded):
        with pytest.raises(etymon.EtymonError, match="the model writes to input"):
            program(target, Y)


def test_a_model_that_only_mutates(capture_both):
    def function(x):
        x.neg_()

    for program in capture_both(function, (X.clone(),)):
        x = X.clone()
        assert program(x) is None
        assert_close(x, -X)


def test_returned_inputs_and_weights_are_copies(capture_both):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(Y.clone())

        def forward(self, x, unused):
            twice = x + 1
            return x, self.weight, twice, twice

    for program in capture_both(Model(), (X, Y)):
        x = X.clone()
        for _ in range(2):
            results = program(x, Y)
            assert_close(results, (X, Y, X + 1, X + 1))
            for result in results:
                result.zero_()


def test_no_inputs(capture_both):
    for program in capture_both(lambda: torch.arange(4.0) * 2, ()):
        assert_close(program(), torch.arange(4.0) * 2)


def test_tensors_without_dimensions(capture_both):
    scalar = torch.tensor(3.0)
    for program in capture_both(lambda s, x: (s * 2, x.sum() + s), (scalar, Y)):
        assert_close(program(scalar, Y), (scalar * 2, Y.sum() + 3))
        result, _ = program(np.float32(3), Y.numpy())
        assert (result.shape, result.item()) == ((), 6)
