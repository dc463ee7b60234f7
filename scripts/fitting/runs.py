"""Gathers every published run, each marked if it is left out of the fit."""

from dataclasses import replace
from pathlib import Path

from .cases import Case, all_cases
from .diffusion_cases import diffusion_cases
from .driver import Description, Model
from .health import with_slow_backends_marked, with_slow_kv_caches_marked, with_unhealthy_marked
from .local_cases import described, local_cases
from .power_cases import power_cases
from .serving_cases import described_serving, serving_cases
from .tables import Tables


def with_device(case: Case, description: Description) -> Case:
    if "error" in description:
        return replace(case, left_out="gpuplan's flags cannot describe it", modelled=False)
    return replace(case, device=description["gpu"])


def published_runs(tables: Tables, driver: Path) -> tuple[list[Case], Model]:
    """Also returns the driver, loaded with them."""
    older, local = with_unhealthy_marked(all_cases(tables), tables), local_cases(tables)
    served, others = serving_cases(tables), diffusion_cases(tables) + power_cases(tables)
    model = Model(driver, [case for case in older + local + served + others if case.modelled])
    for case in older:
        if case.modelled and "error" in model.describe(case):
            raise ValueError(f"{case.flags}: {model.describe(case)['error']}")
    local = [described(case, model.describe(case)) if case.modelled else case for case in local]
    served = [described_serving(case, model.describe(case)) for case in with_slow_kv_caches_marked(served)]
    others = [with_device(case, model.describe(case)) for case in others]
    return older + with_slow_backends_marked(local) + served + others, model
