"""Holds diagnosis and import against published results and real logs."""

import csv
import json
import subprocess

import jsonschema
import pytest
from test_reference import REFERENCE, ROOT, output_of

MEASURED = REFERENCE / "measured"
IMPORTED_TOOLS = ["bandwidthTest", "fio", "gdsio", "gpu-burn", "nccl-tests", "nvbandwidth", "p2pBandwidthLatencyTest"]
ALL_LOGS = sorted(MEASURED.glob("peer-output/*/*"))
LOGS = [path for path in ALL_LOGS if path.parent.name in IMPORTED_TOOLS]
OTHER_LOGS = [path for path in ALL_LOGS if path not in LOGS]


def rows_of(table):
    return list(csv.DictReader((MEASURED / f"{table}.csv").read_text().splitlines()))


def checked(report):
    command = [ROOT / "build/bin/gpubench", "check", "-", "--format", "json"]
    return json.loads(subprocess.run(command, input=json.dumps(report), capture_output=True, text=True).stdout)


def published():
    """Each row as the card, its link, and the result that gpubench would write."""
    for row in rows_of("gemm_tflops"):
        params = {"dtype": row["dtype"], "m": 8192, "n": 8192, "k": 8192}
        yield row["gpu"], {}, "gemm", params, "FLOP/s", float(row["tflops"]) * 1e12
    for row in rows_of("memory_bandwidth"):
        size = 32 << 20 if "INVALID" in row["method"] else 1 << 30
        yield row["gpu"], {}, "memory", {"kernel": "copy", "bytes": size}, "B/s", float(row["gb_s"]) * 1e9
    for row in rows_of("pcie_bandwidth"):
        link = {key: int(row[f"pcie_{key}"] or 0) or None for key in ("gen", "width")}
        params = {"direction": row["direction"], "host_memory": row["host_memory"], "bytes": 64 << 20}
        yield row["gpu"], link, "pcie", params, "B/s", float(row["gb_s"]) * 1e9


def test_healthy_published_results_raise_no_warning():
    warned, judged = [], 0
    for name, link, benchmark, params, unit, value in published():
        result = {"benchmark": benchmark, "device": "gpu0", "params": params, "unit": unit, "value": value}
        machine = {"label": name, "gpus": [{"id": "gpu0", "name": name, "pcie": link}]}
        results = [result | {"status": "ok", "verified": True}]
        verdict = checked({"schema": "gpubench/1", "machine": machine, "results": results})
        judged += len(verdict["figures"])
        if verdict["verdict"] != "pass":
            warned.append((name, benchmark, value))
    assert judged > 200
    # One RTX 3080 ran tf32 and bf16 at 0.4 of the rate of the other RTX 3080 in the same source.
    assert warned == [("RTX 3080", "gemm", 12.63e12), ("RTX 3080", "gemm", 24.94e12)]


@pytest.mark.parametrize("path", LOGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_real_logs_import_and_raise_no_warning(path):
    report = output_of("gpubench", "import", path)
    jsonschema.validate(report, json.loads((ROOT / "data/schemas/report.schema.json").read_text()))
    assert {result["details"]["tool"] for result in report["results"]} == {path.parent.name}
    assert [item for item in checked(report)["findings"] if item["severity"] != "note"] == []


def test_every_imported_tool_has_a_real_log():
    assert {path.parent.name for path in LOGS} == set(IMPORTED_TOOLS)


@pytest.mark.parametrize("path", OTHER_LOGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_logs_of_other_tools_are_refused(path):
    done = subprocess.run([ROOT / "build/bin/gpubench", "import", path], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "") and path.name in done.stderr
