"""Planning past one machine."""

import pytest
from made_reports import healthy, machine, result
from programs import GPUPLAN, plan, refusal, run, write

BERT = ["--gpu", "4090", "--model", "bert-large"]


def swept(latency, rate, ranks, **params):
    """An all-reduce that follows the line exactly."""
    moved = [(size, size * 2 * (ranks - 1) / ranks) for size in (8, 1 << 16, 1 << 22, 1 << 28)]
    return [
        result(
            "allreduce", bus / (latency + bus / rate), device="gpu", backend="nccl", ranks=ranks, bytes=size, **params
        )
        for size, bus in moved
    ]


def report_with(sweep):
    report = machine(healthy(), healthy())
    return write("report.json", report | {"results": report["results"] + sweep})


def test_efficiency_falls_from_1_to_1024_cards_and_sooner_on_a_slow_network():
    fast, slow = (plan("estimate", *BERT, "--gpus", "4", "--network", name)["scaling"] for name in ("ib400", "1gbe"))
    assert [point["gpus"] for point in fast["points"]] == [2**power for power in range(11)]
    assert [point["extrapolated"] for point in fast["points"]] == [False] * 3 + [True] * 8
    efficiencies = [point["efficiency"] for point in fast["points"]]
    assert efficiencies[0] == 1 and efficiencies == sorted(efficiencies, reverse=True)
    assert slow["points"][:3] == fast["points"][:3] and slow["points"][3]["efficiency"] < 0.1
    assert slow["pays_until_gpus"] <= 4
    on_four = plan("estimate", *BERT, "--gpus", "4")["workload"]["throughput"]
    assert fast["points"][2]["throughput"] == pytest.approx(on_four, rel=1e-4)


def test_the_text_gives_the_measured_rate_of_the_network():
    report = report_with(swept(80e-6, 3e9, 8, nodes=4))
    text = run(GPUPLAN, "estimate", "--from", report, "--nodes", "2", "--details").stdout
    assert "between machines at 3.00 GB/s" in " ".join(text.split())


def test_a_report_gives_the_latency_and_bandwidth_that_it_was_made_with():
    scaling = plan("estimate", "--from", report_with(swept(80e-6, 3e9, 8, nodes=4)))["scaling"]
    assert scaling["network"]["basis"] == "measured" and scaling["network"]["bus_rate"] == pytest.approx(3e9, rel=1e-3)
    assert scaling["network"]["latency_s"] == pytest.approx(80e-6 / 4, rel=1e-3)
    assert [point["gpus"] for point in scaling["points"] if not point["extrapolated"]] == [1, 2, 4, 8]
    assert plan("--from", "report.json", "--network", "10gbe")["scaling"]["network"]["name"] == "10gbe"


@pytest.mark.parametrize("command", [["estimate"], []])
def test_a_measured_exchange_within_a_machine_sets_the_speed(command):
    slow, fast = (plan(*command, *BERT, "--from", report_with(swept(2e-5, rate, 2))) for rate in (1e9, 40e9))
    assert slow["scaling"]["link"] == {"bus_rate": pytest.approx(1e9, rel=1e-3), "basis": "measured"}
    assert fast["workload"]["throughput"] > 2 * slow["workload"]["throughput"]
    assert slow["scaling"]["network"]["basis"] == "estimated"


def test_one_large_machine_is_priced_against_several_small_ones():
    planned = plan("--gpus", "2", "--nodes", "2", "--network", "10gbe", *BERT, "--used", "--circuit", "230v16a")
    large, own, small = planned["cluster"]["layouts"]
    assert [(row["nodes"], row["gpus_per_node"]) for row in (large, own, small)] == [(1, 4), (2, 2), (4, 1)]
    assert [row["network_price"] for row in (large, own, small)] == [0, 2 * 110, 4 * (110 + 60)]
    assert own["total_price"] == pytest.approx(2 * planned["build"]["total_price"] + 220)
    assert own["throughput"] == pytest.approx(2 * planned["workload"]["throughput"], rel=1e-4)
    assert large["throughput"] > own["throughput"] > small["throughput"] and planned["cluster"]["extrapolated"]
    assert plan("check", write("plan.json", planned))["cluster"]["throughput"] == planned["cluster"]["throughput"]


def test_the_budget_covers_all_machines():
    planned = plan("--gpus", "1", "--nodes", "4", "--budget", "15000")
    assert next(row for row in planned["cluster"]["layouts"] if row["nodes"] == 4)["total_price"] <= 15000


def test_a_model_that_fits_on_no_machine_is_sharded_over_several():
    work = ["estimate", "--gpu", "H100 SXM", "--gpus", "8", "--model", "llama-3-70b", "--task", "train"]
    assert plan(*work, status=1)["workload"]["fits"] is False
    assert plan(*work, "--nodes", "4")["workload"]["parallel"] == "sharded"
    text = run(GPUPLAN, *work, "--nodes", "4").stdout
    assert "does not fit" in text and "extrapolated" in text and "32 GPUs in total" in text


def test_bad_flags_are_named():
    assert "--nodes" in refusal(GPUPLAN, "--nodes", "0")
    assert "100gbe" in refusal(GPUPLAN, "--network", "wifi")
    assert "training" in refusal(GPUPLAN, "--model", "llama-3-8b", "--nodes", "2")
