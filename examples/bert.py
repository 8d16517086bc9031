"""A small BERT from transformers: ``etymon capture examples/bert.py:build -o model.mlir``."""

import torch
from transformers import BertConfig, BertModel


def build() -> tuple[torch.nn.Module, tuple[torch.Tensor, torch.Tensor]]:
    torch.manual_seed(0)
    config = BertConfig(
        num_hidden_layers=4, hidden_size=256, num_attention_heads=4, intermediate_size=1024
    )
    tokens = torch.randint(0, config.vocab_size, (1, 128))
    mask = torch.ones_like(tokens)
    mask[:, 120:] = 0
    return BertModel(config).eval(), (tokens, mask)
