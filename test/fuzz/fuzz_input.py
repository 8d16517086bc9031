"""Reads the input as the .npy file of --input, and runs a program on it."""

from contextlib import suppress

import harness

with harness.instrument("etymon", "numpy.lib"):
    import numpy as np

    import etymon
    from etymon._cli import inputs


# Those of the seeds.
TYPES = ("tensor<i1>", "tensor<3xf32>", "tensor<2x1x3xi16>")
PROGRAMS = []


def load(folder, type):
    (folder / "a.mlir").write_text(
        f"""func.func @main(%x: {type}) -> {type} {{
          %0 = tosa.identity %x : ({type}) -> {type}
          return %0 : {type}
        }}"""
    )
    return etymon.load(folder / "a.mlir")


def try_input(data, folder):
    (folder / "a.npy").write_bytes(data)
    try:
        array = inputs.read_array(str(folder / "a.npy"))
    except etymon.EtymonError:
        return
    PROGRAMS[:] = PROGRAMS or [load(folder, type) for type in TYPES]
    for program in PROGRAMS:
        with suppress(etymon.EtymonError):
            args, kwargs = inputs.arrange(program, [array])
            assert np.array_equal(program(*args, **kwargs), array, equal_nan=True)


if __name__ == "__main__":
    harness.run(try_input)
