"""Plans a machine for AI work. Each function returns its command's JSON as a dict.

    plan = gpuplan.plan(model="qwen3-32b", users=16, tokens_per_second=30)
    plan["build"]["total_price"]

Keyword arguments are the command's flags, with _ for -, and from_ for --from. A build that cannot work is a result, not
an exception: see "feasible".
"""

from __future__ import annotations

from gpubench._calls import Error, File, Flag, InputError, Result, call

__all__ = ["Error", "InputError", "breakeven", "check", "estimate", "models", "plan", "rank"]


def plan(**flags: Flag) -> Result:
    """A build for the workload, the target and the budget."""
    return call("gpuplan", [], [], flags)


def check(build: File, /, **flags: Flag) -> Result:
    """The mistakes in a parts list, a build file or a plan."""
    return call("gpuplan", ["check"], [build], flags)


def estimate(**flags: Flag) -> Result:
    """Whether a workload fits on a machine, and how fast it runs."""
    return call("gpuplan", ["estimate"], [], flags)


def models(**flags: Flag) -> Result:
    """The language models that a machine runs."""
    return call("gpuplan", ["models"], [], flags)


def rank(**flags: Flag) -> Result:
    """Every machine that runs a workload, best first."""
    return call("gpuplan", ["rank"], [], flags)


def breakeven(**flags: Flag) -> Result:
    """When buying becomes cheaper than renting."""
    return call("gpuplan", ["breakeven"], [], flags)
