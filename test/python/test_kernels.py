"""Generated kernels on seeded random shapes and graphs, and the threads that run them."""

import multiprocessing
import random
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import etymon
from against_eager import Wrapper, check


@pytest.fixture(autouse=True)
def restore_threads():
    count = etymon.get_num_threads()
    yield
    etymon.set_num_threads(count)


def whole_numbers(*shape):
    """Sums of products of these are exact in any order, so results must be equal."""
    return torch.randint(-4, 5, shape).float()


def check_all(cases, registers):
    """Checks (function, inputs) pairs in one capture."""

    def function(*inputs):
        rest = iter(inputs)
        return [call(*(next(rest) for _ in given)) for call, given in cases]

    inputs = [tensor for _, given in cases for tensor in given]
    check(function, *inputs, registers=registers, rtol=0, atol=0)


def random_convolution(rng):
    groups, inputs, outputs = rng.choice(
        [
            (1, rng.randint(1, 20), rng.randint(1, 140)),
            (rng.randint(2, 70), 1, rng.randint(1, 2)),
            (rng.randint(2, 5), rng.randint(2, 9), rng.choice([1, 4, 19, 70])),
        ]
    )
    kernel, stride, dilation = ([rng.randint(1, top) for _ in "hw"] for top in (3, 3, 2))
    padding = [rng.randint(0, 2) for _ in "hw"]
    size = [d * (k - 1) + rng.randint(1, 23) for k, d in zip(kernel, dilation, strict=True)]

    def call(x, weight, bias):
        return F.conv2d(x, weight, bias, stride, padding, dilation, groups).relu()

    return call, [
        whole_numbers(rng.randint(1, 2), groups * inputs, *size),
        whole_numbers(groups * outputs, inputs, *kernel),
        whole_numbers(groups * outputs),
    ]


def random_wide_window(rng):
    """Most of its taps lie in the padding."""
    inputs, outputs = rng.choice([64, 101]), rng.randint(1, 70)
    kernel, stride, dilation = ([rng.randint(1, top) for _ in "hw"] for top in (3, 2, 12))
    padding = [d * (k // 2) + rng.randint(0, 1) for k, d in zip(kernel, dilation, strict=True)]
    size = [rng.randint(1, 13) for _ in "hw"]
    image = whole_numbers(rng.randint(1, 2), inputs, *size)
    weight, bias = whole_numbers(outputs, inputs, *kernel), whole_numbers(outputs)
    return (lambda x: F.conv2d(x, weight, bias, stride, padding, dilation).relu()), [image]


def random_views(rng):
    """Transposes between reshapes, which often undo each other."""
    x = whole_numbers(*(rng.choice([1, 2, 3, 4, 6]) for _ in range(4)))
    state = rng.getrandbits(32)

    def call(x):
        local = random.Random(state)
        for _ in range(3):
            dim = local.randrange(3)
            x = x.permute(local.sample(range(4), 4))
            sizes = local.sample(x.shape[dim : dim + 2], 2)
            x = x.flatten(dim, dim + 1).transpose(dim, -1).unflatten(-1, sizes)
        return x

    return call, [x]


def random_matmul(rng):
    batch, m, k, n = rng.randint(1, 3), *(rng.choice([1, rng.randint(2, 150)]) for _ in "mkn")
    inputs = [whole_numbers(batch, m, k), whole_numbers(batch, k, n), whole_numbers(batch, m, 1)]
    return (lambda a, b, c: (a @ b) * c + 1), inputs


def random_reduction(rng):
    shape = [rng.choice([1, 3, rng.randint(2, 70)]) for _ in range(rng.randint(1, 3))]
    reduce, dim = rng.choice([torch.sum, torch.amax, torch.amin]), rng.randrange(len(shape))
    return (lambda x: reduce(x * x - x, dim) + 1), [whole_numbers(*shape)]


def random_graph(rng):
    """A chain of views and arithmetic in which earlier values are used again."""
    x = whole_numbers(*(rng.choice([1, 2, 6, 17, 32]) for _ in range(3)))
    state = rng.getrandbits(32)

    def call(x):
        local, values = random.Random(state), [x]
        for _ in range(10):
            y = values[-1]
            dim = local.randrange(3)
            other = local.choice([value for value in values if value.shape == y.shape])
            steps = [
                y + other,
                torch.maximum(y, -other),
                torch.where(y > other, y, 2),
                y.permute(local.sample(range(3), 3)),
                y.reshape(local.sample(y.shape, 3)),
                y - y.amax(dim, keepdim=True),
                y.narrow(dim, y.shape[dim] // 3, (y.shape[dim] + 1) // 2),
                F.pad(y, (1, 0, 0, 2)),
                torch.cat([y, other], dim),
                y.clamp(-3, 3) @ other.clamp(-3, 3).mT,
                y.flip(dim),
            ]
            values.append(local.choice(steps).clamp(-99, 99) if dim else local.choice(steps))
        return values[-1], local.choice(values)

    return call, [x]


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (random_convolution, 12),
        (random_wide_window, 8),
        (random_views, 24),
        (random_matmul, 12),
        (random_reduction, 24),
        (random_graph, 6),
    ],
)
@pytest.mark.parametrize(("seed", "registers"), [(0, (512, 32)), (1, (256, 16)), (2, (128, 32))])
def test_random_cases_equal_eager(make, count, seed, registers):
    torch.manual_seed(seed)
    rng = random.Random(seed)
    etymon.set_num_threads(seed + 1)
    check_all([make(rng) for _ in range(count)], registers)


def test_a_layer_on_a_transposed_input_keeps_one_copy_of_its_weights():
    weight, x = whole_numbers(40, 70), whole_numbers(3, 50, 40)

    def call(x):
        y = x.transpose(0, 1)
        # The last two factors repeat too, but not as whole matrices.
        return (
            y @ weight.expand(50, -1, -1),
            y @ x[0, :40, :3].expand(50, -1, -1),
            y @ x[0, :40, :1, None].permute(1, 0, 2).expand(50, -1, 7),
            y @ x[:2, :20, :5].reshape(1, 40, 5).repeat(1, 1, 50).reshape(50, 40, 5),
        )

    check(call, x, rtol=0, atol=0)
    lowered = etymon.capture(Wrapper(lambda x: call(x)[0]), (x,)).mlir("linalg")
    assert int(re.search(r"prepared_bytes = (\d+)", lowered)[1]) < 2 * weight.nbytes


def test_a_network_allocates_nothing_while_it_runs():
    def call(x, weight):
        y = F.conv2d(F.conv2d(x, weight, padding=1).relu(), weight, padding=2)
        return F.pad(x, (0, 3)), y.expand(5, -1, -1, -1)

    inputs = whole_numbers(1, 4, 9, 9), whole_numbers(4, 4, 3, 3)
    check(call, *inputs, rtol=0, atol=0)
    assert "malloc" not in etymon.capture(Wrapper(call), inputs).mlir("llvm")


def test_hundreds_of_parts_and_of_groups():
    def parts(x):
        return torch.cat([x[i % 3 :] + i for i in range(200)])

    def groups(x, weight):
        return F.conv2d(x, weight, padding=1, groups=256)

    image, weight = whole_numbers(1, 512, 5, 5), whole_numbers(512, 2, 3, 3)
    check_all([(parts, [whole_numbers(3, 4)]), (groups, [image, weight])], (256, 16))


@pytest.fixture(scope="module")
def product():
    torch.manual_seed(0)
    weight = whole_numbers(96, 80)
    program = etymon.capture(Wrapper(lambda x: (x @ weight).relu() @ weight.T), (weight.T + 0,))
    matrix = weight.numpy()
    return program, lambda x: np.maximum(x @ matrix, 0) @ matrix.T


def run_product(product, value):
    program, reference = product
    x = np.full((80, 96), value % 5, np.float32)
    return np.array_equal(program(x), reference(x))


def test_threads_may_call_one_program_at_once(product):
    etymon.set_num_threads(3)
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda value: run_product(product, value), range(300)))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_run_a_program(product):
    etymon.set_num_threads(2)
    program, reference = product
    x = np.ones((80, 96), np.float32)
    expected = reference(x)
    assert np.array_equal(program(x), expected)

    def child():
        raise SystemExit(0 if np.array_equal(program(x), expected) else 1)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_the_number_of_threads_is_checked():
    with pytest.raises(ValueError, match="1 to 1024"):
        etymon.set_num_threads(0)


def test_equal_layers_share_a_kernel_unless_debugging():
    torch.manual_seed(0)
    model = torch.nn.Sequential(*(torch.nn.Linear(8, 8) for _ in range(4)))
    x = torch.randn(3, 8)
    shared, debug = (etymon.capture(model, (x,), debug=flag) for flag in (False, True))
    assert shared.mlir("linalg").count('"reduction"') == 1
    assert debug.mlir("linalg").count('"reduction"') == 4
    assert "di_subprogram" in debug.mlir("llvm")
    assert torch.equal(shared(x), debug(x))


def test_the_code_does_not_depend_on_the_values_of_weights():
    x = torch.randn(3, 8)
    first, second = (etymon.capture(torch.nn.Linear(8, 8), (x,)) for _ in range(2))
    assert not torch.equal(first(x), second(x))
    assert first.mlir("llvm") == second.mlir("llvm")
