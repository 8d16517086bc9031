"""Turns a code object into ops. This is the one place that knows each version's opcodes."""

import dis
import sys
from types import CodeType
from typing import Any

from etymon._decompiler import constants
from etymon._decompiler.limits import MAX_BYTES, Budget, Unconfirmed
from etymon._decompiler.ops import (
    FUNCTION_PARTS,
    NOWHERE,
    NULL_IS_ABOVE_CALLEE,
    Handler,
    Op,
    Variable,
)
from etymon._decompiler.suspensions import collapse_suspensions

Steps = list[tuple[str, Any]]

_IGNORED = {"NOP", "RESUME", "PRECALL", "EXTENDED_ARG", "COPY_FREE_VARS", "KW_NAMES", "NOT_TAKEN"}
_ENDINGS = {"RETURN_VALUE", "RAISE_VARARGS", "RERAISE"}
_SYNONYMS = {"LOAD_FAST_CHECK": "LOAD_FAST", "LOAD_CLOSURE": "LOAD_FAST"}
_INTRINSICS = {2: "IMPORT_STAR", 3: "STOP_ITERATION_ERROR", 4: "ASYNC_GEN_WRAP"}
_INTRINSICS |= {5: "UNARY_POSITIVE", 6: "LIST_TO_TUPLE"}
_COMMON_CONSTANTS = (AssertionError, NotImplementedError, tuple, all, any)
_MAX_FOLDED_ITEMS = 30
_SUBSCRIPT = 26
"""The argument of BINARY_OP for ``a[b]``."""
_WITH_PROLOGUES = {
    name: [
        ("COPY", 1),
        ("LOAD_SPECIAL", enter + 1),
        ("SWAP", 2),
        ("SWAP", 3),
        ("LOAD_SPECIAL", enter),
        ("CALL", 0),
    ]
    for name, enter in (("BEFORE_WITH", 0), ("BEFORE_ASYNC_WITH", 2))
}
_FIXED: dict[str, Steps] = {
    "POP_ITER": [("POP_TOP", None)],
    "END_ASYNC_FOR": [("END_ASYNC_FOR", None)],
    "BINARY_SLICE": [("BUILD_SLICE", 2), ("BINARY_SUBSCR", None)],
    "STORE_SLICE": [("BUILD_SLICE", 2), ("STORE_SUBSCR", None)],
    "LOAD_ASSERTION_ERROR": [("LOAD_CONST", AssertionError)],
    "IMPORT_STAR": [("IMPORT_STAR", None), ("POP_TOP", None)],
    "FORMAT_SIMPLE": [("FORMAT_VALUE", 0)],
    "FORMAT_WITH_SPEC": [("FORMAT_VALUE", 4)],
    # A generator starts with the value that it was first sent.
    "RETURN_GENERATOR": [("LOAD_CONST", None), ("YIELD_FIRST", None)],
}
_NULL_UNDER: Steps = [("PUSH_NULL", None)] + ([] if NULL_IS_ABOVE_CALLEE else [("SWAP", 2)])


def is_cut_short(code: CodeType) -> bool:
    """Whether the last instruction lacks its cache. Reading ``co_code`` would write past its end.

    Later versions than 3.11 already write there when they make such a code object.
    """
    if sys.version_info[:2] != (3, 11):
        return False
    tables, raw, offset = vars(dis), getattr(code, "_co_code_adaptive"), 0  # noqa: B009
    while offset < len(raw):
        offset += 2 + 2 * tables["_inline_cache_entries"][tables["_deoptop"](raw[offset])]
    return offset > len(raw)


def instructions(code: CodeType) -> list[dis.Instruction]:
    """As ``dis`` gives them, but without the constants, whose ``repr`` it would call."""
    if len(code.co_code) > MAX_BYTES:
        raise Unconfirmed(f"the bytecode is above the limit of {MAX_BYTES:,} bytes")
    return list(dis.get_instructions(code.replace(co_consts=(None,) * len(code.co_consts))))


def variables(code: CodeType) -> list[Variable]:
    """The slots of the frame, in order."""
    cells = [name for name in code.co_cellvars if name not in code.co_varnames]
    own = [Variable(name) for name in (*code.co_varnames, *cells)]
    return own + [Variable(name, True) for name in code.co_freevars]


def exception_table(code: CodeType) -> list[tuple[int, int, Handler]]:
    """The start, end and handler of each entry, in bytes."""
    numbers, number = [], 0
    for byte in code.co_exceptiontable:
        number = number << 6 | byte & 63
        if not byte & 64:
            numbers.append(number)
            number = 0
    rows = zip(*[iter(numbers)] * 4, strict=True)
    return [(2 * a, 2 * (a + n), Handler(2 * to, d >> 1, bool(d & 1))) for a, n, to, d in rows]


def _is_literal_slice(value: Any) -> bool:
    return type(value) is slice and constants.is_plain((value.start, value.stop, value.step))


def _load(value: Any) -> Steps:
    """Python 3.14 makes a constant of a slice of literals. Here it is built, as in the others."""
    if sys.version_info >= (3, 14):
        if _is_literal_slice(value):
            bounds = [value.start, value.stop, *([] if value.step is None else [value.step])]
            return [*(("LOAD_CONST", bound) for bound in bounds), ("BUILD_SLICE", len(bounds))]
        is_short = type(value) is tuple and len(value) <= _MAX_FOLDED_ITEMS
        if is_short and any(map(_is_literal_slice, value)):
            loads = [[("LOAD_CONST", v)] if type(v) is tuple else _load(v) for v in value]
            return [*(step for load in loads for step in load), ("BUILD_TUPLE", len(value))]
    return [("LOAD_CONST", value)]


def _steps(code: CodeType, slots: list[Variable], instruction: dis.Instruction) -> Steps:
    name, arg, value = instruction.opname, instruction.arg or 0, instruction.argval
    name = name.replace("_BORROW", "")
    if name in _IGNORED:
        return [("NOP", None)]
    if name in _FIXED:
        return _FIXED[name]
    if name in ("LOAD_CONST", "RETURN_CONST"):
        load = _load(code.co_consts[arg])
        return load if name == "LOAD_CONST" else [*load, ("RETURN_VALUE", None)]
    if name in ("LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT"):
        return [("LOAD_CONST", arg if name == "LOAD_SMALL_INT" else _COMMON_CONSTANTS[arg])]
    if name == "BINARY_OP" and arg == _SUBSCRIPT and sys.version_info >= (3, 14):
        return [("BINARY_SUBSCR", None)]
    if name.count("_FAST") == 2:
        first, second, _ = name.split("_FAST")
        return [(f"{first}_FAST", slots[arg >> 4]), (f"{second[1:]}_FAST", slots[arg & 15])]
    if instruction.opcode in dis.haslocal or instruction.opcode in dis.hasfree:
        return [(_SYNONYMS.get(name, name), slots[arg])]
    if name == "LOAD_GLOBAL" and arg & 1:
        return [(name, value), *_NULL_UNDER]
    if name == "LOAD_METHOD" or (name == "LOAD_ATTR" and arg & 1 and sys.version_info >= (3, 12)):
        return [("LOAD_ATTR", value), *_NULL_UNDER]
    if name == "LOAD_SUPER_ATTR":
        load = [("CALL_SUPER", None), ("LOAD_ATTR", value)] if arg & 2 else [(name, value)]
        return load + (_NULL_UNDER if arg & 1 else [])
    if name == "COMPARE_OP":
        is_coerced = sys.version_info >= (3, 13) and arg & 16
        return [(name, value), ("TO_BOOL", None)] if is_coerced else [(name, value)]
    if name == "CALL_INTRINSIC_1" and arg in _INTRINSICS:
        return [(_INTRINSICS[arg], None)]
    if name == "CALL":
        return [(name, (arg, ()))]
    if name == "MAKE_FUNCTION":
        return [(name, arg)]
    if name == "YIELD_VALUE":
        return [(name, None)]
    if name.startswith("POP_JUMP"):
        test: Steps = [("LOAD_CONST", None), ("IS_OP", 0)] if name.endswith("NONE") else []
        return [*test, ("BRANCH", not name.endswith(("FALSE", "NOT_NONE")))]
    if name.endswith("_OR_POP"):
        return [("COPY", 1), ("BRANCH", "TRUE" in name), ("POP_TOP", None)]
    if name.startswith("JUMP"):
        return [("JUMP", None)]
    return [(name, value if instruction.opcode in dis.hasname else instruction.arg)]


def _join_prefixes(code: CodeType, listing: list[dis.Instruction], steps: list[Steps]) -> None:
    """Moves into a call its keywords, and into MAKE_FUNCTION the attributes set after it."""
    keywords, function = (), None
    for index, instruction in enumerate(listing):
        name, arg = instruction.opname, instruction.arg or 0
        if keywords and (instruction.is_jump_target or name not in _IGNORED | {"CALL"}):
            raise Unconfirmed("keywords are apart from their call")
        if name == "KW_NAMES":
            keywords = code.co_consts[arg]
        elif name == "CALL":
            steps[index], keywords = [(name, (arg, keywords))], ()
        if name == "SET_FUNCTION_ATTRIBUTE" and function is not None:
            flags = steps[function][0][1]
            # MAKE_FUNCTION takes its operands from the last.
            is_in_order = not flags & sum(FUNCTION_PARTS[: FUNCTION_PARTS.index(arg) + 1])
            if not instruction.is_jump_target and is_in_order:
                steps[function], steps[index] = [("MAKE_FUNCTION", flags | arg)], [("NOP", None)]
                continue
        function = index if name == "MAKE_FUNCTION" else None


def _join_sequences(code: CodeType, listing: list[dis.Instruction], steps: list[Steps]) -> None:
    """Makes one op of what Python 3.14 spreads over several: the start of a ``with``, and a call
    that unpacks no keywords.
    """
    table = exception_table(code)
    edges = {offset for start, end, to in table for offset in (start, end, to.target)}
    entries = edges | {each.offset for each in listing if each.is_jump_target}
    for index, instruction in enumerate(listing):
        if instruction.opname == "CALL_FUNCTION_EX":
            is_bare = listing[index - 1].opname == "PUSH_NULL" and instruction.offset not in entries
            steps[index] = [("CALL_FUNCTION_EX", int(not is_bare))]
            if is_bare:
                steps[index - 1] = [("NOP", None)]
        for name, prologue in _WITH_PROLOGUES.items() if instruction.opname == "COPY" else ():
            run = listing[index : index + len(prologue)]
            is_straight = entries.isdisjoint(each.offset for each in run[1:])
            if is_straight and [(each.opname, each.arg) for each in run] == prologue:
                steps[index : index + len(run)] = [[("NOP", None)]] * len(run)
                steps[index] = [(name, None)]


def decode(code: CodeType, budget: Budget) -> list[Op]:
    """The ops of a code object. The first is the entry, and no edge leads to a NOP or a jump."""
    listing, slots = instructions(code), variables(code)
    steps = [_steps(code, slots, instruction) for instruction in listing]
    _join_prefixes(code, listing, steps)
    if sys.version_info >= (3, 14):
        _join_sequences(code, listing, steps)
    starts, count = {}, 1
    for instruction, parts in zip(listing, steps, strict=True):
        starts[instruction.offset] = count
        count += len(parts)
    handlers: dict[int, Handler] = {}
    for start, end, handler in reversed(exception_table(code)):
        budget.spend(min(end - start, MAX_BYTES) // 64)
        moved = handler._replace(target=starts[handler.target])
        handlers |= dict.fromkeys(range(start, min(end, MAX_BYTES), 2), moved)

    ops = [Op("START", next=1)]
    for instruction, parts in zip(listing, steps, strict=True):
        offset = instruction.offset
        for name, arg in parts:
            budget.spend(1 + (len(constants.leaves(arg) or ()) if name == "LOAD_CONST" else 0))
            following = NOWHERE if name in _ENDINGS else len(ops) + 1
            op = Op(name, arg, following, NOWHERE, handlers.get(offset), offset)
            op.position = instruction.positions
            if name in ("JUMP", "BRANCH", "FOR_ITER", "SEND"):
                op.target = starts[instruction.argval]
            if name == "JUMP":
                op.name, op.next, op.target = "NOP", op.target, NOWHERE
            elif name == "BRANCH":
                op.next, op.target = (op.next, op.target) if arg else (op.target, op.next)
                op.arg = None
            elif name == "FOR_ITER":
                # The interpreter skips END_FOR, and from 3.13 on the op after it pops the iterator.
                op.arg, op.target = False, op.target + min(sys.version_info.minor - 11, 2)
            ops.append(op)
    ops.append(Op("END_OF_CODE"))
    skip_nops(ops)
    collapse_suspensions(ops)
    skip_nops(ops)
    return ops


def skip_nops(ops: list[Op]) -> None:
    """Leads each edge past NOPs. A cycle of NOPs becomes the op SPIN."""

    def landing(index: int) -> int:
        passed = set()
        while index != NOWHERE and ops[index].name == "NOP":
            if index in passed:
                ops[index].name, ops[index].next = "SPIN", index
                break
            passed.add(index)
            index = ops[index].next
        for nop in passed:
            ops[nop].next = index
        return index

    for op in ops:
        op.next, op.target = landing(op.next), landing(op.target)
        if op.handler and ops[op.handler.target].name == "NOP":
            op.handler = op.handler._replace(target=landing(op.handler.target))
