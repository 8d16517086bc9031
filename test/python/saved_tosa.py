"""Edits of a saved .mlir file, as a user would make them in a text editor."""

import re

import torch

import etymon

_DEFINITION = re.compile(r"^ +(%\w+) = \"?tosa\.\w+", re.MULTILINE)


class SavedTosa:
    """Each edit is made on the text as it was saved, and gives the program that it loads as."""

    def __init__(self, program, path):
        program.save(path)
        self._path = path
        self._code, mark, weights = path.read_text().partition("{-#")
        self._weights = mark + weights
        self._definitions = list(_DEFINITION.finditer(self._code))
        assert len(self._definitions) == len(program.ops)

    def unchanged(self):
        return self._load(self._code, self._weights)

    def replace(self, op, old, new):
        """Replaces the pattern ``old`` in the line of ``op``."""
        before, line, after = self._split(op)
        changed = re.sub(old, new, line, count=1)
        assert changed != line
        return self._load(before + changed + after, self._weights)

    def scale(self, op, factor, located):
        """Adds a product after ``op``, with a copy of its location or with none."""
        before, line, after = self._split(op)
        name = self._definitions[op.index][1]
        loc = line[line.rindex(" loc(") :] if located else ""
        *sizes, element = op.type.removeprefix("tensor<").split("x")
        ones = f"tensor<{'1x' * len(sizes)}{element}"
        added = f"""
    %factor = "tosa.const"() <{{values = dense<{factor:e}> : {ones}}}> : () -> {ones}{loc}
    %shift = "tosa.const"() <{{values = dense<0> : tensor<1xi8>}}> : () -> tensor<1xi8>{loc}
    %scaled = tosa.mul {name}, %factor, %shift
        : ({op.type}, {ones}, tensor<1xi8>) -> {op.type}{loc}"""
        after = re.sub(rf"{name}\b", "%scaled", after)
        return self._load(before + line + added + after, self._weights)

    def set_weight(self, name, tensor):
        # The bytes follow their alignment.
        start = re.search(rf'\n +"?{re.escape(name)}"?: "0x.{{8}}', self._weights).end()
        data = tensor.detach().contiguous().view(-1).view(torch.uint8).numpy().tobytes().hex()
        assert self._weights[start + len(data)] == '"'
        before, after = self._weights[:start], self._weights[start + len(data) :]
        return self._load(self._code, before, data, after)

    def _split(self, op):
        start = self._definitions[op.index].start()
        end = self._code.index("\n", start)
        return self._code[:start], self._code[start:end], self._code[end:]

    def _load(self, *parts):
        with self._path.open("w") as file:
            file.writelines(parts)
        return etymon.load(self._path)
