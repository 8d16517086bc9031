"""Decompiles a damaged code object. The input picks a function, and each five bytes change it."""

import sys
import types
import warnings

import harness

with harness.instrument("etymon"):
    from etymon._decompiler import attempts, decompile, limits  # noqa: F401

SOURCE = """
def branches(a, b=1, *c, d, **e):
    x = a.p[b:] if a and not b else g(*c, k=d, **e)
    return f"{x!r:>{b}}", 0 < a < b, {**e, 1: [*c]}, a is None
def loops(a):
    for x, *y in a:
        while x:
            if y: break
            x -= 1
        else: continue
        del x
def handlers(a):
    try:
        with a as b: return b.f(k=1)
    except E as error: raise F from error
    finally: a.n += 1
def closures(a):
    import p.q
    class K(a):
        def f(self): return super().f(), a
    return lambda b=1: [a + x for x in b]
def generator(a):
    assert (yield from a), (yield)
async def coroutine(a):
    async with a:
        async for x in a: await x
"""
VALUES = (None, 0, -0.0, "a", "a b", "class", "", "\ud800", b"", (), ("k",), ("k", 1), object())
NAMES = [value for value in VALUES if isinstance(value, str)]
# Half of the changes are to the instructions.
FIELDS = ("co_exceptiontable", "co_linetable", "co_consts", "co_names", "co_varnames")
FIELDS += ("co_flags", "co_argcount", *["co_code"] * 7)
# From 3.12 on, CPython writes past the end of bytecode that stops inside an instruction's cache.
PADDING = bytes(32 if sys.version_info >= (3, 12) else 0)


def list_code(code):
    nested = [each for each in code.co_consts if isinstance(each, types.CodeType)]
    return [code, *(inner for each in nested for inner in list_code(each))]


CODE = list_code(compile(SOURCE, "<fuzz>", "exec"))


def change(fields, kind, place, first, second):
    kind, index = divmod(kind, len(FIELDS))
    name = FIELDS[index]
    old = fields[name]
    if name == "co_flags":
        fields[name] = old ^ 1 << first % 10
    elif name == "co_argcount":
        fields[name] = first % 4
    elif isinstance(old, bytes):
        start = 2 * place % (len(old) + 1) & ~1
        new, removed = ((bytes([first, second]), 2), (bytes([first, second]), 0), (b"", 2))[
            kind % 3
        ]
        fields[name] = old[:start] + new + old[start + removed :]
    elif old:
        choices, index = (*VALUES, *CODE) if name == "co_consts" else NAMES, place % len(old)
        fields[name] = (*old[:index], choices[first % len(choices)], *old[index + 1 :])


def try_input(data, _):
    code = CODE[data[0] % len(CODE)] if data else CODE[0]
    fields = {name: getattr(code, name) for name in FIELDS}
    for start in range(1, len(data) - 4, 5):
        kind, low, high, first, second = data[start : start + 5]
        change(fields, kind, low + 256 * high, first, second)
    try:
        code = code.replace(**fields | {"co_code": fields["co_code"] + PADDING})
    except (ValueError, SystemError):
        return
    result = decompile(code)
    assert result.verified == (result.code is not None)
    compile(result.source, "<source>", "exec", dont_inherit=True)


if __name__ == "__main__":
    # Counting to the usual limit is slow with coverage, and finds nothing more.
    limits.MAX_STEPS //= 40
    warnings.simplefilter("ignore", SyntaxWarning)
    harness.run(try_input)
