"""import, on made-up logs in the tools' layouts. tests/reference holds it against real ones."""

from pathlib import Path

import pytest
from programs import GPUBENCH, ROOT, check, codes, refusal, results, run, valid, write


def log_of(tool):
    return (ROOT / f"tests/fuzz/inputs/import/{tool}.txt").read_bytes().decode()


NCCL, BURN, GDSIO = map(log_of, ("nccl-tests", "gpu-burn", "gdsio"))
SAMPLES = {
    "nvbandwidth": ({"benchmark": "pcie", "device": "gpu1", "direction": "h2d"}, 6.3e9),
    "nccl-tests": ({"benchmark": "allreduce", "ranks": 2, "bytes": 8}, 8e5),
    "bandwidthTest": ({"benchmark": "pcie", "host_memory": "pinned"}, 24000 * 2**20),
    "p2pBandwidthLatencyTest": ({"benchmark": "p2p", "peer": "gpu1", "method": "staged"}, 21e9),
    "gpu-burn": ({"benchmark": "soak", "device": "gpu1"}, 51e12),
    "gdsio": ({"benchmark": "load", "method": "cufile"}, 2.5 * 2**30),
    "fio": ({"benchmark": "disk", "pattern": "random", "block_bytes": 4096, "queue_depth": 32}, 1024000),
}


def imported(*arguments):
    return valid(run(GPUBENCH, "import", *arguments).stdout, "report")


@pytest.mark.parametrize("tool", SAMPLES)
def test_each_tools_units_become_base_units_however_the_log_was_saved(tool):
    text, (case, value) = log_of(tool), SAMPLES[tool]
    report = imported(write("log.txt", text))
    (result,) = results(report, **case)
    assert (result["value"], result["details"]["tool"]) == (pytest.approx(value), tool)
    Path("log.txt").write_bytes(("$ ./run\n" + text).replace("\n", " \r\n").encode("utf-16"))
    assert imported("log.txt") == report


def test_logs_of_one_machine_make_one_report_that_can_be_checked():
    report = imported(*(write(f"{tool}.txt", log_of(tool)) for tool in SAMPLES))
    assert {result["details"]["tool"] for result in report["results"]} == set(SAMPLES)
    assert [(f["code"], f["device"]) for f in check(report)["findings"] if f["severity"] == "warning"] == [
        ("pcie_slow", "gpu1")
    ]


def test_a_tools_own_pass_is_not_taken_on_trust():
    wrong = BURN.replace("errors: 0 - 0   temps: 66", "errors: 0 - 12   temps: 66")
    assert codes(check(imported(write("log.txt", wrong)), status=1), "error") == {"wrong_result"}
    idle = BURN.replace("- 90 (52000", "- 0 (0").replace("- 180 (51000", "- 0 (0")
    assert check(imported(write("log.txt", idle)), status=3)["verdict"] == "incomplete"
    assert not imported(write("log.txt", NCCL[: NCCL.index("# Out")]))["complete"]


@pytest.mark.parametrize("rate", ["0", "1e-300", "1e300", "nan"])
def test_an_impossible_rate_is_left_out_so_that_the_report_opens(rate):
    report = imported(write("log.txt", BURN.replace("- 180 (51000", f"- 180 ({rate}")))
    assert [[point["rate"] for point in soak["points"]] for soak in report["soaks"]] == [[52e12, 51e12], [52e12]]
    assert "soak_slowdown" not in codes(check(report))


def test_gpu_names_cards_that_the_log_does_not():
    assert codes(imported(write("log.txt", GDSIO))) == {"gpu_unnamed"}
    assert "4090" in imported("log.txt", "--gpu", "4090")["machine"]["gpus"][0]["name"]
    assert "Leave the flag out" in refusal(GPUBENCH, "import", write("log.txt", NCCL), "--gpu", "3090")


def test_other_files_are_refused():
    assert "contains no results" in refusal(GPUBENCH, "import", write("notes.txt", "12 34\n"))
    other = write("other.txt", NCCL.replace("4090", "3090"))
    assert "each machine on its own" in refusal(GPUBENCH, "import", write("log.txt", NCCL), other)


def test_a_crash_of_nccl_tests_is_kept():
    crashed = NCCL[: NCCL.index("# Out")] + "box: Test NCCL failure common.cu:958 'unhandled cuda error'\n"
    assert "unhandled cuda" in results(imported(write("log.txt", crashed)), status="failed")[0]["reason"]
