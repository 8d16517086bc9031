"""Random functions."""

import random
import types
import warnings

VARIABLES = "abcx"


class Writer:
    """Writes one random function ``f(a, b, c)``, which uses the globals of ``tracing.trace``."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.kind = self.random.choice(["def"] * 6 + ["generator", "async"])

    def function(self):
        head = "async def" if self.kind == "async" else "def"
        return "\n".join([f"{head} f(a, b, c):", *self.block(3, False, 4)]) + "\n"

    def fill(self, form, depth):
        """E is an expression, V a variable, T a target and N a number."""
        parts = {
            "E": lambda: self.expression(depth),
            "V": lambda: self.random.choice(VARIABLES),
            "T": lambda: self.fill(self.random.choice(TARGETS), 0),
            "N": lambda: str(self.random.randrange(100)),
        }
        return "".join(parts[word]() if word in parts else word for word in form.split("`"))

    def expression(self, depth):
        if depth <= 0 or self.random.random() < 0.3:
            return self.fill(self.random.choice(["a", "b", "c", "`V`", "g", "g(`N`)"]), 0)
        return f"({self.fill(self.random.choice(EXPRESSIONS), depth - 1)})"

    def block(self, depth, in_loop, most=2):
        count = self.random.randint(1, most)
        return ["    " + line for _ in range(count) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        if depth <= 0 or self.random.random() < 0.4:
            forms = SIMPLE + ["break", "continue"] * 3 * in_loop + SUSPENSIONS[self.kind] * 3
            return [self.fill(self.random.choice(forms), self.random.randrange(3))]
        lines = []
        for head in self.random.choice(COMPOUND + ASYNC * (self.kind == "async")):
            is_loop = head.startswith(("for", "while", "async for"))
            lines.append(self.fill(head, self.random.randrange(3)))
            # Each round calls something, so that the trace can end an endless loop.
            lines += ["    g()"] * is_loop + self.block(depth - 1, in_loop or is_loop)
        return lines


TARGETS = ["`V`"] * 4 + ["`V`, `V`", "`V`, *`V`", "`E`.p", "`E`[`E`]", "(`V`, `V`), `E`.p"]
EXPRESSIONS = [
    *("`E` + `E`", "`E` < `E`", "`E` < `E` <= `E`", "-`E`", "not `E`", "`E` in `E`", "`E` is None"),
    *("`E` and `E`", "`E` or `E`", "`E` and `E` or `E`", "`E` if `E` else `E`") * 2,
    *("`E`.p", "`E`[`E`]", "`E`[`E`:`E`, ::`N`]", "`E`.m(`E`, k=`E`)", "g(`E`, *`E`, **`E`)"),
    *("g([`E`, *`E`], (`E`, `N`))", "g({`E`: `E`, **`E`}, {`E`})", "g(f'{a!r}-{b:{c}}')"),
    *(
        "g([`E` for i in `E` if `E`])",
        "g({i: `E` for i in `E` for j in i})",
        "g(lambda i=`E`: `E`)",
    ),
    *("g(*(`E` for i, j in `E`))", "x := `E`"),
]
SIMPLE = [
    *("`T` = `E`", "g(`E`)", "`E`") * 3,
    *("`T` = `T` = `E`", "`V`, `V` = `E`, `E`", "a[0], a[1] = a[1], a[0]", "`V` += `E`"),
    *("`E`.p *= `E`", "`E`[`E`] -= `E`", "del `V`", "del `E`[`E`]", "assert `E`, `E`", "pass"),
    *("return `E`", "return `N`", "return", "raise KeyError(`E`)", "raise", "raise Odd from None"),
]
SUSPENSIONS = {
    "def": [],
    "generator": ["`V` = yield `E`", "yield from `E`"],
    "async": ["await `E`"],
}
COMPOUND = [
    *(["if `E`:"], ["if `E`:", "else:"], ["if `E`:", "elif `E`:", "else:"]) * 2,
    *(["for `T` in `E`:"], ["for `V` in `E`:", "else:"], ["while `E`:"], ["while `E`:", "else:"]),
    *(["while True:"], ["with `E`:"], ["with `E` as `V`, `E`:"], ["try:", "finally:"]),
    *(["try:", "except KeyError:"], ["try:", "except Odd as x:", "except Exception:", "else:"]),
    ["try:", "except (KeyError, Odd):", "finally:"],
]
ASYNC = [["async for `V` in `E`:"], ["async with `E` as `V`:"]] * 2


def random_function(seed):
    """The source and the code of a function."""
    writer = Writer(seed)
    while True:
        source = writer.function()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                module = compile(source, "<random>", "exec")
        except SyntaxError:
            # Such as an assignment expression in the iterable of a comprehension.
            continue
        return source, next(c for c in module.co_consts if isinstance(c, types.CodeType))
