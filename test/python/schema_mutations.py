"""Random changes to a schema, made on PyTorch's own text of it."""

import re

TYPES = [
    *("Tensor", "Tensor?", "Tensor[]", "Tensor?[]", "Tensor(a)", "Tensor(a!)", "Tensor(z!)[]"),
    *("int", "SymInt", "int?", "SymInt?", "int[]", "SymInt[]", "int[2]", "int[2]?", "int[]?"),
    *("float", "float?", "float[]", "Scalar", "Scalar?", "Scalar[]", "complex", "bool", "bool?"),
    *("str", "str?", "ScalarType", "ScalarType?", "Layout?", "Device?", "SymBool", "NoneType"),
    *("Any", "t", "t[]", "AnyClassType", "(int, Tensor)", "Union(int, float)", "Future(t)"),
]
DEFAULTS = [
    *("None", "True", "False", "0", "1", "-1", "1.", "0.0", "1e-5", "0.00001", "1e-06", "4"),
    *("[]", "[0]", "[1, 1]", "[0, 0]", "'none'", '"none"', "long", "Mean", "contiguous_format"),
]
NEW = ["int k=0", "Tensor? k=None", "float k=1e-6", "Tensor k", "Tensor(k!) k", "int[2] k=1"]
MARKS = ["", "!", "(a)", "(b)", "(a!)", "(b!)", "(a -> *)", "(a|b)", "(b|a)", "(*)", "(a! -> a)"]


def split(text):
    """At the commas that are outside brackets and strings."""
    items, depth = [""], 0
    for token in re.findall(r'"(?:\\.|[^"\\])*"|.', text):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item]


def change_item(item, rng):
    declared, equals, default = item.partition("=")
    kind, name = re.fullmatch(r"(.*?)( \w+)?", declared).groups("")
    default = equals + default
    match rng.randrange(9):
        case 0:
            kind = rng.choice(TYPES)
        case 1:
            kind = kind[:-1] if kind.endswith("?") else kind + "?"
        case 2:
            kind = re.sub(r"SymInt|int|float", rng.choice(["int", "SymInt", "Scalar"]), kind)
        case 3:
            kind = re.sub(r"\[\d*\]", rng.choice(["[]", "[1]", "[2]", ""]), kind)
        case 4:
            kind = re.sub(r"^(\w+)(\([^)]*\))?", rf"\1{rng.choice(MARKS)}", kind)
        case 5:
            name = rng.choice([" renamed", " self", ""])
        case 6:
            default = ""
        case _:
            default = "=" + rng.choice(DEFAULTS)
    return kind + name + default


def change_list(items, rng, additions):
    def pick(extra=0):
        return rng.randrange(len(items) + extra)

    match rng.randrange(8) if items else 0:
        case 0:
            items.insert(pick(1), rng.choice(additions))
        case 1:
            items += [*rng.choice([[], ["*"]]), rng.choice(additions)]
        case 2:
            del items[pick()]
        case 3:
            moved = items.pop(pick())
            items.insert(pick(1), moved)
        case _:
            index = pick()
            items[index] = change_item(items[index], rng)


def mutate(schema, rng):
    """Returns a text with one to three changes, which need not be a valid schema."""
    head, _, tail = str(schema).partition(") -> ")
    name, _, listed = head.partition("(")
    arguments = split(listed)
    results = split(tail[1:-1] if tail.startswith("(") else tail)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        where = rng.random()
        if where < 0.02:
            name += "_v2"
        elif where < 0.2:
            change_list(results, rng, ["Tensor", "int k", "..."])
        else:
            change_list(arguments, rng, [*NEW, "*", "..."])
    return f"{name}({', '.join(arguments)}) -> ({', '.join(results)})"
