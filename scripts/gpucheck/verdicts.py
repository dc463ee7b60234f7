"""What the result of each step means. Nothing here runs a program."""

import re
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from peers.contest import Contest, mean_beside_pytorch

Report = dict[str, Any]

GPU_BENCHMARKS = ["gemm", "memory", "launch", "pcie", "load", "train"]
# By the compute capability from which a card has them.
GEMM_TYPES = {"fp32": 0, "fp16": 0, "int8": 7.5, "tf32": 8, "bf16": 8, "fp8": 8.9}
BLACKWELL_TYPES = ["mxfp8", "fp4"]
BESIDE_PYTORCH = [*(f"gemm {dtype}" for dtype in GEMM_TYPES), "memory", "pcie", "train"]
MOST_SECONDS_FOR_ONE_CARD = 120
SANITIZER_REFUSAL = re.compile(
    r"device not supported|failed to initialize|unable to find injection|before first instrumented|internal sanitizer",
    re.IGNORECASE,
)


@dataclass
class Outcome:
    """A step has passed if it has neither."""

    failures: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(self.failures + other.failures, self.unchecked + other.unchecked)

    def word(self) -> str:
        return "FAILED" if self.failures else "NOT CHECKED" if self.unchecked else "passed"

    def exit_status(self) -> int:
        return 1 if self.failures else 3 if self.unchecked else 0


@dataclass
class Run:
    """A command that has ended. Its status is None if its time ran out."""

    status: int | None
    report: Report | None = None
    output: str = ""


def failed(problem: str) -> Outcome:
    return Outcome(failures=[problem])


def not_checked(reason: str) -> Outcome:
    return Outcome(unchecked=[reason])


def verified(report: Report, **wanted: object) -> bool:
    """Whether a verified result has these keys or params."""
    facts = ({**result["params"], **result} for result in report["results"] if result.get("verified"))
    return any(wanted.items() <= each.items() for each in facts)


def measured_gpus(report: Report) -> list[dict[str, Any]]:
    """Leaves out cards that are busy or hidden."""
    measured = {result["device"] for result in report["results"] if result["status"] != "skipped"}
    return [gpu for gpu in report["machine"]["gpus"] if gpu["id"] in measured]


def faults_of(report: Report) -> list[str]:
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    return [finding["message"] for finding in errors if not finding["code"].startswith("driver_")]


def judge_command(name: str, run: Run) -> Outcome:
    """Whether it ran to its end on a real card, without a fault."""
    if run.report and run.report["simulated"]:
        return not_checked("the GPU is simulated")
    if run.report and faults_of(run.report):
        return Outcome(faults_of(run.report))
    if run.status is None:
        return not_checked(f"the time for {name} ran out")
    if not run.report:
        return failed(f"{name} ended with status {run.status} and no report")
    if not measured_gpus(run.report):
        return not_checked(f"{name} could measure no GPU")
    if run.status == 3:
        return not_checked(f"{name} could not measure all that it was asked to")
    return failed(f"{name} ended with status {run.status}") if run.status else Outcome()


def require(report: Report, gpu: dict[str, Any], what: str, least_capability: float, **wanted: object) -> Outcome:
    if verified(report, device=gpu["id"], **wanted):
        return Outcome()
    if (gpu.get("compute_capability") or least_capability) < least_capability:
        return not_checked(f"{gpu['id']} has no hardware for {what}")
    excuses = {"gemm": "cublas_missing", "train": "cudnn_missing", "load": "disk_cached"}
    for finding in report["findings"]:
        if finding["code"] == excuses.get(str(wanted["benchmark"])):
            return not_checked(f"{what} on {gpu['id']}: {finding['message']}")
    return failed(f"{gpu['id']} has no verified {what}")


def judge_all(run: Run) -> Outcome:
    outcome, report = judge_command("gpubench all", run), run.report
    if not report or outcome.unchecked:
        return outcome
    gpus = measured_gpus(report)
    for gpu in gpus:
        for name in GPU_BENCHMARKS:
            outcome += require(report, gpu, name, 0, benchmark=name)
        blackwell = BLACKWELL_TYPES if (gpu.get("compute_capability") or 0) >= 10 else []
        for dtype, capability in (GEMM_TYPES | dict.fromkeys(blackwell, 10)).items():
            outcome += require(report, gpu, f"{dtype} GEMM", capability, benchmark="gemm", dtype=dtype)
    for name in ("p2p", "allreduce") if len(gpus) > 1 else ():
        if not verified(report, benchmark=name):
            no_library = name == "allreduce" and any(f["code"].startswith("nccl_") for f in report["findings"])
            outcome += (not_checked if no_library else failed)(f"there is no verified {name}")
    if len(gpus) == 1 and report["duration_s"] > MOST_SECONDS_FOR_ONE_CARD:
        outcome += failed(f"gpubench all took {report['duration_s']:.0f} s on one card, and may take 120")
    return outcome


def judge_training(run: Run) -> Outcome:
    outcome = judge_command("gpubench train", run)
    if not run.report or outcome.word() != "passed":
        return outcome
    for precision in ("bf16", "tf32"):
        wanted = {"benchmark": "train", "precision": precision}
        outcome += require(run.report, measured_gpus(run.report)[0], f"{precision} training", 8, **wanted)
    return outcome


def judge_sanitized(name: str, run: Run) -> Outcome:
    """Clean means that the sanitizer said so, and that it had work to look at."""
    found_errors = failed(f"compute-sanitizer found errors in {name}")
    if re.search(r"=+ Invalid ", run.output):
        return found_errors
    # It counts its own refusal as an error.
    if refusal := SANITIZER_REFUSAL.search(run.output):
        return not_checked(f"compute-sanitizer did not run on {name}: {refusal[0]}")
    counts = [int(count) for count in re.findall(r"ERROR SUMMARY: (\d+) error", run.output)]
    if any(counts):
        return found_errors
    if run.report and run.report["simulated"]:
        return not_checked("the GPU is simulated")
    # The sanitizer slows a card so much that a timeout or a low rate says nothing.
    if run.report and any(result["status"] in ("failed", "crashed") for result in run.report["results"]):
        return failed(f"{name} failed under compute-sanitizer")
    if run.status is None or not run.report or not counts:
        return not_checked(f"{name} did not end under compute-sanitizer")
    if not verified(run.report, benchmark=name) or any(r["status"] == "timeout" for r in run.report["results"]):
        return not_checked(f"{name} did not do its work under compute-sanitizer")
    return Outcome()


def judge_peers(contests: list[Contest]) -> Outcome:
    lacking = [kind for kind in [*BESIDE_PYTORCH, "load"] if not any(c.case.startswith(kind) for c in contests)]
    outcome = not_checked(f"no comparison with a peer for {', '.join(lacking)}") if lacking else Outcome()
    # A mean over only some kinds of case is not the target.
    mean = None if set(lacking) - {"load"} else mean_beside_pytorch(contests)
    for contest in [*contests, *([mean] if mean else [])]:
        if contest.verdict() == "MISSED":
            ratio = median(contest.ratios())
            outcome += failed(f"{contest.case} is {ratio:.2f} of {contest.peer}, and should be {contest.target:.2f}")
    return outcome


def judge_lease(run: Run) -> Outcome:
    """Of `status`, run on a card that `pick` has chosen."""
    if run.status in (None, 3):
        return not_checked("no card could be picked")
    if run.report and run.report["simulated"]:
        return not_checked("the GPU is simulated")
    leased = run.report and any(gpu["leases"] for gpu in run.report["gpus"])
    return Outcome() if leased and run.status == 0 else failed("a picked card does not show as leased")
