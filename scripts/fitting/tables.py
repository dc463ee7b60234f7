"""Reads the published measurements, and joins them to the GPU catalog."""

import csv
import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

Gpu = dict[str, Any]
Row = dict[str, str]

# The measurements name these cards more loosely than the catalog does.
RENAMED = {
    "V100 32GB": "Tesla V100 SXM2 32 GB",
    "P100": "Tesla P100 PCIe 16 GB",
    "A100": "A100 SXM4 80 GB",
    "A100 80GB": "A100 SXM4 80 GB",
    "A100 SXM": "A100 SXM4 80 GB",
    "A100 PCIe": "A100 PCIe 80 GB",
    "H100 PCIe": "H100 PCIe 80 GB",
    "RTX 3060": "RTX 3060 12 GB",
    "RTX 4060 Ti": "RTX 4060 Ti 16 GB",
    "RTX 5060 Ti": "RTX 5060 Ti 16 GB",
}
# The same for the tables of serving and of images, where a bare name is the SXM module.
SERVED = {
    "A100 SXM 40GB": "A100 SXM4 40 GB",
    "A100 SXM 80GB": "A100 SXM4 80 GB",
    "B300 SXM": "B300",
    "GH200": "GH200 96 GB",
    "H100": "H100 SXM5 80 GB",
    "H100 SXM": "H100 SXM5 80 GB",
    "H200": "H200 SXM 141 GB",
    "RTX PRO 6000 Blackwell Workstation": "RTX PRO 6000 Blackwell",
    "V100 SXM 16GB": "Tesla V100 SXM2 16 GB",
    "V100S 32GB": "Tesla V100 PCIe 32 GB",
}
# NVIDIA does not publish all rates of the chips for China, and the GH200 runs at any power from 450 to 1,000 W. Neither
# says what share of its peak a chip reaches, so only their llama.cpp runs are used.
UNCERTAIN_PEAK = re.compile(r"0 D\b|^A800|^H800|^H20$|^GH200")


def name_key(name: str) -> str:
    return re.sub(r"geforce|tesla|generation|[^a-z0-9]", "", name.lower())


class Tables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        catalog = json.loads((ROOT / "data/gpus.json").read_text(encoding="utf-8"))["gpus"]
        self.gpus = {name_key(name): gpu for gpu in catalog for name in [gpu["name"], *gpu.get("aliases", [])]}

    def gpu(self, name: str) -> Gpu | None:
        return self.gpus.get(name_key(RENAMED.get(name, name)))

    def gpu_name(self, name: str, source: str = "") -> str:
        """For the tables of serving and of images. Argonne's A100 has 40 GB."""
        if (source, name) == ("argonne", "A100"):
            return "A100 SXM4 40 GB"
        return str((self.gpu(SERVED.get(name, name)) or {"name": name})["name"])

    def all_rows(self, table: str) -> list[Row]:
        with (self.folder / f"{table}.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def rows(self, table: str) -> list[tuple[Gpu, Row]]:
        """Those whose GPU is in the catalog."""
        known = [(gpu, row) for row in self.all_rows(table) if (gpu := self.gpu(row["gpu"]))]
        return [(gpu, row) for gpu, row in known if table == "llm_inference" or not UNCERTAIN_PEAK.search(gpu["name"])]
