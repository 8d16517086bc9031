"""Runs functions and models under torch.compile, with other code in place of Dynamo's."""

import dataclasses
import functools

import graph_breaks
import torch
from torch._dynamo.convert_frame import register_bytecode_hook


def plain(value):
    """A form of a result that ``==`` can compare."""
    if isinstance(value, torch.Tensor):
        return value.dtype, value.shape, value.requires_grad, value.tolist()
    if isinstance(value, dict):
        return type(value), plain(list(value.items()))
    if isinstance(value, list | tuple):
        return type(value), [plain(item) for item in value]
    return plain(vars(value)) if dataclasses.is_dataclass(value) else repr(value)


def run(case, replace=lambda number, code: None):
    """What a case does, and Dynamo's code objects. ``replace`` may give one to use instead."""
    codes, outcomes = [], []

    def hook(_, code):
        codes.append(code)
        return replace(len(codes) - 1, code)

    torch._dynamo.reset()
    with register_bytecode_hook(hook):
        function, calls = case()
        for arguments in calls:
            try:
                outcome = torch.compile(function, backend="eager")(*arguments)
            except Exception as error:
                outcome = type(error), str(error)
            modes = torch.is_grad_enabled(), torch.is_autocast_enabled("cpu")
            outcomes.append(plain((outcome, arguments, modes)))
            torch.set_grad_enabled(True)
            torch.set_autocast_enabled("cpu", False)
    return outcomes, codes


def _function(function):
    return function, [(torch.tensor([value]), []) for value in (0.0, 5.0)]


@torch.compiler.disable
def _interrupt(module, arguments, result):
    """A hook that breaks the graph in each module around its own."""


def _vision(name, broken, **options):
    import torchvision

    torch.manual_seed(0)
    model = getattr(torchvision.models, name)(num_classes=4, **options).eval()
    model.get_submodule(broken).register_forward_hook(_interrupt)
    return model, [(torch.randn(1, 3, 32, 32),)]


def _language(name, broken, **options):
    import transformers

    torch.manual_seed(0)
    sizes = {"vocab_size": 32, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(name, **sizes, **options)
    model = transformers.AutoModel.from_config(config).eval()
    model.get_submodule(broken).register_forward_hook(_interrupt)
    return model, [(torch.randint(32, (1, 6)),)]


_VIT = {"image_size": 32, "patch_size": 16, "num_layers": 1, "num_heads": 2}
FUNCTIONS = {case.__name__: functools.partial(_function, case) for case in graph_breaks.CASES}
MODELS = {
    "resnet18": functools.partial(_vision, "resnet18", "maxpool"),
    "squeezenet": functools.partial(_vision, "squeezenet1_1", "features"),
    "vit": functools.partial(
        _vision, "VisionTransformer", "encoder.ln", hidden_dim=16, mlp_dim=16, **_VIT
    ),
    "bert": functools.partial(_language, "bert", "embeddings.LayerNorm", intermediate_size=16),
    "gpt2": functools.partial(_language, "gpt2", "wpe", use_cache=False),
    "llama": functools.partial(_language, "llama", "norm", intermediate_size=16, use_cache=False),
}
