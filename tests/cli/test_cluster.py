"""Real MPI ranks on this machine, over shared memory and loopback."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from jobs import Started, until
from made_reports import machine, result
from programs import (
    BUILD,
    GPUBENCH,
    ON_DISK,
    PATIENCE,
    check,
    codes,
    finding,
    measure,
    needs_simulator,
    results,
    run,
    simulator,
    valid,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (BUILD / "bin/gpubench-mpi").exists(), reason="built without MPI"),
]
# The ranks keep real timers, so these never run out. A test that wants a deadline rings it.
PATIENT = ["--size", "1M", "--timeout", str(PATIENCE)]
SMALL = ["--quick", *PATIENT]
METHODS = {"blocking", "overlapped", "bucketed", "pipelined", "none"}


@pytest.fixture(autouse=True)
def on_this_machine(monkeypatch):
    for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv(name, "1")
    settings = {"pml": "ob1", "btl": "self,vader", "oob_tcp_if_include": "lo", "btl_tcp_if_include": "lo"}
    for name, value in settings.items():
        monkeypatch.setenv(f"OMPI_MCA_{name}", value)


def command(ranks, *arguments, cards=(), **scenario):
    start = simulator(*cards, **scenario)[:-1] if cards else []
    return [
        *start,
        "mpirun",
        "-n",
        str(ranks),
        GPUBENCH,
        "cluster",
        *arguments,
        *([] if cards else ["--device", "cpu"]),
    ]


def cluster(*arguments, status=0, **options):
    return valid(run(*command(*arguments, **options), status=status).stdout, "report")


def test_three_ranks_on_host_buffers():
    report = cluster(3, *SMALL)
    assert report["complete"] and not report["simulated"] and os.uname().nodename not in json.dumps(report).split('"')
    assert "MPI" in report["cluster"]["mpi_library"] and report["cluster"]["transport"] == "host"
    assert all(item["verified"] for item in report["results"] if item["benchmark"] != "barrier")
    for name in ("network", "network_latency"):
        pairs = sorted((item["device"], item["params"]["peer"]) for item in results(report, benchmark=name))
        assert pairs == [("rank0", "rank1"), ("rank0", "rank2"), ("rank1", "rank2")]
    for name in ("barrier", "allreduce", "allgather", "reduce_scatter"):
        assert results(report, benchmark=name, backend="mpi", ranks=3)
    steps = results(report, benchmark="step")
    assert {step["params"]["method"] for step in steps} == METHODS
    assert steps[-1]["details"]["gain"] == pytest.approx(steps[0]["value"] / steps[-1]["value"] - 1, abs=1e-3)
    assert len(results(report, benchmark="rank_speed")) == 3 and len(results(report, benchmark="balance")) == 2


@needs_simulator
@pytest.mark.parametrize(("nccl", "transport"), [(True, "nccl"), (False, "staged")])
def test_gpu_ranks_and_a_slow_one_among_them(nccl, transport):
    report = cluster(2, *SMALL, cards=[{"used_mib": 7000}, {}, {"speed": 0.5}], nccl=nccl)
    assert report["simulated"] and report["cluster"]["transport"] == transport
    assert ("nccl_missing" in codes(report)) is not nccl
    assert [gpu["id"] for gpu in report["machine"]["gpus"]] == ["gpu1", "gpu2"]
    assert [rank["uuid"] for rank in report["cluster"]["ranks"]] == [gpu["uuid"] for gpu in report["machine"]["gpus"]]
    assert all(item["verified"] for item in report["results"] if item["benchmark"] != "barrier")
    assert finding(report, "straggler")["device"] == "rank1"
    # These times are the simulator's model, not this machine's.
    even, split = (item["details"]["over_ideal"] for item in results(report, benchmark="balance"))
    assert even == pytest.approx(0.5, abs=0.1) and split < 0.1


@needs_simulator
def test_wrong_data_names_the_rank():
    report = cluster(2, *SMALL, cards=[{}, {"fault": "wrong_result"}], status=1)
    assert {item["verified"] for item in results(report, benchmark="allreduce")} == {False}
    assert results(report, benchmark="rank_speed", verified=False)[0]["device"] == "rank1"


@needs_simulator
def test_a_rank_whose_card_hangs_is_named():
    cards = [{}, {"fault": "hang", "fault_in": "gemm", "fault_after_s": 2}]
    started = Started(*command(2, *SMALL, "--transport", "staged", cards=cards))
    for worker in (started.hung_worker(), worker_of(0, started.process)):
        os.kill(worker, signal.SIGALRM)
    report = valid(started.finish(), "report")
    assert started.process.returncode == 1
    lost = finding(report, "rank_lost")
    assert lost["device"] == "rank1" and results(report, benchmark="allreduce", status="ok"), lost["message"]


def worker_of(rank, launcher):
    for child in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split():
        if f"\0OMPI_COMM_WORLD_RANK={rank}\0" in "\0" + Path(f"/proc/{child}/environ").read_text():
            below = Path(f"/proc/{child}/task/{child}/children").read_text().split()
            return int(below[0] if below else child)
    raise AssertionError("no such rank")


def disturbed(start, disturb):
    """The report of a run that is disturbed once it has saved some results."""
    with subprocess.Popen([*start, "--output", "report.json"], stderr=subprocess.PIPE, text=True) as launcher:
        try:
            until(Path("report.json").exists)
            disturb(launcher)
            errors = launcher.communicate(timeout=PATIENCE)[1]
        finally:
            launcher.terminate()
    # If the launcher has killed gpubench, its standby copy may still be writing.
    until(lambda: json.loads(Path("report.json").read_text())["duration_s"] is not None)
    report = valid(Path("report.json").read_text(), "report")
    assert launcher.returncode != 0 and not report["complete"] and results(report, status="ok"), errors
    return report


@pytest.mark.parametrize(("rank", "fate"), [(0, signal.SIGKILL), (2, signal.SIGKILL), (1, signal.SIGSTOP)])
def test_a_rank_that_dies_or_stalls_is_named(rank, fate, real_clock):
    def strike(launcher):
        os.kill(worker_of(rank, launcher), fate)
        if fate == signal.SIGSTOP:
            os.kill(worker_of(0, launcher), signal.SIGALRM)

    report = disturbed(command(3, *PATIENT), strike)
    assert finding(report, "rank_lost")["device"] == f"rank{rank}" and report["verdict"] == "fail"


def test_an_interruption_blames_no_rank(real_clock):
    assert codes(disturbed(command(2, *PATIENT), lambda launcher: launcher.terminate())) == {"interrupted"}


def test_a_launcher_that_kills_at_once_still_leaves_a_verdict(real_clock, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")
    report = disturbed(command(2, *PATIENT), lambda launcher: launcher.terminate())
    assert codes(report) in ({"interrupted"}, {"killed"}) and report["verdict"] == "incomplete"


@pytest.fixture
def three_nodes():
    """Daemons with host names of their own, which Open MPI takes for machines, and which talk over loopback."""
    if subprocess.run(["unshare", "--uts", "true"], capture_output=True).returncode:
        pytest.skip("host names of their own need root")
    agent = Path("agent").resolve()
    agent.write_text("#!/bin/sh\n" + 'name=$1; shift; exec unshare --uts sh -c "hostname node-${name##*.}; $*"\n')
    agent.chmod(0o755)
    flags = ["--mca", "plm_rsh_agent", agent, "--mca", "btl", "self,vader,tcp", "--mca", "plm_rsh_no_tree_spawn", "1"]
    return [
        "mpirun",
        *flags,
        "--mca",
        "mpi_yield_when_idle",
        "1",
        "--bind-to",
        "none",
        "--host",
        "127.0.0.2:2,127.0.0.3,127.0.0.4",
    ]


def test_several_nodes_meet_through_their_first_ranks(three_nodes):
    done = run(*three_nodes, GPUBENCH, "cluster", *SMALL, "--device", "cpu", "--identify")
    report = valid(done.stdout, "report")
    assert [(rank["node"], rank["host_name"]) for rank in report["cluster"]["ranks"]] == [
        (0, "node-2"),
        (0, "node-2"),
        (1, "node-3"),
        (2, "node-4"),
    ]
    pairs = sorted((item["device"], item["params"]["peer"]) for item in results(report, benchmark="network"))
    assert pairs == [("rank0", "rank2"), ("rank0", "rank3"), ("rank2", "rank3")] and results(report, nodes=3, ranks=4)


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL])
def test_the_roll_call_names_a_rank_on_another_node(three_nodes, fate, real_clock):
    def signal_rank(rank, number):
        marks = {b"OMPI_COMM_WORLD_RANK=%d" % rank, b"GPUBENCH_LEASE_DIR=" + os.environb[b"GPUBENCH_LEASE_DIR"]}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_worker = (folder / "comm").read_text() == "gpubench-mpi\n"
                if is_worker and marks <= set((folder / "environ").read_bytes().split(b"\0")):
                    os.kill(int(folder.name), number)

    def strike(_):
        signal_rank(3, fate)
        if fate == signal.SIGSTOP:
            signal_rank(0, signal.SIGALRM)

    start = [*three_nodes, GPUBENCH, "cluster", *PATIENT, "--device", "cpu"]
    lost = finding(disturbed(start, strike), "rank_lost")
    # A killed rank may reset its connection to rank 0, which then cannot hear the roll call.
    assert "rank 3 on node 2" in lost["message"] or (fate == signal.SIGKILL and lost["device"] is None)


def test_the_suite_gathers_reports_for_compare(monkeypatch):
    unbound = measure(GPUBENCH, "gemm --quick --device cpu --shape 16")["machine"]["cpu"]["usable_cores"]
    monkeypatch.setenv("OMPI_MCA_hwloc_base_binding_policy", "hwthread:overload-allowed")
    cluster(2, *SMALL, "--suite", "nodes", "--dir", ON_DISK)
    (saved,) = Path("nodes").iterdir()
    own = valid(saved.read_text(), "report")
    assert own["machine"]["label"] == "node0" and results(own, benchmark="gemm", status="ok")
    assert own["machine"]["cpu"]["usable_cores"] == unbound, "the launcher's binding must not narrow the suite"
    assert json.loads(run(GPUBENCH, "compare", "nodes", "--format", "json").stdout)["rows"]


def test_a_run_that_cannot_start_says_why_once():
    assert "mpirun -n N" in run(GPUBENCH, "cluster", status=2).stderr
    assert run(*command(3, "--size", "lots"), status=2).stderr.count("--size") == 1
    shutil.copy(GPUBENCH, "gpubench")
    assert "built without MPI" in run("mpirun", "-n", "2", "./gpubench", "cluster", status=3).stderr
    other_mpi = os.environ | {"PMI_RANK": "0", "PMI_SIZE": "4"}
    assert "started 4 ranks" in run(GPUBENCH, "cluster", status=2, env=other_mpi).stderr


@needs_simulator
def test_too_few_gpus_and_a_missing_transport_are_named(lab):
    assert "3 ranks and 2 free GPUs" in run(*command(3, cards=[{}, {}]), status=2).stderr
    assert "not installed" in run(*command(2, "--transport", "nccl", cards=[{}, {}], nccl=False), status=3).stderr
    lab.fit({}, {}).hold()
    assert "gpu0: it is leased" in run(*command(2, cards=[{}, {}]), status=3).stderr


@needs_simulator
@pytest.mark.parametrize(("fault", "advice"), [("start_fails", "NCCL_DEBUG"), ("small_shm", "--shm-size")])
def test_nccl_that_does_not_start_loses_no_rank(fault, advice):
    assert advice in run(*command(2, *SMALL, cards=[{}, {}], nccl_fault=fault), status=3).stderr


@needs_simulator
def test_ranks_run_on_mig_slices_and_on_the_card_beside_them(lab):
    slices = [{"memory_mib": 19968, "sms": 14, "gpu_instance": number} for number in (3, 4)]
    cards = [{"model": "A100 SXM 80GB", "slices": slices}, {"model": "A100 SXM 80GB"}]
    report = cluster(3, *SMALL, cards=cards)
    assert [rank["uuid"] for rank in report["cluster"]["ranks"]] == lab.fit(*cards).uuids()[1:]
    assert report["cluster"]["transport"] == "staged" and results(report, benchmark="allreduce", verified=True)
    assert [(gpu["id"], gpu["power_limit_w"]) for gpu in report["machine"]["gpus"]] == [("gpu0", 400), ("gpu1", 400)]


def test_a_slow_node_is_named():
    rates = {(0, 1): 1.1e9, (0, 2): 11e9, (0, 3): 11e9, (1, 2): 1.1e9, (1, 3): 1.1e9, (2, 3): 10e9}
    links = [result("network", rate, device=f"rank{a}", peer=f"rank{b}") for (a, b), rate in rates.items()]
    report = machine() | {"results": links, "cluster": {"nodes": 4}}
    assert finding(check(report), "network_slow")["device"] == "rank1"
    assert codes(check(report | {"cluster": {"nodes": 1}})) == set()
