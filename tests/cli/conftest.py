import os

import pytest
from jobs import Lab
from programs import BUILD, ON_DISK


def pytest_collection_modifyitems(config, items):
    """For `scripts/sanitize --brief`: of a test with many cases, only the first runs."""
    if not os.environ.get("GPUBENCH_FIRST_CASES"):
        return
    first = {}
    for item in items:
        first.setdefault((item.path, item.originalname), item)
    config.hook.pytest_deselected(items=[item for item in items if first[item.path, item.originalname] is not item])
    items[:] = first.values()


@pytest.fixture
def lab():
    shared = Lab()
    yield shared
    shared.clear()


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Keeps the user's catalog, data and GPU mask out of every test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUPLAN_CATALOG_DIR", str(tmp_path / "catalog"))
    for name in ("CUDA_VISIBLE_DEVICES", "GPUBENCH_DATA_DIR", "NO_COLOR", "GPUBENCH_LEASES", "CUDA_DEVICE_ORDER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("GPUBENCH_LEASE_DIR", str(tmp_path / "leases"))
    policy = tmp_path_factory.mktemp("policy") / "policy.json"
    policy.write_text("{}")
    monkeypatch.setenv("GPUBENCH_POLICY", str(policy))


@pytest.fixture(autouse=True)
def simulated_clock(monkeypatch):
    """Work of the host then counts against no deadline, however slow this machine is."""
    monkeypatch.setenv("LD_PRELOAD", str(BUILD / "sim/libsimhost.so"))


@pytest.fixture
def real_clock(simulated_clock, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD")


@pytest.fixture
def disk_folder():
    folder = ON_DISK / f"scratch-test-{os.getpid()}"
    folder.mkdir()
    yield folder
    # Fails if anything was left behind.
    folder.rmdir()
