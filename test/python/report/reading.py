"""Reads a report's page as a user sees it."""

import json
import re


def read_data(path):
    """What the page draws itself from."""
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text())[1])


def rows(page, pane, state=""):
    """The text of the rows in view that are in some state, such as ``.lit``."""
    texts = page.locator(f"#{pane} .row{state}").all_inner_texts()
    return [" ".join(text.split()) for text in texts]


def labels(page, pane, state=""):
    return page.locator(f"#{pane} .row{state} .label").all_inner_texts()


def row(page, pane, text):
    return page.locator(f"#{pane} .row", has_text=text).first


def labelled(page, pane, label):
    return page.locator(f'#{pane} .row:has(.label:text-is("{label}"))')


def selected(page):
    return " ".join(page.locator(".row[aria-selected=true]").inner_text().split())


def details(page):
    return " ".join(page.locator("#details").inner_text().split())
