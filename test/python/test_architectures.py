"""Architectures beyond the examples: results against eager, and provenance."""

import pytest
import torch
import transformers
from torch.utils._pytree import tree_leaves

import etymon
from against_eager import relative_error
from architectures import ARCHITECTURES
from etymon._frontend.decompose import decompose


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_matches_eager_with_full_provenance(name):
    torch.manual_seed(0)
    model, args, kwargs = ARCHITECTURES[name]()
    program = etymon.capture(model, args, kwargs)
    with torch.no_grad():
        expected = tree_leaves(model(*args, **kwargs))
    for got, wanted in zip(tree_leaves(program(*args, **kwargs)), expected, strict=True):
        assert relative_error(got, wanted) <= 1e-4

    assert all(op.origins for op in program.ops)
    origins = {origin for op in program.ops for origin in op.origins}
    assert all(origin.source for origin in origins if origin.kind == "fx")
    assert {origin.kind for origin in origins} == {"fx", "parameter"}

    graph = decompose(torch.export.export(model, args, kwargs)).graph
    live = {graph.output_node()}
    for node in reversed(graph.nodes):
        if live & node.users.keys():
            live.add(node)
    calls = {node.name for node in live if node.op == "call_function"}
    assert calls == {origin.node for origin in origins if origin.kind == "fx"}


def test_pretrained_distilgpt2_predicts_the_tokens_of_eager():
    name = "distilbert/distilgpt2"
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False).eval()
    except OSError as error:
        pytest.skip(f"the weights cannot be downloaded here: {error}")
    sentence = "A compiler that forgets where its instructions came from is hard to debug."
    tokens = tokenizer(sentence, return_tensors="pt").input_ids
    with torch.no_grad():
        expected = model(tokens).logits
    actual = etymon.capture(model, (tokens,))(tokens).logits
    assert torch.equal(actual.argmax(-1), expected.argmax(-1))
    assert relative_error(actual, expected) <= 1e-4
