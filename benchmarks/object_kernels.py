"""Everyday Python on strings, dicts and other objects, for Etymon, CPython and Cython."""

import heapq
import random
import types
from collections.abc import Callable
from typing import Any


def count_words(words: Any) -> Any:
    counts: Any = {}
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    return counts


def format_rows(words: Any) -> Any:
    return "\n".join([f"{i:5d} {word.upper()}" for i, word in enumerate(words) if len(word) > 3])


def edit_distance(first: Any, second: Any) -> Any:
    row = list(range(len(second) + 1))
    for i in range(len(first)):
        new = [i + 1]
        for j in range(len(second)):
            new.append(min(row[j + 1] + 1, new[j] + 1, row[j] + (first[i] != second[j])))
        row = new
    return row[-1]


def shortest_paths(graph: Any) -> Any:
    best, heap = {}, [(0, 0)]
    while heap:
        distance, node = heapq.heappop(heap)
        if node not in best:
            best[node] = distance
            for other, length in graph[node]:
                heapq.heappush(heap, (distance + length, other))
    return best


def move_bodies(bodies: Any) -> Any:
    for body in bodies:
        body.speed -= 0.01 * body.place
        body.place += 0.01 * body.speed
    return bodies[-1].place


def parse_numbers(words: Any) -> Any:
    total = 0
    for word in words:
        try:
            total += int(word)
        except ValueError:
            total -= 1
    return total


def build() -> dict[Callable[..., Any], tuple[Any, ...]]:
    source = random.Random(0)
    vocabulary = ["".join(source.choices("abcdefgh", k=source.randint(1, 8))) for _ in range(2000)]
    words = source.choices(vocabulary, k=20_000)
    graph = {
        n: [(source.randrange(2000), source.randrange(99)) for _ in range(4)] for n in range(2000)
    }
    return {
        count_words: (words,),
        format_rows: (words,),
        edit_distance: ("".join(words[:30]), "".join(words[30:60])),
        shortest_paths: (graph,),
        move_bodies: ([types.SimpleNamespace(place=n / 7, speed=0.0) for n in range(3000)],),
        parse_numbers: ([str(len(word)) if len(word) > 1 else word for word in words],),
    }
