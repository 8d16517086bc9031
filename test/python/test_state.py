"""Models that change their buffers, and TOSA's variables."""

import copy
import json
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

import etymon


class Counter(nn.Module):
    def __init__(self, dtype=torch.float32):
        super().__init__()
        self.register_buffer("n", torch.zeros((), dtype=dtype))

    def forward(self, x):
        self.n += 1
        return x * self.n


class Attention(nn.Module):
    def __init__(self, update="index_copy", dtype=torch.float32):
        super().__init__()
        self.project = nn.Linear(32, 32, dtype=dtype)
        self.update = update
        self.register_buffer("cache", torch.zeros(2, 40, 32, dtype=dtype))

    def forward(self, x, position):
        k = self.project(x)
        if self.update == "index_copy":
            self.cache.index_copy_(1, position, k)
        elif self.update == "subscript":
            self.cache[:, position] = k
        else:
            self.cache.scatter_(1, position.view(1, -1, 1).expand_as(k), k)
        return (x @ self.cache.transpose(1, 2)).softmax(-1) @ self.cache


class Stateful(nn.Module):
    def __init__(self, function, **buffers):
        super().__init__()
        self.function = function
        for name, value in buffers.items():
            self.register_buffer(name, value)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def make_steps(count, dtype=torch.float32):
    torch.manual_seed(0)
    return [(torch.randn(2, 1, 32, dtype=dtype), torch.tensor([step])) for step in range(count)]


def check_steps(model, calls, program=None, **tolerances):
    """Each result, and the state after it, is that of a copy of the model in eager."""
    program = program or etymon.capture(model, calls[0])
    eager = copy.deepcopy(model)
    for call in calls:
        with torch.no_grad():
            expected = copy.deepcopy(eager(*call))
        torch.testing.assert_close(program(*call), expected, **tolerances)
        assert program.state
        for name, value in program.state.items():
            torch.testing.assert_close(value, eager.get_buffer(name), **tolerances)
    return program


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64, torch.uint8, torch.bfloat16])
def test_a_counter_counts_until_it_is_reset(dtype):
    model, x = Counter(dtype), torch.tensor([2.0])
    program = etymon.capture(model, (x,))
    assert [program(x).item() for _ in range(3)] == [2, 4, 6]
    torch.testing.assert_close(program.state, {"n": torch.tensor(3, dtype=dtype)})
    program.reset()
    assert program(x).item() == 2
    assert model.n == 0


@pytest.mark.parametrize("update", ["index_copy", "subscript", "scatter"])
def test_a_cache_is_updated_in_place(update):
    program = check_steps(Attention(update), make_steps(5))
    assert "etymon.in_place" in program.mlir("linalg")


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_cache_of_16_bits(dtype):
    check_steps(Attention(dtype=dtype), make_steps(3, dtype), atol=0.02, rtol=0.02)


@pytest.mark.parametrize(
    ("norm", "shape"),
    [(nn.BatchNorm1d(3), (4, 3)), (nn.BatchNorm2d(3, momentum=0.3), (2, 3, 4, 5))],
)
def test_a_batch_norm_in_training_keeps_its_statistics(norm, shape):
    torch.manual_seed(0)
    program = check_steps(norm, [(torch.randn(shape) + step,) for step in range(3)])
    assert set(program.state) == {"running_mean", "running_var", "num_batches_tracked"}


def swap(self, x):
    old = self.a.clone()
    self.a.copy_(self.b)
    self.b.copy_(old)
    return x + self.a


def read_old_rows(self, x):
    old = self.a * 2
    self.a[torch.tensor([1])] = x[:1]
    return old + self.a


def give_old_state(self, x):
    old = self.a.clone()
    self.a[torch.tensor([2])] = self.a[:1] + x[:1]
    return old, self.a


def shift(self, x):
    self.a.copy_(torch.cat([self.a[1:], x[:1] + self.a[:1]]))
    return self.a.sum()


def write_twice(self, x):
    self.a[torch.tensor([0])] = x[:1] + self.a[3:]
    middle = self.a.sum()
    self.a[torch.tensor([3])] = x[1:2] * middle
    self.b.copy_(self.a + 1)
    return middle


def give_nothing(self, x):
    self.a.mul_(x)


def set_flags(self, x):
    self.flags[torch.tensor([1])] = ~self.flags[1:2]
    self.b.zero_()
    return torch.where(self.flags, x, -x)


@pytest.mark.parametrize(
    "function", [swap, read_old_rows, give_old_state, shift, write_twice, give_nothing, set_flags]
)
def test_no_value_is_overwritten_while_it_is_needed(function):
    torch.manual_seed(0)
    flags = torch.tensor([True, False, True, False])
    model = Stateful(function, a=torch.randn(4), b=torch.randn(4), flags=flags)
    check_steps(model, [(torch.randn(4),) for _ in range(3)])


def test_a_tensor_that_is_both_a_buffer_and_an_attribute_of_a_plain_object():
    class Holder:
        total = torch.ones(2)

    def add(self, x):
        return Holder.total.add_(x) * 2

    program = etymon.capture(Stateful(add, total=Holder.total), (torch.ones(2),))
    assert [program(torch.ones(2))[0].item() for _ in range(2)] == [4, 6]
    assert list(program.state) == ["total"]


def test_a_fork_goes_its_own_way():
    x = torch.ones(1)
    program = etymon.capture(Counter(), (x,))
    program(x)
    fork = program.fork()
    assert [fork(x).item(), fork(x).item(), program(x).item()] == [2, 3, 2]
    fork.reset()
    assert [fork(x).item(), program(x).item()] == [1, 3]


def test_the_state_can_be_put_back():
    x = torch.ones(1)
    program = etymon.capture(Counter(), (x,))
    program(x)
    saved = program.state
    program(x)
    program.load_state(saved)
    assert program(x).item() == 2
    for values, message in [
        ({}, "the state 'n' is missing"),
        (saved | {"m": x}, "no state named 'm'"),
        ({"n": x}, r"state 'n' must have shape \[\], but has \[1\]"),
        ({"n": torch.tensor(1)}, "state 'n' must have dtype float32, but has int64"),
    ]:
        with pytest.raises(etymon.EtymonError, match=message):
            program.load_state(values)
    assert program(x).item() == 3


def test_a_program_without_state_has_the_same_methods():
    program = etymon.capture(nn.ReLU(), (torch.ones(1),))
    program.reset()
    assert program.fork().state == {}


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc", ".tosa"])
def test_a_file_keeps_the_captured_state(suffix, tmp_path):
    model, calls = Attention(), make_steps(3)
    model.cache.normal_()
    program = etymon.capture(model, calls[0])
    program(*calls[2])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program.save(tmp_path / f"model{suffix}", narrow_int64=suffix == ".tosa")
    loaded = etymon.load(tmp_path / f"model{suffix}")
    narrow = torch.int32 if suffix == ".tosa" else torch.int64
    for x, position in calls:
        with torch.no_grad():
            torch.testing.assert_close(loaded(x, position.to(narrow)), model(x, position))


def test_a_file_warns_of_a_variable_that_tosa_does_not_list(tmp_path):
    program = etymon.capture(Counter(torch.int32), (torch.ones(1),))
    with pytest.warns(UserWarning, match="the variable 'n' is of 'i32', and TOSA 1.0 lists only"):
        program.save(tmp_path / "model.tosa")
    loaded = etymon.load(tmp_path / "model.tosa")
    assert [loaded(torch.ones(1)).item() for _ in range(2)] == [1, 2]


def test_an_int64_counter_is_not_narrowed_unasked(tmp_path):
    program = etymon.capture(Counter(torch.int64), (torch.ones(1),))
    with pytest.raises(etymon.UnsupportedOpError, match=r"TOSA 1\.0 has no int64"):
        program.save(tmp_path / "model.tosa")


def test_threads_take_turns_at_one_state():
    model = Stateful(lambda self, x: self.a.add_(x).amin() == self.a.amax(), a=torch.zeros(100_000))
    x = torch.ones(1)
    program = etymon.capture(model, (x,))
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: program(x), range(400)))
    assert (program.state["a"] == 400).all()


def test_a_refused_call_leaves_the_state():
    def add(self, x):
        x.add_(self.a.add_(1))

    program = etymon.capture(Stateful(add, a=torch.zeros(2)), (torch.ones(2),))
    frozen = np.ones(2, np.float32)
    frozen.flags.writeable = False
    for wrong in (torch.ones(3), frozen):
        with pytest.raises(etymon.EtymonError):
            program(wrong)
    assert not program.state["a"].any()


def test_a_call_that_fails_midway_needs_a_reset(place):
    model, calls = Attention(), make_steps(2)
    program = etymon.capture(model, calls[0])
    fork = program.fork()
    with pytest.raises(etymon.EtymonError, match="an index is out of range") as caught:
        program(calls[0][0], torch.tensor([40]))
    assert place(Attention, "index_copy_(") in str(caught.value)
    for broken in (program, program.fork()):
        with pytest.raises(etymon.EtymonError, match=r"call reset\(\) first"):
            broken(*calls[0])
    check_steps(model, calls, fork)
    program.reset()
    check_steps(model, calls, program)


def load_text(tmp_path, text):
    (tmp_path / "foreign.mlir").write_text(text)
    return etymon.load(tmp_path / "foreign.mlir")


def test_a_variable_of_another_tool(tmp_path):
    program = load_text(
        tmp_path,
        """
        tosa.variable @n = dense<0.0> : tensor<1xf32>
        func.func @main() -> tensor<1xf32> {
          %one = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
          %old = tosa.variable_read @n : tensor<1xf32>
          %new = tosa.add %old, %one : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
          tosa.variable_write @n, %new : tensor<1xf32>
          %again = tosa.variable_read @n : tensor<1xf32>
          return %again : tensor<1xf32>
        }""",
    )
    assert [program().item() for _ in range(2)] == [1, 2]
    assert [each.item() for each in program.values(program.ops[-1:]).values()] == [3]
    assert program.state == {"n": [2]}


def test_variables_in_branches_and_loops(tmp_path):
    """Each round doubles the total until it passes 10, and then adds one."""
    program = load_text(
        tmp_path,
        """
        !t = tensor<i32>
        tosa.variable @total = dense<1> : !t
        tosa.variable @rounds : !t
        func.func @main(%count: !t) -> !t {
          %one = "tosa.const"() <{values = dense<1> : !t}> : () -> !t
          %ten = "tosa.const"() <{values = dense<10> : !t}> : () -> !t
          %left = "tosa.while_loop"(%count) ({
          ^bb0(%n: !t):
            %goes = tosa.greater_equal %n, %one : (!t, !t) -> tensor<i1>
            tosa.yield %goes : tensor<i1>
          }, {
          ^bb0(%n: !t):
            %old = tosa.variable_read @total : !t
            %large = tosa.greater %old, %ten : (!t, !t) -> tensor<i1>
            "tosa.cond_if"(%large) ({
              %new = tosa.add %old, %one : (!t, !t) -> !t
              tosa.variable_write @total, %new : !t
              "tosa.yield"() : () -> ()
            }, {
              %new = tosa.add %old, %old : (!t, !t) -> !t
              tosa.variable_write @total, %new : !t
              tosa.variable_write @rounds, %n : !t
              "tosa.yield"() : () -> ()
            }) : (tensor<i1>) -> ()
            %next = tosa.sub %n, %one : (!t, !t) -> !t
            tosa.yield %next : !t
          }) : (!t) -> !t
          %total = tosa.variable_read @total : !t
          return %total : !t
        }""",
    )
    assert [program(np.int32(count)).item() for count in (0, 3, 3)] == [1, 8, 18]
    assert program.state == {"total": 18, "rounds": 3}


def test_the_tools_see_the_state_and_leave_it(place, tmp_path):
    model, calls = Attention(), make_steps(2)
    program = etymon.capture(model, calls[0])
    program(*calls[0])
    before, line = program.state, place(Attention, "index_copy_(")
    (scatter,) = (op for op in program.find(line=line) if op.name == "tosa.scatter")
    assert "tosa.variable_write" in [op.name for op in program.find(line=line)]
    (seen,) = program.values([scatter], *calls[1]).values()
    assert seen[:, :2].all() and not seen[:, 2:].any()
    profile = program.profile(*calls[1])
    assert line in profile.by_line()
    divergence = etymon.diverge(model, calls=calls, program=program)
    assert divergence.ok
    program.report(tmp_path / "report.html", profile=profile, divergence=divergence)
    assert "tosa.variable_write" in (tmp_path / "report.html").read_text()
    torch.testing.assert_close(program.state, before)


def test_diverge_names_a_write_that_is_missing(place, tmp_path):
    model, calls = Attention(), make_steps(2)
    lines = etymon.capture(model, calls[0]).mlir().splitlines()
    faulty = load_text(tmp_path, "\n".join(x for x in lines if "tosa.variable_write" not in x))
    result = etymon.diverge(model, calls=calls, program=faulty)
    assert result.first.step == 0
    assert str(result.first.origin.source) == place(Attention, "index_copy_(")
    assert result.save_reproducer(tmp_path / "case")


def test_diverge_names_a_wrong_first_state():
    model, calls = Attention(), make_steps(1)
    program = etymon.capture(model, calls[0])
    model.cache.fill_(1)
    assert etymon.diverge(model, calls[0], program=program).first.origin.target == "cache"


SCRIPT = """
import torch
class Sum(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.full((2,), 2.5))
    def forward(self, x):
        self.total.sub_(x)
        return self.total.log()
def build():
    return Sum(), (torch.ones(2),)
def calls():
    return [(torch.ones(2),), (torch.full((2,), 2.0),)]
"""


def test_the_commands(command, tmp_path):
    (tmp_path / "summing.py").write_text(SCRIPT)
    found = command("diverge", "summing.py:build", "--steps", 5, "--reproducer", "case")
    assert found.status == 1 and "in call 2" in found.out and "summing.py:9" in found.out
    assert "in call 1" in command("diverge", "summing.py:build", "--calls", "summing.py:calls").out
    clean = command("diverge", "summing.py:build", "--steps", 2, "--passes", "cse", "--json")
    assert json.loads(clean.out)["steps"] == 2 and clean.status == 0
    assert command("capture", "summing.py:build", "-o", "sum.mlir").status == 0
    assert "variable_write" in command("why", "sum.mlir", "--line", "summing.py:8").out
    assert command("profile", "sum.mlir", "--calls", 2).status == 0
