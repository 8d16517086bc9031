"""Functions with each kind of graph break. Each takes a tensor and a list that logs its effects."""

import collections
import contextlib
import dataclasses
import enum

import torch
from torch._dynamo import graph_break

CASES = []
COUNTER = 0


def case(function):
    CASES.append(function)
    return function


@torch.compiler.disable
def note(log, *values, **named):
    """Logs its arguments and the modes that are on, and gives back the first."""
    log.append((values, named, torch.is_grad_enabled(), torch.is_autocast_enabled("cpu")))
    return values[0] if values else None


@torch.compiler.disable
def fail(x):
    if x.sum() > 2:
        raise ValueError("too large")
    return x


class Scope:
    def __init__(self, log, swallow=False):
        self.log, self.swallow = log, swallow

    def __enter__(self):
        self.log.append("enter")
        return 3

    def __exit__(self, kind, error, traceback):
        self.log.append(("exit", kind))
        return self.swallow


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass
class Box:
    value: object
    count: int = 0

    @torch.compiler.disable
    def scaled(self, x, by=2):
        return x * by


BOX = Box(1)
Pair = collections.namedtuple("Pair", "left right")


class Mode(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        return function(*args, **(kwargs or {}))


class Base(torch.nn.Module):
    def forward(self, x, log):
        return note(log, x + 1) * 2


class Derived(Base):
    def forward(self, x, log):
        x = x.cos()
        graph_break()
        return super().forward(x, log) + 1


@case
def no_break(x, log):
    return x.sin() + 1


@case
def branch_on_data(x, log):
    y = x + 1
    if y.max() > 2:
        return y * 10
    return y - 10


@case
def boolean_operators(x, log):
    y = (x.sum() > 2 and x + 1) * 2
    return (x.sum() > 2 or y - 1) + y


@case
def conditional_argument(x, log):
    return torch.add(x.sin(), x * 2 if x.sum() > 2 else x * 3, alpha=2)


@case
def chained_comparison(x, log):
    if 1 < x.sum() < 9:
        x = x + 1
    return x * 2


@case
def item(x, log):
    return x * (x + 1).sum().item() + len((x * 2).tolist())


@case
def explicit(x, log):
    x = x + 1
    graph_break()
    x = x * 2
    graph_break()
    return x - 3


@case
def nested_calls(x, log):
    return torch.add(x + 1, note(log, x * 2, note(log, x * 3), key=x - 1))


@case
def method_call(x, log):
    return (x + 1).add(BOX.scaled(x * 2, by=3))


@case
def star_call(x, log):
    a, k = (x + 1, 2), {"key": x * 2}
    return note(log, *a, **k) + note(log, *a)


@case
def no_grad(x, log):
    with torch.no_grad():
        y = note(log, x + 1)
        y = note(log, y * 2)
    return note(log, y - 1)


@case
def autocast(x, log):
    with torch.autocast("cpu", dtype=torch.bfloat16):
        y = note(log, x[None] @ x[:, None])
        y = y @ y
    return note(log, y + 1)


@case
def nested_contexts(x, log):
    with torch.no_grad(), torch.autocast("cpu"):
        y = note(log, x + 1)
        with torch.enable_grad():
            if y.sum() > 2:
                return note(log, y * 2)
            y = note(log, y * 3)
    return y + 1


@case
def raising_in_context(x, log):
    with torch.no_grad():
        y = fail(x + 1)
    return y * 2


@case
def inactive_context(x, log):
    context = torch.set_grad_enabled(True)
    y = note(log, x + 1)
    with context:
        return y * 2


@case
def inference_mode(x, log):
    with torch.inference_mode():
        return note(log, x + 1) * 2


@case
def function_mode(x, log):
    with Mode():
        y = x + 1
        graph_break()
        return y * 2


@case
def own_context(x, log):
    x = note(log, x + 1)
    with Scope(log) as three, contextlib.nullcontext():
        x = x * three
    graph_break()
    with Scope(log, swallow=True):
        x = fail(x)
    return x + 1


@case
def try_except(x, log):
    x = note(log, x + 1)
    try:
        x = fail(x * 2)
    except ValueError as error:
        log.append(str(error))
    else:
        x = x + 1
    finally:
        log.append("finally")
    return x * 2


@case
def try_after_break(x, log):
    x = note(log, x + 1)
    try:
        x = x + {}["missing"]
    except KeyError:
        x = x * 2
    return note(log, x) + 1


@case
def closure(x, log):
    scale = x + 1

    def inner(y):
        nonlocal scale
        scale = scale * 2
        graph_break()
        return y * scale

    return inner(x) + scale


@case
def returned_closure(x, log):
    y = x * 2

    def add(z, step=1, *, times=2):
        return (y + z + step) * times

    graph_break()
    return add(x) + (lambda: y + x)()


@case
def loop_after_break(x, log):
    x = note(log, x + 1)
    for i in range(3):
        if i == 1:
            continue
        x = x + i
    return note(log, x)


@case
def break_in_loop(x, log):
    x = note(log, x + 1)
    for i in range(3):
        x = note(log, x + i)
    return x


@case
def while_on_data(x, log):
    x = note(log, x + 1)
    while x.sum() < 20:
        x = x * 2
    return x


@case
def comprehensions(x, log):
    parts = [x + i for i in range(3) if i]
    graph_break()
    named = {str(i): part * 2 for i, part in enumerate(parts)}
    return [note(log, part) for part in parts], named, sum(part for part in parts)


@case
def mutations(x, log):
    global COUNTER
    COUNTER = 7
    box, table, seen = note(log, Box(x), {"a": 1}), {"b": x}, {1}
    box.value, box.count = x + 1, COUNTER
    table["c"] = x * 2
    seen.add(2)
    log.append(x + 2)
    graph_break()
    del table["b"]
    return box.value, box.count, table, seen


@case
def swap(x, log):
    b = note(log, [x + 1, x + 2])
    b[0], b[1] = b[1], b[0]
    return b[0] - 2 * b[1]


@case
def containers(x, log):
    queue = collections.deque([x + 1])
    ordered = collections.OrderedDict(a=x * 2)
    values = Pair(x + 3, slice(1, None)), Box(x - 1), range(3), iter([x, x])
    graph_break()
    return queue.pop(), ordered, values[0], values[1].value, list(values[2]), next(values[3])


@case
def constants(x, log):
    values = torch.float16, torch.device("cpu"), Colour.RED, float("inf"), -0.0, x.shape, ...
    return note(log, x + 1, *values), values


@case
def unpacking(x, log):
    first, *rest = note(log, (x + 1, x + 2, x + 3))
    a, b = note(log, rest)
    return first * a + b


@case
def subscripts(x, log):
    y = torch.cat([x, x + 1])
    y[note(log, 0)] += 1
    y[: note(log, 1)] = 5
    return y[y > 1] + y.nonzero().sum()


@case
def formatting(x, log):
    y = x + 1
    log.append(f"{y.sum().item()} and {note(log, 'text')!r:>8}")
    return y * 2


@case
def assertion(x, log):
    y = x + 1
    assert note(log, y.sum() < 3), "too large"
    return y * 2


@case
def imports(x, log):
    import math
    from os import path

    y = note(log, x + math.pi)
    return y * len(path.sep)


@case
def generator(x, log):
    def parts():
        yield x + 1
        yield x + 2

    return note(log, sum(parts())) * 2


@case
def pattern(x, log):
    match note(log, (x + 1, 2)):
        case (y, 2):
            return y * 2
    return x


@case
def variadic(x, log):
    def inner(a, /, b=2, *rest, c, **named):
        y = note(log, a * b + c, *rest, **named)
        return y + 1

    return inner(x, 3, 4, c=5, d=6)


@case
def inherited(x, log):
    return Derived()(x + 1, log)


@case
def random_numbers(x, log):
    import random

    random.seed(0)
    return note(log, x + random.random()) + 1
