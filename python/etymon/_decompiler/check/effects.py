"""The ops that are effects whatever their operands. An op that the checker lacks is refused."""

from etymon._decompiler.check.values import NULL, Effect, Frame
from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.ops import EXIT_SLOTS, Op

# By how many values they pop and push.
_SIGNATURES = {
    (0, 0): "DELETE_GLOBAL DELETE_NAME SETUP_ANNOTATIONS SPIN",
    (0, 1): "LOAD_GLOBAL LOAD_NAME LOAD_BUILD_CLASS LOAD_LOCALS",
    (1, 0): "STORE_GLOBAL STORE_NAME DELETE_ATTR RETURN_VALUE",
    (1, 1): "UNARY_POSITIVE UNARY_NEGATIVE UNARY_INVERT GET_ITER GET_AITER GET_YIELD_FROM_ITER "
    "GET_AWAITABLE YIELD_FIRST YIELD_VALUE YIELD_FROM ASYNC_GEN_WRAP CONVERT_VALUE IMPORT_STAR "
    "LOAD_FROM_DICT_OR_GLOBALS",
    (1, 1 + EXIT_SLOTS): "BEFORE_WITH BEFORE_ASYNC_WITH",
    (2, 0): "STORE_ATTR",
    (2, 1): "BINARY_OP COMPARE_OP IMPORT_NAME BUILD_TEMPLATE",
    (3, 1): "LOAD_SUPER_ATTR",
}
_EFFECTS = {name: counts for counts, names in _SIGNATURES.items() for name in names.split()}
_CELL_EFFECTS = {"LOAD_DEREF": (0, 1), "STORE_DEREF": (1, 0), "DELETE_DEREF": (0, 0)}
_CELL_EFFECTS |= {"LOAD_CLASSDEREF": (0, 1), "LOAD_FROM_DICT_OR_DEREF": (1, 1)}


def effect_of(frame: Frame, op: Op) -> Effect:
    name, arg = op.name, op.arg
    if name in _EFFECTS:
        pops, pushes = _EFFECTS[name]
        return Effect(name, arg, frame.top(pops), pops, (None,) * pushes)
    if name in _CELL_EFFECTS:
        pops, pushes = _CELL_EFFECTS[name]
        operands = [frame.variables.get(arg, NULL), *frame.top(pops)]
        return Effect(name, arg, operands, pops, (None,) * pushes)
    match name:
        case "FORMAT_VALUE":
            pops = 2 if arg & 4 else 1
            return Effect(name, arg, frame.top(pops), pops, (None,))
        case "BUILD_INTERPOLATION":
            pops = 2 + (arg & 1)
            return Effect(name, arg, frame.top(pops), pops, (None,))
        case "BUILD_STRING":
            return Effect(name, arg, frame.top(arg), arg, (None,))
        case "RAISE_VARARGS":
            return Effect(name, arg, frame.top(arg), arg)
        case "IMPORT_FROM":
            return Effect(name, arg, frame.top(1), 0, (None,))
        case "STOP_ITERATION_ERROR":
            return Effect(name, arg, frame.top(1), 1, ("exception",))
        case "FOR_ITER":
            return Effect(name, arg, frame.top(1), 0)
        case "WITH_EXCEPT_START":
            *method, _, _, exception = frame.top(EXIT_SLOTS + 3)
            return Effect(name, arg, [*method, exception], 0, (None,))
        case "CHECK_EXC_MATCH":
            return Effect(name, arg, frame.top(2), 1, answer="push")
    raise Unconfirmed(f"the instruction {name} is not supported")
