"""Runs each step within its time."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from peers.contest import Contest

from gpucheck import verdicts
from gpucheck.verdicts import Outcome, Run, not_checked

SCRIPTS = Path(__file__).resolve().parents[1]
# The statuses of `timeout`, once it has sent SIGTERM or SIGKILL.
OUT_OF_TIME = (124, 137, -9)
SMALL_SIZES = {
    "memory": ["--size", "4M"],
    "memtest": ["--size", "4M", "--quick"],
    "gemm": ["--shape", "256", "--quick"],
    "pcie": ["--size", "1M", "--quick"],
    "launch": ["--quick"],
    "load": ["--size", "32M", "--quick"],
}


@dataclass
class Bench:
    """Where the steps run."""

    gpubench: Path
    out: Path
    # The words of --device.
    device: str | None
    # When the current step must end, by time.monotonic.
    ends: float = 0
    # That of this run's `gpubench all`.
    report: Path | None = None
    card: str | None = None

    def run(self, *command: str | Path, keep: str | None = None) -> Run:
        """Its stdout is taken for a report if it is JSON. SIGTERM at the time limit lets gpubench finish that."""
        left = self.ends - time.monotonic()
        if left < 1:
            return Run(None)
        words = [str(word) for word in command]
        bounded = ["timeout", "--kill-after=3", f"{left:.0f}", *words]
        done = subprocess.run(bounded, capture_output=True, text=True, errors="replace")
        is_json = done.stdout.startswith("{") and done.stdout.rstrip().endswith("}")
        output = done.stderr + ("" if is_json or keep else done.stdout)
        with (self.out / "log.txt").open("a") as log:
            log.write(f"$ {' '.join(words)}\n{output}status {done.returncode}\n\n")
        if keep and done.stdout:
            (self.out / keep).write_text(done.stdout)
        status = None if done.returncode in OUT_OF_TIME else done.returncode
        return Run(status, json.loads(done.stdout) if is_json else None, output)

    def first_card(self) -> str | None:
        """The UUID of the first that can be measured."""
        if not self.card:
            report = self.run(self.gpubench, "launch", "--quick", "--device", self.device or "gpu").report
            self.card = next((gpu["uuid"] for gpu in verdicts.measured_gpus(report)), None) if report else None
        return self.card

    def one_card(self) -> list[str]:
        return ["--device", self.first_card() or self.device or "gpu"]


def capture(bench: Bench) -> Outcome:
    outcome = Outcome()
    if bench.run("nvidia-smi", "-q", "-x", keep="nvidia-smi.xml").status != 0:
        outcome += not_checked("nvidia-smi gave no capture")
    if bench.run(sys.executable, SCRIPTS / "gpucheck/capture.py", keep="attributes.json").status != 0:
        outcome += not_checked("the cards' attributes could not be read")
    return outcome


def measure_all(bench: Bench) -> Outcome:
    devices = ["--device", f"cpu,{bench.device}"] if bench.device else []
    run = bench.run(bench.gpubench, "all", *devices, keep="report.json")
    print(run.output[max(0, run.output.find("gpubench report")) :])
    if run.report:
        bench.report = bench.out / "report.json"
        bench.card = next((gpu["uuid"] for gpu in verdicts.measured_gpus(run.report)), None)
    return verdicts.judge_all(run)


def train(bench: Bench) -> Outcome:
    flags = ["--model", "resnet50", "--precision", "bf16,tf32", *bench.one_card()]
    return verdicts.judge_training(bench.run(bench.gpubench, "train", *flags, keep="train.json"))


def sanitized(bench: Bench, name: str, *flags: str) -> Outcome:
    sanitizer = shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")
    if not sanitizer:
        return not_checked("compute-sanitizer is not installed")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        command: list[str | Path] = [bench.gpubench, name, *flags, "--timeout", "600", *bench.one_card()]
        run = bench.run(sanitizer, "--target-processes", "all", "--report-api-errors", "no", *command, "--output", path)
        run.report = json.loads(path.read_text()) if path.exists() else None
    return verdicts.judge_sanitized(name, run)


def sanitize_training(bench: Bench) -> Outcome:
    return sanitized(bench, "train", "--model", "resnet50", "--precision", "bf16", "--batch", "2")


def sanitize_others(bench: Bench) -> Outcome:
    return sum((sanitized(bench, name, *flags) for name, flags in SMALL_SIZES.items()), Outcome())


def compare_peers(bench: Bench) -> Outcome:
    """Beside the figures of this run's report, or, run alone, in three rounds of its own."""
    saved = bench.out / "peers.json"
    saved.unlink(missing_ok=True)
    source = ["--report", str(bench.report), "--rounds", "1"] if bench.report else ["--rounds", "3"]
    flags: list[str | Path] = ["--bin", bench.gpubench.parent, *bench.one_card(), *source, "--save", saved]
    print(bench.run(sys.executable, SCRIPTS / "compare-peers", *flags, "--only", "gpu", "train", "load").output)
    return verdicts.judge_peers([Contest(**row) for row in json.loads(saved.read_text())] if saved.exists() else [])


def run_others(bench: Bench) -> Outcome:
    """The commands that `all` leaves out."""
    outcome = Outcome()
    for name, *flags in (["soak", "--duration", "20"], ["memtest", "--quick"], ["pipeline", "--quick"]):
        run = bench.run(bench.gpubench, name, *flags, *bench.one_card(), keep="soak.json" if name == "soak" else None)
        outcome += verdicts.judge_command(f"gpubench {name}", run)
    return outcome


def share(bench: Bench) -> Outcome:
    """A picked card must show as leased, and must be one that CUDA can use."""
    card = bench.first_card()
    if not card:
        return not_checked("no card could be picked")
    picked: list[str | Path] = [
        "env",
        f"CUDA_VISIBLE_DEVICES={card}",
        bench.gpubench,
        "pick",
        "--wait",
        "10",
        "--",
        bench.gpubench,
    ]
    outcome = verdicts.judge_lease(bench.run(*picked, "status", "--format", "json"))
    if outcome.unchecked:
        return outcome
    return outcome + verdicts.judge_command("launch on a picked card", bench.run(*picked, "launch", "--quick"))


@dataclass
class Step:
    name: str
    # Its share of the time, when all steps run.
    seconds: float
    run: Callable[[Bench], Outcome]


# By worth, but for the capture, which must see the cards idle.
STEPS = [
    Step("capture", 10, capture),
    Step("all", 150, measure_all),
    Step("train", 35, train),
    Step("sanitize-train", 90, sanitize_training),
    Step("peers", 110, compare_peers),
    Step("sanitize", 60, sanitize_others),
    Step("others", 65, run_others),
    Step("sharing", 20, share),
]


def seconds_for(step: Step, later: list[Step], left: float) -> float:
    """Its own share, or all that the later steps do not need, and never more than is left."""
    return min(left, max(step.seconds, left - sum(each.seconds for each in later)))
