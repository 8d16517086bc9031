"""How many threads run a program, where, and in which floating-point mode."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import etymon
from against_eager import Wrapper

PROCESSORS = sorted(os.sched_getaffinity(0))


def run_python(code, **settings):
    variables = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=variables | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def count_threads(**settings):
    return run_python("import etymon; print(etymon.get_num_threads())", **settings)


def test_omp_num_threads_is_the_default():
    assert count_threads(OMP_NUM_THREADS="1") == 1
    assert count_threads(OMP_NUM_THREADS="3,2") == 3
    assert count_threads(OMP_NUM_THREADS="none") == count_threads() <= len(PROCESSORS)


@pytest.fixture(scope="module")
def square():
    return etymon.capture(Wrapper(lambda x: x * x), (torch.ones(2**21),))


def test_workers_are_not_bound_to_the_core_that_openmp_gave_the_caller(square, tmp_path):
    square.save(tmp_path / "square.mlir")
    code = f"""
import os, torch
x = torch.ones(2**21) + 1
import etymon
count, program = etymon.get_num_threads(), etymon.load({str(tmp_path / "square.mlir")!r})
etymon.set_num_threads(2)
before = set(os.listdir("/proc/self/task"))
program(x)
(worker,) = set(os.listdir("/proc/self/task")) - before
print([count, len(os.sched_getaffinity(0)), sorted(os.sched_getaffinity(int(worker)))])
"""
    assert run_python(code, OMP_PROC_BIND="true") == [count_threads(), 1, PROCESSORS]


@pytest.fixture
def two_threads():
    count = etymon.get_num_threads()
    etymon.set_num_threads(2)
    yield
    etymon.set_num_threads(count)
    torch.set_flush_denormal(False)


@pytest.mark.usefixtures("two_threads")
def test_every_thread_flushes_subnormals_as_the_caller_does(square):
    x = np.full(2**21, 1e-20, np.float32)
    for flushes in (False, True, False) * 3:
        assert torch.set_flush_denormal(flushes)
        assert np.count_nonzero(square(x).view(np.int32)) == (0 if flushes else x.size)


@pytest.mark.usefixtures("two_threads")
def test_the_mode_of_the_first_call_does_not_last():
    weight, x = torch.full((4,), 1e-20), torch.ones(4)
    model = Wrapper(lambda x: (x * (weight * weight), x * 1e-40))
    assert torch.set_flush_denormal(True)
    program = etymon.capture(model, (x,))
    program(x)
    torch.set_flush_denormal(False)
    torch.testing.assert_close(program(x), model(x), rtol=0, atol=0)
