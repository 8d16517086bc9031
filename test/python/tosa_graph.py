"""Writes small TOSA functions around NumPy arrays, and runs them."""

import numpy as np

import etymon

ELEMENTS = {"bool": "i1", "float16": "f16", "float32": "f32"} | {
    f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)
}


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{ELEMENTS[array.dtype.name]}>"


def sizes(values):
    return f"array<i64: {', '.join(map(str, values))}>"


class Graph:
    """Each op is added with the result that it must give. Values are (name, type) pairs."""

    def __init__(self, path):
        self.path = path
        self.arguments, self.inputs, self.lines, self.results, self.expected = [], [], [], [], []

    def _define(self, text, type):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text} -> {type}")
        return name, type

    def input(self, array):
        self.inputs.append(array)
        self.arguments.append((f"%arg{len(self.arguments)}", type_of(array)))
        return self.arguments[-1]

    def const(self, values, dtype=None):
        array = np.atleast_1d(np.asarray(values, dtype))
        text = (
            str(array.tolist()).lower() if array.dtype == bool else f'"0x{array.tobytes().hex()}"'
        )
        data = f"dense<{text}> : {type_of(array)}"
        return self._define(f'"tosa.const"() <{{values = {data}}}> : ()', type_of(array))

    def shape(self, values):
        data = f"dense<{[int(value) for value in values]}> : tensor<{len(values)}xindex>"
        type = f"!tosa.shape<{len(values)}>"
        return self._define(f"tosa.const_shape {{values = {data}}} : ()", type)

    def expect(self, expected, op, *operands, **attributes):
        names, types = (", ".join(part) for part in zip(*operands, strict=True))
        fields = ", ".join(
            f"{key} = {str(value).lower() if isinstance(value, bool) else value}"
            for key, value in attributes.items()
        )
        text = f"tosa.{op} {names} {{{fields}}} : ({types})"
        self.results.append(self._define(text, type_of(expected)))
        self.expected.append(expected)
        return self.results[-1]

    def write(self):
        arguments = ", ".join(f"{name}: {type}" for name, type in self.arguments)
        names, types = (", ".join(part) for part in zip(*self.results, strict=True))
        head, tail = f"func.func @main({arguments}) -> ({types}) {{", f"return {names} : {types} }}"
        self.path.write_text("\n".join([head, *self.lines, tail]))

    def check(self, error=0.0, target=(0, 0, 0)):
        """Integers must be equal, and floats within ``error`` of the largest finite result."""
        self.write()
        program = etymon.load(self.path)
        program._core.tile_for(*target)
        results = program(*self.inputs)
        results = results if isinstance(results, tuple) else (results,)
        for (name, _), actual, expected in zip(self.results, results, self.expected, strict=True):
            line = self.lines[int(name[2:])]
            if expected.dtype.kind == "f":
                bound = error * float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
                np.testing.assert_allclose(actual, expected, rtol=0, atol=bound, err_msg=line)
            else:
                np.testing.assert_array_equal(actual, expected, err_msg=line, strict=True)
        return program
