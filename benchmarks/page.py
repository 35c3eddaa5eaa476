"""Time for Chromium to show a large run: python benchmarks/page.py [EPISODES] [REPEATS] [--out FILE]

Each repeat has a new server, which has not read the run, and a new browser cache.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from reopen import write_run
from report import median, write_lines
from serving import served

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("episodes", nargs="?", type=int, default=10_000)
    parser.add_argument("repeats", nargs="?", type=int, default=5)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    count, seconds = options.episodes, defaultdict(list)

    @contextmanager
    def timed(name: str, until: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        # Playwright's own waits back off, which would add to the time.
        while not page.locator(until).count():
            if time.perf_counter() - started > 120:
                sys.exit(f"The page never showed {until}.")
            time.sleep(0.01)
        seconds[name].append(round(time.perf_counter() - started, 3))

    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_run(folder := Path(scratch), count)
        print(f"{count:,} episodes, {(folder / 'episodes.jsonl').stat().st_size / 1e6:,.0f} MB")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*OFFLINE, "--no-proxy-server"]
        )
        for _ in range(options.repeats):
            with served("--runs", folder) as (address, _), browser.new_page() as page:
                page.goto(f"{address}health")
                with timed("Load the page, on a view that reads no run", ".empty"):
                    page.goto(f"{address}#/ask")
                with timed("Open the run", "a.opens"):
                    page.goto(f"{address}#/run?name=.")
                last = f"item-{count - 1}"
                with timed("Search, with the pause after typing", f"a[href$='id={last}']"):
                    page.get_by_role("searchbox").fill(last)
                with timed("Open an episode", ".step"):
                    page.locator("a.opens").last.click()
    for name, values in seconds.items():
        print(f"{name}: {median(values)} s")
    write_lines(
        options.out, ({"what": name, "episodes": count, "seconds": seconds[name]} for name in seconds)
    )


if __name__ == "__main__":
    main()
