"""Language models that decode with a cache, and what it costs to run one model on many shapes."""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers

import etymon
from decoders import make_call, make_llama, vary_length, with_static_cache
from engines import eager, onnx_runtime
from models import median_times, relative_error
from resident import read_megabytes

SHAPES = 20
MODELS: dict[str, Callable[[], Any]] = {
    "gpt2": lambda: transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2"),
    "llama": lambda: make_llama(
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=12,
        num_attention_heads=9,
        num_key_value_heads=3,
        vocab_size=32000,
        initializer_range=0.02,
    ),
}


class WithPast(torch.nn.Module):
    """A step as ONNX has it: the keys and values so far go in, and longer ones come out."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        logits = self.model(tokens, past_key_values=cache, use_cache=True).logits
        return logits, *(each for layer in cache.layers for each in (layer.keys, layer.values))


def capture(model: Any, length: int) -> etymon.Program:
    cached, shapes = with_static_cache(model, length), vary_length(length - 1)
    return etymon.capture(cached, (), make_call([1, 2, 3]), dynamic_shapes=shapes)


def compare_steps(name: str, length: int, thread_counts: list[int], rounds: int) -> bool:
    """Times the step at the middle of the cache, and returns whether all logits were right."""
    model, prompt = MODELS[name]().eval(), list(range(length // 2))
    program, call = capture(model, length), make_call([7], len(prompt))
    program(**make_call(prompt))
    stepper = WithPast(model).eval()
    with torch.no_grad():
        inputs = (call["input_ids"], *stepper(torch.tensor([prompt]))[1:])
    peers = {"eager": eager(stepper, inputs), "ORT": onnx_runtime(stepper, inputs)}
    is_right = True
    for threads in thread_counts:
        etymon.set_num_threads(threads)
        runners = {peer: start(threads) for peer, start in peers.items()}
        runners["Etymon"] = lambda: [program(**call)]
        expected = runners["eager"]()[:1]
        error = max(relative_error(run()[:1], expected) for run in runners.values())
        is_right &= error < 1e-4
        times = median_times(runners, rounds)
        figures = [1e3 * each for each in times.values()]
        figures += [times[peer] / times["Etymon"] for peer in peers]
        row = "".join(f"{figure:9.2f}" for figure in figures)
        print(f"{name:<8}{length:>7}{threads:>9}{row}{error:9.0e}", flush=True)
    return is_right


def measure_shapes(name: str) -> None:
    model = MODELS[name]().eval()
    weights = sum(each.nbytes for each in model.parameters()) / 1e6
    start = time.perf_counter()
    program = capture(model, 128)
    seconds, megabytes = [time.perf_counter() - start], []
    for length in range(2, SHAPES + 2):
        start = time.perf_counter()
        program(**make_call(list(range(length))))
        seconds.append(time.perf_counter() - start)
        megabytes.append(read_megabytes("VmRSS"))
    later = sum(seconds[2:]) / (SHAPES - 1)
    figures = [*seconds[:2], later, later / seconds[1], weights, megabytes[-1] - megabytes[0]]
    print(f"{name:<8}" + "".join(f"{figure:9.2f}" for figure in figures), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--lengths", nargs="*", type=int, default=[128, 1024], help="of the cache")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    # This comes first, while no other engine holds memory and no kernel is cached.
    print(f"\n{SHAPES} shapes{'seconds':>26}{'MB':>27}")
    titles = ["capture", "first", "later", "ratio", "weights", "growth"]
    print("model   " + "".join(f"{title:>9}" for title in titles))
    for name in options.models:
        measure_shapes(name)

    print(f"\none token{'ms a step':>42}{'our speed over':>18}")
    titles = ["eager", "ORT", "Etymon", "eager", "ORT", "error"]
    print("model     cache  threads" + "".join(f"{title:>9}" for title in titles))
    rows = [
        compare_steps(name, length, options.threads, options.rounds)
        for name in options.models
        for length in options.lengths
    ]
    return 0 if all(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
