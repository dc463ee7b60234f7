"""The verdict, the tables and the planner take the same figure from a report."""

import re

import pytest
from programs import GPUBENCH, check, codes, plan, run, write


def result(benchmark, unit, value, **params):
    common = {"device": "gpu0", "status": "ok", "verified": True}
    return {"benchmark": benchmark, "params": params, "unit": unit, "value": value, **common}


def gemm(side, rate):
    return result("gemm", "FLOP/s", rate, dtype="fp16", m=side, n=side, k=side)


def memory(kernel, rate, size=2**30):
    return result("memory", "B/s", rate, kernel=kernel, bytes=size)


def report_of(*results):
    gpu = {"id": "gpu0", "name": "NVIDIA GeForce RTX 4090"}
    return {"schema": "gpubench/1", "machine": {"label": "a", "gpus": [gpu]}, "results": list(results)}


def estimate_from(report):
    return plan("estimate", "--from", write("report.json", report), "--model", "resnet50")


def test_memory_bandwidth_is_one_number_for_all_readers():
    kernels = [memory("read", 9.6e11), memory("triad", 9.2e11), memory("write", 8.8e11), memory("triad", 4e12, 2**24)]
    report = report_of(gemm(8192, 1.6e14), *kernels)
    assert [figure["measured"] for figure in check(report)["figures"] if figure["benchmark"] == "memory"] == [9.2e11]
    assert estimate_from(report)["workload"]["memory"]["value"] == 9.2e11
    assert re.search(r"Memory bandwidth +920 GB/s", run(GPUBENCH, "show", "report.json").stdout)


@pytest.mark.parametrize("others", [[], [memory("triad", 9.2e11)]])
def test_a_tiny_gemm_gives_way_to_the_catalog_and_says_so(others):
    from_catalog = plan("estimate", "--gpu", "4090", "--model", "resnet50")["workload"]
    estimate = estimate_from(report_of(gemm(256, 1.9e12), *others))
    assert estimate["workload"]["gemm"] == from_catalog["gemm"]
    assert "report_gemm_too_small" in codes(estimate, "warning")
    assert "No headline figure for gemm" in run(GPUBENCH, "show", "report.json").stdout
