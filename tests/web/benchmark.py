"""scripts/benchmark-web runs this."""

import gzip
import shutil
import statistics
import sys

from playwright.sync_api import sync_playwright
from programs import ROOT
from seeded_requests import seeded_requests
from visitor import PAGE, Visitor, link

LOADS = 9
# Notes when the frame is drawn that first has an answer, and the one that has all of it.
STOPWATCH = """
    window.times = {};
    window.longestTask = 0;
    const afterFrame = (name) => requestAnimationFrame(() => setTimeout(() => { times[name] ??= performance.now(); }));
    new MutationObserver((changes) => {
        const state = changes.at(-1).target.dataset.state;
        if (state !== "busy") afterFrame("answer");
        if (state === "ready" || state === "refused") afterFrame("whole");
    }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
    new PerformanceObserver((list) => {
        longestTask = Math.max(longestTask, ...list.getEntries().map((entry) => entry.duration));
    }).observe({ type: "longtask" });
"""


def timed_visitor(browser):
    visitor = Visitor(browser.new_context(viewport={"width": 1280, "height": 900}))
    visitor.page.add_init_script(STOPWATCH)
    return visitor


def times_of(visitor, start=0):
    times = visitor.page.wait_for_function("() => times.whole && times").json_value()
    return times["answer"] - start, times["whole"] - start


def first_answer(browser):
    visitor = timed_visitor(browser).open()
    times = times_of(visitor)
    visitor.page.context.close()
    return times


def later_answer(visitor, view, values):
    visitor.page.evaluate(
        "to => { times = {}; window.start = performance.now(); location.hash = to }", link(view, values)
    )
    return times_of(visitor, visitor.page.evaluate("start"))


def report(name, pairs):
    for part, times in zip(("the answer", "with the ranking"), zip(*pairs, strict=True), strict=True):
        print(f"{name}, {part}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def measure(browser):
    print(f"Size: {PAGE.stat().st_size / 1e6:.2f} MB, {len(gzip.compress(PAGE.read_bytes())) / 1e6:.2f} MB gzipped")
    report(f"First of {LOADS} visits", [first_answer(browser) for _ in range(LOADS)])
    visitor = timed_visitor(browser).open()
    times_of(visitor)
    visitor.page.evaluate("longestTask = 0")
    requests = seeded_requests(100)
    times = [later_answer(visitor, view, values) for view, values in requests]
    report("100 later requests", times)
    report("The plans among them", [pair for pair, (view, _) in zip(times, requests, strict=True) if view == "plan"])
    print(f"Longest task on the main thread: {visitor.page.evaluate('longestTask'):.0f} ms (0 is under 50)")


with sync_playwright() as playwright:
    chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    if sys.argv[1:] == ["--picture"]:
        wide = Visitor(chromium.new_context(viewport={"width": 1760, "height": 1100}))
        wide.open().page.screenshot(path=ROOT / "docs/web.png")
    else:
        measure(chromium)
