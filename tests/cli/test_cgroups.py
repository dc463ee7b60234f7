"""Runs under real cgroup limits, which are not to be taken for bad hardware.

A kill for lack of memory can end the container or CI job around it, so these run only on request, best in a virtual
machine: GPUBENCH_TEST_CGROUP names a cgroup of version 2 that gives its children the cpu, memory and pids controllers.
"""

import os
import subprocess
from pathlib import Path

import pytest
from programs import GPUBENCH, codes, results, valid, without_sanitizers

PARENT = os.environ.get("GPUBENCH_TEST_CGROUP")
pytestmark = [without_sanitizers, pytest.mark.skipif(not PARENT, reason="GPUBENCH_TEST_CGROUP is not set")]


@pytest.fixture
def cgroup():
    folder = Path(PARENT, f"gpubench-test-{os.getpid()}")
    folder.mkdir()
    yield folder
    # Fails if a process was left behind.
    folder.rmdir()


@pytest.mark.parametrize(
    ("file", "limit"),
    [("memory.max", "48M"), ("memory.max", "256M"), ("pids.max", "2"), ("pids.max", "3"), ("cpu.max", "50000 100000")],
)
def test_a_tight_cgroup_is_not_taken_for_bad_hardware(file, limit, cgroup, disk_folder):
    (cgroup / file).write_text(limit)
    enter = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', cgroup / "cgroup.procs"]
    command = [GPUBENCH, "all", "--quick", "--device", "cpu", "--shape", "512", "--dir", disk_folder]
    done = subprocess.run([*enter, *command], capture_output=True, text=True)
    report = valid(done.stdout, "report")
    assert codes(report, "error") == set(), done.stderr
    assert results(report, benchmark="disk", status="ok")
