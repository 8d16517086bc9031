"""The commented disassembly that stands in for source that is not confirmed."""

import dis
import itertools
from collections.abc import Iterator
from types import CodeType

from etymon._decompiler import constants
from etymon._decompiler.decode import exception_table, is_cut_short
from etymon._decompiler.limits import MAX_LISTED_LINES
from etymon._decompiler.signature import all_code, parameters


def _lines(code: CodeType) -> Iterator[str]:
    yield ""
    place = f"{code.co_filename}:{code.co_firstlineno}"
    yield f"{code.co_qualname}({', '.join(parameters(code))}), {place}"
    if is_cut_short(code):
        yield "The bytecode stops inside an instruction."
        return
    try:
        # dis would call the repr of each constant.
        for found in dis.get_instructions(code.replace(co_consts=(None,) * len(code.co_consts))):
            meaning = found.argrepr
            if found.opcode in dis.hasconst and found.arg is not None:
                meaning = constants.describe(code.co_consts[found.arg])
            elif found.opcode in dis.hasjrel:
                meaning = f"to {found.argval}"
            argument = "" if found.arg is None else found.arg
            yield f"{found.offset:>6} {found.opname:<28} {argument:>4} {meaning}"
        for start, end, handler in exception_table(code):
            yield f"from {start} up to {end}, exceptions go to {handler.target}"
    except Exception:
        yield "The rest is not valid bytecode."


def listing(code: CodeType, reason: str) -> str:
    lines = (line for part in all_code(code) for line in _lines(part))
    shown = [f"Not decompiled: {reason}.", *itertools.islice(lines, MAX_LISTED_LINES)]
    if next(lines, None) is not None:
        shown.append(f"The listing stops at {MAX_LISTED_LINES:,} lines.")
    return "".join(constants.comment(line).rstrip() + "\n" for line in shown)
