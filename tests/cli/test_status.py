"""`status`, and the simulated NVML as NVIDIA's own client sees it."""

import csv
import getpass
import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from programs import GPUBENCH, PATIENCE, ROOT, finding, needs_simulator, run, without_sanitizers

pytestmark = needs_simulator
CLIENT = ROOT / ".tools/nvidia-ml-py"
ON_HOST = os.readlink("/proc/self/ns/pid") == "pid:[4026531836]"


def test_each_card_shows_its_state_and_users(lab):
    lab.fit({}, {"used_mib": 7325, "utilization": 97, "pids": [os.getpid()]}, {"fault": "lost"}, {"telemetry": False})
    job = lab.hold()
    leased, busy, lost, blind = lab.status(status=1)["gpus"]
    assert [gpu["state"] for gpu in (leased, busy, lost, blind)] == ["leased", "busy", "lost", "free"]
    assert (leased["leases"][0]["pid"], leased["leases"][0]["user"]) == (job.pid, getpass.getuser())
    assert (busy["memory_used_bytes"], busy["utilization_percent"]) == (7325 << 20, 97)
    assert busy["processes"][0]["user"] == (getpass.getuser() if ON_HOST else None)
    assert blind["temperature_c"] is blind["power_w"] is blind["throttle_reasons"] is lost["memory_bytes"] is None
    text = run(*lab.gpubench, "status", status=1).stdout
    assert "SIMULATED" in text and text.split("gpu3")[1].splitlines()[0].count("unknown") == 4


def test_names_of_programs_stay_text(lab):
    shutil.copy("/bin/sh", "\x1b[31m<b>")
    lab.fit({}).hold(command=["./\x1b[31m<b>", "-c", "echo up; cat"])
    for view in ("text", "html", "markdown"):
        shown = run(*lab.gpubench, "status", "--format", view).stdout
        assert "31m" in shown and "\x1b" not in shown and (view == "text" or "m<b>" not in shown)


def test_a_log_grows_over_several_runs(lab):
    watch = [*lab.fit({}, {"telemetry": False}).gpubench, "status", "--watch", "--interval", "0.05", "--count", "3"]
    for _ in range(2):
        run(*watch, "--output", "log.csv")
    rows = list(csv.DictReader(Path("log.csv").read_text().splitlines()))
    assert [(row["id"], row["temperature_c"]) for row in rows] == [("gpu0", "40"), ("gpu1", "")] * 6
    assert [len(json.loads(line)["gpus"]) for line in run(*watch, "--format", "json").stdout.splitlines()] == [2] * 3
    assert "\x1b" not in run(*watch).stdout


def test_watching_redraws_a_terminal_and_ends_with_its_reader(lab):
    screen, terminal = pty.openpty()
    command = [*lab.fit({}).gpubench, "status", "--watch", "--interval", "0.05"]
    subprocess.run([*command, "--count", "2"], stdout=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    drawn = b""
    while drawn.count(b"\x1b[J") < 2:
        drawn += os.read(screen, 65536)
    assert drawn.count(b"\x1b[H") == 2
    piped = lab.launch("status", "--watch", "--interval", "0.05")
    piped.stdout.close()
    assert piped.wait(timeout=PATIENCE) == 0


@pytest.mark.parametrize(("driver", "code"), [("absent", "driver_missing"), ("mismatch", "driver_mismatch")])
def test_a_driver_that_does_not_work_is_explained(lab, driver, code):
    assert finding(lab.fit({}, driver=driver).status(status=3), code)["remedy"]


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine has a driver")
@pytest.mark.parametrize("driver", ["nouveau", "vfio-pci"])
def test_another_driver_on_the_card_is_named(driver):
    card = Path("sys/bus/pci/devices/0000:01:00.0")
    card.mkdir(parents=True)
    (card / "vendor").write_text("0x10de")
    (card / "class").write_text("0x030000")
    (card / "driver").symlink_to(f"../drivers/{driver}")
    assert driver in run(GPUBENCH, "status", status=3, env=os.environ | {"GPUBENCH_SYSFS": "sys"}).stdout


READ_WITH_CLIENT = """
import json, pynvml as n
n.nvmlInit()
a, b, c = (n.nvmlDeviceGetHandleByIndex(i) for i in range(n.nvmlDeviceGetCount()))
old, new = n.nvmlDeviceGetMemoryInfo(a), n.nvmlDeviceGetMemoryInfo(a, n.nvmlMemory_v2)
print(json.dumps({
    "name": n.nvmlDeviceGetName(a), "uuid": n.nvmlDeviceGetUUID(a), "memory_bytes": old.total,
    "memory_used_bytes": new.used, "memory_free_bytes": new.free, "power_w": n.nvmlDeviceGetPowerUsage(a) / 1e3,
    "utilization_percent": n.nvmlDeviceGetUtilizationRates(a).gpu,
    "temperature_c": n.nvmlDeviceGetTemperature(a, n.NVML_TEMPERATURE_GPU),
    "sm_clock_mhz": n.nvmlDeviceGetClockInfo(a, n.NVML_CLOCK_SM),
}))
assert (old.used, old.free) == (new.used, new.free) and n.nvmlDeviceGetPciInfo(b).bus == 0x20
assert n.nvmlDeviceGetPciInfo(b).busId == "00000000:20:00.0"
assert [(p.pid, p.usedGpuMemory >> 20) for p in n.nvmlDeviceGetComputeRunningProcesses(a)] == [(11, 3000), (12, 3000)]
assert n.nvmlDeviceGetComputeMode(b) == n.NVML_COMPUTEMODE_PROHIBITED
assert n.nvmlDeviceGetP2PStatus(a, b, n.NVML_P2P_CAPS_INDEX_NVLINK) == n.NVML_P2P_STATUS_OK
assert n.nvmlDeviceGetTopologyCommonAncestor(a, c) == n.NVML_TOPOLOGY_SYSTEM
assert n.nvmlDeviceGetUUID(n.nvmlDeviceGetMigDeviceHandleByIndex(c, 6)).startswith("MIG-")
n.nvmlShutdown()
"""


@without_sanitizers
@pytest.mark.skipif(not CLIENT.exists(), reason="nvidia-ml-py is not installed")
def test_nvidias_client_reads_the_same_machine(lab):
    used = {"used_mib": 6000, "utilization": 55, "pids": [11, 12], "nvlink": 1}
    lab.fit(used, {"prohibited": True, "nvlink": 1}, {"model": "A100 SXM 80GB", "mig": True, "numa_node": 1})
    client = [*lab.gpubench[:-1], sys.executable, "-c", READ_WITH_CLIENT]
    theirs = json.loads(run(*client, env=os.environ | {"PYTHONPATH": str(CLIENT)}).stdout)
    ours = lab.status()["gpus"][0]
    assert theirs == {key: ours[key] for key in theirs} and theirs["memory_used_bytes"] == 6000 << 20
    assert [(process["pid"], process["memory_bytes"] >> 20) for process in ours["processes"]] == [
        (11, 3000),
        (12, 3000),
    ]
