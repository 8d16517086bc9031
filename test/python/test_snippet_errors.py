"""Errors name the line and the column in the user's file."""

import pickle
import signal
import textwrap
import threading
import traceback

import numpy as np
import pytest

import etymon

FAR_AWAY = """
    total = 0
    total += 1 // zero
"""


def find(error):
    """The text that an error points at."""
    file, line, column = str(error.value).split(":")[:3]
    assert file == __file__
    with open(file, encoding="utf-8") as source:
        return source.read().split("\n")[int(line) - 1][int(column) - 1 :]


@pytest.mark.parametrize(
    ("code", "start", "message"),
    [
        ("é = 1; return é + missing", "missing", "name 'missing' is not defined"),
        ("def f(): return nowhere\nf()", "nowhere", "name 'nowhere' is not defined"),
        ("y += 1", "y +=", "'y' is read before it is assigned"),
        ("return 1 + (2.5 << 1)", "2.5 <<", "unsupported operand types for <<: float and int"),
        ("def f(a): pass\nf()", "f()", "needs the argument 'a'"),
        ("x = 1 +* 2", "* 2", "invalid syntax"),
        ("x = 1; break", "break", "outside a loop"),
        ("x = 1; nonlocal y", "nonlocal", "no binding for nonlocal 'y'"),
        ("  x = 1\ny = 2", "y = 2", "indented less"),
        ("try: return 1\nexcept* KeyError: pass", "return 1", "a jump out of 'try'"),
    ],
)
def test_mistakes(code, start, message):
    with pytest.raises(etymon.EtymonError, match=message) as error:
        etymon.inline(code, locals={})
    assert find(error).startswith(start)


@pytest.mark.parametrize(
    ("code", "start", "message"),
    [
        ("x = 1\nreturn {x: 2}", "{x: 2}", "a dict is an object"),
        ("x = [1]; x.append('a')", "[1]", "a list of other things than numbers"),
        # Since Python 3.12, each part of an f-string has a place of its own.
        ("x = 1; return f'{x}'", ("f'{x}'", "{x}"), "a str is an object"),
        ("try: x = 1\nfinally: pass", "try", "an exception that is caught"),
        ("import os", "import os", "what 'os' imports"),
        ("x = 1; print(x)", "print", r"print\(\) has no native form"),
        ("return 1 + word", "word", "'word' is of type str"),
        ("return mixed[0]", "mixed", "not all numbers of one type"),
        ("return plain(1)", "plain", "decorate it with @etymon.jit"),
        ("return vast", "vast", "does not fit 64 bits"),
        ("return 2 ** 70", "2 ** 70", "does not fit 64 bits"),
        ("return math.nothing", "math.nothing", "math.nothing has no native form"),
        ("return math.sqrt(1, 2)", "math.sqrt", "no native form with these arguments"),
    ],
)
def test_objects_are_refused_if_the_option_is_off(code, start, message):
    values = {"word": "a", "mixed": [1, 2.5], "plain": find, "vast": 2**70}
    with pytest.raises(etymon.EtymonError, match=f"{message}.*'objects' is off") as error:
        etymon.inline(code, locals={}, options={"objects": False}, **values)
    assert find(error).startswith(start)


def test_the_traceback_of_an_object_has_each_line_and_function():
    with pytest.raises(KeyError) as error:
        etymon.inline(
            """
            def get(k):
                return sorted([k], key=lambda each: table[each])
            return get(5)
            """,
            table={},
        )
    frames = traceback.extract_tb(error.tb)[1:]
    assert error.value.args == (5,) and {each.filename for each in frames} == {__file__}
    assert [(each.name, each.line[:13]) for each in frames] == [
        ("<snippet>", "return get(5)"),
        ("get", "return sorted"),
        ("<lambda>", "return sorted"),
    ]


def test_a_refusal_is_also_the_error_that_python_has():
    with pytest.raises(NameError) as error:
        etymon.inline("return unheard_of")
    copy = pickle.loads(pickle.dumps(error.value))
    assert type(copy) is type(error.value) and copy.args == error.value.args


def test_errors_at_run_time_name_the_line_in_message_and_traceback():
    with pytest.raises(IndexError) as error:
        etymon.inline(
            """\
            def get(k):
                return items[k]
            return get(0) + get(5)
            """,
            items=[1],
        )
    assert find(error) == "items[k]"
    assert traceback.extract_tb(error.tb)[-1].line == "return items[k]"


@pytest.mark.parametrize("change", [str, textwrap.dedent])
def test_a_snippet_may_be_written_elsewhere(change):
    with pytest.raises(ZeroDivisionError) as error:
        etymon.inline(change(FAR_AWAY), zero=0)
    assert find(error) == "1 // zero"


def test_a_generated_snippet_names_the_call(place):
    with pytest.raises(ZeroDivisionError, match=r"line 3, column 5 of the snippet") as error:
        etymon.inline("x = 1\n" * 2 + "x = x / 0")
    assert str(error.value).startswith(place(test_a_generated_snippet_names_the_call, "* 2") + ": ")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"options": {"fastmath": True}}, "no option 'fastmath'"),
        ({"options": {"checks": "no"}}, "must be True or False"),
        ({"language": "c"}, "'python' or 'mlir'"),
        ({"locals": 3}, "locals must be a mapping"),
        ({"cache_dir": ""}, "the path is empty"),
    ],
)
def test_bad_settings(keywords, message):
    with pytest.raises(etymon.EtymonError, match=message):
        etymon.inline("return 1", **keywords)


@pytest.mark.parametrize(
    "code",
    ["return " + "-" * 50_000 + "1", "return 1" + " + 1" * 5000, "x = 1\n" * 50_000, "\0"],
    ids=["signs", "sum", "lines", "null"],
)
def test_limits(code):
    with pytest.raises(etymon.EtymonError, match=r"too deeply|longer than|null"):
        etymon.inline(code)


def test_recursion_is_limited_on_any_stack():
    code = "def down(k):\n    return k and down(k - 1) + 1\nreturn down(n)"
    assert etymon.inline(code, n=9000) == 9000
    with pytest.raises(RecursionError, match="calls nest 10000 deep"):
        etymon.inline(code, n=-1)

    def run():
        with pytest.raises(RecursionError) as error:
            etymon.inline(code, n=-1)
        caught.append(error)

    caught, usual = [], threading.stack_size(128 << 10)
    try:
        thread = threading.Thread(target=run)
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert len(caught) == 1


def test_quiet_silences_warnings(recwarn):
    etymon.inline("return 1\nx = 2", quiet=True)
    assert not recwarn
    with pytest.warns(SyntaxWarning, match="never runs"):
        etymon.inline("return 1\nx = 3")


@pytest.mark.parametrize(
    "code",
    [
        "while True: pass",
        "for i in range(1 << 62): x = math.sin(x)",
        "while str(x): pass",
        "print(end='')\nfor i in range(1 << 62): x = math.sin(x)",
        "sum(range(1 << 62), x)",
        "def f(k): return k and f(k - 1) + f(k - 1)\nf(99)",
        """func.func @f(%x: f64) {
          %same = arith.cmpf oeq, %x, %x : f64
          cf.br ^again
        ^again:
          cf.cond_br %same, ^again, ^end
        ^end:
          return
        }""",
        """func.func @f(%x: f64) -> f64 {
          %0 = affine.for %i = 0 to 4611686018427387904 iter_args(%y = %x) -> f64 {
            %z = math.sin %y : f64
            affine.yield %z : f64
          }
          return %0 : f64
        }""",
    ],
    ids=["while", "for", "objects", "mixed", "sum", "recursion", "cf", "affine"],
)
def test_a_long_run_can_be_interrupted(code):
    def interrupt(*_):
        if etymon.cache_info().compiles > compiles:
            raise KeyboardInterrupt

    compiles, usual = etymon.cache_info().compiles, signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.3, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            etymon.inline(code, language="mlir" if "func" in code else "python", x=1.0)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


@pytest.mark.parametrize("work", ["np.empty(1)", "str(i)"])
@pytest.mark.parametrize("before", ["", "print(end='')"])
def test_other_threads_run_during_a_loop(before, work):
    flags = np.zeros(2, "int64")

    def answer():
        while not flags[0]:
            pass
        flags[1] = 1

    thread = threading.Thread(target=answer, daemon=True)
    thread.start()
    code = f"{before}\nflags[0] = 1\nfor i in range(1 << 34):\n if flags[1]: return True\n {work}"
    assert etymon.inline(code) is True
    thread.join()


def test_a_refusal_of_generated_text_names_the_call(place):
    with pytest.raises(etymon.EtymonError, match="line 1, column 8 of the snippet") as caught:
        etymon.inline(" ".join(["return", "str(1)"]), options={"objects": False})
    here = place(test_a_refusal_of_generated_text_names_the_call, '" ".join')
    assert str(caught.value).startswith(f"{here}:")
