"""Random modules with loops, branches, calls, memory and dead code. Each op has its own line."""

import random

PASSES = [
    "canonicalize",
    "cse",
    "sccp",
    "inline",
    "symbol-dce",
    "convert-scf-to-cf",
    "loop-invariant-code-motion",
    "func.func(canonicalize,cse)",
    "duplicate-function-elimination",
]


class _Writer:
    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.lines = []
        self.count = 0

    def add(self, text):
        self.count += 1
        self.lines.append(f'{text} loc("n{self.count}"("net.py":{self.count}:0))')

    def define(self, text):
        name = f"%v{len(self.lines)}"
        self.add(f"{name} = {text}")
        return name

    def region(self, head, values, callees, depth):
        self.lines.append(head)
        last = self.block(values, callees, depth + 1)
        self.lines.append(f"scf.yield {last} : i32")

    def block(self, outer, callees, depth):
        values = list(outer)
        for _ in range(self.draw.randint(1, 4) if depth else 14):
            a, b = self.draw.choice(values[-4:]), self.draw.choice(values)
            name, kind = f"%r{len(self.lines)}", self.draw.random()
            if kind < 0.1:
                self.add(f"memref.store {a}, %m[] : memref<i32>")
                continue
            if kind < 0.2:
                name = self.define(f"arith.constant {self.draw.randint(0, 2)} : i32")
            elif kind < 0.28 and callees:
                types = "(i32, i1, index, memref<i32>) -> i32"
                name = self.define(f"func.call @{callees[-1]}({a}, %c, %n, %m) : {types}")
            elif kind < 0.36 and depth < 2:
                self.region(f"{name} = scf.if %c -> i32 {{", values, callees, depth)
                self.region("} else {", values, callees, depth)
                self.add("}")
            elif kind < 0.44 and depth < 2:
                head = f"{name} = scf.for {name}i = %zero to %n step %one iter_args({name}s = {a})"
                self.region(f"{head} -> i32 {{", [*values, f"{name}s"], callees, depth)
                self.add("}")
            else:
                text = f"arith.{self.draw.choice(['addi', 'muli', 'xori'])} {a}, {b} : i32"
                name = self.define(text)
                if self.draw.random() < 0.3:
                    values.append(self.define(text))
            values.append(name)
        return values[-1]


def make_module(seed):
    writer, callees = _Writer(seed), []
    for name in ("private @spare", "private @helper", "@main"):
        writer.lines.append(
            f"func.func {name}(%x: i32, %c: i1, %n: index, %m: memref<i32>) -> i32 {{"
        )
        writer.add("%zero = arith.constant 0 : index")
        writer.add("%one = arith.constant 1 : index")
        writer.lines.append(f"return {writer.block(['%x'], callees, 0)} : i32\n}}")
        callees = ["helper"] if "helper" in name else []
    return "\n".join(writer.lines)


def make_pipeline(seed):
    return f"builtin.module({','.join(random.Random(seed).choices(PASSES, k=4))})"
