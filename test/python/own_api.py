"""Etymon's own interface, and its baselines. ``./dev api`` runs this to bring them up to date."""

import argparse
import difflib
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from etymon._cli import main

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = CHECKOUT / "build/bin"
CALLABLES = CHECKOUT / "test/api/python.json"
FLAGS = CHECKOUT / "test/api/flags.txt"

_FLAG = re.compile(r"( +)(--?[a-z][\w-]*)(=<[^>]*>)?")


def list_flags():
    """One line for each argument of a command or tool, each pass, and each option of a pass."""
    lines = [*list_arguments(get_parser(), "etymon")]
    for tool in (TOOLS / folder.name for folder in (CHECKOUT / "tools").glob("etymon-*")):
        if tool.name == "etymon-opt":
            lines += list_passes(tool)
        elif tool.name != "etymon-plugin":
            flags = map(_FLAG.match, run(tool, "--help").splitlines())
            lines += [f"{tool.name} {x[2]}" for x in flags if x and not x[2].startswith("--help")]
    return sorted(lines)


def compare_flags():
    """Returns the lines that are gone, after a minus, and those that are new, after a plus."""
    lines = difflib.ndiff(FLAGS.read_text().splitlines(), list_flags())
    return [line for line in lines if line[0] in "+-"]


def get_parser():
    with mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True) as parse:
        main([])
    return parse.call_args.args[0]


def list_arguments(parser, command):
    yield command
    position = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, child in action.choices.items():
                yield from list_arguments(child, f"{command} {name}")
        elif not isinstance(action, argparse._HelpAction):
            position += not action.option_strings
            facts = [f"takes {action.nargs or 1}"] if action.nargs != 0 else []
            facts += ["required"] * action.required
            if action.nargs != 0 and action.default not in (None, [], argparse.SUPPRESS):
                facts.append(f"default {action.default!r}")
            for name in action.option_strings or [f"<{position}>"]:
                yield f"{command} {name}" + (f" ({', '.join(facts)})" if facts else "")
                yield from (f"{command} {name}={choice}" for choice in action.choices or ())


def list_passes(tool):
    """Leaves out what the tool has from mlir-opt."""
    options, owner, depth = {}, None, 0
    for flag in filter(None, map(_FLAG.match, run(tool, "--help").splitlines())):
        indent, name, value = len(flag[1]), flag[2], flag[3] or ""
        if owner and indent == depth + 2:
            options[owner].append((name[2:], value))
        elif name.startswith("--etymon"):
            owner, depth = name + value, indent
            options[owner] = []
        else:
            owner = None
    passes = [name for name in options if options[name] and not name.endswith("-pipeline")]
    dump = run(tool, *passes, "--dump-pass-pipeline")
    for owner, owned in options.items():
        yield f"{tool.name} {owner}"
        printed = re.search(rf"{owner[2:]}\{{(.*)\}}", dump)
        for name, value in owned:
            default = printed and re.search(rf"(?:^| ){name}=(\S+)", printed[1])
            fact = f" (default {default[1]})" if default else ""
            yield f"{tool.name} {owner} {name}{value}{fact}"


def run(*command):
    """Gives all that a tool prints. A pass may fail on the empty input, or write a file."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, input="", capture_output=True, text=True, cwd=folder)
    return done.stdout + done.stderr


if __name__ == "__main__":
    print(*compare_flags(), sep="\n")
    FLAGS.write_text("".join(f"{line}\n" for line in list_flags()))
    sys.exit(main(["api", "check", str(CALLABLES), "--package=etymon", "--update"]))
