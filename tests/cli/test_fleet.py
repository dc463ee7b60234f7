"""compare as a gate and on a fleet, and the export for Google Benchmark's tools."""

import json
import random
from pathlib import Path

import pytest
from made_reports import card, failed, gemm, healthy, machine, memory, pcie
from programs import GPUBENCH, run, write


def compare(*arguments, status=0):
    return json.loads(run(GPUBENCH, "compare", *arguments, "--format", "json", status=status).stdout)


def test_two_reports_show_what_changed_in_the_configuration():
    write("a.json", machine(healthy(driver="570.1", power_limit_w=450)))
    write("b.json", machine(healthy(driver="580.2", power_limit_w=300, link={"width": 8})))
    changes = " ".join(f"{c['before']}>{c['after']}" for c in compare("a.json", "b.json")["changes"])
    assert "570.1>580.2" in changes and "450 W>300 W" in changes and "x8" in changes
    assert compare("a.json", "a.json")["changes"] == []


@pytest.mark.parametrize(
    ("after", "status"),
    [
        (machine(card(gemm(160)), card(gemm(180))), 0),
        (machine(card(gemm(165)), card(gemm(150))), 1),
        (machine(card(gemm(165)), card(failed(gemm(165), "crashed"))), 1),
        (machine(card(gemm(165))), 1),
        (machine(card(memory(900)), card(memory(900))), 3),
        ("{", 3),
    ],
)
def test_the_gate_fails_on_a_loss_and_never_passes_on_nothing(after, status):
    before = write("a.json", machine(card(gemm(165)), card(gemm(165))))
    comparison = compare(before, write("b.json", after), "--fail-on-regression", "5%", status=status)
    assert bool(comparison["regressions"]) == (status == 1)


def test_a_fleet_is_grouped_and_only_real_outliers_are_named():
    spread = random.Random(1)
    Path("fleet").mkdir()
    for i in range(60):
        name, rate = ("RTX 4090", 165) if i % 3 else ("RTX 3090", 71)
        rates = [rate * spread.uniform(0.97, 1.03) * (0.8 if (i, slot) in ((7, 2), (9, 0)) else 1) for slot in range(4)]
        write(f"fleet/{i:02}.json", machine(*(card(gemm(r), name=name) for r in rates), label=f"ws{i}"))
    comparison = compare("fleet")
    assert {(o["machine"], o["device"]) for o in comparison["outliers"]} == {("ws7", "gpu2"), ("ws9", "gpu0")}
    assert {g["hardware"]: len(g["reports"]) for g in comparison["groups"]} == {"4x RTX 4090": 40, "4x RTX 3090": 20}
    text = run(GPUBENCH, "compare", "fleet").stdout
    assert "ws7" in text and len(text.splitlines()) < 60


def test_google_benchmarks_json_has_a_run_for_each_sample():
    write("a.json", machine(card(gemm(165), failed(memory(1)))))
    runs = json.loads(run(GPUBENCH, "show", "a.json", "--format", "google-benchmark").stdout)["benchmarks"]
    assert [r["run_type"] for r in runs] == ["iteration"] * 3 + ["aggregate", "iteration"]
    assert runs[3]["real_time"] == pytest.approx(2 * 8192**3 / 165e3) and runs[3]["items_per_second"] == 165e12
    assert runs[4]["error_occurred"]


def test_a_benchmark_that_is_gone_does_not_pass_the_gate():
    files = [write(f"{i}.json", machine(own)) for i, own in enumerate([healthy(), card(gemm(165)), card(pcie(25))])]
    assert "'memory'" in run(GPUBENCH, "compare", *files[:2], "--fail-on-regression", "5%", status=3).stderr
    assert "NO CASE IN COMMON" in run(GPUBENCH, "compare", *files[1:]).stdout


def test_noise_is_named_and_does_not_pass_the_gate():
    before, after = (machine(virtual_machine=True) for _ in range(2))
    before["results"], after["results"] = [memory(50, device="cpu")], [memory(40, device="cpu")]
    files = write("before.json", before), write("after.json", after)
    assert "TOO NOISY TO TELL" in run(GPUBENCH, "compare", *files).stdout
    entry = json.loads(run(GPUBENCH, "compare", *files, "--format", "json").stdout)["rows"][0]["entries"][1]
    assert (entry["change"], entry["too_noisy"], entry["resolution"]) == ("same", True, 0.5)
    assert "--repeat" in run(GPUBENCH, "compare", *files, "--fail-on-regression", "5%", status=3).stderr
