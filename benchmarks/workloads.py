"""The models that the benchmarks run, with random weights, so that nothing is downloaded."""

from collections.abc import Callable

import torch
import torchvision
from transformers import BertConfig, BertModel, GPT2Config, GPT2LMHeadModel, WhisperConfig
from transformers.models.whisper.modeling_whisper import WhisperEncoder

import bert
import mobilenet_v2
import resnet18
from weights import calibrate

Inputs = tuple[torch.Tensor, ...]
Workload = tuple[torch.nn.Module, Inputs]


class Tensors(torch.nn.Module):
    """Returns a plain tuple, which every engine can."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> Inputs:
        result = self.model(*inputs)
        return (result,) if isinstance(result, torch.Tensor) else tuple(result.values())


def build_classifier(name: str) -> Workload:
    image = torch.randn(1, 3, 224, 224)
    return calibrate(torchvision.models.get_model(name), image), (image,)


def build_distilgpt2(tokens: int) -> Workload:
    config = GPT2Config(n_layer=6, use_cache=False)
    return GPT2LMHeadModel(config), (torch.randint(0, config.vocab_size, (1, tokens)),)


def build_segmenter() -> Workload:
    """It ends in bilinear resizes to the size of the image."""
    image = torch.randn(1, 3, 384, 384)
    model = torchvision.models.get_model("lraspp_mobilenet_v3_large", weights_backbone=None)
    return calibrate(model, image), (image,)


def build_speech_encoder() -> Workload:
    """That of Whisper-tiny, which attends over 1,500 positions."""
    return WhisperEncoder(WhisperConfig(init_std=0.05)), (torch.randn(1, 80, 3000),)


def build_encoder(layers: int, width: int) -> Workload:
    config = BertConfig(
        num_hidden_layers=layers,
        hidden_size=width,
        num_attention_heads=width // 64,
        intermediate_size=4 * width,
    )
    return Tensors(BertModel(config)).eval(), (torch.randint(0, config.vocab_size, (1, 128)),)


BUILDERS: dict[str, Callable[[], Workload]] = {
    "resnet18": resnet18.build,
    "mobilenet_v2": mobilenet_v2.build,
    "bert": bert.build,
    "resnet50": lambda: build_classifier("resnet50"),
    "efficientnet_b0": lambda: build_classifier("efficientnet_b0"),
    "distilgpt2": lambda: build_distilgpt2(128),
    "one_token": lambda: build_distilgpt2(1),
    "lraspp": build_segmenter,
    "whisper": build_speech_encoder,
}


def build(name: str, batch: int = 1) -> Workload:
    torch.manual_seed(0)
    model, inputs = BUILDERS[name]()
    # The samples differ, so that a check of the outputs sees a mix-up.
    batched = (torch.cat([each.roll(shift, -1) for shift in range(batch)]) for each in inputs)
    return Tensors(model).eval(), tuple(batched)
