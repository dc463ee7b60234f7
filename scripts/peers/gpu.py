"""One card against PyTorch, and its pipelined load against the slower of disk and link."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from peers.contest import EACH_BESIDE_PYTORCH, Contest, MissingPeer, Result, measured, report_of

SCRIPTS = Path(__file__).resolve().parents[1]


class Card:
    """The card to compare. Its figures come from a saved report if there is one, and are otherwise measured anew."""

    def __init__(self, gpubench: str, device: str, saved: Path | None) -> None:
        self.gpubench = gpubench
        self.saved = json.loads(saved.read_text()) if saved else None
        report = self.saved or report_of(gpubench, "launch", "--quick", "--device", device)
        working = {result["device"] for result in report["results"] if result["status"] == "ok"}
        gpus = [gpu for gpu in report["machine"]["gpus"] if gpu["id"] in working]
        if report["simulated"] or not gpus:
            raise MissingPeer("the GPU is simulated" if report["simulated"] else "no GPU could be measured")
        self.id: str = gpus[0]["id"]
        self.uuid: str = gpus[0]["uuid"]

    def results(self, benchmark: str, *flags: str) -> list[Result]:
        if not self.saved:
            return measured(self.gpubench, benchmark, "--device", "cpu" if benchmark == "disk" else self.uuid, *flags)
        wanted = (benchmark, "disk" if benchmark == "disk" else self.id, "ok")
        return [r for r in self.saved["results"] if (r["benchmark"], r["device"], r["status"]) == wanted]

    def run_script(self, name: str, *arguments: str) -> str:
        command = [sys.executable, str(SCRIPTS / name), *arguments]
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": self.uuid}
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
        if done.returncode == 3:
            raise MissingPeer(f"{name} needs PyTorch with CUDA, and for training torchvision")
        if done.returncode:
            raise MissingPeer(f"{name} failed with status {done.returncode}")
        return done.stdout


def rows_from_pytorch(card: Card) -> list[dict[str, Any]]:
    results = [result for name in ("gemm", "memory", "pcie") for result in card.results(name)]
    with tempfile.TemporaryDirectory() as folder:
        report, rows = Path(folder) / "report.json", Path(folder) / "rows.json"
        report.write_text(json.dumps({"results": results}))
        card.run_script("pytorch-peer", str(report), card.id, str(rows))
        return list(json.loads(rows.read_text()))


def beside_pytorch(rounds: list[list[dict[str, Any]]]) -> list[Contest]:
    contests: dict[str, Contest] = {}
    for row in (row for rows in rounds for row in rows):
        if row["pytorch"] is None:
            print(f"PyTorch did not run {row['case']}: {row['reason']}", file=sys.stderr)
            continue
        contest = contests.setdefault(row["case"], Contest(row["case"], "PyTorch", EACH_BESIDE_PYTORCH))
        contest.add(row["gpubench"], row["pytorch"])
    return list(contests.values())


def pytorch(gpubench: str, rounds: int, device: str, saved: Path | None) -> list[Contest]:
    card = Card(gpubench, device, saved)
    return beside_pytorch([rows_from_pytorch(card) for _ in range(rounds)])


def training(gpubench: str, rounds: int, device: str, saved: Path | None) -> list[Contest]:
    card = Card(gpubench, device, saved)

    def row_of(step: Result) -> dict[str, Any]:
        words = [str(step["params"][key]) for key in ("model", "precision", "batch")]
        theirs = float(card.run_script("pytorch-train", "step", *words, "cuda").split()[-1])
        return {"case": " ".join(["train", *words]), "gpubench": step["value"], "pytorch": theirs}

    flags = ["--model", "resnet50", "--precision", "fp32,fp16"]
    return beside_pytorch([[row_of(step) for step in card.results("train", *flags)] for _ in range(rounds)])


def load(gpubench: str, rounds: int, device: str, saved: Path | None) -> list[Contest]:
    card = Card(gpubench, device, saved)

    def best(benchmark: str, **params: str) -> float:
        rates = [r["value"] for r in card.results(benchmark) if params.items() <= r["params"].items()]
        if not rates:
            raise MissingPeer(f"gpubench {benchmark} gave no figure for {params}")
        return float(max(rates))

    contest = Contest("load pipelined", "the slower of disk and link", 0.9)
    link = best("pcie", direction="h2d", host_memory="pinned")
    for _ in range(rounds):
        contest.add(best("load", method="pipelined"), min(link, best("disk", pattern="sequential")))
    return [contest]
