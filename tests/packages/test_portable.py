"""The wheel and the tarball on a Linux of 2018."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from installed import package
from programs import GPUPLAN, ROOT, measure, needs_simulator, results, run, simulator

NAMESPACES = ["unshare", "--map-root-user", "--mount"]
# The newest of each that RHEL 8 has.
NEWEST = {"GLIBC": (2, 28), "GLIBCXX": (3, 4, 25), "CXXABI": (1, 3, 11), "GCC": (7, 0, 0)}


@pytest.fixture(scope="module")
def old_root(tmp_path_factory):
    """It holds glibc 2.28, the C++ library of g++ 8, and the two packages. Nothing else."""
    root = tmp_path_factory.mktemp("root")
    tools = Path(run(sys.executable, ROOT / "scripts/toolchain", "old-root").stdout.strip())
    (glibc,) = tools.glob("*/sysroot/lib64")
    (root / "lib64").mkdir()
    for library in [*glibc.glob("*.so*"), tools / "lib/libstdc++.so.6", tools / "lib/libgcc_s.so.1"]:
        if library.exists():
            shutil.copy(library, root / "lib64")
    for folder in ("proc", "sys", "dev", "tmp"):
        (root / folder).mkdir()
    with tarfile.open(package("*.tar.gz")) as archive:
        archive.extractall(root / "tmp")
    next((root / "tmp").iterdir()).rename(root / "tarball")
    run(sys.executable, "-m", "zipfile", "--extract", package("*.whl"), root / "unzipped")
    (root / "unzipped/gpubench/native").rename(root / "wheel")
    run("chmod", "--recursive", "+x", root / "wheel")
    return root


def inside(root, program):
    """The start of a command that sees no file of this system but those of the kernel."""
    if subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system allows no user namespaces")
    script = 'for folder in proc sys dev; do mount --rbind /$folder "$0/$folder"; done; exec unshare --root="$0" "$@"'
    return ["env", "--unset=LD_PRELOAD", *NAMESPACES, "sh", "-ec", script, root, program]


def test_auditwheel_agrees_with_the_wheels_tag():
    wheel = package("*.whl")
    shown = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).stdout.split())
    minor = re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_x86_64"', shown)
    assert minor and int(minor[1]) <= 28, shown
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")


@pytest.mark.parametrize("kind", ["tarball", "wheel"])
def test_no_file_needs_a_newer_symbol_or_a_folder_of_this_machine(old_root, kind):
    files = [*(old_root / kind).glob("bin/*"), *(old_root / kind).glob("lib/gpubench/*")]
    assert len(files) > 10
    for file in files:
        headers = run("objdump", "--private-headers", file).stdout
        needed = re.findall(r"(GLIBC|GLIBCXX|CXXABI|GCC)_([\d.]+)", headers.partition("Version References")[2])
        assert [version for name, version in needed if tuple(map(int, version.split("."))) > NEWEST[name]] == [], file
        paths = ":".join(re.findall(r"R(?:UN)?PATH\s+(\S+)", headers)).split(":")
        assert all(path.startswith("$ORIGIN") for path in paths if path), file


@pytest.mark.parametrize("kind", ["tarball", "wheel"])
def test_they_do_their_job_on_the_old_libraries(old_root, kind):
    gpubench = inside(old_root, f"/{kind}/bin/gpubench")
    assert "Total" in run(*inside(old_root, f"/{kind}/bin/gpuplan"), "--gpus", "4").stdout
    # Without --quick no deadline is near, so the speed of this machine decides nothing.
    for command in ("gemm --shape 256 --dtype fp32", "gemm --shape 256 --dtype fp64", "pipeline --workers 1"):
        report = measure(gpubench, f"{command} --device cpu --timeout 800 --dir /tmp")
        assert results(report, verified=True) and not results(report, status="skipped"), command


def test_the_old_libraries_refuse_a_program_that_is_not_portable(old_root):
    shutil.copy(GPUPLAN, old_root / "gpuplan")
    done = subprocess.run([str(word) for word in inside(old_root, "/gpuplan")], capture_output=True, text=True)
    assert done.returncode != 0 and re.search("not found|No such file", done.stderr)


@needs_simulator
def test_the_tarball_measures_a_simulated_card(old_root):
    report = measure([*simulator({})[:-1], old_root / "tarball/bin/gpubench"], "all --quick --device gpu")
    assert {"gemm", "memory", "pcie"} <= {result["benchmark"] for result in results(report, verified=True)}


def test_the_tarball_runs_under_this_systems_mpi(old_root):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2"]
    done = run(*mpirun, old_root / "tarball/bin/gpubench", "cluster", "--quick", "--timeout", "800")
    assert results(json.loads(done.stdout), benchmark="allreduce", verified=True)


def test_the_tarball_is_small_and_credits_each_library(old_root):
    assert package("*.tar.gz").stat().st_size < 40e6
    credits = old_root / "tarball/share/doc/gpubench/libraries"
    sources = (credits / "SOURCES").read_text()
    carried = [name.partition(".so")[0] for name in os.listdir(old_root / "tarball/lib/gpubench") if ".so" in name]
    assert [name for name in carried if name not in sources] == ["libcudart"] * ("libcudart" in carried)
    assert [folder.name for folder in credits.iterdir() if folder.is_dir() and not any(folder.iterdir())] == []
