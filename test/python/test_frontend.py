"""What capture takes, and what it leaves behind."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn
from torch.export import Dim

import etymon
from against_eager import Wrapper, check
from etymon import _frontend

X = torch.linspace(-1, 1, 6).reshape(2, 3)


def hooks(model):
    return [
        (list(module._forward_pre_hooks), list(module._forward_hooks)) for module in model.modules()
    ]


def test_capture_leaves_the_model_unchanged():
    model = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3)).eval()
    model.register_forward_hook(lambda module, arguments, result: result + 1)
    before, state, expected = hooks(model), copy.deepcopy(model.state_dict()), model(X)
    etymon.capture(model, (X,))
    assert hooks(model) == before
    assert not model._forward_hooks_always_called
    assert not model.training
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)
    assert torch.equal(model(X), expected)


@pytest.mark.parametrize("exception", [ValueError, KeyboardInterrupt])
def test_a_failed_capture_leaves_nothing_behind(exception, place):
    def fail(x):
        raise exception("stop")

    def work(x):
        return x.sin()

    model = Wrapper(fail)
    with pytest.raises(etymon.EtymonError if exception is ValueError else exception, match="stop"):
        etymon.capture(model, (X,))
    assert hooks(model) == [([], [])]
    assert torch._C._len_torch_function_stack() == 0
    assert not torch.fx.traceback.has_preserved_node_meta()
    (op,) = check(work, X).ops
    assert str(op.origins[0].source) == place(work, "x.sin()")


def test_capture_leaves_an_exported_program_unchanged():
    exported = torch.export.export(nn.Sequential(nn.Linear(3, 3)), (X,))

    def describe():
        return str(exported), [sorted(node.meta) for node in exported.graph.nodes]

    before = describe()
    etymon.capture(exported)
    assert describe() == before


def test_weights_are_copied():
    model = nn.Linear(3, 3)
    expected = model(X)
    program = etymon.capture(model, (X,))
    nn.init.zeros_(model.weight)
    torch.testing.assert_close(program(X), expected)


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(3, 3, bias=False)
        self.second = nn.Linear(3, 3, bias=False)
        self.second.weight = self.first.weight
        self.register_buffer("kept", torch.randn(3))
        self.register_buffer("transient", torch.randn(3, 2).T, persistent=False)
        self.register_buffer("mask", torch.tensor([True, False, True]))
        self.plain = torch.randn(1).expand(3)

    def forward(self, x):
        y = self.second(self.first(x)) * self.kept + self.transient
        return torch.where(self.mask, y, self.plain) - torch.tensor([1.0, 2.0, 3.0])


def test_tied_weights_buffers_and_constant_tensors(tmp_path):
    model = Stateful()
    program = etymon.capture(model, (X,))
    program.save(tmp_path / "stateful.mlir")
    for each in (program, etymon.load(tmp_path / "stateful.mlir")):
        torch.testing.assert_close(each(X), model(X))
    state = {o.target for op in program.ops for o in op.origins if o.kind == "parameter"}
    assert {"kept", "transient", "mask", "plain"} <= state
    assert state & {"first.weight", "second.weight"}


def test_two_weights_whose_names_differ_only_in_punctuation(tmp_path):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            for value, name in enumerate(["a b", "a_b", "a-b"]):
                self.register_buffer(name, torch.arange(3.0) + value)

        def forward(self, x):
            return [x * buffer for buffer in self.buffers()]

    etymon.capture(Model(), (X,)).save(tmp_path / "names.mlirbc")
    torch.testing.assert_close(etymon.load(tmp_path / "names.mlirbc")(X), Model()(X))


class Batched(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 2)

    def forward(self, x):
        return self.linear(x).reshape(x.shape[0] * 2).sin()


@pytest.fixture(scope="module")
def batched():
    model = Batched()
    return model, torch.export.export(model, (X,), dynamic_shapes=({0: Dim("batch", max=8)},))


def test_dynamic_shapes_are_fixed_by_the_examples(batched, place):
    (model, exported), x = batched, torch.ones(5, 3)
    program = etymon.capture(exported, (x,))
    torch.testing.assert_close(program(x), model(x))
    (origin,) = [op.origins[0] for op in program.ops if op.name == "tosa.matmul"]
    assert origin.module_stack == (
        ("", f"{__name__}.Batched"),
        ("linear", "torch.nn.modules.linear.Linear"),
    )
    assert str(origin.source) == place(Batched, "self.linear(x)")
    assert origin.call == 0


def test_examples_must_fit_the_exported_program(batched):
    with pytest.raises(etymon.EtymonError):
        etymon.capture(batched[1], (torch.ones(2, 4),))


def test_dynamic_shapes_need_no_examples(batched, command):
    torch.export.save(batched[1], "m.pt2")
    assert command("diverge", "m.pt2").status == 0
    assert "varies; give inputs with --input" in command("profile", "m.pt2").err
    assert command("capture", "m.pt2", "-o", "m.mlir").status == 0
    torch.testing.assert_close(
        etymon.load("m.mlir")(torch.ones(5, 3)), batched[0](torch.ones(5, 3))
    )


def test_a_dynamic_number_keeps_its_example_as_does_a_size_with_one_value():
    def export(function, shapes):
        return torch.export.export(Wrapper(function), (X, 4), dynamic_shapes={"inputs": shapes})

    program = etymon.capture(export(torch.mul, (None, Dim.DYNAMIC)))
    torch.testing.assert_close(program(X, 4), X * 4)
    with pytest.raises(etymon.EtymonError, match="4"):
        program(X, 5)
    exported = export(lambda x, n: x + torch.ones(2, 3) * n, ({1: Dim.AUTO}, None))
    torch.testing.assert_close(etymon.capture(exported)(X, 4), X + 4)


def test_the_module_of_an_exported_program_keeps_its_lines(place):
    model = Batched()
    program = etymon.capture(torch.export.export(model, (X,)).module(), (X,))
    torch.testing.assert_close(program(X), model(X))
    assert str(program.ops[-1].origins[0].source) == place(Batched, ".sin()")


def test_no_grad_inside_forward():
    def function(x):
        with torch.no_grad():
            scale = x.abs().amax()
        return x / scale

    assert "tosa.abs" in [op.name for op in check(function, X).ops]


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
def test_capture_without_gradients(context):
    model = nn.Linear(3, 2)
    with context():
        torch.testing.assert_close(etymon.capture(model, (X,))(X), model(X))


def test_a_model_that_calls_itself(place):
    class Recursive(nn.Module):
        def forward(self, x, depth=1):
            y = self(x, depth - 1) if depth else x
            return y.sin()

    program = etymon.capture(Recursive(), (X,))
    assert [len(op.origins[0].frames) for op in program.ops] == [2, 1]
    assert {str(op.origins[0].source) for op in program.ops} == {place(Recursive, "y.sin()")}


def test_a_model_whose_source_is_not_in_a_file():
    scope = {}
    exec(compile("def function(x):\n    return x.sin()", "<cell>", "exec"), scope)
    (op,) = check(scope["function"], X).ops
    assert op.origins[0].source == etymon.Frame("<cell>", 2, "function", None)


def test_a_source_line_that_looks_like_a_frame_adds_none():
    def function(x):
        return x.sin()  # File "other.py", line 1, in f

    (op,) = check(function, X).ops
    assert [frame.function for frame in op.origins[0].frames] == ["forward", "function"]


def test_a_debug_program_gives_the_same_result():
    model = nn.Sequential(nn.Linear(3, 3), nn.Tanh(), nn.Linear(3, 3), nn.Tanh())
    torch.testing.assert_close(etymon.capture(model, (X,), debug=True)(X), model(X))


def test_one_tensor_as_the_example_of_two_inputs():
    program = etymon.capture(Wrapper(lambda a, b: a - 2 * b), (X, X))
    torch.testing.assert_close(program(X, X + 1), X - 2 * (X + 1))


def test_an_assertion_without_a_message_is_kept(place):
    def function(x):
        torch._assert_async(x.sum() > 0)
        return x + 1

    program = check(function, X + 1)
    with pytest.raises(etymon.EtymonError, match=f"{place(function, '_assert')}: an assertion"):
        program(X - 1)


def test_the_branches_of_cond_may_use_weights():
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.a, self.b = nn.Linear(3, 3), nn.Sequential(nn.Linear(3, 3))

        def forward(self, x):
            return torch.cond(x.sum() > 0, lambda x: self.a(x), lambda x: self.b(x), (x,))

    model = Model()
    exported, _ = _frontend.export(model, (X,), None)
    assert not exported.constants
    for x in (X + 1, X - 1):
        torch.testing.assert_close(exported.module()(x), model.a(x) if x.sum() > 0 else model.b(x))


def test_threads_may_trace_at_once(tmp_path):
    model = nn.Sequential(nn.Linear(3, 3), nn.Tanh())
    torch.export.save(torch.export.export(model, (X,)), tmp_path / "m.pt2")
    jobs = [
        lambda: etymon.capture(model, (X,)),
        lambda: etymon.capture(model, (X,)),
        lambda: etymon.load(tmp_path / "m.pt2"),
        lambda: etymon.diverge(model, (X,)).program,
        lambda: torch.compile(model, backend="etymon"),
    ]
    barrier = threading.Barrier(len(jobs))

    @torch.no_grad()
    def work(job):
        barrier.wait(60)
        return job()(X)

    with ThreadPoolExecutor(len(jobs)) as pool:
        results = list(pool.map(work, jobs))
    torch.compiler.reset()
    torch.testing.assert_close(results, [model(X)] * len(jobs))


def test_another_thread_may_run_the_model_during_its_capture():
    results = []

    class Pause(nn.Module):
        def forward(self, x):
            if threading.current_thread() is threading.main_thread():
                pool.submit(lambda: results.append(model(X))).result()
            return x

    model = nn.Sequential(nn.Linear(3, 3), Pause(), nn.BatchNorm1d(3)).eval()
    with ThreadPoolExecutor(1) as pool:
        expected = pool.submit(model, X).result()
        program = etymon.capture(model, (X,))
    assert [type(result) for result in results] == [torch.Tensor]
    torch.testing.assert_close([program(X), *results], [expected] * 2)
    origins = {origin for op in program.ops for origin in op.origins if origin.kind == "fx"}
    assert {(origin.module, origin.call) for origin in origins} == {("0", 0), ("2", 0)}
