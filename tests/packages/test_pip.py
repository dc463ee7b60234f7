"""pip gives both commands. scripts/package made the wheel as `pip install .` does."""

import json
import os
import re
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest
from installed import new_environment, package
from programs import BUILD, GPUPLAN, ROOT, finding, measure, needs_simulator, results, run, simulator


def does_the_main_job(environment):
    report = measure(environment / "bin/gpubench", "all --quick")
    assert {"gemm", "memory", "disk"} <= {result["benchmark"] for result in results(report, verified=True)}
    words = ["--gpus", "4", "--start", "2026-01-01", "--format", "json"]
    installed, built = (json.loads(run(path, *words).stdout) for path in (environment / "bin/gpuplan", GPUPLAN))
    assert (installed["build"], installed["workload"]) == (built["build"], built["workload"])


def test_from_the_wheel(environment):
    does_the_main_job(environment)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_from_git():
    does_the_main_job(new_environment(Path("env").resolve(), f"git+{ROOT.as_uri()}"))


def test_the_commands_keep_their_exit_status_and_man_page(environment):
    assert "lots" in run(environment / "bin/gpuplan", "--budget", "lots", status=2).stderr
    assert ".TH GPUBENCH" in run(environment / "bin/gpubench", "--generate", "man").stdout
    rank = os.environ | {"OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_RANK": "0"}
    assert "tarball" in run(environment / "bin/gpubench", "cluster", "--quick", status=3, env=rank).stderr


@needs_simulator
def test_a_picked_command_does_not_inherit_the_signals_that_python_ignores(environment):
    gpubench = [*simulator({})[:-1], environment / "bin/gpubench"]
    ignored = int(run(*gpubench, "pick", "--", "grep", "SigIgn", "/proc/self/status").stdout.split()[1], 16)
    assert [number for number in (signal.SIGPIPE, signal.SIGXFSZ) if ignored >> (number - 1) & 1] == []


@needs_simulator
def test_the_libraries_of_an_extra_are_found_without_activating_the_environment():
    """cuDNN 8 stands for all, because it is the one that the loader knows on no machine with cuDNN 9."""
    if "libcudnn.so.8" in subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout:
        pytest.skip("cuDNN 8 is installed")
    environment = new_environment(Path("env").resolve(), package("*.whl"))
    gpubench = [*simulator({}, cudnn=False)[:-1], environment / "bin/gpubench"]
    command = "train --quick --device 0 --precision fp32"
    assert finding(measure(gpubench, command, status=3), "cudnn_missing")
    (packages,) = environment.glob("lib/python*/site-packages")
    (packages / "nvidia/cudnn/lib").mkdir(parents=True)
    (packages / "nvidia/cudnn/lib/libcudnn.so.8").symlink_to(BUILD / "sim/libcudnn.so.9")
    assert results(measure(gpubench, command), verified=True)


def test_each_extra_names_all_four_of_nvidias_libraries():
    with zipfile.ZipFile(package("*.whl")) as wheel:
        (name,) = [name for name in wheel.namelist() if name.endswith("/METADATA")]
        required = [line for line in wheel.read(name).decode().splitlines() if line.startswith("Requires-Dist:")]
    assert all("extra ==" in line for line in required)
    for extra in ("cuda12", "cuda13"):
        libraries = {re.search(r"nvidia-([a-z]+)", line)[1] for line in required if f'"{extra}"' in line}
        assert libraries == {"cublas", "cudnn", "nccl", "cufile"}
