"""The bounds that keep the decompiler from hanging, and the error that ends an attempt."""

VERSIONS = ((3, 11), (3, 12), (3, 13), (3, 14))
MAX_BYTES = 1 << 21
"""Of the bytecode of one code object."""
MAX_NESTING = 24
"""Of code objects in code objects, and of tuples in a constant."""
MAX_CONSTANT_ITEMS = 1 << 16
"""A constant with more items is not written out."""
MAX_EXPRESSION_DEPTH = 48
"""A deeper expression is cut by a temporary."""
MAX_LISTED_LINES = 100_000
"""Of a disassembly."""
MAX_STEPS = 4_000_000
"""Of all attempts and checks of one call. Steps are counted, so the result is reproducible."""


class Unconfirmed(Exception):
    """Says why there is no source, or why the source is not known to equal the bytecode."""


class Budget:
    """Counts work."""

    def __init__(self) -> None:
        self.left = MAX_STEPS

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise Unconfirmed(f"the work is above the limit of {MAX_STEPS:,} steps")
