"""Real code: the standard library of the Python that runs the tests."""

import difflib
import json.decoder
import types

from support import recompiled, standard_library

from etymon import decompile


def test_a_sample_is_verified():
    results = [decompile(code) for code in standard_library(2000, seed=0)]
    assert sum(result.verified for result in results) >= 0.99 * len(results)


def test_recompiled_classes_work():
    def twin(kind):
        methods = {n: m for n, m in vars(kind).items() if isinstance(m, types.FunctionType)}
        return type(kind.__name__, (kind,), {name: recompiled(m) for name, m in methods.items()})

    old, new = ["one\n", "two\n", "three\n"], ["ore\n", "tree\n", "emu\n"]
    assert list(twin(difflib.Differ)().compare(old, new)) == list(difflib.ndiff(old, new))
    assert twin(difflib.SequenceMatcher)(None, "qabxcd", "abycdf").ratio() == 2 / 3
    assert recompiled(json.decoder.py_scanstring)(r'a\n\ud83d\ude00"', 0) == ("a\n\U0001f600", 16)
