"""Fits the constants by running gpuplan's own model, and scores it on what was held out."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from scipy.optimize import least_squares

from .cases import Case
from .driver import Constants, Model
from .rates import Rates
from .stages import AT_LEAST_ONE, LLAMA_CPP_STAGES, NOISY_STAGES, SERVER_STAGES, STAGES

# Keeps a constant that the remaining cases say nothing about near its starting value.
PULL_TO_START = 0.01
NOISY_PULL_TO_START = 0.03
SERVER_PULL_TO_START = 0.15
# Beyond this an error counts by its fourth power, because the worst case is a target too. For a community run it counts
# by its size instead, so that one slow build does not move the fit.
LARGE_ERROR = 0.15
MAX_THREADS = 4


def fit_stage(model: Model, constants: Constants, stage: str, cases: list[Case]) -> Constants:
    """Least squares on the logarithm of the error, weighted so that no much-measured GPU or model outvotes the rest."""
    start = STAGES[stage]
    folds = [case.fold for case in cases]
    counts = Counter(folds)
    # A device with runs of many models says more than one with a single run, though not in proportion.
    exponent = -0.15 if stage in SERVER_STAGES else -0.3 if stage in LLAMA_CPP_STAGES else -0.5
    weights = [counts[fold] ** exponent for fold in folds]
    powers = [-0.5 if case.is_community_run else 1 for case in cases]
    pull = NOISY_PULL_TO_START if stage in NOISY_STAGES else PULL_TO_START
    if stage in SERVER_STAGES:
        pull = SERVER_PULL_TO_START

    def values_of(logs: Sequence[float]) -> Constants:
        return {name: start[name] * math.exp(log) for name, log in zip(start, logs, strict=True)}

    def residuals(logs: Sequence[float]) -> list[float]:
        predicted = model.predict(constants | values_of(logs), cases)
        errors = [math.log(value / case.measured) for value, case in zip(predicted, cases, strict=True)]
        weighed = [w * e * math.hypot(1, e / LARGE_ERROR) ** p for w, e, p in zip(weights, errors, powers, strict=True)]
        return weighed + [pull * log for log in logs]

    lowest = [-math.log(start[name]) if name.endswith(AT_LEAST_ONE) else -6 for name in start]
    first_guess = [max(math.log(constants[name] / start[name]), low) for name, low in zip(start, lowest, strict=True)]
    return values_of(least_squares(residuals, first_guess, bounds=(lowest, 6), ftol=1e-7).x)


def fit_stages(model: Model, constants: Constants, stages: list[str], cases: list[Case]) -> Constants:
    for stage in stages:
        used = [case for case in cases if case.stage == stage and not case.left_out]
        constants = constants | fit_stage(model, constants, stage, used)
    return constants


def fit(model: Model, rates: Rates, cases: list[Case]) -> Constants:
    constants = {name: value for stage in STAGES.values() for name, value in stage.items()}
    # Twice, because prefill and generation each use a few of the other's constants.
    return fit_stages(model, constants | rates.fit(), 2 * list(STAGES), cases)


def predict_held_out(model: Model, rates: Rates, cases: list[Case], fitted: Constants, fold: str) -> dict[Case, float]:
    """Refits each stage that had a run of the held-out device. Also predicts the runs that are left out of the fit."""
    held = [case for case in cases if case.fold == fold]
    stages = [stage for stage in STAGES if any(case.stage == stage and not case.left_out for case in held)]
    # A link that was measured on the held-out GPU alone keeps its share.
    constants = fit_stages(model, fitted | rates.fit(fold), stages, [case for case in cases if case.fold != fold])
    return dict(zip(held, model.predict(constants, held), strict=True))


def held_out_predictions(model: Model, rates: Rates, cases: list[Case], fitted: Constants) -> dict[Case, float]:
    """The time goes in the driver, so each thread has its own."""
    folds = sorted({case.fold for case in cases})
    threads = min(os.cpu_count() or 1, MAX_THREADS)

    def predict_share(thread: int) -> list[dict[Case, float]]:
        own = model.copy() if thread > 0 else model
        return [predict_held_out(own, rates, cases, fitted, fold) for fold in folds[thread::threads]]

    with ThreadPoolExecutor(threads) as pool:
        shares = [fold for share in pool.map(predict_share, range(threads)) for fold in share]
    predictions = {case: value for fold in shares for case, value in fold.items()}
    return {case: predictions[case] for case in sorted(cases, key=lambda case: case.fold)}
