"""Each op names the node, module and line that made it."""

import io

import pytest
import torch
from torch import nn

import etymon
from against_eager import Wrapper

X = torch.linspace(-1, 1, 6).reshape(2, 3)


def origins(program):
    return list(dict.fromkeys(origin for op in program.ops for origin in op.origins))


def origin_of(program, name):
    """The primary origin of the only op with this name."""
    (op,) = [op for op in program.ops if op.name == name]
    return op.origins[0]


def saved_and_loaded(exported):
    file = io.BytesIO()
    torch.export.save(exported, file)
    file.seek(0)
    return torch.export.load(file)


class Gated(nn.Module):
    def gate(self, x):
        y = x.sin()
        return y * x

    def forward(self, x):
        return self.gate(x)


def test_ops_of_a_helper_method_have_its_lines(place):
    program = etymon.capture(Gated(), (X,))
    sin = origin_of(program, "tosa.sin")
    assert str(sin.source) == place(Gated, "x.sin()")
    assert str(origin_of(program, "tosa.mul").source) == place(Gated, "y * x")
    assert [(frame.function, frame.text) for frame in sin.frames] == [
        ("forward", "return self.gate(x)"),
        ("gate", "y = x.sin()"),
    ]
    assert (sin.kind, sin.node, sin.target) == ("fx", "sin", "aten.sin.default")
    assert (sin.module, sin.module_class, sin.call) == ("", f"{__name__}.Gated", 0)
    assert sin.torch_fn[1].endswith(".sin")


def test_a_strict_export_keeps_its_frames(place):
    program = etymon.capture(torch.export.export(Gated(), (X,), strict=True))
    sin = origin_of(program, "tosa.sin")
    assert list(map(str, sin.frames[-2:])) == [place(Gated, "self.gate(x)"), place(Gated, "sin")]
    assert (sin.source, sin.source.text) == (sin.frames[-1], "y = x.sin()")


def test_a_default_export_keeps_the_frames_that_it_has(place):
    program = etymon.capture(torch.export.export(Gated(), (X,)))
    assert str(origin_of(program, "tosa.sin").source) == place(Gated, "self.gate(x)")


class Chain(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 3)

    def forward(self, x):
        y = x.sin()
        return self.linear(y).cos()


FACTS = {"stack_trace": "source", "nn_module_stack": "module", "torch_fn": "torch_fn"}


def export_without(key, decomposed=False):
    """Exports Chain, and deletes one fact from every call but the first."""
    exported = torch.export.export(Chain(), (X,))
    if decomposed:
        exported = exported.run_decompositions()
    for node in exported.graph.nodes:
        if node.op == "call_function" and node.name != "sin":
            del node.meta[key]
    return exported


def check_only_missing(program, fact, place):
    assert str(origin_of(program, "tosa.sin").source) == place(Chain, "x.sin()")
    calls = [origin for origin in origins(program) if origin.kind == "fx"]
    assert {origin.node for origin in calls} == {"sin", "permute", "addmm", "cos"}
    for origin in calls:
        missing = [name for name in FACTS.values() if getattr(origin, name) is None]
        assert missing == ([] if origin.node == "sin" else [fact]), origin


@pytest.mark.parametrize("key", FACTS)
@pytest.mark.parametrize("route", ["exported", "decomposed", "saved", "with examples"])
def test_a_deleted_fact_stays_missing(key, route, place):
    exported = export_without(key, decomposed=route == "decomposed")
    if route == "saved":
        exported = saved_and_loaded(exported)
    program = etymon.capture(exported, (X,) if route == "with examples" else None)
    check_only_missing(program, FACTS[key], place)


def test_a_trace_deleted_before_the_users_decomposition_stays_missing(place):
    program = etymon.capture(export_without("stack_trace").run_decompositions())
    check_only_missing(program, "source", place)
    assert origin_of(program, "tosa.cos").frames == ()


class Twice(nn.Module):
    def __init__(self):
        super().__init__()
        self.l = nn.Linear(3, 3)

    def forward(self, x):
        return self.l(self.l(x))


def test_two_calls_of_a_module_stay_apart(tmp_path):
    program = etymon.capture(Twice(), (X,))
    program.save(tmp_path / "twice.mlir")
    program.save(tmp_path / "twice.mlirbc")
    torch.export.save(torch.export.export(Twice(), (X,)), tmp_path / "twice.pt2")
    for each in [program, *map(etymon.load, tmp_path.iterdir())]:
        products = [op.origins[0] for op in each.ops if op.name == "tosa.matmul"]
        assert [(origin.module, origin.call) for origin in products] == [("l", 0), ("l", 1)]


def test_merged_ops_carry_both_lines(place):
    def function(x):
        a = x.abs()
        b = x.abs()
        return a + b

    program = etymon.capture(Wrapper(function), (X,))
    (op,) = [op for op in program.ops if op.name == "tosa.abs"]
    lines = [place(function, "a = "), place(function, "b = ")]
    assert [str(origin.source) for origin in op.origins] == lines
    assert program.find(line=lines[0]) == program.find(line=lines[1]) == [op]


def test_every_op_of_an_expansion_names_its_node():
    program = etymon.capture(Wrapper(lambda x: x.softmax(-1)), (X,))
    assert {"tosa.const", "tosa.exp"} <= {op.name for op in program.ops}
    for op in program.ops:
        assert [origin.target for origin in op.origins] == ["aten._softmax.default"]


def free_function(x):
    return x.tanh()


def hook(module, arguments, result):
    return result.sigmoid()


def pre_hook(module, arguments):
    return arguments[0].ceil()


def last_hook(module, arguments, result):
    return result.floor()


class Styles(nn.Module):
    """Makes each kind of op in another way."""

    def __init__(self):
        super().__init__()
        self.inner = nn.Identity()
        self.inner.register_forward_hook(hook)
        self.register_forward_pre_hook(pre_hook)
        self.register_forward_hook(last_hook)
        self.anonymous = lambda x: x.cos()

    def forward(self, x):
        y = self.inner(self.anonymous(free_function(x)))
        parts = [
            part.exp()  # in a comprehension
            for part in [y]
        ]
        z = parts[0].clone()
        z.abs_()
        z -= y
        z = z[:, 1:]
        z = -z
        with torch.no_grad():
            z = z.sin()
        z = nn.functional.relu(z)
        return torch.maximum(
            z.log(),  # in a longer statement
            z,
        )


@pytest.fixture(scope="module")
def styles():
    return etymon.capture(Styles(), (X,))


@pytest.mark.parametrize(
    ("target", "definition", "text"),
    [
        ("tanh", free_function, "x.tanh()"),
        ("sigmoid", hook, "result.sigmoid()"),
        ("ceil", pre_hook, ".ceil()"),
        ("floor", last_hook, "result.floor()"),
        ("cos", Styles, "lambda x"),
        ("exp", Styles, "part.exp()"),
        ("abs", Styles, "z.abs_()"),
        ("sub", Styles, "z -= y"),
        ("slice", Styles, "z[:, 1:]"),
        ("neg", Styles, "z = -z"),
        ("sin", Styles, "z.sin()"),
        ("relu", Styles, "functional.relu"),
        ("log", Styles, "z.log()"),
        ("maximum", Styles, "torch.maximum("),
    ],
)
def test_each_way_to_make_an_op_gives_its_own_line(styles, place, target, definition, text):
    found = [origin for origin in origins(styles) if origin.target.split(".")[1] == target]
    assert {str(origin.source) for origin in found} == {place(definition, text)}


def test_no_frame_belongs_to_the_machinery(styles):
    assert {frame.file for origin in origins(styles) for frame in origin.frames} == {__file__}


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 2, 3, padding=1)
        self.norm = nn.BatchNorm2d(2)

    def forward(self, x):
        return self.norm(self.conv(x)).relu() + x


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])
        self.head = nn.Linear(2, 3)
        self.spare = nn.Linear(2, 2)
        self.drop = nn.Dropout()

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        pooled = x.mean((2, 3)).to(torch.float32)
        self.spare(pooled).tanh()
        first, _ = self.drop(pooled).contiguous().split(1)
        return self.head(first * 1 + 0)


IMAGE = torch.linspace(-1, 1, 64).reshape(2, 2, 4, 4)


@pytest.fixture(scope="module")
def net():
    return etymon.capture(Net().eval(), (IMAGE,))


def test_ops_are_numbered_in_order_and_all_have_origins(net):
    assert [op.index for op in net.ops] == list(range(len(net.ops)))
    assert all(op.name.startswith("tosa.") and op.origins for op in net.ops)
    assert {origin.kind for origin in origins(net)} == {"fx", "parameter"}


def test_a_layers_source_is_the_users_line_and_not_torchs(net, place):
    convolutions = [op.origins[0] for op in net.ops if op.name == "tosa.conv2d"]
    assert [origin.module for origin in convolutions] == ["blocks.0.conv", "blocks.1.conv"]
    for origin in convolutions:
        assert origin.target == "aten.convolution.default"
        assert origin.module_class == "torch.nn.modules.conv.Conv2d"
        assert str(origin.source) == place(Block, "self.conv(x)")
        assert origin.frames[-1].file == nn.modules.conv.__file__


def test_a_model_of_stock_layers_has_torchs_line_as_its_source(place):
    program = etymon.capture(nn.Sequential(nn.Tanh()), (X,))
    assert str(origin_of(program, "tosa.tanh").source) == place(nn.Tanh, "return torch.tanh")


def test_every_node_is_on_an_op_or_dead(net):
    graph = torch.export.export(Net().eval(), (IMAGE,)).run_decompositions().graph
    nodes = {node.name for node in graph.nodes} - {"x", "output"}
    reaching, pending = set(), [graph.output_node()]
    while pending:
        sources = set(pending.pop().all_input_nodes) - reaching
        reaching |= sources
        pending += sources
    alive = {origin.node for origin in origins(net)}
    dead = {origin.node for origin in net.dead if origin.graph == "main"}
    assert alive == nodes & {node.name for node in reaching}
    assert dead == nodes - alive


def test_nodes_that_decomposition_removed_are_dead(net, place):
    line = place(Net, "self.spare(pooled)")
    removed = [origin.target for origin in net.dead if str(origin.source) == line]
    assert removed == ["aten.linear.default", "aten.tanh.default"]
    assert net.find(line=line) == []


def test_writes_through_views_are_not_dead():
    def function(x):
        y = x.clone()
        y[0].mul_(2)
        y[1] = x[0].sin()
        return y

    program = etymon.capture(Wrapper(function), (X,))
    assert [origin for origin in program.dead if origin.graph == "exported"] == []
    torch.testing.assert_close(program(X), function(X))


class Replayed(nn.Module):
    def __init__(self):
        super().__init__()
        self.user = nn.Tanh()

    def forward(self, x):
        y = x.sin()
        view = y[:, 1:]
        y.mul_(2)
        return self.user(view)


def test_a_view_taken_again_after_a_write_keeps_its_own_origin(place):
    program = etymon.capture(Replayed(), (X,))
    origin = origin_of(program, "tosa.slice")
    assert (str(origin.source), origin.module) == (place(Replayed, "y[:, 1:]"), "")
    torch.testing.assert_close(program(X), Replayed()(X))

    exported = torch.export.export(Replayed(), (X,))
    (view,) = exported.graph.find_nodes(op="call_function", target=torch.ops.aten.slice.Tensor)
    del view.meta["stack_trace"]
    assert origin_of(etymon.capture(exported), "tosa.slice").source is None


def test_dead_nodes_inside_no_grad_are_listed(place):
    def function(x):
        with torch.no_grad():
            x.tanh()
            y = x.sin()
        with torch.no_grad():
            x.exp()
        return y + 1

    program = etymon.capture(Wrapper(function), (X,))
    assert [(origin.target, str(origin.source)) for origin in program.dead] == [
        ("aten.tanh.default", place(function, "x.tanh()")),
        ("aten.exp.default", place(function, "x.exp()")),
    ]


class Blocks(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 3)

    def forward(self, x):
        with torch.no_grad():
            y = x.sin()
            with torch.autocast("cpu", enabled=False):
                y = y.cos()
        with torch.autocast("cpu", torch.bfloat16):
            return self.linear(y)


@pytest.mark.parametrize("route", ["module", "exported", "saved", "with examples", "unlifted"])
def test_ops_in_no_grad_and_autocast_blocks_keep_their_origins(route, place):
    model = Blocks() if route == "module" else torch.export.export(Blocks(), (X,))
    if route == "saved":
        model = saved_and_loaded(model)
    if route == "unlifted":
        model = model.module()
    program = etymon.capture(model, None if route in ("exported", "saved") else (X,))
    for op, text in [("sin", "x.sin()"), ("cos", "y.cos()"), ("matmul", "self.linear(y)")]:
        assert str(origin_of(program, f"tosa.{op}").source) == place(Blocks, text)
    assert origin_of(program, "tosa.matmul").module == "linear"
    assert program.ops[-1].type.endswith("xbf16>")
    assert [origin.target for origin in program.dead if origin.graph == "exported"] == []


def test_generated_code_is_no_source():
    """Torch's own decomposition gives the nodes of a block the lines of generated code."""
    program = etymon.capture(torch.export.export(Blocks(), (X,)).run_decompositions())
    assert {frame.file for origin in origins(program) for frame in origin.frames} <= {
        __file__,
        nn.modules.linear.__file__,
    }


def test_parameters_name_themselves_and_their_modules(net):
    state = {
        origin.target: origin for origin in origins(net) + net.dead if origin.kind == "parameter"
    }
    assert set(state) == set(Net().state_dict())
    for name, origin in state.items():
        assert (origin.module, origin.source, origin.call) == (name.rpartition(".")[0], None, None)
    assert state["head.weight"].module_class == "torch.nn.modules.linear.Linear"
    assert state["spare.weight"] in net.dead
    assert "tosa.const" in {op.name for op in net.find(node=state["head.weight"].node)}


def test_find_by_line_matches_any_frame_by_path_suffix(net, place):
    inner = place(Block, "self.conv(x)")
    in_blocks = [
        op
        for op in net.ops
        if any(origin.kind == "fx" and origin.module.startswith("blocks") for origin in op.origins)
    ]
    assert net.find(line=inner) == net.find(line=place(Net, "block(x)")) == in_blocks != []
    number = inner.rpartition(":")[2]
    assert net.find(line=f"test_provenance.py:{number}") == in_blocks
    assert net.find(line=f"python/test_provenance.py:{number}") == in_blocks
    assert net.find(line=f"provenance.py:{number}") == []


def test_find_by_module_includes_submodules(net):
    def convolutions(**conditions):
        return [op.origins[0].module for op in net.find(**conditions) if op.name == "tosa.conv2d"]

    both = ["blocks.0.conv", "blocks.1.conv"]
    assert convolutions(module="blocks.1") == both[1:]
    assert convolutions(module="blocks") == convolutions(module="blocks.*") == both
    assert convolutions(module="*.conv") == both
    assert net.find(module="block") == []
    assert net.find(module="") == net.ops


def test_find_by_node_and_by_several_conditions(net):
    (op,) = net.find(node="relu_1")
    assert (op.origins[0].target, op.origins[0].module) == ("aten.relu.default", "blocks.1")
    assert net.find(node="relu_1", module="blocks.1") == [op]
    assert net.find(node="relu_1", module="blocks.0") == []


@pytest.mark.parametrize("line", ["model.py", "model.py:", ":4", "model.py:0", "model.py:x", 42])
def test_find_refuses_a_malformed_line(net, line):
    with pytest.raises(etymon.EtymonError, match="FILE:LINE"):
        net.find(line=line)


def test_find_refuses_a_module_that_is_no_name(net):
    with pytest.raises(etymon.EtymonError, match="as a string, not int"):
        net.find(module=0)


def test_sorting_the_ops_does_not_mislead_find(inputs):
    program = etymon.load(inputs / "net.v1.mlir")
    program.ops.sort(key=lambda op: op.name)
    assert [op.name for op in program.find(node="abs_1")] == ["tosa.abs"]


class OddNames(nn.Module):
    def __init__(self, names):
        super().__init__()
        self.layers = nn.ModuleDict({name: nn.Linear(3, 3) for name in names})

    def forward(self, x):
        for layer in self.layers.values():
            x = layer(x)
        return x


def test_odd_module_names_survive(tmp_path):
    names = ["a b", "größe", "a-b", "0", "x[1]", "at@1", "100%"]
    model = OddNames(names)
    etymon.capture(model, (X,)).save(tmp_path / "odd.mlir")
    program = etymon.load(tmp_path / "odd.mlir")
    products = [op for op in program.ops if op.name == "tosa.matmul"]
    for name, op in zip(names, products, strict=True):
        assert (op.origins[0].module, op.origins[0].call) == (f"layers.{name}", 0)
        assert op in program.find(module=f"layers.{name}")
    torch.testing.assert_close(program(X), model(X))
