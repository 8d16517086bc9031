"""PyTorch's OpInfo samples, each with eager's answer."""

import contextlib
import copy
import random
import re
import warnings

import torch
from torch.utils import _pytree

with warnings.catch_warnings(action="ignore"):
    from torch.testing._internal.common_methods_invocations import op_db
    from torch.testing._internal.opinfo.core import BinaryUfuncInfo

DTYPES = (
    *(torch.float32, torch.float16, torch.bfloat16, torch.bool, torch.uint8),
    *(torch.int8, torch.int16, torch.int32, torch.int64),
)
OPS = {op.full_name: op for op in op_db if set(DTYPES) & op.supported_dtypes("cpu")}


def _list_core_overloads():
    names = (name.partition("::") for name in torch._C._dispatch_get_all_op_names())
    parts = (name.partition(".") for space, _, name in names if space == "aten")
    overloads = (getattr(getattr(torch.ops.aten, op), kind or "default") for op, _, kind in parts)
    return sorted(str(overload) for overload in overloads if torch.Tag.core in overload.tags)


def get_stem(name):
    """The name that an OpInfo and the overloads of its operator have in common."""
    return name.removeprefix("nn.functional.").removeprefix("aten.").split(".")[0].strip("_")


CORE_OVERLOADS = _list_core_overloads()
# The OpInfos of Core ATen's operators, and those that reach them under another name.
_OTHER_NAMES = re.compile(
    r"nn\.functional\.(conv.*|max_pool.d|(batch|group|instance|layer)_norm|dropout"
    r"|pad\..*|interpolate\.(nearest|bilinear)|grid_sample|pdist)"
    r"|__getitem__|alias_copy|cdist|fft\.i?rfft|item|rand_like|to"
)
_STEMS = set(map(get_stem, CORE_OVERLOADS))
CORE_OPS = [name for name in OPS if get_stem(name) in _STEMS or _OTHER_NAMES.fullmatch(name)]


class Sample(torch.nn.Module):
    """One call of an operator, whose tensors are the inputs."""

    def __init__(self, op, dtype, function, arguments):
        super().__init__()
        self.op, self.dtype, self.function, self.arguments = op, dtype, function, arguments
        self.leaves, self.spec = _pytree.tree_flatten(arguments)
        self.given = [leaf for leaf in self.leaves if isinstance(leaf, torch.Tensor)]
        self.expected = self(*self.copy_inputs())

    def copy_inputs(self):
        # Unlike a clone, this keeps strides and offsets.
        return [copy.deepcopy(tensor.detach()) for tensor in self.given]

    def forward(self, *tensors):
        inputs = iter(tensors)
        leaves = [next(inputs) if isinstance(leaf, torch.Tensor) else leaf for leaf in self.leaves]
        args, kwargs = _pytree.tree_unflatten(leaves, self.spec)
        return _pytree.tree_leaves(self.function(*args, **kwargs))

    def get_tensors(self):
        return [each for each in (*self.given, *self.expected) if isinstance(each, torch.Tensor)]

    @property
    def counts(self):
        """Whether it is a non-empty sample in dtypes that TOSA has."""
        return all(
            tensor.dtype in DTYPES and tensor.layout == torch.strided and tensor.numel()
            for tensor in self.get_tensors()
        )


def _with_number(op, sample):
    """Export makes a tensor overload of ``x + 2``, so the scalar one must be called by name."""
    if not isinstance(op, BinaryUfuncInfo) or getattr(sample.args[0], "ndim", None) != 0:
        return
    packet = getattr(torch.ops.aten, op.aten_name or op.name, None)
    mode = {key: value for key, value in sample.kwargs.items() if key == "rounding_mode" and value}
    for name in ("Scalar_mode",) if mode else ("Scalar", "Tensor_Scalar"):
        overload = getattr(packet, name, None)
        if overload is None or torch.Tag.core not in overload.tags:
            continue
        if str(overload._schema.arguments[0].type) == "Tensor":
            yield overload, ((sample.input, sample.args[0].item()), sample.kwargs)
        else:
            yield overload, ((sample.args[0].item(), sample.input), sample.kwargs)


def make_samples(name, dtype, limit=None, seed=0):
    """Returns the samples that eager accepts, by number. ``limit`` draws that many."""
    op, calls = OPS[name], []
    if dtype not in op.supported_dtypes("cpu"):
        return {}
    torch.manual_seed(0)
    for sample in op.sample_inputs("cpu", dtype):
        calls.append((op, ((sample.input, *sample.args), sample.kwargs)))
        calls.extend(_with_number(op, sample))
    numbers = range(len(calls))
    if limit is not None and limit < len(calls):
        numbers = sorted(random.Random(f"{seed} {name} {dtype}").sample(numbers, limit))
    samples = {}
    for number in numbers:
        with contextlib.suppress(AssertionError, RuntimeError, TypeError, ValueError):
            samples[number] = Sample(op, dtype, *calls[number])
    return samples
