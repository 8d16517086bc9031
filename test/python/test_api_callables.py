"""``etymon api`` on Python packages, and its rules against what Python's calls do."""

import inspect
import itertools
import json
import random
import re
import sys
import textwrap
from pathlib import Path

import pytest

from etymon._compat.callables import PythonSignature


def find_breaks(old, new):
    return PythonSignature(f"f{old}").find_breaks(PythonSignature(f"f{new}"))


def draw_function(rng):
    """Its result tells where each value went."""
    while True:
        items = [x + rng.choice(["", "=0", "=0", "=1"]) for x in "abc" if rng.random() < 0.7]
        if rng.random() < 0.2:
            rng.shuffle(items)
        for mark in ("/", rng.choice(["*", "*args"])):
            if rng.random() < 0.3:
                items.insert(rng.randrange(len(items) + 1), mark)
        try:
            return eval(
                f"lambda {', '.join(items + ['**kwargs'] * (rng.random() < 0.2))}: locals()"
            )
        except SyntaxError:
            pass


def serves(old, new):
    """Makes each call that could tell the two apart."""
    before, after = (list(inspect.signature(x).parameters.values()) for x in (old, new))
    names = {x.name: x.name for x in before}
    for was, now in zip(before, after, strict=False):
        # No caller can tell if a positional-only parameter gets an unused name.
        is_free = now.name not in names and all(x.name != was.name for x in after)
        if was.kind == was.POSITIONAL_ONLY and now.kind < now.VAR_POSITIONAL and is_free:
            names[was.name] = now.name
    keywords = [x for count in range(5) for x in itertools.combinations("abcz", count)]
    for count, chosen in itertools.product(range(5), keywords):
        args, kwargs = range(10, 10 + count), {name: name for name in chosen}
        try:
            expected = old(*args, **kwargs)
        except TypeError:
            continue
        try:
            actual = new(*args, **kwargs)
        except TypeError:
            return False
        if any(actual.get(names[name]) != value for name, value in expected.items()):
            return False
    return True


def test_the_verdict_is_what_calls_show():
    rng = random.Random(0)
    functions = {str(inspect.signature(f)): f for f in (draw_function(rng) for _ in range(150))}
    compatible = 0
    for (old_text, old), (new_text, new) in itertools.permutations(functions.items(), 2):
        expected = serves(old, new)
        assert (not find_breaks(old_text, new_text)) == expected, (old_text, new_text)
        compatible += expected
    assert compatible > 200


@pytest.mark.parametrize(
    ("old", "new", "first"),
    [
        ("(a=0, b=0)", "(b=0, a=0)", "parameter 'a' moved: was at position 1, now at position 2"),
        ("(a=0, b=0)", "(a=0, k=0, b=0)", "parameter 'b' moved"),
        ("(a=0)", "(*, a=0)", "parameter 'a' became keyword-only: was a=0, now *, a=0"),
        ("(a=1)", "(a=True)", "parameter 'a' changed its default: was a=1, now a=True"),
        ("(a)", "(b)", "parameter 'a' was renamed: was a, now b"),
        ("(**kw)", "(*, k=0, **kw)", "parameter 'k' takes what went to **kw"),
        ("(c=<Color.RED: 1>)", "(c=<Color.BLUE: 2>)", "parameter 'c' changed its default"),
        ("", "(self)", "the kind of member changed: was a property, now (self)"),
        ("(a)", "(a, *, k=0)", None),
        ("()", "(k=0)", None),
        ("(a)", "(a=0)", None),
        ("(eps=1e-6, s='a, b=')", '(eps: float = 1e-06, s="a, b=")', None),
        ("(f=<function <lambda> at 0x7f01>)", "(f=<function <lambda> at 0x7f02>)", None),
        ("(*args, **kwargs)", "(*a: _P.args, **k: _P.kwargs) -> ~_T", None),
        ("(...)", "(a)", None),
        ("(c=Config(names={'a', 'b'}))", "(c=Config(names={'b', 'a'}))", None),
    ],
)
def test_each_break_has_old_beside_new(old, new, first):
    breaks = find_breaks(old, new)
    assert breaks[0].startswith(first) if first else not breaks


PACKAGE = {
    "__init__.py": """
        from json import dumps
        from shop import _tax as tax
        from shop._cart import Cart
        print("importing")
        def unlisted(): ...
        __all__ = ["Cart", "dumps", "tax", "prices", "LIMIT"]
        LIMIT = 3
    """,
    "_tax.py": "def rate(year): ...",
    "_cart.py": """
        class _Base(dict):
            def empty(self): ...
        class Cart(_Base):
            def __init__(self, owner, /): ...
            def __call__(self): ...
            def _hidden(self): ...
            @property
            def total(self): ...
            @staticmethod
            def merge(a, b): ...
    """,
    "prices.py": """
        import os
        from os.path import join
        def quote(item: "str", *, digits=2) -> float: ...
        class _Odd:
            def __repr__(self): return "one (of, two"
        def odd(a=object(), b={"z", "y", "x"}, c=os.environ, d=_Odd(), e=os): ...
        def _secret(key): ...
    """,
    "plugins/export/csv.py": "from shop.prices import quote\ndef write(path): ...",
    "__main__.py": "raise SystemExit('this must not run')",
}


@pytest.fixture
def shop(command):
    """Writes a package, with changes, and runs the command on a fresh import of it."""

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "shop"]:
            del sys.modules[name]
        sys.path_importer_cache.clear()

    def run(*arguments, changes=()):
        for name, text in (PACKAGE | dict(changes)).items():
            Path("shop", name).parent.mkdir(parents=True, exist_ok=True)
            Path("shop", name).write_text(textwrap.dedent(text))
        forget()
        return command("api", *arguments)

    yield run
    forget()


def list_signatures(text):
    return [key.removeprefix("op_api: shop.") for key in json.loads(text) if key != "etymon"]


def test_a_snapshot_has_the_public_callables(shop):
    done = shop("snapshot", "--package", "shop")
    assert (done.status, done.err) == (0, "importing\n")
    assert list_signatures(re.sub(r" #\w{12}>", ">", done.out)) == [
        "Cart(owner, /)",
        "Cart.__call__(self)",
        "Cart.empty(self)",
        "Cart.merge(a, b)",
        "Cart.total",
        f"dumps{inspect.signature(json.dumps)}",
        "plugins.export.csv.write(path)",
        "prices.odd(a=<object object>, b={'x', 'y', 'z'}, c=<_Environ>, d=<_Odd>, e=<module 'os'>)",
        "prices.quote(item: str, *, digits=2) -> float",
        "tax.rate(year)",
    ]


def test_a_default_prints_the_same_in_each_run(shop):
    text = """
        loop = []
        loop.append(loop)
        def f(a=(set("dcbae"),), b={"k": [frozenset("dcba")]}, c=str(object()), d=loop): ...
    """
    done = shop("snapshot", "--package=shop.prices", changes={"prices.py": text})
    assert list_signatures(done.out) == [
        "prices.f(a=({'a', 'b', 'c', 'd', 'e'},), b={'k': [frozenset({'a', 'b', 'c', 'd'})]}, "
        "c='<object object>', d=[...])"
    ]


@pytest.mark.parametrize(
    "default",
    [
        "collections.OrderedDict.fromkeys([*range(99), {}])",
        "type('Odd', (), dict(__repr__=lambda _: 'one (of, {}'))()",
        "numpy.arange(5000).clip(0, 1) + (numpy.arange(5000) == 2500) * {}",
    ],
)
def test_a_default_that_is_not_written_out_is_compared_by_value(shop, default):
    def run(value, *arguments):
        text = f"import collections, numpy\ndef f(a={default.format(value)}): ..."
        return shop(*arguments, "--package=shop.prices", changes={"prices.py": text})

    run(100, "snapshot", "-o", "a.json")
    assert run(100, "check", "a.json").out == "compared 1 signature: no change\n"
    assert "'a' changed its default" in run(101, "check", "a.json").out

    saved = Path("a.json").read_text()
    Path("a.json").write_text(re.sub(r" #\w+", "", saved))
    done = run(100, "check", "a.json")
    assert done.status == 0 and "recorded by its type alone" in done.out
    run(100, "check", "a.json", "--update")
    assert Path("a.json").read_text() == saved


def test_an_allow_list_imports_nothing(shop):
    Path("allow.json").write_text('{"shop._job": ["run"], "being_migrated": {"a": "b"}}')
    changes = {"_job.py": "open('ran', 'w').close()\ndef run(): ..."}
    flags = ("snapshot", "--package=shop", "--allow=allow.json")
    done = shop(*flags, changes=changes)
    assert done.status == 1 and "give --import shop._job" in done.err and not Path("ran").exists()
    assert "_job.run()" in list_signatures(shop(*flags, "--import=shop._job", changes=changes).out)


def test_an_allow_list_adds_names_by_release(shop):
    allowed = {"shop": {"all_version": ["unlisted"], "v2.0": ["gone"]}, "shop._cart": ["_Base"]}
    Path("allow.json").write_text(json.dumps(allowed))
    Path("api").mkdir()
    flags = ("--package=shop", "--allow=allow.json", "--version=v2.1", "-o", "api/shop.json")
    assert shop("snapshot", *flags).status == 0
    text = Path("api/shop.json").read_text()
    assert {"unlisted()", "_cart._Base.empty(self)"} <= set(list_signatures(text))
    assert json.loads(text)["etymon"]["allow"] == ["../allow.json"]
    check = ("check", "api/shop.json", *flags[:2])
    assert shop(*check).out.endswith("of v2.1: no change\n")
    done = shop(*check, changes={"__init__.py": "import shop._cart"})
    assert "deleted: shop.unlisted()\n" in done.out
    done = shop("snapshot", "--package=shop", "--allow=allow.json", "--version=v2.0")
    assert done.status == 1 and "cannot read 'shop.gone': AttributeError" in done.err


def test_an_annotation_is_reported_and_is_no_break(shop):
    shop("snapshot", "--package", "shop", "-o", "shop.json")
    done = shop(
        "check", "shop.json", "--package=shop", changes={"_tax.py": "def rate(year: int): ..."}
    )
    assert done.status == 0
    assert "parameter 'year' changed its annotation: was absent, now int" in done.out
    done = shop(
        "check", "shop.json", "--package=shop", changes={"_tax.py": "def rate(*, year): ..."}
    )
    assert done.status == 1 and "changed: shop.tax.rate" in done.out


@pytest.mark.parametrize("text", ["import absent_dependency", "raise SystemExit(0)", "def ("])
def test_a_module_that_fails_is_reported_and_keeps_its_entries(shop, text):
    shop("snapshot", "--package", "shop", "-o", "shop.json")
    broken = {"plugins/export/csv.py": text, "_tax.py": ""}
    done = shop("check", "shop.json", "--package=shop", "--json", "--update", changes=broken)
    report = json.loads(done.out)
    assert done.status == 1
    assert [x["name"] for x in report["failed"]] == ["shop.plugins.export.csv"]
    assert [x["name"] for x in report["deleted"]] == ["shop.tax.rate"]
    assert "plugins.export.csv.write(path)" in list_signatures(Path("shop.json").read_text())
    assert (
        shop("check", "shop.json", "--package=shop", "--skip", "*.export", changes=broken).status
        == 0
    )
    done = shop("snapshot", "--package", "shop", changes=broken)
    assert done.status == 1 and "cannot import 'shop.plugins.export.csv'" in done.err


def test_proxies_and_lazy_modules_are_read(shop):
    text = """
        class _Proxy:
            def __call__(self): ...
            def __getattribute__(self, name): raise RuntimeError("outside of a request")
        request = _Proxy()
        def __getattr__(name): raise ImportError(name)
        def f(): ...
    """
    done = shop("snapshot", "--package=shop.prices", changes={"prices.py": text})
    assert (done.status, list_signatures(done.out)) == (0, ["prices.f()"])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("__all__ = 1", "shop.prices"),
        ("__all__ = ['f']\ndef __getattr__(name): raise SystemExit(0)", "shop.prices.f"),
        ("class _A:\n __repr__ = lambda self: self.x\ndef f(a=_A()): ...", "shop.prices.f"),
    ],
)
def test_what_cannot_be_read_is_reported_and_kept(shop, text, name):
    shop("snapshot", "--package=shop.prices", "-o", "a.json", changes={"prices.py": "def f(): ..."})
    done = shop("check", "a.json", "--package=shop.prices", "--update", changes={"prices.py": text})
    assert done.status == 1 and f"failed: cannot read '{name}'" in done.out
    assert list_signatures(Path("a.json").read_text()) == ["prices.f()"]


def test_a_package_that_an_update_adds_is_checked_later(shop):
    shop("snapshot", "--package=shop.prices", "-o", "shop.json")
    flags = ("--package=shop.prices", "--package=shop.plugins", "--update")
    assert shop("check", "shop.json", *flags).status == 0
    header = json.loads(Path("shop.json").read_text())["etymon"]
    assert header == {"format": 1, "packages": ["shop.prices", "shop.plugins"]}
    done = shop(
        "check", "shop.json", *flags[:2], changes={"plugins/export/csv.py": "def write(): ..."}
    )
    assert done.status == 1 and "changed: shop.plugins.export.csv.write" in done.out


def test_an_import_neither_moves_the_output_nor_writes_into_it(shop, tmp_path):
    changes = {"_tax.py": "import ctypes, os\nctypes.CDLL(None).puts(b'native')\nos.chdir('shop')"}
    done = shop("snapshot", "--package=shop", changes=changes)
    assert "native" in done.err and "Cart.total" in list_signatures(done.out)
    shop("snapshot", "--package=shop", "-o", "a.json", changes=changes)
    assert (tmp_path / "a.json").read_text() == done.out


def test_a_folder_that_links_to_itself_is_read_once(shop):
    expected = shop("snapshot", "--package", "shop").out
    Path("shop/plugins/again").symlink_to(".")
    assert shop("snapshot", "--package", "shop").out == expected
