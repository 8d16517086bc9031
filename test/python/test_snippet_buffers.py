"""Objects that lend their memory: ctypes arrays, `array.array`, `memoryview` and the like."""

import array
import ctypes

import numpy as np
import pytest

import etymon


def update(x):
    total = 0
    for item in x:
        total += item
    x[0], x[-1] = x[1] + 1, x[0]
    return total, len(x), max(x[1:])


@pytest.mark.parametrize(
    "make",
    [
        lambda: (ctypes.c_float * 3)(0.1, 2, 3),
        lambda: (ctypes.c_long * 3)(1, -2, 3),
        lambda: (ctypes.c_bool * 3)(True, False, True),
        lambda: (ctypes.c_uint16.__ctype_be__ * 3)(1, 2, 65535),
        lambda: np.ctypeslib.as_array((ctypes.c_float * 3)(0.1, 2, 3)),
        lambda: np.array([0.1, 2, 3], ">f4"),
        lambda: array.array("B", [200, 100, 3]),
        lambda: bytearray(b"\xc8d\3"),
        lambda: memoryview(array.array("d", [0.1, 2, 3, 4, 5]))[::-2],
    ],
)
def test_a_buffer_is_read_and_written_as_python_does(make):
    ours, theirs = make(), make()
    assert etymon.jit(update)(ours) == update(theirs)
    assert list(ours) == list(theirs)


def test_a_buffer_with_two_axes():
    x = (ctypes.c_int * 2 * 2)((1, 2), (3, 4))
    assert etymon.inline("x[1][0] = 9\nreturn x[0, 1], x.shape, np.sum(x)") == (2, (2, 2), 16)
    assert x[1][0] == 9


def test_only_the_slice_of_a_memoryview_is_a_view():
    code = "y = x[1:]\ny[0] = 9\nreturn y"
    data = bytearray(3)
    assert etymon.inline(code, x=data).tolist() == [9, 0] and data[1] == 0
    view = etymon.inline(code, x=memoryview(data))
    assert view.tolist() == [9, 0] and data[1] == 9
    with pytest.raises(BufferError):
        data.clear()


@pytest.mark.parametrize("dtype", [">f4", ">c8"])
def test_whole_arrays_in_the_other_byte_order(dtype):
    x = np.arange(1 << 14).astype(dtype)
    doubled, view = etymon.inline("x[:2] += 1\nreturn x + x, x[1:]")
    assert x[:3].tolist() == [1, 2, 2] and (doubled == x + x).all() and (view == x[1:]).all()


def test_what_has_no_native_form_is_left_to_the_buffer():
    pointers = (ctypes.POINTER(ctypes.c_int) * 2)()
    result = etymon.inline("return x + x, bool(pointers[0])", x=bytearray(b"a"), pointers=pointers)
    assert result == (bytearray(b"aa"), False)


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("x[0] = 0.5", TypeError, "cannot store float"),
        ("x[0] = 256", OverflowError, "out of range"),
        ("x[:] = x[:1]", ValueError, "cannot assign a size of 1"),
        ("frozen[0] = 1", ValueError, "read-only"),
    ],
)
def test_errors(code, kind, message):
    with pytest.raises(kind, match=message):
        etymon.inline(code, x=bytearray(2), frozen=memoryview(b"a"))
