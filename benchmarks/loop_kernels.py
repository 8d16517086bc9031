"""Five loop kernels in plain Python, for Etymon and Numba to compile, and their inputs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np


def dot(x: Any, y: Any) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


def mandelbrot(counts: Any, limit: int) -> Any:
    height, width = counts.shape
    for row in range(height):
        for column in range(width):
            c = complex(3.0 * column / width - 2.0, 2.0 * row / height - 1.0)
            z, n = 0j, 0
            while n < limit and z.real * z.real + z.imag * z.imag <= 4.0:
                z = z * z + c
                n += 1
            counts[row, column] = n
    return counts


def stencil(old: Any, new: Any, steps: int) -> Any:
    for _ in range(steps):
        for i in range(1, old.shape[0] - 1):
            for j in range(1, old.shape[1] - 1):
                new[i, j] = 0.25 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1])
        old, new = new, old
    return old


def sieve(n: int) -> int:
    is_composite = np.zeros(n, np.uint8)
    count = 0
    for i in range(2, n):
        if not is_composite[i]:
            count += 1
            for multiple in range(i * i, n, i):
                is_composite[multiple] = 1
    return count


def n_body(position: Any, velocity: Any, mass: Any, steps: int) -> Any:
    for _ in range(steps):
        for i in range(len(mass)):
            for j in range(i + 1, len(mass)):
                dx = position[i, 0] - position[j, 0]
                dy = position[i, 1] - position[j, 1]
                dz = position[i, 2] - position[j, 2]
                square = dx * dx + dy * dy + dz * dz + 0.01
                pull = 0.001 / (square * math.sqrt(square))
                velocity[i, 0] -= dx * mass[j] * pull
                velocity[i, 1] -= dy * mass[j] * pull
                velocity[i, 2] -= dz * mass[j] * pull
                velocity[j, 0] += dx * mass[i] * pull
                velocity[j, 1] += dy * mass[i] * pull
                velocity[j, 2] += dz * mass[i] * pull
        for i in range(len(mass)):
            for axis in range(3):
                position[i, axis] += 0.001 * velocity[i, axis]
    return position


def build() -> dict[Callable[..., Any], tuple[Any, ...]]:
    random = np.random.default_rng(0).random
    return {
        dot: (random(500_000), random(500_000)),
        mandelbrot: (np.zeros((120, 180), np.int64), 200),
        stencil: (random((256, 256)), random((256, 256)), 20),
        sieve: (1_000_000,),
        n_body: (random((100, 3)), random((100, 3)), random(100), 40),
    }
