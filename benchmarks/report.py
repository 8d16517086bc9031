"""Times writing a report and opening it in Chromium, beside an empty page."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from long_program import write_chain
from playwright.sync_api import Browser, sync_playwright

import etymon

SIZES = (1_000, 10_000)
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def time_opening(browser: Browser, file: Path) -> float:
    """Returns the wall time from navigation until a frame is drawn after the page's script."""
    with browser.new_context(viewport={"width": 1500, "height": 1000}) as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(file.as_uri())
        page.evaluate(NEXT_FRAME)
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    print("    ops   write s     MB   open s   empty page s")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        source, page, empty = (Path(folder, name) for name in ("a.mlir", "a.html", "empty.html"))
        empty.write_text("<!DOCTYPE html>")
        for ops in SIZES:
            write_chain(source, ops)
            program = etymon.load(source)
            start = time.process_time()
            program.report(page)
            writing = time.process_time() - start
            # Other load can only add to a time, so the least counts.
            rounds = [
                (time_opening(browser, page), time_opening(browser, empty))
                for _ in range(options.rounds)
            ]
            opening, floor = map(min, zip(*rounds, strict=True))
            size = page.stat().st_size / 1e6
            print(f"{ops:>7} {writing:>9.2f} {size:>6.1f} {opening:>8.2f} {floor:>14.2f}")


if __name__ == "__main__":
    main()
