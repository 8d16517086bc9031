"""``torch.cond`` and ``torch.while_loop``, against eager."""

import warnings

import pytest
import torch
from torch import nn

import etymon
from against_eager import Wrapper


def test_a_branch():
    model = Wrapper(lambda x: torch.cond(x.max() > 0, torch.sin, torch.cos, (x,)))
    program = etymon.capture(model, (torch.ones(1),))
    results = [program(torch.tensor([x])).item() for x in (1.0, -1.0)]
    assert results == pytest.approx([0.8415, 0.5403], abs=1e-4)


def test_a_loop():
    model = Wrapper(lambda x: torch.while_loop(lambda x: x.sum() <= 100, lambda x: (x * 2,), (x,)))
    program = etymon.capture(model, (torch.ones(1),))
    assert [program(torch.tensor([x]))[0].item() for x in (1.0, 101.0)] == [128, 101]


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.conv = nn.Conv2d(2, 2, 3, padding=1)
        self.mix = nn.Linear(4, 4)
        self.register_buffer("seen", torch.zeros(()))

    def wide(self, x):
        return self.conv(x).relu()

    def narrow(self, x):
        def step(count, value):
            return count + 1, self.mix(value).tanh()

        return torch.while_loop(lambda count, _: count < 3, step, (torch.tensor(0), x))[1]

    def forward(self, x):
        y = torch.cond(x.sum() > self.seen, self.wide, self.narrow, (self.conv(x),))
        self.seen.add_(1)
        return y + 1


EXAMPLE = (torch.ones(2, 2, 4, 4),)


def export(strict):
    return torch.export.export(Gated(), EXAMPLE, strict=strict)


@pytest.fixture(scope="module")
def program():
    return etymon.capture(Gated(), EXAMPLE)


@pytest.mark.parametrize("suffix", ["", ".mlir", ".mlirbc", ".tosa"])
def test_layers_in_nested_regions(program, suffix, tmp_path):
    model, program = Gated(), program.fork()
    if suffix:
        with warnings.catch_warnings(action="ignore"):
            program.save(tmp_path / f"model{suffix}", narrow_int64=suffix == ".tosa")
        program = etymon.load(tmp_path / f"model{suffix}")
    for x in (EXAMPLE[0], -EXAMPLE[0], torch.randn(2, 2, 4, 4)):
        with torch.no_grad():
            torch.testing.assert_close(program(x), model(x))


@pytest.mark.parametrize("source", ["module", "strict"])
def test_ops_in_a_region_have_their_own_lines(program, source, place):
    if source == "strict":
        program = etymon.capture(export(strict=True))
    for text, name, module in [
        ("self.conv(x).relu", "tosa.conv2d", "conv"),
        ("self.mix(value)", "tosa.matmul", "mix"),
    ]:
        (op,) = (op for op in program.find(line=place(Gated, text)) if op.name == name)
        assert str(op.origins[0].source) == place(Gated, text)
        assert op.origins[0].module == module
        assert op in program.find(line=place(Gated, "torch.cond"))


def test_an_export_without_lines_in_its_regions_gives_them_that_of_the_cond(place):
    program = etymon.capture(export(strict=False))
    names = [op.name for op in program.find(line=place(Gated, "torch.cond"))]
    assert {"tosa.cond_if", "tosa.while_loop", "tosa.tanh"} <= set(names)


def test_a_profile_has_the_branch_that_ran(program, place):
    lines = program.profile(-EXAMPLE[0]).by_line()
    assert place(Gated, "self.mix(value)") in lines
    assert place(Gated, "self.conv(x).relu") not in lines


def test_shapes_vary_inside_regions():
    program = etymon.capture(Gated(), EXAMPLE, dynamic_shapes=({0: torch.export.Dim.AUTO},))
    model = Gated()
    for x in (torch.ones(3, 2, 4, 4), -torch.ones(5, 2, 4, 4)):
        with torch.no_grad():
            torch.testing.assert_close(program(x), model(x))


def test_diverge_finds_a_fault_in_a_branch_when_it_is_taken(program, place, tmp_path):
    calls = [EXAMPLE, (-EXAMPLE[0],)]
    assert etymon.diverge(Gated(), calls=calls, program=program).ok
    (tmp_path / "faulty.mlir").write_text(program.mlir().replace("tosa.tanh", "tosa.sin"))
    first = etymon.diverge(Gated(), calls=calls, program=tmp_path / "faulty.mlir").first
    assert (first.step, str(first.origin.source)) == (1, place(Gated, "torch.cond"))


def test_an_error_in_a_branch_has_its_line(place):
    def look_up(x, index):
        return x[index]

    def choose(x, index):
        return torch.cond(x.sum() > 0, look_up, lambda x, _: x[:1] + 1, (x, index))

    program = etymon.capture(Wrapper(choose), (torch.ones(3), torch.tensor([1])))
    assert program(-torch.ones(3), torch.tensor([7])).item() == 0
    with pytest.raises(etymon.EtymonError, match=f"{place(look_up, 'x[index]')}: an index is out"):
        program(torch.ones(3), torch.tensor([7]))


def test_what_cannot_be_lowered_in_a_branch_is_named(place):
    def noisy(x):
        return x + torch.rand_like(x)

    model = Wrapper(lambda x: torch.cond(x.sum() > 0, noisy, torch.cos, (x,)))
    with pytest.raises(etymon.UnsupportedOpError, match="TOSA has no random numbers") as caught:
        etymon.capture(model, (torch.ones(2),))
    assert str(caught.value).startswith(place(noisy, "rand_like"))
    assert len(str(caught.value).splitlines()) == 1
