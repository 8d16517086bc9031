"""The manual: its examples run and print what it shows, and its links lead somewhere."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import manual
import pass_reference
from manual import CHECKOUT, PAGES

WITH_EXAMPLES = [
    pytest.param(page, marks=[pytest.mark.alone] if page.name == "profiling.md" else [])
    for page in PAGES
    if any(block.mark != "not run" for block in manual.read_blocks(page.read_text()))
]


@pytest.fixture
def follow(tmp_path, tool):
    """Runs a page in a folder that looks like a checkout, with the README's PATH."""
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples")
    for name in ("build", "test"):
        (tmp_path / name).symlink_to(CHECKOUT / name)
    folders = [Path(sys.executable).parent, tool("etymon-opt").parent, tool("mlir-opt").parent]
    environment = os.environ | {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
    environment.pop("PYTHONPATH", None)

    def run(page):
        command = [sys.executable, manual.__file__, page]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    yield run
    # Some pages leave a model's weights behind.
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, follow):
    done = follow(page)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```python\n1 / 0\n```\n", "ZeroDivisionError"),
        ("```python\nprint(1)\n```\n\n```text\n2\n```\n", "page.md:1: the page shows\n2\n"),
        ("```console\n$ false\n```\n", "'false' exits with 1"),
        ("```console\n$ true\n$ echo $?\n1\n```\n", "'true' exits with 0"),
        ("```console\n$ seq 3\n1\n...\n2\n```\n", "but the output is\n1\n2\n3\n"),
        ("```console\n$ seq 3\n1...3\n```\n", "but the output is\n1\n2\n3\n"),
        ("```console\ntrue\n```\n", "starts with '$ '"),
        ("Text.\n\n```\nls\n```\n", "page.md:3: make this block one that runs"),
        ("<!-- not run: -->\n```sh\nls\n```\n", "say why it is not run"),
        ("<!-- output varies: times -->\n```console\n$ false\n```\n", "exits with 1"),
    ],
)
def test_a_wrong_example_fails(text, message, follow, tmp_path):
    (tmp_path / "page.md").write_text(text)
    done = follow("page.md")
    assert done.returncode == 1
    assert message in done.stderr


def test_links_resolve():
    broken = []
    for page in PAGES:
        for link in manual.list_links(page):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in manual.list_anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_readme_lists_every_page():
    readme, *others = PAGES
    listed = {CHECKOUT / link for link in manual.list_links(readme)}
    assert [page.name for page in others if page not in listed] == []


def test_pass_reference_is_current():
    root = CHECKOUT / "include" / "etymon"
    folders = {str(file.parent.relative_to(root)) for file in root.rglob("Passes.td")}
    assert folders == set(pass_reference.SECTIONS)
    assert pass_reference.PATH.read_text() == pass_reference.write_page(), (
        "run python test/python/pass_reference.py"
    )
