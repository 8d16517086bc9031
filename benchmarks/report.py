"""Times writing a report and opening it in Chromium."""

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


def read_processor_times(browser: Browser) -> dict[int, float]:
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return {process["id"]: process["cpuTime"] for process in processes}


def time_opening(browser: Browser, file: Path) -> tuple[float, float]:
    """From navigation to a frame after the page's script: wall time, and that of all processes."""
    with browser.new_context(viewport={"width": 1500, "height": 1000}) as context:
        page = context.new_page()
        before, start = read_processor_times(browser), time.perf_counter()
        page.goto(file.as_uri())
        page.evaluate(NEXT_FRAME)
        wall, after = time.perf_counter() - start, read_processor_times(browser)
        return wall, sum(seconds - before.get(process, 0) for process, seconds in after.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    print("    ops   write s     MB   open s   open, processor s")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        source, page = Path(folder, "a.mlir"), Path(folder, "a.html")
        for ops in SIZES:
            write_chain(source, ops)
            program = etymon.load(source)
            start = time.process_time()
            program.report(page)
            writing = time.process_time() - start
            # Other load can only add to a time, so the least counts.
            rounds = [time_opening(browser, page) for _ in range(options.rounds)]
            wall, processor = map(min, zip(*rounds, strict=True))
            size = page.stat().st_size / 1e6
            print(f"{ops:>7} {writing:>9.2f} {size:>6.1f} {wall:>8.2f} {processor:>19.2f}")


if __name__ == "__main__":
    main()
