"""Whole models through torch.compile's backend, and origins against those from export."""

import pytest
import torch
from torch import nn, randn
from torch.utils._pytree import tree_leaves

import bert
import etymon
import resnet18
from against_eager import relative_error
from compiled import check, fresh_dynamo, observe  # noqa: F401


@pytest.mark.parametrize("example", [resnet18, bert])
def test_a_model_matches_eager(example):
    model, inputs = example.build()
    compiled = torch.compile(model, backend="etymon")

    def run():
        for args in (inputs, [tensor.flip(-1) for tensor in inputs]):
            pairs = zip(tree_leaves(compiled(*args)), tree_leaves(model(*args)), strict=True)
            assert max(relative_error(*pair) for pair in pairs) <= 1e-4

    outcome = observe(run)
    assert (len(outcome.programs), outcome.warnings) == (1, [])
    modules = {origin.module for origin in outcome.origins}
    kinds = (nn.Conv2d, nn.Linear)
    layers = {path for path, layer in model.named_modules() if isinstance(layer, kinds)}
    assert layers <= modules <= dict(model.named_modules()).keys()


class Block(nn.Module):
    def __init__(self, breaks):
        super().__init__()
        self.qkv = nn.Linear(4, 4)
        self.heads = nn.ModuleDict({"a-b": nn.Sequential(nn.Linear(4, 4), nn.Tanh())})
        self.register_buffer("scale", randn(4))
        self.breaks = breaks

    def forward(self, x):
        x = self.qkv(self.qkv(x))
        return self.gate(self.heads["a-b"](self.pause(x)))

    def pause(self, x):
        if self.breaks:
            torch._dynamo.graph_break()
        return x

    def gate(self, x):
        return x.sin() * self.scale


class Net(nn.Module):
    def __init__(self, breaks=False):
        super().__init__()
        self.blocks = nn.ModuleList([Block(breaks), Block(breaks)])

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x


NET = Net()


def describe(origins):
    return {
        (x.target, x.module, x.call, x.kind == "fx" and (x.module_stack, x.source, x.torch_fn[1]))
        for x in origins
    }


def describe_export():
    program = etymon.capture(NET, (randn(2, 4),))
    return describe(origin for op in program.ops for origin in op.origins)


def call_argument(x, net):
    return net(x)


CALLS = {
    "module": lambda x: check(NET, (x,)),
    "argument": lambda x: check(call_argument, (x, NET)),
    "global": lambda x: check(lambda x: NET(x), (x,)),
    "method": lambda x: check(NET.forward, (x,)),
    "decorated": lambda x: check(lambda *args: Net.forward(*args), (NET, x)),
    "item": lambda x: check(lambda x, nets: nets["a"][0](x), (x, {"a": [NET]})),
    "graph breaks in a shared forward": lambda x: check(Net(breaks=True), (x,)),
}


@pytest.mark.parametrize("call", CALLS)
def test_origins_read_as_from_export(call):
    origins = CALLS[call](randn(2, 4)).origins
    assert "blocks.1.qkv" in {origin.module for origin in origins}
    assert describe(origins) == describe_export()


def test_one_of_several_models_keeps_its_variable():
    def function(x, encoder, decoder):
        return decoder(encoder(x))

    nets = [nn.Sequential(nn.Linear(4, 4)) for _ in range(2)]
    origins = check(function, (randn(2, 4), *nets)).origins
    assert {origin.module for origin in origins} == {"encoder.0", "decoder.0"}


ACTIVATION = nn.Tanh()


class Decorated(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(*args):
        return ACTIVATION(args[0].second(args[0].first(args[1])))


def test_a_module_outside_the_model_has_no_path():
    origins = check(Decorated(), (randn(2, 4),)).origins
    assert {origin.module for origin in origins} == {"", "first", "second"}


def test_the_same_model_gives_the_same_text():
    texts = []
    for _ in range(2):
        torch.compiler.reset()
        (program,) = check(Net(), (randn(2, 4),)).programs
        texts.append(program.mlir(weights=False))
    assert texts[0] == texts[1]


class Aliased(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(4, 4)
        self.b = self.a

    def forward(self, x):
        return self.b(self.a(x))


class Unit(nn.Module):
    def __init__(self, breaks=False):
        super().__init__()
        self.fc, self.breaks = nn.Linear(4, 4), breaks

    def forward(self, x):
        x = self.fc(x)
        if self.breaks:
            torch._dynamo.graph_break()
        return x.sin()


class InContainers(nn.Module):
    def __init__(self):
        super().__init__()
        unit = Unit()
        self.list = nn.ModuleList([unit] * 2)
        self.dict = nn.ModuleDict({"u": unit, "v": unit})
        self.chain = nn.Sequential(unit, nn.Tanh(), unit)
        self.tied, self.own = Unit(), Unit()
        self.tied.fc.weight = unit.fc.weight
        self.plain = [self.own]

    def forward(self, x):
        for layer in (*self.list, *self.list, *self.plain):
            x = layer(x)
        first, second = self.dict["u"], self.dict["v"]
        return self.tied(self.chain(self.chain(second(first(x)))))


class AcrossBreaks(Aliased):
    def __init__(self):
        super().__init__()
        self.a = self.b = Unit(breaks=True)


@pytest.mark.parametrize("kind", [Aliased, InContainers, AcrossBreaks])
def test_shared_modules_and_weights_are_named_as_by_capture(kind):
    model, x = kind(), randn(2, 4)
    origins = check(model, (x,)).origins
    assert describe(origins) == describe(
        origin for op in etymon.capture(model, (x,)).ops for origin in op.origins
    )
    modules = {origin.module for origin in origins}
    assert modules <= dict(model.named_modules(remove_duplicate=False)).keys()
    if kind is Aliased:
        assert modules == {"a", "b"}


def test_a_layer_may_hold_its_model():
    model, x = Aliased(), randn(2, 4)
    model.a.owner = model
    outcome = observe(lambda: torch.compile(model.forward, backend="etymon")(x))
    assert {origin.module for origin in outcome.origins} == {"a", "b"}
