"""torch.compile's backend against eager: shapes, numbers, memory, weights and modes."""

import copy
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn, randn
from torch.nn import functional

import etymon
from compiled import check, compare, fresh_dynamo, observe, running_max  # noqa: F401
from etymon._dynamo import backend, store


def make_net():
    return nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 4)).eval()


def test_torch_finds_the_backend_without_an_import():
    script = "import torch; print(torch.compile(lambda x: x + 1, backend='etymon')(torch.ones(1)))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "tensor([2.])\n", done.stderr
    assert "etymon" not in done.stderr


@pytest.mark.parametrize("dynamic", [None, True, False])
def test_each_new_shape_compiles_once(dynamic):
    def function(x):
        return x.view(x.shape[0] * 2, -1).sum(1) / math.sqrt(x.shape[0]), x.shape[0] + 1

    outcome = check(function, *((randn(n, 4),) for n in (2, 3, 5, 3, 5, 2)), dynamic=dynamic)
    # Once sizes are symbols, Dynamo may use the later graph for the first shape too.
    assert len(outcome.programs) in ((3, 4) if dynamic is None else (3,))


def test_the_layouts_that_were_used_last_are_kept(monkeypatch):
    """A tensor with gaps needs a trace for each of its shapes."""
    monkeypatch.setattr(store, "MAX_PLANS", 2)
    compiled = torch.compile(lambda x: x.sin(), backend="etymon", dynamic=True)
    traces = count_traces(monkeypatch)
    for size in (5, 3, 5, 4, 5, 3):
        x = randn(size, 2)[:, 0]
        torch.testing.assert_close(compiled(x), x.sin())
    assert [trace[1][0].numel() for trace in traces] == [5, 3, 4, 3]


def test_a_session_lists_a_program_for_each_shape():
    outcome = check(lambda x: x.sin(), *((randn(n),) for n in (2, 4, 2)), dynamic=True)
    assert [x.ops[-1].type for x in outcome.programs] == ["tensor<2xf32>", "tensor<4xf32>"]


def test_numbers_in_arithmetic_do_not_compile_anew():
    calls = [(randn(3), 0.5 + step, step + 2) for step in range(6)]
    outcome = check(lambda x, scale, step: (1 - scale) * x + step, *calls)
    assert len(outcome.programs) == 2


def test_numbers_at_the_ends_of_their_range():
    values = (2.0, 3.0, 1e300, 1e-300, 0.0, math.nan, 2, 2**62)
    compare(lambda x, k: (x * k, x / k), *((randn(3), k) for k in values))


def test_other_numbers_are_constants():
    def function(x, ids, count, limit):
        return x[:count].clamp(max=limit), ids * count, ids * limit

    values = [(2, 0.5), (3, 0.25), (4, -1.5), (4, math.inf)]
    check(function, *((randn(5), torch.arange(1, 4), *pair) for pair in values))


def write_then_read(x, y):
    x.mul_(2)
    x[0] = y[1]
    return x + y


def swap(x, y):
    old = x.clone()
    x.copy_(y)
    y.copy_(old)
    return x * 2


def views_of_one_result(x, y):
    z = x + y
    return z, z.t(), z[1], z


def view_across_an_eager_op(x, y):
    z = (x + y).t()
    return running_max(z[1:]) * z[:-1], z


MEMORY = {
    "writes": write_then_read,
    "swap": swap,
    "returns what it wrote": lambda x, y: x.add_(y),
    "view of what it wrote": lambda x, y: x.add_(y)[1:],
    "view of an input": lambda x, y: (x.t()[1:], y + 1),
    "views of one result": views_of_one_result,
    "equal results": lambda x, y: (x + y, x + y, x.clone()),
    "transposed result": lambda x, y: (x * y).t(),
    "expanded result": lambda x, y: (x * y).expand(2, 3, 4),
    "pieces": lambda x, y: (x - y).split(2, dim=1),
    "out": lambda x, y: torch.add(y, 1, out=x) * 2,
}


@pytest.mark.parametrize("name", MEMORY)
def test_writes_aliasing_and_strides(name):
    check(MEMORY[name], (randn(3, 4), randn(3, 4)), (randn(4, 3).t(), randn(5, 8)[2:, ::2]))


def test_a_view_crosses_an_eager_op():
    assert len(compare(view_across_an_eager_op, (randn(3, 4), randn(3, 4))).programs) == 2


def test_rows_of_a_batch_share_a_program():
    assert len(check(lambda x: x.exp(), *((row,) for row in randn(3, 4))).programs) == 1


def test_an_op_that_reads_storage_sees_the_layout_of_eager():
    def function(x):
        y = (x + 1).t()
        return y[1:].as_strided((2, 2), (1, 2), 0) * 2, x.as_strided((3,), (2,), 1) + 1

    assert compare(function, *((matrix,) for matrix in randn(2, 3, 4))).programs


def test_a_written_input_that_overlaps_another_runs_in_eager():
    base, other = randn(8, 4), randn(3, 4)
    calls = [(base[:3], other), (base[:3], base[4:7]), (base[:3], base[1:4])]
    outcome = compare(write_then_read, *calls)
    assert len(outcome.programs) == 1
    assert ["overlaps another" in warning for warning in outcome.warnings] == [True]


def test_channels_last_is_kept():
    model = nn.Sequential(nn.Conv2d(4, 4, 3), nn.GroupNorm(2, 4), nn.ReLU())
    image = randn(2, 4, 6, 6).contiguous(memory_format=torch.channels_last)
    check(model.to(memory_format=torch.channels_last), (image,))


def test_attention_has_the_strides_of_eager():
    def function(x):
        q = x.view(2, 5, 3, 4).transpose(1, 2)
        y = functional.scaled_dot_product_attention(q, q, q)
        return y.transpose(1, 2).view(2, 5, 12) + 1

    check(function, (randn(2, 5, 12),))


def make_masks():
    padding = torch.tensor([[False] * 3, [False, False, True]])
    causal = torch.ones(3, 3).triu(1).bool()
    return [(None, None), (None, padding), (causal, padding)]


@pytest.mark.parametrize(("activation", "norm_first"), [("relu", False), ("gelu", True)])
def test_the_fast_path_of_an_encoder_layer(activation, norm_first):
    layer = nn.TransformerEncoderLayer(8, 2, 16, 0, activation, 0.1, True, norm_first).eval()
    for parameter in layer.parameters():
        parameter.normal_(std=0.5)
    outcome = check(layer, *((randn(2, 3, 8), *masks) for masks in make_masks()))
    assert "_transformer_encoder_layer_fwd" in outcome.results[0].graph_source


def test_the_fast_path_of_attention():
    layer = nn.MultiheadAttention(8, 2, batch_first=True).eval()
    layer.in_proj_bias.normal_()

    def function(x, mask):
        weights = (layer.in_proj_weight, layer.in_proj_bias, *layer.out_proj.parameters())
        return [
            torch._native_multi_head_attention(x, x, x, 8, 2, *weights, mask, True, average, 1)
            for average in (True, False)
        ], layer(x, x, x, need_weights=False)[0]

    check(function, (randn(2, 3, 8), make_masks()[1][1]))


def test_a_cache_may_start_empty():
    check(lambda x: torch.cat([torch.tensor([]), x.sin()], -2) * 2, (randn(2, 3),))


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)
        self.register_buffer("total", torch.zeros(2, 4))

    def forward(self, x):
        self.total += self.layer(x)
        return self.total * 2


def test_a_buffer_is_updated():
    assert len(check(Counter(), *((randn(2, 4),) for _ in range(3))).programs) == 1


def test_batch_norm_in_training_mode_updates_its_statistics():
    assert compare(make_net().train(), (randn(5, 8),), (randn(5, 8),)).programs


UPDATES = {
    "in place": lambda net: net[0].weight.mul_(2),
    "through data": lambda net: net[3].weight.data[3, 15:].add_(1),
    "through numpy": lambda net: net[3].bias.detach().numpy().fill(3),
    "new data": lambda net: setattr(net[0].weight, "data", randn(16, 8)),
    "new parameter": lambda net: setattr(net[0], "bias", nn.Parameter(randn(16))),
    "buffer": lambda net: net[1].running_var.add_(1),
    "state dict": lambda net: net.load_state_dict(make_net().state_dict()),
    "swap": lambda net: torch.utils.swap_tensors(net[0].bias, nn.Parameter(randn(16))),
}


def test_updated_weights_are_seen_without_compiling_again():
    net, x = make_net(), randn(2, 8)
    compiled = torch.compile(net, backend="etymon")

    def run():
        last = compiled(x)
        for name, update in UPDATES.items():
            update(net)
            assert not torch.allclose(net(x), last), name
            last = compiled(x)
            torch.testing.assert_close(last, net(x), msg=name)

    outcome = observe(run)
    assert (len(outcome.programs), outcome.warnings) == (1, [])
    torch.testing.assert_close(outcome.programs[0](x), net(x))


class Buffers(nn.Module):
    def __init__(self, shape):
        super().__init__()
        for name in ("bool", "uint8", "int8", "int32", "int64", "float16", "bfloat16", "float32"):
            self.register_buffer(f"{name}_zeros", torch.zeros(shape, dtype=getattr(torch, name)))

    def forward(self, x):
        return [(x * b, x + b.t().flatten()[-1], x - b.sum()) for b in self._buffers.values()]


@pytest.mark.parametrize("shape", [(), (1,), (3,)])
def test_no_value_of_a_weight_is_compiled_in(shape):
    model, x = Buffers(shape), randn(3)
    compiled = torch.compile(model, backend="etymon")

    def run():
        for value in (0, 1, 2):
            for buffer in model.buffers():
                buffer.data.fill_(value)
            torch.testing.assert_close(compiled(x), model(x))

    outcome = observe(run)
    assert (len(outcome.programs), outcome.warnings) == (1, [])


def test_one_changed_element_of_a_large_weight_is_seen():
    layer, x = nn.Linear(601, 499), torch.ones(601)
    compiled = torch.compile(layer, backend="etymon")
    for index in (0, 2**16 - 1, 2**16, 2**17 + 5, -1):
        before = compiled(x)
        layer.weight.data.view(-1)[index] += 100
        assert round((compiled(x) - before).sum().item()) == 100


def test_weights_that_do_not_fit_are_refused():
    core = etymon.capture(nn.Linear(2, 2), (randn(2),))._core
    with pytest.raises(etymon.EtymonError, match="weight 'bias' must have 8 bytes, but has 12"):
        core.run_with([("bias", randn(3))], [randn(2)], [randn(2)])
    with pytest.raises(etymon.EtymonError, match="no weight 'scale'"):
        core.run_with([("scale", randn(2))], [randn(2)], [randn(2)])


def test_a_fault_in_new_weights_does_not_linger():
    class Lookup(nn.Module):
        def __init__(self):
            super().__init__()
            self.table = nn.Embedding(4, 2)
            self.register_buffer("ids", torch.tensor([0, 3]))

        def forward(self, x):
            return self.table(self.ids) + x

    model, x = Lookup(), randn(2, 2)
    compiled = torch.compile(model, backend="etymon")
    compiled(x)
    model.ids[0] = 9
    for _ in range(2):
        with pytest.raises(etymon.EtymonError, match=r"calls\.py:\d+: an index is out of range"):
            compiled(x)
    model.ids[0] = 1
    torch.testing.assert_close(compiled(x), model(x))


def test_threads_with_their_own_weights_and_shapes():
    first = make_net()
    nets = [first, copy.deepcopy(first), make_net(), make_net()]
    compiled = [torch.compile(net, backend="etymon", dynamic=True) for net in nets]

    @torch.no_grad()
    def work(index):
        for step in range(30):
            x = randn(2 + step % 2, 8)
            torch.testing.assert_close(compiled[index](x), nets[index](x))

    with ThreadPoolExecutor(len(nets)) as pool:
        outcome = observe(lambda: list(pool.map(work, range(len(nets)))))
    assert outcome.programs
    assert not outcome.warnings


def test_inference_mode():
    with torch.inference_mode():
        check(Counter(), (randn(2, 4),), (randn(2, 4),))
        check(write_then_read, (randn(3, 4), randn(3, 4)))


@pytest.mark.parametrize("inside", [False, True])
def test_autocast(inside):
    def function(x, y):
        with torch.autocast(
            "cpu", torch.bfloat16, enabled=inside or torch.is_autocast_enabled("cpu")
        ):
            return x @ y

    # Small integers, whose products and sums bfloat16 holds exactly.
    x, y = torch.randint(-3, 4, (2, 4, 4)).float()
    with torch.autocast("cpu", torch.bfloat16, enabled=not inside):
        (program,) = check(function, (x, y)).programs
    assert program.ops[-1].type == "tensor<4x4xbf16>"


def test_a_graph_without_inputs_or_with_constants():
    check(lambda: torch.arange(4) * torch.tensor([1.0, 2.0, 3.0, 4.0]), ())


def count_traces(monkeypatch):
    traces = []
    make_plan = backend.make_plan
    monkeypatch.setattr(backend, "make_plan", lambda *x: traces.append(x) or make_plan(*x))
    return traces


def test_dynamic_sizes_take_one_trace_and_see_new_weights(monkeypatch):
    traces, layer = count_traces(monkeypatch), torch.nn.Linear(6, 4)

    def model(x):
        return layer(x).flatten(1).t() / x.shape[1], x.shape[0] + 1

    compiled = torch.compile(model, backend="etymon", dynamic=True)
    with torch.no_grad():
        for shape in [(2, 3, 6), (5, 2, 6), (2, 3, 6), (4, 9, 6)]:
            x = torch.randn(shape)
            (actual, count), (expected, _) = compiled(x), model(x)
            torch.testing.assert_close(actual, expected, check_stride=True)
            assert count == shape[0] + 1
            layer.weight.data.mul_(2)
    assert len(traces) == 1


def test_dynamic_sizes_of_a_cache_that_is_written(monkeypatch):
    def store(cache, x):
        cache[: x.shape[0]] = x * 2
        return cache.sum(0)

    traces, compiled = (
        count_traces(monkeypatch),
        torch.compile(store, backend="etymon", dynamic=True),
    )
    ours, theirs = torch.zeros(9, 2), torch.zeros(9, 2)
    for rows in (3, 5, 4):
        x = torch.randn(rows, 2)
        torch.testing.assert_close(compiled(ours, x), store(theirs, x))
        torch.testing.assert_close(ours, theirs)
    assert len(traces) == 1
