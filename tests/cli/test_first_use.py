"""What a person who accepts, plans or compares a machine for the first time would trip over."""

import re

import pytest
from made_reports import card, gemm, healthy, machine, memory, pcie
from programs import GPUBENCH, GPUPLAN, check, codes, finding, plan, refusal, run, write


def said(*command):
    return " ".join(run(*command).stdout.split())


@pytest.mark.parametrize("name", ["NVIDIA GeForce RTX 4090 24 GB", "RTX 4090 24GB", "MSI RTX 4090 Suprim"])
def test_a_card_may_be_named_as_on_an_invoice(name):
    assert check(machine(healthy(), healthy()), "--expect", f"2x {name}")["verdict"] == "pass"


def test_the_memory_size_on_an_invoice_is_checked():
    checked = check(machine(healthy(memory_bytes=24 << 30)), "--expect", "RTX 4090 48GB", status=1)
    assert "48 GB" in finding(checked, "gpu_mismatch")["message"]


def test_ram_and_parts_lists_are_pointed_to_a_plan():
    report = write("report.json", machine(healthy()))
    assert "--plan" in refusal(GPUBENCH, "check", report, "--expect", "RTX 4090, 128GB RAM")
    assert "gpuplan check" in refusal(GPUBENCH, "check", report, "--plan", write("parts.csv", "kind,name\ngpu,4090\n"))


def test_a_wide_range_does_not_excuse_slow_cards():
    planned = plan("--gpus", "4", "--gpu", "4090", "--circuit", "230v16a")
    speed = planned["workload"]["throughput"]
    planned["workload"]["range"][0] = speed / 10
    slow = machine(*[card(gemm(80), memory(450), pcie(12))] * 4)
    checked = check(slow, "--plan", write("plan.json", planned), "--strict", status=1)
    assert finding(checked, "slower_than_planned")["expected"] == pytest.approx(0.75 * speed, rel=0.01)


def test_the_api_price_that_is_named_is_where_the_verdict_flips():
    serving = ["--model", "llama-3-70b", "--gpus", "2"]
    price = float(re.search(r"\$([\d.]+) a million owned", said(GPUPLAN, *serving))[1])
    for share, verdict in ((0.98, "rent"), (1.02, "buy")):
        assert plan(*serving, "--rent", "api", "--api-price", f"{price * share:.2f}")["cost"]["verdict"] == verdict


def test_doubtful_electricity_is_named_beside_the_verdict():
    even = [GPUPLAN, "breakeven", "--price", "2200", "--cloud-per-hour", "2.14", "--watts", "450"]
    assert "No electricity is counted" in said(*even)[:300]
    assert "12 cents" in said(*even, "--electricity", "18")[:400]
    assert not re.search("12 cents|No electricity", said(*even, "--electricity", "0.18"))
    assert "12 cents" in said(GPUPLAN, "--electricity", "18").partition("Defaults")[0]


def test_a_card_whose_rates_are_left_out_is_named():
    mixed = write("mixed.json", machine(healthy(), healthy(), card(gemm(71), name="NVIDIA GeForce RTX 3090")))
    assert "3090" in finding(plan("--from", mixed), "report_mixed_cards")["message"]
    assert "report_mixed_cards" not in codes(plan("--from", write("alike.json", machine(healthy(), healthy()))))


def test_a_comparison_opens_with_one_line_for_each_benchmark():
    first = write("a.json", machine(card(gemm(160)), card(gemm(160)), card(gemm(160))))
    second = write("b.json", machine(card(gemm(160)), card(gemm(144)), card(gemm(80))))
    assert "gemm on GPUs 90% 50% 100% 3" in said(GPUBENCH, "compare", first, second)
