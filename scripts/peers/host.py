"""The CPU, memory and disk against OpenBLAS and oneDNN, likwid-bench, and fio, each at its best."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from peers.contest import Contest, Result, fastest, measured, output_of

Settings = tuple[str, ...]
# fio's own option needs pages that root has reserved, so glibc is asked for transparent ones.
HUGE_PAGES = "(huge pages)"


@dataclass
class Match:
    """gpubench's best result with these params, against the peer's best settings."""

    params: dict[str, Any]
    target: float
    choices: list[Settings]
    rate_of: Callable[[Result, Settings], float]


def play(gpubench: str, arguments: list[str], matches: dict[str, Match], rounds: int) -> list[Contest]:
    contests: dict[str, Contest] = {}
    chosen: dict[str, Settings] = {}
    for _ in range(rounds):
        results = measured(gpubench, *arguments, "--device", "cpu")
        for case, match in matches.items():
            ours = max((r for r in results if match.params.items() <= r["params"].items()), key=lambda r: r["value"])
            if case not in chosen:
                chosen[case] = fastest(match.choices, partial(match.rate_of, ours))
                contests[case] = Contest(case, " ".join(chosen[case]), match.target)
            contests[case].add(ours["value"], match.rate_of(ours, chosen[case]))
    return list(contests.values())


def blas_rate(ours: Result, settings: Settings) -> float:
    threads = str(ours["details"]["threads"])
    variables = os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
    variables.pop("OPENBLAS_CORETYPE", None)
    if len(settings) > 1:
        variables["OPENBLAS_CORETYPE"] = settings[1]
    script, params = str(Path(__file__).with_name("blas.py")), ours["params"]
    command = [sys.executable, script, settings[0], params["dtype"], str(params["m"])]
    return float(output_of(*command, env=variables))


def gemm(gpubench: str, rounds: int) -> list[Contest]:
    # An OpenBLAS older than the CPU does not find its best kernels by itself.
    choices: list[Settings] = [("dnnl",), ("openblas",), ("openblas", "Haswell"), ("openblas", "SkylakeX")]
    matches = {f"GEMM {dtype}": Match({"dtype": dtype}, 0.98, choices, blas_rate) for dtype in ("fp32", "fp64")}
    return play(gpubench, ["gemm"], matches, rounds)


def likwid_rate(arrays: int, ours: Result, settings: Settings) -> float:
    group = f"N:{arrays * ours['params']['bytes'] // 10**6}MB:{ours['details']['threads']}"
    text = output_of("likwid-bench", "-t", settings[0], "-W", group, "-i", "20")
    return float(re.findall(r"MByte/s:\s+([\d.]+)", text)[0]) * 1e6


def memory(gpubench: str, rounds: int) -> list[Contest]:
    names = re.findall(r"^(\w+) - ", output_of("likwid-bench", "-a"), re.MULTILINE)
    matches = {}
    # likwid's "triad" has four arrays, and its "stream" is the triad of three.
    for kernel, family, arrays in (("copy", "copy", 2), ("triad", "stream", 3)):
        choices: list[Settings] = [(name,) for name in names if name.split("_")[0] == family and "_sp" not in name]
        matches[f"Host {kernel}"] = Match({"kernel": kernel}, 0.95, choices, partial(likwid_rate, arrays))
    return play(gpubench, ["memory"], matches, rounds)


def fio_rate(folder: str, ours: Result, settings: Settings) -> float:
    params = ours["params"]
    common = ["fio", "--name=peer", f"--directory={folder}", f"--size={ours['details']['file_bytes']}", "--direct=1"]
    if not os.listdir(folder):
        output_of(*common, "--rw=write", "--bs=8M", "--end_fsync=1", "--refill_buffers")
    pattern = ["--rw=read" if params["pattern"] == "sequential" else "--rw=randread", f"--bs={params['block_bytes']}"]
    timing = ["--time_based", "--runtime=1", "--ramp_time=200ms", "--norandommap", "--gtod_reduce=1"]
    flags = [flag for flag in settings if flag != HUGE_PAGES]
    variables = os.environ | ({"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"} if HUGE_PAGES in settings else {})
    text = output_of(*common, *pattern, *timing, *flags, "--output-format=json", env=variables)
    return float(json.loads(text[text.index("{") :])["jobs"][0]["read"]["bw_bytes"])


def disk(gpubench: str, rounds: int) -> list[Contest]:
    engines: list[Settings] = [("--ioengine=libaio",), ("--ioengine=io_uring",)]
    engines.append(("--ioengine=io_uring", "--fixedbufs", "--registerfiles"))
    engines += [(*engine, HUGE_PAGES) for engine in engines[1:]]

    def choices(*depths: int) -> list[Settings]:
        return [("--ioengine=psync",), *((*engine, f"--iodepth={depth}") for engine in engines for depth in depths)]

    with tempfile.TemporaryDirectory(dir=".") as folder:
        rate_of = partial(fio_rate, folder)
        matches = {
            "Sequential reads": Match({"pattern": "sequential"}, 0.97, choices(4, 16, 64), rate_of),
            "Random 4 KiB reads": Match({"block_bytes": 4096}, 0.97, choices(32, 128, 512), rate_of),
        }
        return play(gpubench, ["disk"], matches, rounds)
