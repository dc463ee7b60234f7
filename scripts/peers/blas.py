"""OpenBLAS and oneDNN, called directly. Each run is a process of its own, since OpenBLAS picks its kernels once."""

import ctypes
import os
import random
import sys
import time
from array import array
from collections.abc import Callable
from ctypes.util import find_library
from functools import partial
from statistics import median


def product(library: str, dtype: str, side: int) -> Callable[[], object]:
    number = ctypes.c_float if dtype == "fp32" else ctypes.c_double
    row = array("f" if dtype == "fp32" else "d", [random.uniform(-1, 1) for _ in range(side)])
    a, b, c = ((number * side**2).from_buffer(row * side) for _ in range(3))
    loaded = ctypes.CDLL(find_library(library))
    if library == "dnnl":
        n, plain = ctypes.c_int64(side), ctypes.c_char(b"N")
        return partial(loaded.dnnl_sgemm, plain, plain, n, n, n, number(1), a, n, b, n, number(0), c, n)
    gemm = loaded.cblas_sgemm if dtype == "fp32" else loaded.cblas_dgemm
    return partial(gemm, 101, 111, 111, side, side, side, number(1), a, side, b, side, number(0), c, side)


def main(library: str, dtype: str, side: int) -> None:
    if library == "dnnl" and dtype != "fp32":
        sys.exit("oneDNN has no fp64 product")
    os.environ["OMP_PROC_BIND"] = "true"
    multiply = product(library, dtype, side)
    times: list[float] = []
    while len(times) < 5 or sum(times) < 1:
        start = time.perf_counter()
        multiply()
        times.append(time.perf_counter() - start)
    print(2 * side**3 / median(times[2:]))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
