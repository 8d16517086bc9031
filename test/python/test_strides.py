"""Models that can tell where the elements of a tensor lie."""

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

import etymon
from against_eager import Wrapper, check
from compiled import compare, fresh_dynamo  # noqa: F401


def plain():
    return torch.arange(6.0).view(2, 3)


def transposed():
    return torch.arange(6.0).view(3, 2).t()


def shifted():
    return torch.arange(8.0)[2:].view(2, 3)


def first_two(x):
    return x.as_strided((2,), (1,))


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc", ".tosa"])
def test_as_strided_refuses_other_strides(suffix, tmp_path):
    program = etymon.capture(Wrapper(first_two), (plain(),))
    program.save(tmp_path / f"m{suffix}")
    for each in (program, etymon.load(tmp_path / f"m{suffix}")):
        assert each(plain()).tolist() == each(plain().numpy()).tolist() == [0, 1]
        for x in (transposed(), transposed().numpy()):
            with pytest.raises(etymon.EtymonError, match=r"strides \[3, 1\], but has \[1, 2\]"):
                each(x)
        with pytest.raises(etymon.EtymonError, match="must have shape"):
            each(torch.ones(4, 4))


def write_to_reshaped(x):
    y = x + 1
    y.reshape(-1).mul_(2)
    return y


def write_under_contiguous(x):
    y = x + 1
    z = y.contiguous()
    y.mul_(2)
    return z


def write_in_a_block(x):
    y = x.flatten()
    with torch.no_grad():
        y[0] = 9
    return x + 1


def insist(x):
    assert x.is_contiguous()
    return x + 1


DEPENDENT = {
    "intermediate": lambda x: first_two(x.sin()),
    "scatter": lambda x: x.as_strided_scatter(torch.ones(2), (2,), (1,)),
    "branch": lambda x: x + 1 if x.is_contiguous() else x - 1,
    "constant by branch": lambda x: x + torch.tensor([1.0] if x.is_contiguous() else [2.0]),
    "stride": lambda x: x * (x + 1).stride(0),
    "order": lambda x: x * x.dim_order()[0],
    "reshape": write_to_reshaped,
    "contiguous": write_under_contiguous,
    "contiguous input": lambda x: x.contiguous().add_(1),
    "block": write_in_a_block,
    "assertion": insist,
}


@pytest.mark.parametrize("name", DEPENDENT)
def test_a_result_that_depends_on_strides_needs_the_example_s(name):
    function = DEPENDENT[name]
    program = etymon.capture(Wrapper(function), (plain(),))
    assert_close(program(shifted()), function(shifted()))
    x = transposed()
    with pytest.raises(etymon.EtymonError, match="input 'inputs_0' must have the strides"):
        program(x)
    assert_close(x, transposed())


@pytest.mark.parametrize("name", ["intermediate", "branch", "contiguous"])
def test_the_example_may_have_any_strides(name):
    program = check(DEPENDENT[name], transposed())
    with pytest.raises(etymon.EtymonError, match=r"must have the strides \[1, 2\]"):
        program(plain())


def test_an_offset_counts_only_if_the_model_gives_one():
    program = check(lambda x: x.as_strided((2,), (1,), 3), shifted())
    with pytest.raises(etymon.EtymonError, match="storage offset 2, but has 0"):
        program(plain())


INDEPENDENT = {
    "contiguous first": lambda x: first_two(x.contiguous()),
    "product": lambda x: first_two(x @ torch.eye(3)),
    "idle branch": lambda x: (x if x.is_contiguous() else x.contiguous()).view(-1) + 1,
    "write to a temporary": lambda x: (x + 1).flatten().relu_(),
    "write to a contiguous temporary": lambda x: (x + 1).contiguous().relu_(),
    "write to a cast": lambda x: x.int().reshape(-1).add_(1),
    "views": lambda x: (x.unfold(1, 2, 1), x.diagonal()),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_other_results_take_any_strides(name):
    program = check(INDEPENDENT[name], plain())
    assert_close(program(transposed()), INDEPENDENT[name](transposed()))


def test_only_the_input_that_is_addressed_is_bound():
    program = check(lambda x, y: first_two(x).sum() + y, plain(), plain())
    assert_close(program(plain(), transposed()), transposed() + 1)


def test_as_strided_from_a_decomposition_binds_no_input():
    model, x = torch.nn.AdaptiveAvgPool2d(1), torch.randn(2, 3, 4, 4)
    exported = torch.export.export(model, (x.to(memory_format=torch.channels_last),))
    exported = exported.run_decompositions()
    assert "as_strided" in str(exported.graph)
    assert_close(etymon.capture(exported)(x), model(x))


def test_malformed_strides_in_a_file_are_refused(tmp_path):
    text = check(first_two, plain()).mlir()
    (tmp_path / "m.mlir").write_text(text.replace("strides = [3, 1]", "strides = [3]"))
    with pytest.raises(etymon.EtymonError, match="one number for each dimension"):
        etymon.load(tmp_path / "m.mlir")


def address_attention(x):
    q = x.view(2, 3, 2, 2).transpose(1, 2)
    return functional.scaled_dot_product_attention(q, q, q).as_strided((24,), (1,)) + 1


def address_padding(x):
    image = x.view(1, 2, 4, 3).permute(0, 3, 1, 2)
    return functional.pad(image, (1, 1, 1, 1), "reflect").as_strided((24,), (1,)) + 1


@pytest.mark.parametrize("function", [address_attention, address_padding])
def test_as_strided_sees_the_strides_of_eager_and_not_of_a_decomposition(function):
    check(function, torch.randn(24))
    assert compare(function, (torch.randn(24),)).programs


def test_ops_on_operands_that_are_not_contiguous():
    def function(x, i):
        filled = x.t().index_fill(0, i, 7)
        return filled, filled.t().view(-1), torch.view_copy(x.t(), (6,))

    program = check(function, plain(), torch.tensor([1]))
    assert program(plain(), torch.tensor([1]))[0].tolist() == [[0, 3], [7, 7], [2, 5]]
    assert not compare(function, (plain(), torch.tensor([1]))).warnings


def write_through_expand(x):
    a, b, c, d = x.clone(), x.clone(), x * 1e20, x.clone()
    a.expand(4, 2, 3)[:, 0] = 2
    b[:, :1].expand(2, 3)[:, 1].add_(1)
    c.expand(1, 2, 3).fill_(1)
    d.as_strided((2, 3), (1, 1))[0].add_(1)
    x.expand(2, 2, 3)[1, 0].zero_()
    return a, b, c, d


def test_a_write_through_an_expanded_view_reaches_each_element_once():
    x = plain() + 1
    expected = write_through_expand(x), x
    exported = torch.export.export(Wrapper(write_through_expand), (plain(),))
    before = str(exported)
    for program in (etymon.capture(Wrapper(write_through_expand), (x,)), etymon.capture(exported)):
        y = plain() + 1
        assert_close((program(y), y), expected)
    assert str(exported) == before
    assert compare(write_through_expand, (plain() + 1,)).programs


def test_a_write_to_elements_that_share_memory_is_refused_or_left_to_eager(place):
    def function(x):
        y = x.clone()
        y.expand(2, 2, 3).masked_fill_(x > 2, 0)
        return y

    with pytest.raises(etymon.UnsupportedOpError, match=place(function, "masked_fill_")):
        etymon.capture(Wrapper(function), (plain(),))
    assert compare(function, (plain(),)).warnings
    row = torch.zeros(3)
    with pytest.warns(UserWarning, match="input whose elements share memory"):
        torch.compile(lambda x: x[0].add_(1) * 2, backend="etymon")(row.expand(2, 3))
    assert row.tolist() == [1, 1, 1]
