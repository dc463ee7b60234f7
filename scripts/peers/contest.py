"""Runs gpubench and a peer in turn, and judges the median of their ratios."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import geometric_mean, median
from typing import Any, TypeVar

Result = dict[str, Any]
Choice = TypeVar("Choice")
# An estimate. So far above its peer, a figure more likely counts a cache or too much work.
SUSPECT_RATIO = 1.25
# Two equal rates differ by a few percent in one case, and hardly at all over many.
EACH_BESIDE_PYTORCH = 0.97
MEAN_BESIDE_PYTORCH = 1.0


class MissingPeer(Exception):
    pass


@dataclass
class Contest:
    case: str
    peer: str
    target: float
    ours: list[float] = field(default_factory=list)
    theirs: list[float] = field(default_factory=list)

    def add(self, ours: float, theirs: float) -> None:
        self.ours.append(ours)
        self.theirs.append(theirs)

    def ratios(self) -> list[float]:
        return sorted(a / b for a, b in zip(self.ours, self.theirs, strict=True))

    def verdict(self) -> str:
        ratio = round(median(self.ratios()), 2)
        return "MISSED" if ratio < self.target else "suspect" if ratio > SUSPECT_RATIO else "met"

    def line(self) -> str:
        ratios = self.ratios()
        figures = f"{median(self.ours):10.3g}{median(self.theirs):10.3g}{median(ratios):7.2f}"
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        return f"{self.case:30}{figures}  {spread:14}{self.target:6.2f}  {self.verdict():9}{self.peer}"


def mean_beside_pytorch(contests: list[Contest]) -> Contest | None:
    ratios = [median(contest.ratios()) for contest in contests if contest.peer == "PyTorch"]
    if not ratios:
        return None
    return Contest("Geometric mean", "PyTorch in all cases", MEAN_BESIDE_PYTORCH, [geometric_mean(ratios)], [1])


HEADING = f"{'Case':30}{'gpubench':>10}{'Peer':>10}{'Ratio':>7}  {'Range':14}{'Target':>6}  {'':9}Peer's best"


def output_of(*command: str, env: dict[str, str] | None = None) -> str:
    try:
        return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout
    except FileNotFoundError:
        raise MissingPeer(f"{command[0]} is not installed") from None


def report_of(gpubench: str, *arguments: str) -> dict[str, Any]:
    done = subprocess.run([gpubench, *arguments], capture_output=True, text=True)
    if not done.stdout:
        raise MissingPeer(done.stderr.strip())
    return dict(json.loads(done.stdout))


def measured(gpubench: str, *arguments: str) -> list[Result]:
    results = report_of(gpubench, *arguments)["results"]
    usable = [result for result in results if result["status"] == "ok"]
    if not usable:
        raise MissingPeer(f"gpubench measured nothing: {results[0]['reason']}")
    return usable


def fastest(choices: list[Choice], rate_of: Callable[[Choice], float]) -> Choice:
    """Tries each once, and the best three twice more. The rounds measure the winner anew, without its luck."""
    rates = []
    for choice in choices:
        try:
            rates.append([rate_of(choice)])
        except subprocess.CalledProcessError:
            rates.append([0.0])
    finalists = sorted((i for i in range(len(choices)) if rates[i][0] > 0), key=lambda i: rates[i])[-3:]
    if not finalists:
        raise MissingPeer("the peer runs in none of its settings")
    for i in finalists * 2:
        rates[i].append(rate_of(choices[i]))
    return choices[max(finalists, key=lambda i: median(rates[i]))]
