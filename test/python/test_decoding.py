"""Language models that decode with a cache: prefill and decode from one capture, against eager."""

import re

import pytest
import torch
import transformers
from transformers.integrations.executorch import Seq2SeqLMDecoderExportableModuleWithStaticCache

import etymon
from decoders import decode, make_call, make_llama, vary_length, with_static_cache

TOKENS, LENGTH = 64, 96
PROMPT = [5, 17, 99, 3, 42]


def decode_in_eager(model, prompt):
    """Without any cache, so that the reference shares no code with what is tested."""
    seen = []

    def step(tokens, _):
        seen.extend(tokens)
        return model(torch.tensor([seen]), use_cache=False).logits

    with torch.no_grad():
        return decode(step, prompt, TOKENS)


def decode_with(program, prompt):
    return decode(lambda tokens, start: program(**make_call(tokens, start)), prompt, TOKENS)


def test_pretrained_gpt2():
    name = "openai-community/gpt2"
    prompt = transformers.AutoTokenizer.from_pretrained(name)("The origin of a word is").input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    cached = with_static_cache(model, LENGTH)
    shapes = vary_length(LENGTH - 1)
    program = etymon.capture(cached, (), make_call([1, 2, 3]), dynamic_shapes=shapes)
    assert decode_with(program, prompt) == decode_in_eager(model, prompt)
    assert not any(buffer.requires_grad or buffer.any() for buffer in cached.buffers(False))


@pytest.fixture(scope="module")
def llama():
    return make_llama()


def export(model, strict=True):
    cached, shapes = with_static_cache(model, LENGTH), vary_length(LENGTH - 1)
    with torch.no_grad():
        call = make_call([1, 2, 3])
        return torch.export.export(cached, (), call, dynamic_shapes=shapes, strict=strict)


@pytest.fixture(scope="module")
def exported(llama):
    return export(llama)


@pytest.mark.parametrize("form", ["strict", "non-strict", "pt2", "mlir", "mlirbc"])
def test_llama_as_transformers_exports_it(llama, exported, form, tmp_path):
    path = tmp_path / f"llama.{form}"
    if form == "pt2":
        torch.export.save(exported, path)
    else:
        program = etymon.capture(export(llama, strict=False) if form == "non-strict" else exported)
    if form.startswith("mlir"):
        program.save(path)
    if path.exists():
        program = etymon.load(path)
    expected = decode_in_eager(llama, PROMPT)
    assert len(set(expected)) > 8
    assert decode_with(program, PROMPT) == expected


def test_pretrained_whisper_decoder():
    model = transformers.WhisperForConditionalGeneration.from_pretrained(
        "openai/whisper-tiny"
    ).eval()
    torch.manual_seed(0)
    with torch.no_grad():
        heard = model.model.encoder(torch.randn(1, 80, 3000)).last_hidden_state
    model.lm_head = model.proj_out
    cached = Seq2SeqLMDecoderExportableModuleWithStaticCache(model, LENGTH, 1)
    length = torch.export.Dim("length", max=LENGTH - 1)
    example = (torch.tensor([[1, 2, 3]]), heard, torch.arange(3))
    program = etymon.capture(cached, example, dynamic_shapes=({1: length}, None, {0: length}))
    seen = []

    def in_eager(tokens, _):
        seen.extend(tokens)
        ids = torch.tensor([seen])
        return model(encoder_outputs=(heard,), decoder_input_ids=ids, use_cache=False).logits

    def in_program(tokens, start):
        ids, positions = make_call(tokens, start).values()
        return program(ids, heard, positions)

    prompt = [model.config.decoder_start_token_id, 50259, 50359]
    with torch.no_grad():
        assert decode(in_program, prompt, TOKENS) == decode(in_eager, prompt, TOKENS)


def test_a_step_does_not_copy_the_cache(exported):
    step = etymon.capture(exported).specialize(**make_call([1]))
    text = step.mlir("linalg")
    assert int(re.search(r"\barena_bytes = (\d+)", text)[1]) < step.state["key_cache_0"].nbytes
    assert not re.search(rf"memref.copy .*x{LENGTH}x", text)


def test_a_fault_in_the_cache_update_is_named_with_its_step_and_line(exported, tmp_path):
    """The second layer's keys go to row 6 at the latest, which is right for three calls."""
    lines = etymon.capture(exported).mlir("aten").splitlines()
    at = [number for number, line in enumerate(lines) if '"aten.index_put.default"(' in line][2]
    rows = re.search(r'index_put.default"\(%\w+, (%\w+)', lines[at])[1]
    limited = (
        f'%limited = aten.op "aten.clamp.default"({rows}) {{self = #aten.operand<0>, max = 6}} '
        f"attributes {{aten.sizes = [[#aten.expr<{next(iter(exported.range_constraints))}>]]}} "
        ": (tensor<?xi64>) -> tensor<?xi64>"
    )
    lines[at : at + 1] = [limited, lines[at].replace(f" {rows},", " %limited,")]
    (tmp_path / "faulty.mlir").write_text("\n".join(lines))

    calls = [make_call(PROMPT), *(make_call([7], start) for start in range(5, 9))]
    result = etymon.diverge(exported, calls=calls, program=tmp_path / "faulty.mlir")
    assert (result.first.step, result.steps) == (3, 4)
    assert result.first.origin.module.endswith("layers.1.self_attn")
    assert "keys.index_copy_" in result.first.origin.source.text
    assert "call 3" in repr(result)
