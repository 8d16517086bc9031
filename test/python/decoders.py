"""Language models of transformers with a static cache, and greedy decoding."""

import torch
import transformers
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache


def with_static_cache(model, length):
    model.generation_config = transformers.GenerationConfig(
        use_cache=True,
        cache_implementation="static",
        cache_config={"batch_size": 1, "max_cache_len": length},
    )
    return TorchExportableModuleWithStaticCache(model.eval())


def make_llama(**sizes):
    torch.manual_seed(0)
    small = {
        "hidden_size": 64,
        "intermediate_size": 96,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "vocab_size": 128,
        "initializer_range": 0.2,
    }
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**small | sizes)).eval()


def make_call(tokens, start=0):
    positions = torch.arange(start, start + len(tokens))
    return {"input_ids": torch.tensor([tokens]), "cache_position": positions}


def vary_length(longest):
    length = torch.export.Dim("length", max=longest)
    return {"input_ids": {1: length}, "cache_position": {0: length}}


def decode(step, prompt, count):
    """``step(tokens, start)`` gives logits. The first step takes the whole prompt."""
    tokens, done = list(prompt), 0
    while len(tokens) < len(prompt) + count:
        logits, done = step(tokens[done:], done), len(tokens)
        tokens.append(int(logits[0, -1].argmax()))
    return tokens[len(prompt) :]
