"""The time of kernels: in sessions, from ``Program.profile`` and from ``etymon profile``."""

import asyncio
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hatchet
import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode
from torchvision.models.resnet import BasicBlock

import etymon
from compiled import fresh_dynamo  # noqa: F401
from etymon import EtymonError, profiler
from etymon.profiler import cpu_timed_scope, scope
from profiles import finish, in_empty_folder, read_trace, read_tree  # noqa: F401

pytestmark = pytest.mark.alone

CONVOLUTION = "aten.convolution.default"
LOOP = """
!i = tensor<i32> !m = tensor<1x8x8xf32> !z = tensor<1xf32>
func.func private @square(%x: !m) -> !m {
  %z = "tosa.const"() <{values = dense<0.0> : !z}> : () -> !z
  %y = tosa.matmul %x, %x, %z, %z : (!m, !m, !z, !z) -> !m
  return %y : !m
}
func.func @main(%n: !i, %x: !m) -> !m {
  %zero = "tosa.const"() <{values = dense<0> : !i}> : () -> !i
  %one = "tosa.const"() <{values = dense<1> : !i}> : () -> !i
  %r:2 = "tosa.while_loop"(%zero, %x) ({
  ^bb0(%i: !i, %a: !m):
    %more = tosa.greater %n, %i : (!i, !i) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  }, {
  ^bb0(%i: !i, %a: !m):
    %next = tosa.add %i, %one : (!i, !i) -> !i
    %b = func.call @square(%a) : (!m) -> !m
    %c = func.call @square(%b) : (!m) -> !m
    tosa.yield %next, %c : !i, !m
  }) : (!i, !m) -> (!i, !m)
  return %r#1 : !m
}"""


class Block(nn.Module):
    def __init__(self, kernel):
        super().__init__()
        self.conv = nn.Conv2d(32, 32, kernel, padding=kernel // 2, bias=False)
        self.norm = nn.BatchNorm2d(32)

    def forward(self, x):
        x = self.conv(x)
        return self.norm(x).relu()


class Net(nn.Module):
    """Blocks 0 and 2 share their kernels, and block 1 is heavy on purpose."""

    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(1), Block(7), Block(1)])
        self.head = nn.Linear(32, 10)

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return self.head(x.mean((2, 3)))


@pytest.fixture(scope="module")
def net():
    model, image = Net().eval(), torch.randn(1, 32, 32, 32)
    program = etymon.capture(model, (image,))
    return model, image, program, program.profile(image)


def load(text):
    Path("model.mlir").write_text(text)
    return etymon.load("model.mlir")


def test_the_heavy_layer_and_its_line_rank_first(net, place):
    _, _, program, profile = net
    assert list(profile.by_module())[:4] == ["", "blocks", "blocks.1", "blocks.1.conv"]
    assert next(iter(profile.by_line())) == place(Block, "self.conv(x)")
    slowest = program.ops[next(iter(profile.by_op()))]
    assert (slowest.name, slowest.origins[0].module) == ("tosa.conv2d", "blocks.1.conv")


@pytest.mark.parametrize("function", [torch.sin, torch.erf])
def test_a_heavy_activation_outranks_the_product_that_it_is_fused_with(function):
    class Heavy(nn.Module):
        def forward(self, x):
            for _ in range(8):
                x = function(x) + 0.1
            return x

    model, x = nn.Sequential(nn.Linear(32, 256), Heavy()), torch.randn(64, 32)
    assert list(etymon.capture(model, (x,)).profile(x).by_module()) == ["", "1", "0"]


def test_every_view_adds_up_to_the_call(net):
    profile = net[3]
    modules = profile.by_module()
    assert 0 < profile.unattributed < profile.total and profile.overhead > 0
    for total in (modules[""], sum(profile.by_line().values()), sum(profile.by_op().values())):
        assert total + profile.unattributed == pytest.approx(profile.total)
    assert modules["blocks"] == pytest.approx(sum(modules[f"blocks.{i}"] for i in range(3)))
    # Fused into a convolution or not, each layer has a share.
    assert all(modules[f"blocks.{i}.{name}"] > 0 for i in range(3) for name in ("conv", "norm"))
    assert not [i for i in profile.by_op() if net[2].ops[i].name.startswith("tosa.const")]


def test_flops_equal_those_that_torch_counts():
    class Layers(nn.Module):
        def __init__(self):
            super().__init__()
            self.plain = nn.Conv2d(4, 6, (3, 2), stride=2, bias=False)
            self.depthwise = nn.Conv2d(6, 6, 3, groups=6, bias=False)
            self.grouped = nn.Conv2d(6, 4, 1, groups=2, bias=False)
            self.twice = nn.Linear(3, 3, bias=False)

        def forward(self, x):
            return self.twice(self.twice(self.grouped(self.depthwise(self.plain(x)))))

    model, x = Layers().eval(), torch.randn(2, 4, 11, 10)
    with FlopCounterMode(display=False) as counter:
        model(x)
    counts = {key: sum(ops.values()) for key, ops in counter.get_flop_counts().items()}
    expected = {name: counts[f"Layers.{name}"] for name, _ in model.named_children()}
    profile = etymon.capture(model, (x,)).profile(x)
    assert profile.flops_by_module() == pytest.approx(expected | {"": counts["Global"]})
    assert sum(profile.flops_by_line().values()) == pytest.approx(profile.flops)


def test_flops_follow_loops_and_inlined_calls():
    program = load(LOOP)
    for rounds in (0, 5):
        profile = program.profile(np.int32(rounds), np.eye(8, dtype=np.float32)[None])
        assert profile.flops == pytest.approx(rounds * (2 * 2 * 8**3 + 1) + rounds + 1)
    assert profile.by_module() == {}
    assert profile.flops_by_line()["model.mlir:5"] == pytest.approx(5 * 2 * 2 * 8**3)


def test_flops_of_windows_reductions_and_moves():
    program = load("""!z = tensor<1xf32> !w = tensor<3x2x2x5xf32> !y = tensor<1x8x8x3xf32>
    !p = tensor<1x4x4x3xf32> !s = tensor<1x4x4x1xf32>
    func.func @main(%x: tensor<1x4x4x5xf32>, %w: !w, %b: tensor<3xf32>) -> !s {
      %z = "tosa.const"() <{values = dense<0.0> : !z}> : () -> !z
      %y = tosa.transpose_conv2d %x, %w, %b, %z, %z {acc_type = f32, stride = array<i64: 2, 2>,
        out_pad = array<i64: 0, 0, 0, 0>} : (tensor<1x4x4x5xf32>, !w, tensor<3xf32>, !z, !z) -> !y
      %p = tosa.max_pool2d %y {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>,
        pad = array<i64: 0, 0, 0, 0>} : (!y) -> !p
      %s = tosa.reduce_sum %p {axis = 3 : i32} : (!p) -> !s
      %r = tosa.reverse %s {axis = 1 : i32} : (!s) -> !s
      return %r : !s
    }""")
    profile = program.profile(*(np.ones(s, np.float32) for s in [(1, 4, 4, 5), (3, 2, 2, 5), 3]))
    expected = {5: 2 * 80 * 12, 7: 48 * 4, 9: 48, 10: 0}
    assert profile.flops_by_line() == pytest.approx(
        {f"model.mlir:{line}": flops for line, flops in expected.items()}
    )


def test_a_scope_around_a_layer_is_no_part_of_its_origins(place):
    class Scoped(nn.Module):
        def forward(self, x):
            return scope("sine")(torch.sin)(x)

    x = torch.ones(3)
    assert list(etymon.capture(Scoped(), (x,)).profile(x).by_line()) == [place(Scoped, "sine")]


def test_a_kernel_without_origins_is_unattributed():
    program = load("""func.func @main(%x: tensor<9xf32>) -> tensor<9xf32> {
      %y = tosa.exp %x : (tensor<9xf32>) -> tensor<9xf32> loc(unknown)
      return %y : tensor<9xf32> loc(unknown)
    } loc(unknown)""")
    x = np.ones(9, np.float32)
    profile = program.profile(x)
    assert (profile.unattributed, profile.by_line()) == (profile.total, {})
    profiler.start("p")
    program(x)
    assert finish()["(no origin)"]["count"] == 1


def test_profile_takes_the_arguments_of_a_call_and_changes_none():
    class Counts(nn.Module):
        def forward(self, x, *, calls):
            return calls.add_(1) * x

    x, calls = torch.ones(3), torch.zeros(3)
    program = etymon.capture(Counts(), (x,), {"calls": calls.clone()})
    assert program.profile(x, calls=calls).total > 0
    assert not calls.any()
    with pytest.raises(EtymonError, match="must have shape"):
        program.profile(torch.ones(4), calls=calls)


def test_profiling_compiles_nothing_and_changes_no_result(net):
    _, image, program, _ = net
    expected, before = program(image), etymon.cache_info()
    profiler.start("p")
    assert torch.equal(program(image), expected)
    assert etymon.cache_info() == before
    # Nor does a program that is first called during a session get other code.
    program.save("net.mlirbc")
    assert torch.equal(etymon.load("net.mlirbc")(image), expected)
    assert etymon.cache_info().compiles == before.compiles


def test_kernels_are_filed_by_module_inside_each_threads_scopes(net):
    _, image, program, profile = net

    def work(calls):
        with cpu_timed_scope(f"t{calls}"):
            for _ in range(calls):
                program(image)

    session = profiler.start("p")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(1, 9)))
    profiler.deactivate(session)
    work(1)
    nodes = finish()
    for calls in range(1, 9):
        inside = [each for path, each in nodes.items() if path.startswith(f"t{calls}/") and each]
        assert sum(each["flops"] for each in inside) == pytest.approx(calls * profile.flops)
        assert 0 < sum(each["time (ns)"] for each in inside) < nodes[f"t{calls}"]["cpu_time (ns)"]
        leaf = f"blocks/blocks.2/blocks.2.conv/{CONVOLUTION}"
        assert nodes[f"t{calls}/{leaf}"]["count"] == calls * nodes[f"t1/{leaf}"]["count"]


def test_kernels_are_not_filed_under_a_task_that_is_waiting(net):
    _, image, program, _ = net

    async def wait():
        with scope("waiting"):
            await asyncio.sleep(0)

    async def work():
        program(image)

    async def main():
        await asyncio.gather(wait(), work())

    profiler.start("p")
    asyncio.run(main())
    nodes = finish()
    assert f"blocks/blocks.2/blocks.2.conv/{CONVOLUTION}" in nodes
    assert [path for path in nodes if path.startswith("waiting")] == ["waiting"]


def test_a_trace_and_a_tree_agree(net):
    _, image, program, _ = net
    profiler.start("p")
    profiler.start("p", data="trace")
    start = time.perf_counter_ns()
    with scope("step", {"images": 1}):
        program(image)
    elapsed = time.perf_counter_ns() - start
    nodes, events = finish(), read_trace()
    assert (events[0]["name"], events[0]["args"]) == ("step", {"metrics": {"images": 1}})
    assert {event["path"] for event in events} <= set(nodes)
    kernels = [event for event in events if event["cat"] == "kernel"]
    assert f"step/blocks/blocks.1/blocks.1.conv/{CONVOLUTION}" in {e["path"] for e in kernels}
    traced = sum(event["end"] - event["begin"] for event in kernels)
    assert sum(each.get("time (ns)", 0) for each in nodes.values()) == pytest.approx(traced, abs=99)
    assert traced < elapsed


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_no_layer_gets_the_time_of_its_neighbour(dtype):
    model = nn.Sequential(nn.Conv2d(32, 32, 1), BasicBlock(32, 32), BasicBlock(32, 32))
    image = torch.randn(1, 32, 16, 16, dtype=dtype)
    program = etymon.capture(model.to(dtype).eval(), (image,))
    profiler.start("p", data="trace")
    program(image)
    profiler.finalize()
    kernels = [event["args"]["shares"] for event in read_trace() if event["cat"] == "kernel"]
    layers = [
        {each["module"] for each in shares if each["name"] == CONVOLUTION and each["flops"]}
        for shares in kernels
    ]
    assert max(map(len, layers)) == 1
    assert len(set().union(*layers)) == 5


def test_a_fault_leaves_the_session_whole():
    table, index = nn.Embedding(4, 2), torch.tensor([1])
    program = etymon.capture(table, (index,))
    profiler.start("p")
    with pytest.raises(EtymonError, match="out of range"), scope("bad"):
        program(index + 9)
    with scope("good"):
        program(index)
    del program
    assert {"bad/aten.embedding.default", "good/aten.embedding.default"} <= set(finish())


def test_torch_compile_shows_up_in_a_session(net):
    model, image, _, _ = net
    compiled = torch.compile(model, backend="etymon")
    compiled(image)
    profiler.start("p")
    with scope("step"):
        compiled(image)
    leaf = finish()[f"step/blocks/blocks.1/blocks.1.conv/{CONVOLUTION}"]
    assert leaf["flops"] == pytest.approx(2 * 32**4 * 7**2) and leaf["time (ns)"] > 0


@pytest.fixture
def recorded(net):
    _, image, program, _ = net
    profiler.start("p")
    with cpu_timed_scope("outer", {"images": 2}), cpu_timed_scope("inner", {"images": 3}):
        program(image)
    return finish()


def test_hatchet_sums_time_and_metrics_but_not_cpu_time(recorded):
    frame = hatchet.GraphFrame.from_literal(json.loads(Path("p.hatchet").read_text())[:1])
    frame.update_inclusive_columns()
    rows = frame.dataframe.set_index("name")
    total = sum(each.get("time (ns)", 0) for each in recorded.values())
    assert (rows["time (ns) (inc)"]["ROOT"], rows["images (inc)"]["outer"]) == (total, 5)
    assert "cpu_time (ns) (inc)" not in rows
    assert rows["cpu_time (ns)"]["outer"] == recorded["outer"]["cpu_time (ns)"]


def test_protons_viewer_opens_the_profile(recorded):
    pytest.importorskip("triton", reason="the viewer comes with triton, which CPU builds lack")
    viewer = [sys.executable, "-m", "triton.profiler.viewer"]
    metrics = "time/ms,gflop/s,cpu_time/ms,images"
    done = subprocess.run([*viewer, "-m", metrics, "p.hatchet"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    total = sum(each.get("time (ns)", 0) for each in recorded.values())
    assert f"{total / 1e6:.3f}" in done.stdout.splitlines()[0]
    assert "blocks.1.conv" in done.stdout


def test_the_command_prints_a_tree_and_a_table(command, inputs):
    run = command("profile", f"{inputs}/net.py:build", "--threshold", 0, "-o", "p.hatchet")
    assert (run.status, run.err) == (0, "")
    for text in ("GFLOP/s", "the model (Net)", "    fc (Linear)", "net.py:14  a = x.abs()"):
        assert text in run.out
    assert "fc/aten.addmm.default" in read_tree()


@pytest.mark.parametrize("kind", ["fp32", "int8"])
def test_the_command_profiles_executorchs_files(command, inputs, kind):
    folder = inputs / "executorch" / kind
    files = [folder / "json.tosa", "--debug-json", folder / "debug.json"]
    given = command("profile", *files, "--input", folder / "input.npy", "--json", "--calls", 3)
    invented = command("profile", folder / "tosa.tosa", "--json", "-o", "p.chrome_trace")
    first, second = json.loads(given.out), json.loads(invented.out)
    assert first["calls"] == 3 and first["flops"] == pytest.approx(second["flops"])
    assert len(first["modules"]) > 1 and first["modules"].keys() == second["modules"].keys()
    assert {event["cat"] for event in read_trace()} == {"module", "kernel"}


def test_the_command_lists_ops_when_a_file_has_no_places(command, inputs):
    run = command("profile", inputs / "executorch/fp32/json.tosa", "--threshold", 0)
    assert run.status == 0 and "100.0% unattributed" in run.out and "tosa.conv2d" in run.out


def test_the_command_invents_inputs_that_run(command):
    class Lookup(nn.Module):
        def forward(self, pair, *, scale):
            return pair[0][pair[1]] * scale

    pair = (torch.ones(1, 4, dtype=torch.bfloat16), torch.tensor([0]))
    etymon.capture(Lookup(), (pair,), {"scale": 2}).save("lookup.mlir")
    assert json.loads(command("profile", "lookup.mlir", "--json").out)["flops"] >= 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input", "none.npy"], "cannot read 'none.npy': No such file"),
        (["--input", "cut.npy"], "cannot read 'cut.npy' as .npy"),
        (["--input", "x.npy"], "must have shape [1, 2], but has [3]"),
        (["--input", "x.npy", "--input", "x.npy"], "expected 1 --input, but got 2"),
        (["-o", "p.json"], "expected a .hatchet or .chrome_trace file"),
        (["-o", "none/p.hatchet"], "its folder does not exist"),
        (["--calls", "0"], "must be from 1 to"),
        (["--threads", "many"], "invalid number"),
        (["--threshold", "nan"], "must be from 0 to 100"),
    ],
)
def test_the_command_refuses_bad_input(command, inputs, arguments, message):
    np.save("x.npy", np.ones(3, np.float32))
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
    run = command("profile", inputs / "net.v1.mlir", *arguments)
    assert (run.status, run.out) == (2, "") and message in run.err
