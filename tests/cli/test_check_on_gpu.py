"""The verdicts of scripts/check-on-gpu, on made-up results."""

import json
import subprocess
from pathlib import Path

import pytest
from gpucheck import verdicts
from gpucheck.steps import STEPS, seconds_for
from gpucheck.verdicts import Run
from made_reports import card, failed, gemm, machine, result
from peers.contest import EACH_BESIDE_PYTORCH, Contest
from programs import BUILD, ROOT, measure, needs_simulator, run, simulator, write

DTYPES = ["fp32", "tf32", "fp16", "bf16", "fp8", "int8"]
CLEAN = "========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n"


def report_of(*results, capability=9.0, findings=(), seconds=70):
    return machine(card(*results, compute_capability=capability)) | {"findings": list(findings), "duration_s": seconds}


def whole(without=None, **more):
    others = [result(name, 1) for name in ("memory", "launch", "pcie", "load", "train") if name != without]
    return report_of(*[gemm(1, dtype) for dtype in DTYPES if dtype != without], *others, **more)


def finding_of(code, severity):
    return {"code": code, "severity": severity, "message": code}


def test_a_healthy_card_passes():
    assert verdicts.judge_all(Run(0, whole())).word() == "passed"


@pytest.mark.parametrize("lacking", [*DTYPES, "memory", "load", "train"])
def test_nothing_passes_without_each_verified_result(lacking):
    (problem,) = verdicts.judge_all(Run(0, whole(lacking))).failures
    assert f"no verified {lacking}" in problem


@pytest.mark.parametrize(
    ("ended", "word"),
    [
        (Run(0, whole("fp8", capability=8.0)), "NOT CHECKED"),
        (Run(0, whole("train", findings=[finding_of("cudnn_missing", "note")])), "NOT CHECKED"),
        (Run(0, whole() | {"simulated": True}), "NOT CHECKED"),
        (Run(None, whole("train")), "NOT CHECKED"),
        (Run(None), "NOT CHECKED"),
        (Run(3, report_of(findings=[finding_of("driver_too_old", "error")])), "NOT CHECKED"),
        (Run(None, whole(findings=[finding_of("wrong_result", "error")])), "FAILED"),
        (Run(139), "FAILED"),
        (Run(0, whole(seconds=130)), "FAILED"),
        (Run(0, whole(capability=10.0)), "FAILED"),
    ],
)
def test_what_could_not_be_checked_is_told_from_what_failed(ended, word):
    assert verdicts.judge_all(ended).word() == word


@pytest.mark.parametrize(
    ("precisions", "word"), [(["bf16", "tf32"], "passed"), (["tf32"], "FAILED"), (["bf16"], "FAILED")]
)
def test_training_needs_both_precisions(precisions, word):
    report = report_of(*[result("train", 1, precision=precision) for precision in precisions])
    assert verdicts.judge_training(Run(0, report)).word() == word


def test_training_on_a_card_that_is_out_of_use_fails():
    assert verdicts.judge_training(Run(1, report_of(findings=[finding_of("gpu_lost", "error")]))).word() == "FAILED"


STEP = result("train", 1)


@pytest.mark.parametrize(
    ("ended", "word"),
    [
        (Run(0, report_of(STEP), CLEAN), "passed"),
        (Run(0, report_of(STEP), CLEAN + "========= ERROR SUMMARY: 12 errors\n"), "FAILED"),
        (Run(None, None, "========= Invalid __global__ write of size 4 bytes\nInternal Sanitizer Error"), "FAILED"),
        (Run(1, report_of(failed(STEP)), CLEAN), "FAILED"),
        (Run(1, None, "========= Error: Device not supported.\n========= ERROR SUMMARY: 1 error\n"), "NOT CHECKED"),
        (Run(None, report_of(STEP), CLEAN), "NOT CHECKED"),
        (Run(1, report_of(failed(STEP, "timeout")), CLEAN), "NOT CHECKED"),
        (Run(3, report_of(failed(STEP, "skipped")), CLEAN), "NOT CHECKED"),
        (Run(0, report_of(STEP), ""), "NOT CHECKED"),
    ],
)
def test_the_sanitizer_must_have_seen_the_work(ended, word):
    assert verdicts.judge_sanitized("train", ended).word() == word


@pytest.mark.parametrize(
    ("ratios", "load", "word"),
    [
        ([0.97, 1.02, 0.99, 1.03, 1, 1, 1, 1, 1], 0.9, "passed"),
        ([0.96] + [1.1] * 8, 0.9, "FAILED"),
        ([0.98] * 9, 0.9, "FAILED"),
        ([1] * 9, 0.85, "FAILED"),
        ([0.98] * 8, 0.9, "NOT CHECKED"),
        ([], 0.9, "NOT CHECKED"),
    ],
)
def test_each_case_may_be_a_little_slower_than_pytorch_and_their_mean_may_not(ratios, load, word):
    cases = zip(verdicts.BESIDE_PYTORCH, ratios, strict=False)
    contests = [Contest(case, "PyTorch", EACH_BESIDE_PYTORCH, [ratio], [1]) for case, ratio in cases]
    assert verdicts.judge_peers([*contests, Contest("load", "the disk", 0.9, [load], [1])]).word() == word


# It does nothing, and says that every batch took a millisecond.
MOCK_TORCH = """
import sys
from unittest.mock import MagicMock
torch = sys.modules["torch"] = MagicMock()
torch.cuda.Event.return_value.elapsed_time.return_value = 1.0
torch.rand.return_value.numel.return_value = 1
"""


@needs_simulator
@pytest.mark.slow
def test_the_comparison_finds_every_case_in_a_real_report(monkeypatch):
    report = measure(simulator({"model": "H100 SXM"}), "all --quick --device gpu")
    Path("mock").mkdir()
    write("mock/torch.py", MOCK_TORCH)
    monkeypatch.setenv("PYTHONPATH", str(Path("mock").resolve()))
    saved = write("report.json", report | {"simulated": False})
    flags = ["--report", saved, "--rounds", "1", "--only", "gpu", "--save", "peers.json"]
    subprocess.run([ROOT / "scripts/compare-peers", *flags], capture_output=True)
    contests = [Contest(**row) for row in json.loads(Path("peers.json").read_text())]
    assert verdicts.judge_peers(contests).unchecked == ["no comparison with a peer for train, load"]
    (bf16,) = [contest for contest in contests if contest.case == "gemm bf16 8192 8192 8192 sustained"]
    assert bf16.ours == [report["results"][0]["details"]["sustained"]]


def test_the_steps_fit_the_deadline_and_pass_on_the_time_that_they_leave():
    first, *later = STEPS
    assert sum(step.seconds for step in STEPS) == 540
    assert [seconds_for(first, later, left) for left in (4, 100, 540, 600)] == [4, 10, 10, 70]
    assert seconds_for(first, [], 540) == 540


def test_a_spent_deadline_checks_nothing():
    done = run(ROOT / "scripts/check-on-gpu", "--bin", BUILD / "bin", "--deadline", "0", status=3)
    steps = json.loads(Path("gpu-check/steps.json").read_text())
    assert [step["verdict"] for step in steps] == ["NOT CHECKED"] * len(STEPS) and "PASSED" not in done.stdout


@needs_simulator
def test_a_simulated_card_never_passes():
    script = [*simulator({})[:-1], ROOT / "scripts/check-on-gpu", "--bin", BUILD / "bin", "--deadline", "9000"]
    assert "NOT CHECKED: the GPU is simulated" in run(*script, "--only", "train", "sharing", status=3).stdout
    assert json.loads(Path("gpu-check/train.json").read_text())["results"][0]["verified"]
