"""Small configurations of well-known architectures, each with its example inputs."""

import functools

import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torchvision import models
from torchvision.models.convnext import CNBlockConfig

from weights import calibrate


class UNet(nn.Module):
    def __init__(self, widths=(8, 16, 32)):
        super().__init__()
        self.down = nn.ModuleList(map(self.block, (3, *widths), widths))
        self.grow = nn.ConvTranspose2d(widths[2], widths[1], 2, stride=2)
        self.up = nn.ModuleList(
            [self.block(2 * widths[1], widths[1]), self.block(widths[1] + widths[0], widths[0])]
        )
        self.head = nn.Conv2d(widths[0], 2, 1)

    @staticmethod
    def block(inputs, outputs):
        return nn.Sequential(
            *(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()),
            nn.Conv2d(outputs, outputs, 3, padding=1, padding_mode="reflect"),
            *(nn.InstanceNorm2d(outputs, affine=True), nn.ELU()),
        )

    def forward(self, x):
        fine = self.down[0](x)
        middle = self.down[1](F.max_pool2d(fine, 2))
        x = self.grow(self.down[2](F.max_pool2d(middle, 2)))
        x = self.up[0](torch.cat([middle, x], 1))
        x = F.interpolate(x, size=fine.shape[2:], mode="bilinear", align_corners=True)
        return self.head(self.up[1](torch.cat([fine, x], 1)))


def _vision(make, **options):
    model, image = make(**options), torch.randn(1, 3, 64, 64)
    # Some start with a head or a branch of zeros, which would hide any error before it.
    for parameter in model.parameters():
        if parameter.abs().max() < 1e-5:
            nn.init.normal_(parameter, std=0.3)
    return calibrate(model, image), (image,), {}


def _language(make, config, **options):
    config = config(vocab_size=99, bos_token_id=0, eos_token_id=1, use_cache=False, **options)
    mask = torch.ones(2, 11, dtype=torch.int64)
    mask[1, 8:] = 0
    return make(config).eval(), (torch.randint(99, (2, 11)),), {"attention_mask": mask}


def _gpt2(attention):
    sizes = {"n_layer": 2, "n_embd": 32, "n_head": 4, "attn_implementation": attention}
    return _language(transformers.GPT2LMHeadModel, transformers.GPT2Config, **sizes)


def _llama(attention):
    sizes = {"num_hidden_layers": 2, "hidden_size": 32, "intermediate_size": 48}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "attn_implementation": attention}
    return _language(transformers.LlamaForCausalLM, transformers.LlamaConfig, **sizes, **heads)


def _mixtral():
    sizes = {"num_hidden_layers": 1, "hidden_size": 32, "intermediate_size": 48}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "num_local_experts": 4}
    return _language(transformers.MixtralForCausalLM, transformers.MixtralConfig, **sizes, **heads)


def _whisper_encoder(attention):
    config = transformers.WhisperConfig(
        **{"d_model": 32, "encoder_layers": 2, "encoder_attention_heads": 4, "encoder_ffn_dim": 48},
        **{"decoder_layers": 0, "num_mel_bins": 10, "max_source_positions": 25},
        attn_implementation=attention,
    )
    return transformers.WhisperModel(config).encoder.eval(), (torch.randn(2, 10, 50),), {}


def _lstm():
    model = nn.LSTM(6, 10, num_layers=2, bidirectional=True, batch_first=True)
    return model.eval(), (torch.randn(2, 5, 6), (torch.randn(4, 2, 10), torch.randn(4, 2, 10))), {}


_STAGES = [CNBlockConfig(16, 32, 1), CNBlockConfig(32, None, 2)]
_VIT = {"patch_size": 16, "num_layers": 2, "num_heads": 4, "hidden_dim": 32, "mlp_dim": 48}
ARCHITECTURES = {
    "mobilenet_v3": functools.partial(_vision, models.mobilenet_v3_small),
    "efficientnet_b0": functools.partial(_vision, models.efficientnet_b0),
    "convnext": functools.partial(_vision, models.ConvNeXt, block_setting=_STAGES),
    "squeezenet": functools.partial(_vision, models.squeezenet1_1),
    "vit": functools.partial(_vision, models.VisionTransformer, image_size=64, **_VIT),
    "unet": functools.partial(_vision, UNet),
    "lstm": _lstm,
    "mixtral": _mixtral,
} | {
    f"{make.__name__[1:]}-{attention}": functools.partial(make, attention)
    for make in (_gpt2, _llama, _whisper_encoder)
    for attention in ("eager", "sdpa")
}
