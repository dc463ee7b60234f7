"""Holds the project against the reference data in $GPUBENCH_REFERENCE, which is not part of the repository."""

import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = Path(os.environ["GPUBENCH_REFERENCE"])
COLUMNS = {"fp64": "fp64_tflops", "fp32": "fp32_tflops", "tf32": "tf32_tflops", "fp16": "fp16_acc32_tflops"}
COLUMNS |= {"bf16": "bf16_tflops", "fp8": "fp8_acc32_tflops", "int8": "int8_tops"}


def output_of(program, *arguments, **environment):
    command = [ROOT / "build/bin" / program, *arguments, "--format", "json"]
    return json.loads(subprocess.run(command, env=os.environ | environment, capture_output=True, check=True).stdout)


def test_every_reference_gpu_is_in_the_catalog_with_its_rates():
    catalog = {gpu["name"]: gpu for gpu in json.loads((ROOT / "data/gpus.json").read_text())["gpus"]}
    rows = list(csv.DictReader((REFERENCE / "parts/gpu_chips.csv").read_text().splitlines()))
    assert len(rows) >= 80
    for row in rows:
        gpu = catalog[row["name"]]
        # The list gives the A10G the power of the A10. Its own capture says otherwise.
        watts = 300 if row["name"] == "A10G" else float(row["tdp_w"])
        assert (gpu["tdp_w"], gpu["memory_gb_s"]) == (watts, float(row["mem_bw_gbs"]))
        for precision, column in COLUMNS.items():
            if row[column] == "n/a":
                assert precision not in gpu["tflops"]
            elif row[column]:
                assert gpu["tflops"][precision] == float(row[column]) and precision not in gpu["estimated"]
            else:
                assert (precision in gpu["tflops"]) == (precision in gpu["estimated"])


def test_real_opendb_and_skypilot_files_import(tmp_path):
    records = REFERENCE / "parts/opendb-sample"
    clouds = sorted(REFERENCE.glob("prices/cloud/skypilot/*/vms.csv"))
    parts, *offers = output_of("gpuplan", "catalog", "import", records, *clouds, GPUPLAN_CATALOG_DIR=str(tmp_path))[
        "imports"
    ]
    assert len(parts["kept"]) == 8
    assert sum(parts["kept"].values()) + sum(parts["dropped"].values()) == len(list(records.glob("open-db/*/*.json")))
    assert len(offers) == 3 and all(summary["kept"]["cloud offer"] > 0 for summary in offers)
    assert output_of("gpuplan", "--gpus", "4", GPUPLAN_CATALOG_DIR=str(tmp_path))["feasible"]


@pytest.mark.parametrize("path", sorted(REFERENCE.glob("machines/hwloc/*.xml")), ids=lambda path: path.stem)
def test_the_inventory_reads_real_topologies(path):
    arguments = ["gemm", "--quick", "--device", "cpu", "--shape", "16", "--dtype", "fp64"]
    machine = output_of("gpubench", *arguments, HWLOC_XMLFILE=str(path))["machine"]
    cpu, text = machine["cpu"], path.read_text()
    cards = re.findall(r'pci_busid="([^"]+)" pci_type="030[02] \[10de:', text)
    assert sorted(card["address"] for card in machine.get("cards_on_bus", [])) == sorted(cards)
    assert all(card["bridges"] for card in machine.get("cards_on_bus", []))
    # hwloc leaves out nodes that have no memory.
    nodes = [line for line in text.splitlines() if '<object type="NUMANode"' in line and ' nodeset="0x0"' not in line]
    assert (cpu["threads"], len(cpu["numa_nodes"])) == (text.count('<object type="PU"'), len(nodes))
