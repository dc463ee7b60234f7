"""The page gives the native programs' JSON, byte for byte, for the command line that it shows."""

import json
from pathlib import Path

import pytest
from seeded_requests import seeded_requests
from visitor import link, natively

REQUESTS = seeded_requests(100)


def as_json(visitor, view, values):
    """What the page prints, and what the native program prints just before and after: midnight may come between."""
    Path("list.txt").write_text(values.get("list", ""), encoding="utf-8", newline="")
    flags = values.get("flags", "") + " --format json"
    visitor.go(link(view, values | {"flags": flags}))
    before = natively(visitor.command)
    visitor.fill("flags", flags + " ")
    return before, natively(visitor.command)


@pytest.mark.parametrize("half", [0, 1])
def test_seeded_requests_in_one_running_page(visitor, half):
    """They share one process, so this also shows that no request leaves anything behind for the next."""
    visitor.open()
    answered = 0
    for view, values in REQUESTS[50 * half :][:50]:
        runs = as_json(visitor, view, values)
        if runs[0].stdout:
            answered += 1
            assert visitor.text("#results pre") in [run.stdout for run in runs], visitor.command
        else:
            shown = [*visitor.errors.values(), visitor.text("#notice")][0]
            assert shown and shown in runs[0].stderr, visitor.command
    assert answered >= 45


def test_the_ranking_too(visitor):
    visitor.open(link("plan", {"model": "gpt-oss-120b"}))
    visitor.page.click("text=/^Show all/")
    names = visitor.page.locator(".card:has(.readout) td a").all_inner_texts()
    native = natively("gpuplan rank --model gpt-oss-120b --format json").stdout
    assert len(names) > 50
    assert [name.removesuffix(" ^") for name in names] == [offer["name"] for offer in json.loads(native)["ranking"]]


def test_an_exchange_rate_is_forgotten(visitor):
    visitor.open(link("plan", {"currency": "EUR"}))
    listed = visitor.text(".figure strong")
    assert visitor.fill("flags", "--exchange-rate EUR=5").text(".figure strong") != listed
    assert visitor.fill("flags", "").text(".figure strong") == listed
