"""Kills, full disks, closed streams and missing rights: no result is lost, and nothing is left behind."""

import json
import os
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from jobs import Started
from programs import (
    GPUBENCH,
    GPUPLAN,
    codes,
    finding,
    measure,
    needs_simulator,
    refusal,
    results,
    run,
    simulator,
    valid,
    without_sanitizers,
)

pytestmark = pytest.mark.slow
SMALL_GEMM = ["gemm", "--quick", "--device", "cpu", "--shape", "256", "--dtype", "fp32"]
STAGES = ["gemm", "memory", "launch", "pcie", "disk", "load", "p2p", "allreduce"]


def on_cards(cards, benchmark, folder, *flags):
    narrower = [] if benchmark == "disk" else ["--device", "gpu"]
    narrower += ["--shape", "256", "--dtype", "fp32"] if benchmark in ("all", "gemm") else []
    machine = simulator(*cards, hang_stops_clock=True)
    return Started(*machine, benchmark, "--quick", *narrower, "--dir", folder, *flags)


@needs_simulator
@pytest.mark.parametrize("stage", STAGES)
def test_a_killed_worker_is_reported_and_leaves_nothing(stage, disk_folder):
    if stage == "disk":
        started = Started(GPUBENCH, "disk", "--thorough", "--size", "64M", "--dir", disk_folder)
        os.kill(started.worker_of("disk"), signal.SIGKILL)
    else:
        started = on_cards([{"fault": "hang"}, {}], stage, disk_folder)
        os.kill(started.hung_worker(), signal.SIGKILL)
    report = valid(started.finish(), "report")
    assert started.process.returncode == 1 and results(report, benchmark=stage, status="crashed")
    assert "killed it" in finding(report, "benchmark_crashed")["remedy"]


@needs_simulator
def test_a_killed_worker_costs_only_its_own_cases(disk_folder):
    started = on_cards([{"fault": "hang", "fault_in": "gemm"}, {}], "all", disk_folder)
    os.kill(started.hung_worker(), signal.SIGKILL)
    report = valid(started.finish(), "report")
    assert sorted(result["status"] for result in results(report, benchmark="gemm")) == ["crashed", "ok"]
    assert {result["device"] for result in results(report, benchmark="memory", status="ok")} == {"gpu0", "gpu1"}


@needs_simulator
@pytest.mark.parametrize(
    ("cards", "done"),
    [
        ([{"fault": "hang", "fault_in": "kernel"}], {"gemm"}),
        ([{"fault": "p2p_hang"}, {}], {"gemm", "memory", "pcie", "launch", "load"}),
    ],
)
def test_a_killed_run_still_gives_the_results_so_far(cards, done, disk_folder):
    started = on_cards(cards, "all", disk_folder)
    started.hung_worker()
    os.killpg(started.process.pid, signal.SIGKILL)
    report = valid(started.finish(), "report")
    assert not report["complete"] and "killed" in codes(report) and report["simulated"]
    assert {result["benchmark"] for result in results(report, status="ok")} >= done
    shown = json.loads(run(*simulator(*cards), "status", "--format", "json").stdout)["gpus"]
    assert [card["leases"] for card in shown] == [[]] * len(cards)


@needs_simulator
@pytest.mark.parametrize("stage", [*STAGES, "train"])
def test_a_run_of_any_benchmark_keeps_its_results_through_a_kill(stage, disk_folder):
    # The run does a hundred times the work of the search for its keeper.
    started = on_cards([{}, {}], stage, disk_folder, "--repeat", "100")
    started.wait_for("report-keeper")
    os.killpg(started.process.pid, signal.SIGKILL)
    report = valid(started.finish(), "report")
    assert not report["complete"] and "killed" in codes(report) and results(report, benchmark=stage, status="ok")


def test_the_keeper_outlives_a_kill_that_comes_before_its_parent_has_moved_it():
    # strace turns the parent's setpgid into nothing, as if the kill had come first.
    never_moved = ["strace", "-o", os.devnull, "-e", "inject=setpgid:retval=0"]
    started = Started(*never_moved, GPUBENCH, *SMALL_GEMM, "--repeat", "100")
    started.wait_for("report-keeper")
    os.killpg(started.process.pid, signal.SIGKILL)
    assert results(valid(started.finish(), "report"), status="ok")


@needs_simulator
def test_a_killed_soak_keeps_its_timeline():
    started = Started(*simulator({"fault": "hang", "fault_after_s": 5}, hang_stops_clock=True), "soak", "--quick")
    started.hung_worker()
    started.wait_for("report-keeper")
    started.process.kill()
    assert valid(started.finish(), "report")["soaks"][0]["points"]


@pytest.mark.parametrize("earlier", [False, True])
def test_a_killed_run_replaces_no_file(earlier):
    if earlier:
        Path("report.json").write_text("old")
    started = Started(GPUBENCH, *SMALL_GEMM, "--repeat", "100", "--output", "report.json")
    started.wait_for("report-keeper")
    started.process.kill()
    printed, saved = started.finish(), Path("report.json").read_text()
    assert results(valid(printed if earlier else saved, "report"), status="ok")
    assert (saved == "old") is earlier and os.listdir() == ["report.json"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_before_the_first_result_leaves_nothing_behind(number, disk_folder):
    started = Started(GPUBENCH, "disk", "--thorough", "--size", "64M", "--dir", disk_folder)
    started.worker_of("disk")
    started.process.send_signal(number)
    printed = started.finish()
    if number != signal.SIGKILL:
        report = valid(printed, "report")
        assert started.process.returncode == 3 and not report["complete"] and codes(report, "error") == set()


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_leaves_an_incomplete_report(disk_folder):
    report = measure(GPUBENCH, f"disk --quick --dir {disk_folder}", status=3, preexec_fn=files_up_to(20_000_000))
    assert not report["complete"] and "disk_full" in codes(report)


def test_a_report_that_cannot_be_saved_goes_to_stdout_and_spares_the_old_file():
    Path("report.json").write_text("old")
    done = run(GPUBENCH, *SMALL_GEMM, "--output", "report.json", status=2, preexec_fn=files_up_to(100))
    assert results(valid(done.stdout, "report"), status="ok")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("report.json", "old")]


@pytest.mark.parametrize(("redirection", "status"), [(">&-", 2), ("<&- >&-", 2), (">/dev/full", 2), ("| true", 0)])
def test_a_report_that_stdout_does_not_take_goes_to_stderr(redirection, status, disk_folder):
    script = f'set -o pipefail; "$@" {redirection}'
    done = run("bash", "-c", script, "bash", GPUBENCH, *SMALL_GEMM, "--dir", disk_folder, status=status)
    report, _ = json.JSONDecoder().raw_decode(done.stderr[done.stderr.index('{\n  "schema"') :])
    assert results(report, status="ok")


def test_a_closed_stderr_costs_nothing(disk_folder):
    done = run("bash", "-c", '"$@" 2>&-', "bash", GPUBENCH, "disk", "--quick", "--size", "32M", "--dir", disk_folder)
    assert len(results(valid(done.stdout, "report"), verified=True)) == 2


def test_a_plan_for_a_closed_stdout_is_an_error():
    assert "closed" in refusal("bash", "-c", '"$@" >&-', "bash", GPUPLAN)


def test_compare_does_not_replace_a_report_in_its_folder():
    Path("fleet").mkdir()
    run(GPUBENCH, *SMALL_GEMM, "--output", "fleet/a.json")
    assert "would be lost" in refusal(GPUBENCH, "compare", "fleet", "--output", "fleet/a.json")


@without_sanitizers
def test_without_root_in_a_read_only_folder(monkeypatch):
    monkeypatch.delenv("GPUBENCH_POLICY")
    monkeypatch.delenv("GPUPLAN_CATALOG_DIR")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        gpubench, gpuplan = (shutil.copy(program, folder) for program in (GPUBENCH, GPUPLAN))
        (folder / "open").mkdir()
        (folder / "open").chmod(0o777)
        protected = folder / "open/kept.json"
        protected.write_text("old")
        protected.chmod(0o444)
        folder.chmod(0o555)
        nobody = {"cwd": folder, **({"user": 65534, "group": 65534} if os.geteuid() == 0 else {})}
        report = valid(run(gpubench, "all", "--quick", "--device", "cpu", "--shape", "256", **nobody).stdout, "report")
        assert "disk_elsewhere" in codes(report) and results(report, benchmark="gemm", status="ok")
        assert "Total" in run(gpuplan, **nobody).stdout
        assert "cannot write" in run(gpuplan, "--output", "plan.json", status=2, **nobody).stderr
        assert "read-only" in run(gpuplan, "--output", protected, status=2, **nobody).stderr
        assert protected.read_text() == "old"
