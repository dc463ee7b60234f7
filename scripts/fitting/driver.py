"""Runs gpuplan's own model on the published runs."""

import json
import subprocess
from pathlib import Path
from typing import Any

from .cases import Case

Constants = dict[str, float]
Description = dict[str, Any]


class Model:
    """The driver program, loaded with the cases."""

    def __init__(self, driver: Path, cases: list[Case]) -> None:
        self.driver, self.cases = driver, cases
        self.index = {case.command: number for number, case in enumerate(cases)}
        self.process = subprocess.Popen([driver], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.descriptions: list[Description] = self.ask([case.arguments() for case in cases])

    def copy(self) -> "Model":
        """With a process of its own."""
        return Model(self.driver, self.cases)

    def ask(self, message: object) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def describe(self, case: Case) -> Description:
        return self.descriptions[self.index[case.command]]

    def predict(self, constants: Constants, cases: list[Case]) -> list[float]:
        values = [0.0] * len(cases)
        for own in {case.own_constants for case in cases}:
            places = [place for place, case in enumerate(cases) if case.own_constants == own]
            swapped = constants | {name: constants[f"old_{name}"] for name in own.split()}
            indices = [self.index[cases[place].command] for place in places]
            quantities = [cases[place].quantity for place in places]
            answers = self.ask({"constants": swapped, "cases": indices, "quantities": quantities})
            for place, value in zip(places, answers, strict=True):
                values[place] = value * constants.get(cases[place].factor, 1)
        return values
