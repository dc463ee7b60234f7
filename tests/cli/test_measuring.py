"""gpubench on this machine's own CPU, memory and disk."""

import csv
import getpass
import json
import os
import pty
import socket
import statistics
import subprocess
from pathlib import Path

import pytest
from programs import GPUBENCH, ON_DISK, codes, measure, refusal, results, run, valid

SMALL_GEMM = "gemm --quick --device cpu --shape 256 --dtype fp32"
HAS_GPU = Path("/proc/driver/nvidia").exists() or Path("/dev/dxg").exists()


@pytest.mark.slow
@pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
def test_all_without_a_gpu_measures_the_rest(disk_folder):
    done = run(GPUBENCH, "all", "--quick", "--dir", disk_folder)
    report = valid(done.stdout, "report")
    assert report["complete"] and not report["simulated"]
    measured = results(report, status="ok")
    assert {result["benchmark"] for result in measured} == {"gemm", "memory", "disk"}
    for result in measured:
        assert result["verified"]
        assert result["value"] == pytest.approx(statistics.median(result["samples"]))
        assert result["interval"]["low"] <= result["value"] <= result["interval"]["high"]
    assert all(result["details"]["device_read_share"] >= 0.9 for result in results(report, benchmark="disk"))
    details = results(report, dtype="fp32")[0]["details"]
    libraries = {name: rate for name, rate in details.items() if name.startswith(("OpenBLAS", "oneDNN"))}
    assert details["library"] == max(libraries, key=libraries.get)
    assert "no_gpu" in codes(report) and "skipped" in done.stderr and "Memory bandwidth" in done.stderr
    assert "\x1b" not in done.stderr


@pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
@pytest.mark.parametrize("arguments", ["pcie", "gemm --device gpu", "launch --device 0"])
def test_a_gpu_benchmark_without_a_gpu_could_not_be_tested(arguments):
    assert results(measure(GPUBENCH, arguments, status=3), status="ok") == []


def test_names_stay_out_unless_asked_for():
    text = json.dumps(measure(GPUBENCH, SMALL_GEMM))
    assert "host_name" not in text and str(ON_DISK) not in text and f'"{getpass.getuser()}"' not in text
    machine = measure(GPUBENCH, SMALL_GEMM + " --identify")["machine"]
    assert (machine["host_name"], machine["disk"]["directory"]) == (socket.gethostname(), str(ON_DISK))


def test_threads_follow_the_affinity_mask():
    one_core = {min(os.sched_getaffinity(0))}
    report = measure(
        GPUBENCH, "memory --quick --device cpu --size 8M", preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    )
    assert [result["details"]["threads"] for result in report["results"]] == [1] * 4


def test_the_pread_fallback_reads_the_device_too():
    report = measure(GPUBENCH, "disk --quick --size 32M --io-engine pread")
    assert [(r["status"], r["details"]["engine"]) for r in report["results"]] == [("ok", "pread")] * 2


def test_ram_is_never_called_disk():
    report = measure(GPUBENCH, "disk --quick --dir /dev/shm", status=3)
    assert "disk_cached" in codes(report) and results(report, status="ok") == []


def test_repeats_make_each_run_a_sample():
    (result,) = measure(GPUBENCH, SMALL_GEMM + " --repeat 3")["results"]
    assert (len(result["samples"]), result["details"]["runs"], result["value"]) == (3, 3, sorted(result["samples"])[1])


def test_openblas_uses_the_widest_vectors(monkeypatch):
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Prescott")
    details = measure(GPUBENCH, "gemm --quick --device cpu --shape 256 --dtype fp64")["results"][0]["details"]
    narrow = ("Haswell", "Zen", "Prescott") if " avx512vl" in Path("/proc/cpuinfo").read_text() else ("Prescott",)
    assert details["library"].startswith("OpenBLAS") and not any(core in details["library"] for core in narrow)


@pytest.mark.slow
def test_deep_queues_read_the_device_too():
    report = measure(GPUBENCH, "disk --size 128M")
    deep = [r for r in results(report, verified=True) if r["params"]["queue_depth"] > 32]
    assert [(r["params"]["pattern"], r["details"]["device_read_share"] >= 0.9) for r in deep] == [
        ("sequential", True),
        ("random", True),
    ]


def test_a_timeout_ends_the_benchmark(real_clock):
    # Its warm-up alone lasts longer, on any machine.
    report = measure(GPUBENCH, "gemm --thorough --device cpu --timeout 0.2", status=1)
    assert {result["status"] for result in report["results"]} == {"timeout"}


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_text_and_a_progress_bar(no_colour):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_colour}
    with subprocess.Popen([GPUBENCH, *SMALL_GEMM.split()], stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError):
            while True:
                shown += os.read(ours, 65536)
    assert process.returncode == 0
    assert b"s left" in shown and b"Results on cpu" in shown and b'"schema"' not in shown
    assert (b"\x1b[1m" in shown) == (not no_colour)


def test_the_format_follows_the_output_files_extension():
    assert run(GPUBENCH, *SMALL_GEMM.split(), "--label", "ws 7", "--output", "out.csv").stdout == ""
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (row["machine"], row["case"], row["status"]) == ("ws 7", "fp32 256x256x256", "ok")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", "--help"),
        ("frobnicate", "frobnicate"),
        ("all --nope", "--nope"),
        ("all --quick --thorough", "--thorough"),
        ("all --timeout -1", "--timeout"),
        ("all --timeout", "--timeout"),
        ("all --label --quick", "--label"),
        ("all --device tpu", "tpu"),
        ("all --format xml", "markdown"),
        ("all --dir /no/such/folder", "/no/such/folder"),
        ("all --output /no/such/folder/r.json", "/no/such/folder"),
        ("gemm --shape 100", "multiples of 16"),
        ("gemm --dtype fp2", "bf16"),
        ("memory --size lots", "512M"),
        ("pcie --device cpu", "does not run on the CPU"),
        ("load --file missing.bin", "missing.bin"),
        ("load --file .", "not a plain file"),
    ],
)
def test_bad_usage_is_refused_in_one_line(arguments, named):
    assert named in refusal(GPUBENCH, *arguments.split())


def test_every_command_has_help_with_examples_and_a_version():
    listed = json.loads(run(GPUBENCH, "list", "--format", "json").stdout)["benchmarks"]
    for command in [[], ["all"], ["list"], ["show"], ["compare"], *([entry["name"]] for entry in listed)]:
        assert "Examples:\n  gpubench" in run(GPUBENCH, *command, "--help").stdout
        assert run(GPUBENCH, *command, "--version").stdout.startswith("gpubench 0.")
