"""How a card is measured, under the simulated GPU. The rates are the simulator's own model, and measure nothing."""

import json

import pytest
from made_reports import card, gemm, machine, memory
from programs import GPUBENCH, check, codes, finding, measure, needs_simulator, plan, results, run, simulator, write

pytestmark = needs_simulator
H100 = {"model": "H100 SXM"}


def test_gemm_gives_a_burst_and_the_rate_at_which_the_card_settles():
    report = measure(simulator(H100 | {"sustained_share": 0.85}), "gemm --device 0 --dtype fp64,bf16 --shape 8192")
    first, last = report["results"]
    assert (first["params"]["dtype"], last["params"]["dtype"]) == ("bf16", "fp64"), "the warm-up must draw power"
    details = first["details"]
    assert first["value"] == pytest.approx(0.8 * 989.4e12, rel=0.01) and details["burst_sm_clock_mhz"] == 1980
    assert details["sustained"] == pytest.approx(0.85 * first["value"], rel=0.01) and details["settled"]
    assert first["telemetry"]["sm_clock_mhz"]["median"] == pytest.approx(0.85 * 1980, abs=1)
    assert report["verdict"] == "pass" and "bf16 sustained" in run(GPUBENCH, "show", write("r.json", report)).stdout


def test_a_card_that_is_fast_only_in_a_burst_is_slow():
    report = measure(simulator(H100 | {"sustained_share": 0.4}), "gemm --quick --device 0 --dtype bf16")
    assert finding(report, "gemm_slow")["measured"] == pytest.approx(0.4 * 0.8 * 989.4e12, rel=0.02)
    for sustained in (650e12, 730e12):
        healthy = card(gemm(798) | {"details": {"sustained": sustained}}, name="NVIDIA H100 80GB HBM3")
        assert check(machine(healthy))["verdict"] == "pass"


def test_the_slowest_card_is_still_judged():
    report = measure(simulator({"model": "GTX 1080 Ti", "speed": 0.1}), "gemm --quick --device 0 --dtype fp16,fp32")
    assert codes(report, "warning") == {"gemm_slow"}


def test_memory_rates_compare_whatever_size_the_card_called_for():
    def rows(*sizes):
        old = write("old.json", machine(card(memory(900, size=512 << 20))))
        new = write("new.json", machine(card(*[memory(450, size=size << 20) for size in sizes])))
        compared = json.loads(run(GPUBENCH, "compare", old, new, "--format", "json").stdout)
        return [(row["params"].get("bytes"), len(row["entries"])) for row in compared["rows"]]

    assert rows(2048) == [(None, 2)] and rows(512) == [(512 << 20, 2)]
    assert rows(64) == [(512 << 20, 1), (64 << 20, 1)] and rows(512, 1024) == [(512 << 20, 2), (1024 << 20, 1)]


def test_a_rate_that_has_not_settled_says_so():
    flags = "gemm --device 0 --dtype fp16 --shape 8192"
    (hurried,) = measure(simulator(H100), f"{flags} --timeout 3")["results"]
    assert not hurried["details"]["settled"] and "not settled" in hurried["details"]["remark"]
    (waited,) = measure(simulator(H100), f"{flags} --timeout 30")["results"]
    assert waited["details"]["settled"] and waited["details"]["held_s"] > hurried["details"]["held_s"]


def test_the_planner_takes_the_sustained_rate():
    def rate_planned(made):
        report = write("report.json", machine(card(made, memory(3000), name="NVIDIA H100 80GB HBM3")))
        return plan("estimate", "--from", report)["workload"]["gemm"]["value"]

    assert rate_planned(gemm(798) | {"details": {"sustained": 680e12}}) == 680e12
    assert rate_planned(gemm(798)) == 798e12


def test_an_h100_is_judged_at_the_clock_of_its_data_sheet():
    slow = check(machine(card(gemm(300, mhz=1830), name="NVIDIA H100 80GB HBM3")))
    assert "At its 1830 MHz the dense peak is 989 TFLOP/s" in slow["findings"][0]["message"]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["B200", "RTX PRO 6000 Blackwell"])
def test_blackwell_runs_fp4_and_block_scaled_fp8(model):
    report = measure(simulator({"model": model}), "gemm --quick --device 0")
    rates = {result["params"]["dtype"]: result["value"] for result in results(report, m=8192, verified=True)}
    assert rates["fp4"] == pytest.approx(2 * rates["mxfp8"], rel=0.03) and rates["mxfp8"] > 1.9 * rates["bf16"]


def test_block_scales_are_checked_and_skipped_where_they_cannot_run():
    flags = "gemm --quick --device 0 --dtype fp4,mxfp8"
    faulty = measure(simulator({"model": "RTX 5090", "fault": "wrong_result"}), f"{flags} --shape 512", status=1)
    assert [result["verified"] for result in faulty["results"]] == [False, False]
    odd = measure(simulator({"model": "RTX 5090"}), f"{flags} --shape 144x80x48,144x80x96")
    assert [result["status"] for result in odd["results"]] == ["skipped", "ok"] * 2
    assert "no hardware" in measure(simulator({"model": "RTX 4090"}), flags, status=3)["results"][0]["reason"]


@pytest.mark.slow
def test_a_product_that_would_take_minutes_is_made_smaller():
    report = measure(simulator({"model": "RTX 4090"}), "gemm --device 0 --dtype fp64,fp16 --shape 24576")
    half, double = report["results"]
    assert [half["params"][side] for side in "mnk"] == [24576] * 3 and double["verified"]
    seconds = 2 * double["params"]["m"] * double["params"]["n"] * double["params"]["k"] / double["value"]
    assert 1 < seconds <= 3 and "24576x24576x24576 would take" in double["details"]["remark"]


@pytest.mark.parametrize(("model", "mib"), [("RTX 4090", 512), ("H100 SXM", 2048), ("H200", 4096), ("B200", 4096)])
def test_memory_arrays_grow_with_the_card(model, mib):
    report = measure(simulator({"model": model}), "memory --quick --device 0")
    assert [(result["params"]["bytes"] >> 20, result["verified"]) for result in report["results"]] == [(mib, True)] * 4


@pytest.mark.slow
def test_quick_gives_every_card_gemm_memory_and_pcie_before_anything_else():
    # So slow a start of CUDA leaves no time for the rest, on any number of cores.
    report = measure(simulator(*[{}] * 4, context_s=1.2), "all --quick", status=3)
    assert "out_of_time" in codes(report) and report["duration_s"] < 30
    measured = [(result["benchmark"], result["device"]) for result in results(report, status="ok")]
    essentials = [(name, f"gpu{index}") for name in ("gemm", "memory", "pcie") for index in range(4)]
    assert list(dict.fromkeys(measured))[:12] == essentials
    assert [result["params"]["dtype"] for result in report["results"][:4]] == ["bf16"] * 4


@pytest.mark.slow
@pytest.mark.parametrize("model", ["B200", "GTX 1080"])
def test_the_work_of_all_on_one_card_leaves_the_host_half_of_two_minutes(model):
    report = measure(simulator({"model": model}), "all --device gpu")
    assert report["verdict"] == "pass" and 15 < report["duration_s"] < 60


@pytest.mark.parametrize("unsupported", [[], ["instant_power"]])
def test_the_power_of_a_short_case_is_never_the_mean_of_the_last_second(unsupported):
    cards = simulator({"model": "RTX 4090", "unsupported": unsupported})
    short = measure(cards, "memory --quick --device 0")["results"][0]["telemetry"]["power_w"]
    assert short is None if unsupported else short["median"] == pytest.approx(0.95 * 450)
    held = measure(cards, "gemm --device 0 --dtype fp16 --shape 8192")["results"][0]["telemetry"]["power_w"]
    assert held["median"] == pytest.approx(0.95 * 450, rel=0.02)


def test_under_wsl_a_direct_read_into_pinned_memory_is_skipped():
    report = measure(simulator({}, wsl=True), "load --quick --size 32M --io-engine pread")
    assert [result["status"] for result in report["results"]] == ["ok", "ok", "skipped", "skipped"]
    assert "pinned memory" in results(report, method="pipelined")[0]["reason"] and codes(report, "error") == set()


def test_reads_over_nfs_are_unproven():
    cards = simulator({}, file_system="nfs")
    for benchmark in ("disk", "load"):
        report = measure(cards, f"{benchmark} --quick --size 32M")
        assert codes(report) - {"disk_virtual"} == {"disk_unproven"} and results(report, status="ok")
        assert {result["details"].get("source") for result in report["results"]} == {"unproven"}
        assert "(unproven)" in run(GPUBENCH, "show", write("r.json", report)).stdout
