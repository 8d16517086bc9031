"""Reads the pages of the manual. As a script, it runs the examples of one in the current folder.

docs/building.md says how an example is written.
"""

import io
import re
import subprocess
import sys
import types
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]

_BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>not run|output varies): (?P<reason>\w[^\n]*) -->\n)?"
    r"(?P<indent> *)```(?P<language>[^\n]*)\n(?P<code>.*?)^(?P=indent)```\n"
    r"(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.M | re.S,
)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.M)
_FILE_NAME = re.compile(r"(?:#|//) ([\w-]+\.\w+)\n")


class ExampleError(Exception):
    pass


@dataclass
class Block:
    line: int
    language: str
    code: str
    shown: str | None
    """The text block that follows, which is the output of this one."""
    mark: str | None
    reason: str | None


def read_blocks(text):
    blocks = []
    for match in _BLOCK.finditer(text):
        fields = match.groupdict()
        del fields["indent"]
        blocks.append(Block(line=text.count("\n", 0, match.start("code")), **fields))
    return blocks


def read_prose(page):
    return _BLOCK.sub("", page.read_text())


def list_links(page):
    """Gives the targets that are not on the web."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", read_prose(page)))
    return [target for target in targets if "://" not in target]


def list_anchors(page):
    """Names the headings as GitHub does."""
    anchors, seen = [], []
    for title in re.findall(r"^#+ (.*)", read_prose(page), re.M):
        name = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        anchors.append(f"{name}-{seen.count(name)}" if name in seen else name)
        seen.append(name)
    return anchors


def matches(shown, printed):
    """``...`` stands for any part of a line or, alone on its line, for any number of lines."""
    pattern = "".join(
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.rstrip().splitlines()
    )
    lines = printed.rstrip().splitlines()
    return re.fullmatch(pattern, "".join(f"{line.rstrip()}\n" for line in lines)) is not None


def check_output(block, shown, printed):
    if shown and block.mark != "output varies" and not matches(shown, printed):
        raise ExampleError(f"the page shows\n{shown}but the output is\n{printed}")


def run_commands(block):
    before, *parts = _COMMAND.split(block.code)
    if before or not parts or block.shown is not None:
        raise ExampleError("a console block starts with '$ ', and holds its own output")
    steps = list(zip(parts[::2], parts[1::2], strict=True))
    while steps:
        command, shown = steps.pop(0)
        status = int(steps.pop(0)[1]) if steps and steps[0][0] == "echo $?" else 0
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode != status:
            raise ExampleError(f"'{command}' exits with {done.returncode}:\n{done.stdout}")
        check_output(block, shown, done.stdout)


def run_python(block, module):
    # Origins and jitted functions need their source in a file.
    file = Path(f"example_{block.line}.py").absolute()
    file.write_text(block.code)
    with io.StringIO() as stream, redirect_stdout(stream), redirect_stderr(stream):
        exec(compile(block.code, file, "exec"), vars(module))
        printed = stream.getvalue()
    check_output(block, block.shown, printed)


def run_page(page):
    """The Python blocks share their names, as if typed into one interpreter."""
    module = sys.modules["example"] = types.ModuleType("example")
    for block in read_blocks(page.read_text()):
        if block.mark == "not run":
            continue
        try:
            if name := _FILE_NAME.match(block.code):
                Path(name[1]).write_text(block.code)
            elif block.language == "python":
                run_python(block, module)
            elif block.language == "console":
                run_commands(block)
            else:
                raise ExampleError("make this block one that runs, or say why it is not run")
        except ExampleError as error:
            sys.exit(f"{page}:{block.line}: {error}")


if __name__ == "__main__":
    sys.path[0] = ""
    run_page(Path(sys.argv[1]))
