"""One card against PyTorch, and its pipelined load against the slower of disk and link."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from peers.contest import Contest, MissingPeer, Result, measured, report_of

PYTORCH_PEER = str(Path(__file__).resolve().parents[1] / "pytorch-peer")


def real_card(gpubench: str, device: str) -> dict[str, Any]:
    report = report_of(gpubench, "launch", "--quick", "--device", device)
    working = {result["device"] for result in report["results"] if result["status"] == "ok"}
    if report["simulated"] or not working:
        raise MissingPeer("the GPU is simulated" if report["simulated"] else "no GPU could be measured")
    return dict(next(gpu for gpu in report["machine"]["gpus"] if gpu["id"] in working))


def rows_from_pytorch(results: list[Result], card: dict[str, Any]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        report, rows = Path(folder) / "report.json", Path(folder) / "rows.json"
        report.write_text(json.dumps({"results": results}))
        command = [sys.executable, PYTORCH_PEER, str(report), card["id"], str(rows)]
        if subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": card["uuid"]}).returncode:
            raise MissingPeer("PyTorch with CUDA is not installed, or did not run")
        return list(json.loads(rows.read_text()))


def pytorch(gpubench: str, rounds: int, device: str) -> list[Contest]:
    card = real_card(gpubench, device)
    contests: dict[str, Contest] = {}
    for _ in range(rounds):
        results = [r for name in ("gemm", "memory", "pcie") for r in measured(gpubench, name, "--device", card["uuid"])]
        for row in rows_from_pytorch(results, card):
            if row["pytorch"] is None:
                print(f"PyTorch did not run {row['case']}: {row['reason']}", file=sys.stderr)
                continue
            contests.setdefault(row["case"], Contest(row["case"], "PyTorch", 1)).add(row["gpubench"], row["pytorch"])
    return list(contests.values())


def load(gpubench: str, rounds: int, device: str) -> list[Contest]:
    uuid = real_card(gpubench, device)["uuid"]

    def best(benchmark: str, on: str, **params: str) -> float:
        results = measured(gpubench, benchmark, "--device", on)
        rates = [r["value"] for r in results if params.items() <= r["params"].items()]
        if not rates:
            raise MissingPeer(f"gpubench {benchmark} gave no figure for {params}")
        return float(max(rates))

    contest = Contest("Pipelined disk to GPU", "the slower of disk and link", 0.9)
    link = best("pcie", uuid, direction="h2d", host_memory="pinned")
    for _ in range(rounds):
        contest.add(best("load", uuid, method="pipelined"), min(link, best("disk", "cpu", pattern="sequential")))
    return [contest]
