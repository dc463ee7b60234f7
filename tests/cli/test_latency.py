"""Memory latency by pointer chasing."""

import re

from programs import GPUBENCH, codes, measure, needs_simulator, results, run, simulator, write


def test_the_cpu_gives_a_verified_time_for_each_load_and_a_headline():
    report = measure(GPUBENCH, "latency --quick --device cpu --size 32M")
    (result,) = results(report, benchmark="latency", device="cpu", bytes=32 * 2**20)
    assert (result["status"], result["verified"], result["unit"]) == ("ok", True, "s")
    assert re.search(r"Memory latency +[\d.]+ [num]?s\n", run(GPUBENCH, "show", write("report.json", report)).stdout)


def test_a_chain_that_does_not_fit_is_skipped():
    (result,) = results(measure(GPUBENCH, "latency --device cpu --size 900T", status=3))
    assert result["status"] == "skipped" and "--size" in result["reason"]


@needs_simulator
def test_a_card_passes_and_one_that_reads_wrongly_fails():
    report = measure(simulator({}, {"fault": "wrong_result"}), "latency --quick --device gpu --size 2M", status=1)
    (healthy,), (faulty,) = results(report, device="gpu0"), results(report, device="gpu1")
    assert healthy["verified"] and healthy["value"] < 1e-5
    assert healthy["details"]["remark"] == "partly served by the cache"
    assert faulty["verified"] is False and codes(report, "error") == {"wrong_result"}
