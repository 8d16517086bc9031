"""The parser and the rules for operator schemas, against PyTorch's own."""

import itertools
import random
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch.distributed.tensor  # Its operators take opaque objects.
import torchgen
from torch._C import parse_schema

import etymon
from etymon import _core
from etymon._compat import native_functions
from etymon.compat import check_signature
from schema_mutations import MARKS, TYPES, mutate, split


@pytest.fixture(scope="module")
def registered():
    schemas = [*torch._C._jit_get_all_schemas(), *torch._C._jit_get_custom_class_schemas()]
    return sorted(schemas, key=str)


def ask_torch(old, new):
    try:
        return new.is_backward_compatible_with(old)
    except IndexError:
        # It looks for an out argument past the end of the new list.
        return False


def test_each_registered_schema_prints_back_as_it_was(registered):
    assert len(registered) > 3000
    for schema in registered:
        printed = str(_core.Schema(str(schema)))
        if "PyObject" in str(schema):
            # torch prints this type, but cannot parse it.
            assert printed == str(schema)
        else:
            assert parse_schema(printed) == schema
            assert str(parse_schema(printed)) == str(schema)
        assert check_signature(schema, printed) == []


def test_native_functions_yaml_agrees_with_the_registry(registered):
    path = Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    by_name = {(schema.name, schema.overload_name): schema for schema in registered}
    entries, malformed = native_functions.read(path)
    assert not malformed and len(entries) == path.read_text().count("\n- func:")
    for entry in entries:
        name, _, overload = f"aten::{entry.name}".partition(".")
        written, schema = f"aten::{entry.text}", by_name[name, overload]
        assert check_signature(written, schema) == check_signature(schema, written) == []


def test_the_verdict_on_mutations_is_pytorchs(registered):
    rng, verdicts = random.Random(0), []
    # Other tests register operators, which must not change the draw.
    schemas = [x for x in registered if x.name.startswith(("aten::", "prim::", "quantized::"))]
    while len(verdicts) < 5000:
        old = rng.choice(schemas)
        text = mutate(old, rng)
        try:
            new = parse_schema(text)
        except (RuntimeError, ValueError):
            continue
        if str(new) != str(old):
            verdicts.append(ask_torch(old, new))
            assert (not check_signature(old, text)) == verdicts[-1], f"{old}\n{text}"
            assert (not check_signature(text, old)) == ask_torch(new, old), f"{text}\n{old}"
    assert min(map(verdicts.count, (True, False))) > 500


def test_the_verdict_on_each_pair_of_types_is_pytorchs():
    more = "(int, int), (int, Scalar), Dict(str, int), Dict(str, Any), Future(int), Future(Scalar),"
    more += "RRef(int), RRef(Scalar), Any?, t?, int??, Union(int, str, None), Tensor[](a),"
    more += "__torch__.torch.classes.quantized.LinearPackedParamsBase"
    types = [*TYPES, *split(more), *(f"Tensor{mark}{x}" for mark in MARKS for x in ("", "[]"))]
    for form in ("f({} x) -> ()", "f() -> ({})"):
        schemas = [(text, parse_schema(text)) for text in map(form.format, types)]
        for (old_text, old), (new_text, new) in itertools.product(schemas, repeat=2):
            assert (not check_signature(old_text, new_text)) == ask_torch(old, new), (old, new)


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        (
            "int a=0, int b=0",
            "int b=0, int a=0",
            [
                "argument 'a' moved: was at position 1, now at position 2",
                "argument 'b' moved: was at position 2, now at position 1",
            ],
        ),
        (
            "int a=0, int b=0",
            "int a=0, int k=0, int b=0",
            ["argument 'b' moved: was at position 2, now at position 3"],
        ),
        (
            "int a=0",
            "*, int a=0",
            ["argument 'a' became keyword-only: was int a=0, now *, int a=0"],
        ),
        ("int a=0", "int a=1", ["argument 'a' changed its default: was int a=0, now int a=1"]),
        ("int a=0", "int a", ["argument 'a' lost its default: was int a=0, now int a"]),
        (
            "Tensor x",
            "Tensor(a!) x",
            ["argument 'x' changed its alias mark: was Tensor x, now Tensor(a!) x"],
        ),
        ("int? a", "int a", ["argument 'a' changed its type: was int? a, now int a"]),
        ("int[2] a", "int[3] a", ["argument 'a' changed its size: was int[2] a, now int[3] a"]),
        ("int a", "int b", ["argument 'a' was renamed: was int a, now int b"]),
        ("int a", "", ["argument 'a' was removed: was int a, now absent"]),
        ("", "int a", ["argument 'a' is new and has no default: was absent, now int a"]),
        ("Tensor x", "Tensor x, *, int k=0", []),
        ("", "int k=0", []),
        ("int a", "int? a", []),
        ("int a", "SymInt a", []),
        ("float eps=1e-6", "float eps=1e-06", []),
        ("int a", "int a=0", []),
        ("*, Tensor(a!) out", "*, int k=0, Tensor(a!) out", []),
    ],
)
def test_each_break_has_old_beside_new(old, new, breaks):
    assert check_signature(f"f({old}) -> Tensor", f"f({new}) -> Tensor") == breaks


def test_names_and_results_break_too():
    assert check_signature("f.a() -> Tensor", "f.b() -> (Tensor, int)") == [
        "the name changed: was f.a, now f.b",
        "the number of results changed: was Tensor, now (Tensor, int)",
    ]
    assert check_signature("f() -> int", "f() -> int?") == [
        "result 1 changed its type: was int, now int?"
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        "Tensor! x, Tensor!? y",
        "Tensor(a!)?[] x",
        "Device x='cuda:1'",
        "complex x=2j",
        "Scalar x=-0.",
        "str x='aé€Àÿ'",
    ],
)
def test_what_pytorch_prints_and_cannot_read_is_read(arguments):
    text = f"f({arguments}) -> ()"
    printed = str(parse_schema(text))
    assert check_signature(text, printed) == check_signature(printed, text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "column 1: expected the operator's name, found the end"),
        ("f(Tensor x)", "column 12: expected '->', found the end"),
        ("f(Tensr x) -> ()", "column 3: unknown type 'Tensr'"),
        ("f(int a int b) -> ()", "column 9: expected ',' or ')', found 'int'"),
        ("f(int) -> ()", "column 6: expected the argument's name, found ')'"),
        ("f(int a=) -> ()", "column 9: expected a default value, found ')'"),
        ("f(str a='x) -> ()", "column 9: the string has no closing quote"),
        ("f(int a=99999999999999999999) -> ()", "column 9: the number is out of range"),
        ("f(int[2][] a) -> ()", "column 9: only the outermost list can have a size"),
        ("f(..., int a) -> ()", "column 8: no argument can follow '...'"),
        ("f() -> () x", "column 11: expected the end, found 'x'"),
        ("f(int é) -> ()", "found a character that is not printable ASCII"),
        ("f(\ud800) -> ()", "surrogates not allowed"),
        pytest.param("f(" + "(" * 60000, "the type has more than 128 parts", id="deep"),
        pytest.param("f(int" + "?" * 60000, "the type has more than 128 parts", id="optional"),
        pytest.param("f" * 70000, "the schema is longer than 65536 bytes", id="long"),
    ],
)
def test_an_error_names_the_side_and_the_column(text, message):
    with pytest.raises(etymon.EtymonError, match=r"^cannot read the new schema: ") as caught:
        check_signature("f() -> ()", text)
    assert str(caught.value).endswith(message)


@pytest.mark.parametrize("kind", ["int[]", "int[2]"])
def test_a_default_of_equal_items_keeps_its_length(kind):
    two, three = (f"f({kind} x={[-1] * count}, int ax=-1) -> ()" for count in (2, 3))
    for text in (two, three):
        assert check_signature(text, parse_schema(text)) == []
    assert not ask_torch(parse_schema(two), parse_schema(three))
    assert check_signature(parse_schema(two), parse_schema(three))


def test_each_dtype_equals_the_number_that_torch_prints():
    names = [name for name, value in vars(torch).items() if isinstance(value, torch.dtype)]
    assert "float8_e4m3fn" in names
    for name in names:
        text = f"f(ScalarType dtype={name}) -> ()"
        assert check_signature(text, parse_schema(text)) == []


def test_only_schemas_are_taken():
    with pytest.raises(TypeError, match="the old schema must be a str or a FunctionSchema"):
        check_signature(None, "f() -> ()")


def test_text_needs_no_torch():
    code = (
        "import etymon, sys; etymon.compat.check_signature(*['f() -> ()'] * 2); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "torch" not in done.stdout.split()
