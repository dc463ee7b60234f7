"""Measures this machine, and judges and compares reports. Each function returns its command's JSON as a dict.

    report = gpubench.measure(quick=True)
    gpubench.check(report, expect="4x RTX 4090")["verdict"]

Keyword arguments are the command's flags, with _ for -. A fault is a result, not an exception: see "verdict".
"""

from __future__ import annotations

from gpubench._calls import Error, File, Flag, InputError, Result, call

__all__ = ["Error", "InputError", "check", "compare", "health", "measure"]


def measure(benchmark: str = "all", /, **flags: Flag) -> Result:
    """The report of `gpubench all`, or of one benchmark such as "gemm"."""
    return call("gpubench", [benchmark], [], flags)


def health(**flags: Flag) -> Result:
    """The cards' state, read with no load."""
    return call("gpubench", ["health"], [], flags)


def check(report: File, /, **flags: Flag) -> Result:
    """The verdict on a report. `plan=` and `expect=` check it against what was ordered."""
    return call("gpubench", ["check"], [report], flags)


def compare(*reports: File, **flags: Flag) -> Result:
    """The reports against the first of them."""
    return call("gpubench", ["compare"], reports, flags)
