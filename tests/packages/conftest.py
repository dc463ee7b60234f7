import pytest
from installed import new_environment, package
from programs import BUILD


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Away from the checkout and the user's data. With the simulated clock, no deadline depends on this machine."""
    monkeypatch.chdir(tmp_path)
    for name in ("GPUPLAN_CATALOG_DIR", "GPUBENCH_LEASE_DIR", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    for name in ("CUDA_VISIBLE_DEVICES", "GPUBENCH_DATA_DIR", "VIRTUAL_ENV", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LD_PRELOAD", str(BUILD / "sim/libsimhost.so"))


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """With the wheel installed."""
    return new_environment(tmp_path_factory.mktemp("with a space"), package("*.whl"))
