"""The reference in docs/passes.md. Run this file to write it again."""

import json
import os
import re
import subprocess
import textwrap
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PATH = CHECKOUT / "docs" / "passes.md"
MARK = "<!-- python test/python/pass_reference.py writes the rest of this page. -->\n"

# The folders of include/etymon that have a Passes.td.
SECTIONS = {
    "Provenance": "Provenance",
    "Quantization": "Quantized models",
    "Conversion": "Lowering to TOSA",
    "Target": "Emission",
    "Snippet": "Snippets",
    "Codegen": "Code generation",
}

_HELP_LINE = re.compile(r"( +)--([a-z][\w-]*(?:=<[^>]*>)?) +- +(.*)")


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_help():
    """Gives the summary and the options of each flag, pass and pipeline of Etymon's."""
    entries, options, depth = {}, None, 0
    text = run(CHECKOUT / "build/bin/etymon-opt", "--help")
    for indent, name, summary in _HELP_LINE.findall(text):
        if options is not None and len(indent) == depth + 2:
            options[name] = summary
        elif name.startswith("etymon-"):
            options, depth = {}, len(indent)
            entries[name] = (summary, options)
        else:
            options = None
    return entries


def read_definitions(folder):
    """Gives the passes of a Passes.td in its order, as TableGen's records."""
    file = CHECKOUT / "include/etymon" / folder / "Passes.td"
    tools = Path(os.environ.get("ETYMON_LLVM_TOOLS_DIR") or "/usr/lib/llvm-22/bin")
    records = json.loads(
        run(tools / "llvm-tblgen", "--dump-json", "-I", tools.parent / "include", file)
    )
    text = file.read_text()
    names = sorted(records["!instanceof"]["PassBase"], key=lambda name: text.index(f"def {name}"))
    for record in map(records.get, names):
        options = [records[option["def"]] for option in record["options"]]
        defaults = {option["argument"]: option["defaultValue"].strip('"') for option in options}
        yield record["argument"], record["description"], defaults


def describe(name, summary, options, description="", defaults=None):
    items = [("", f"`--{name}`: {summary}. {description}")]
    for option, meaning in options.items():
        default = (defaults or {}).get(option.partition("=")[0])
        if default not in (None, "", "false") and "default" not in meaning:
            meaning += f" (default: `{default}`)"
        items.append(("  ", f"`{option}`: {meaning}"))
    return "".join(fill(indent, text) for indent, text in items)


def fill(indent, text):
    wrapper = textwrap.TextWrapper(100, f"{indent}- ", f"{indent}  ", break_on_hyphens=False)
    return wrapper.fill(" ".join(text.split())) + "\n"


def write_reference():
    entries = read_help()
    passes = []
    for folder, title in SECTIONS.items():
        passes.append(f"\n## {title}\n\n")
        for name, description, defaults in read_definitions(folder):
            # The manual describes the stable passes in full, and sums up the others.
            text = description if folder == "Provenance" else ""
            passes.append(describe(name, *entries.pop(name), text, defaults))
    pipelines = [
        describe(name, *entries.pop(name)) for name in list(entries) if name.endswith("-pipeline")
    ]
    flags = [describe(name, *entry) for name, entry in entries.items()]
    return "".join(["## Pipelines\n\n", *pipelines, "\n## Flags\n\n", *flags, *passes])


def write_page():
    introduction, _ = PATH.read_text().split(MARK)
    return f"{introduction}{MARK}\n{write_reference()}"


if __name__ == "__main__":
    PATH.write_text(write_page())
