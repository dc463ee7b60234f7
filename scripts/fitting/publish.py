"""Writes the accuracy tables and the plot."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import median

from .cases import Case
from .stages import (
    DRAW,
    FIRST_TOKEN,
    LLAMA_CPP_STAGES,
    LOCAL_TARGETS,
    NVIDIA,
    OTHER_GPUS,
    OUTPUT_TOKEN,
    PICTURES,
    QUEUED,
    SERVING_TARGETS,
    SPREADS,
    TARGETS,
    THROUGHPUT,
    WITH_HOST,
)

Predictions = dict[Case, float]
PercentileTargets = Mapping[str, tuple[list[str], tuple[float, float]]]
START, END = "<!-- Written by scripts/fit-model: from here -->\n", "<!-- Written by scripts/fit-model: to here -->\n"


def errors_of(predictions: Predictions, *groups: str) -> dict[Case, float]:
    scored = [case for case in predictions if case.group in groups and not case.left_out]
    return {case: predictions[case] / case.measured - 1 for case in scored}


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def spreads(predictions: Predictions) -> dict[str, float]:
    """The factor that holds 95% of the held-out runs."""
    scored = [case for case in predictions if not case.left_out]
    runs = {name: [case for case in scored if case.group in groups] for name, groups in SPREADS.items()}
    # With several users the wait depends on how their requests bunch, which gpuplan shows instead of a range.
    runs["first_token_spread"] = [case for case in runs["first_token_spread"] if case.flag("--users") == "1"]
    # The older llama.cpp runs on several cards count under multi_gpu_spread.
    for case in scored:
        if case.stage in LLAMA_CPP_STAGES and case.gpus <= 1:
            *backend, task = case.stage.split()
            runs.setdefault("_".join([*backend, *["complex"] * case.is_complex, task, "spread"]), []).append(case)
    return {
        name: math.exp(percentile([abs(math.log(predictions[case] / case.measured)) for case in cases], 0.95))
        for name, cases in runs.items()
    }


def table(header: str, alignment: str, rows: list[list[object]]) -> str:
    return "\n".join([header, alignment, *("| " + " | ".join(map(str, row)) + " |" for row in rows)]) + "\n"


def summary(predictions: Predictions) -> str:
    rows: list[list[object]] = []
    for group, (median_target, worst_target) in TARGETS.items():
        errors = errors_of(predictions, group)
        sizes = [abs(error) for error in errors.values()]
        kind = "model" if next(iter(errors)).fold == next(iter(errors)).model else "GPU"
        rows.append(
            [
                group,
                len(sizes),
                f"{len({case.fold for case in errors})} {kind}s",
                f"{median(sizes):.1%}",
                f"{max(sizes):.0%}",
                f"{median_target:.0%} / {worst_target:.0%}",
                sum(size > worst_target for size in sizes),
            ]
        )
    return table(
        "| Work | Runs | Held out in turn | Median | Worst | Target | Misses |", "|---|--:|--:|--:|--:|--:|--:|", rows
    )


def percentile_summary(predictions: Predictions, title: str, targets: PercentileTargets) -> str:
    rows: list[list[object]] = []
    for name, (groups, limits) in targets.items():
        errors = errors_of(predictions, *groups)
        sizes = [abs(error) for error in errors.values()]
        devices = len({case.fold for case in errors})
        target = " / ".join(f"{limit:.0%}" for limit in limits if limit)
        rows.append([name, len(sizes), devices, f"{median(sizes):.1%}", f"{percentile(sizes, 0.9):.0%}", target])
    header = f"| {title} | Runs | Devices held out in turn | Median | 90th percentile | Target |"
    return table(header, "|---|--:|--:|--:|--:|--:|", rows)


def summaries(predictions: Predictions) -> str:
    local = percentile_summary(predictions, "llama.cpp", LOCAL_TARGETS)
    serving = percentile_summary(predictions, "Serving, images and power", SERVING_TARGETS)
    return f"{summary(predictions)}\n{local}\n{serving}"


def misses(predictions: Predictions) -> str:
    """One line for each machine and model."""
    found = defaultdict(list)
    for group, (_, worst_target) in TARGETS.items():
        for case, error in errors_of(predictions, group).items():
            if abs(error) > worst_target:
                found[group, f"{case.gpus} x {case.gpu}", case.model, case.suite].append(error)
    rows: list[list[object]] = [[*key, ", ".join(f"{e:+.0%}" for e in sorted(errors))] for key, errors in found.items()]
    return table("| Work | Machine | Model | Software | Errors |", "|---|---|---|---|---|", rows)


def left_out(predictions: Predictions, cases: list[Case]) -> str:
    rows: list[list[object]] = []
    for (group, why), count in sorted(Counter((case.group, case.left_out) for case in cases if case.left_out).items()):
        runs = [case for case in predictions if (case.group, case.left_out) == (group, why)]
        sizes = [abs(predictions[case] / case.measured - 1) for case in runs]
        rows.append([group, count, f"{median(sizes):.0%} / {max(sizes):.0%}" if sizes else "", why])
    return table("| Work | Runs | Median / worst | Why |", "|---|--:|--:|---|", rows)


def with_tables(page: str, predictions: Predictions, cases: list[Case]) -> str:
    tables = (
        f"{summaries(predictions)}\n![Predicted against measured](accuracy.png)\n\n"
        f"### Misses\n\n{misses(predictions)}\n### Runs left out\n\n{left_out(predictions, cases)}"
    )
    return page[: page.index(START)] + START + tables + page[page.index(END) :]


def plot(predictions: Predictions, path: Path) -> None:
    # Checking a fit does not need matplotlib.
    from matplotlib.figure import Figure

    panels = {
        "Training ResNet-50 and BERT (items/s)": ["Training, one GPU", "Training, several GPUs"],
        "Generation with llama.cpp (tokens/s)": [
            "Generation, one GPU",
            "Generation, several GPUs",
            f"Generation, {NVIDIA}",
        ],
        "Prefill with llama.cpp (tokens/s)": ["Prefill, one GPU", "Prefill, several GPUs", f"Prefill, {NVIDIA}"],
        "Generation on other machines (tokens/s)": [f"Generation, {OTHER_GPUS}", f"Generation, {WITH_HOST}"],
        "Prefill on other machines (tokens/s)": [f"Prefill, {OTHER_GPUS}", f"Prefill, {WITH_HOST}"],
        "Serving with vLLM (tokens/s)": [THROUGHPUT, THROUGHPUT + QUEUED],
        "Time for each output token (s)": [OUTPUT_TOKEN, OUTPUT_TOKEN + QUEUED],
        "Time to first token (s)": [FIRST_TOKEN, FIRST_TOKEN + QUEUED],
        "Images and clips (items/s)": [PICTURES],
        "A card's draw (W)": [DRAW],
        "Fine-tuning (tokens/s)": ["Fine-tuning language models"],
        "Peak memory (GiB)": ["Memory, training", "Memory, inference", "Memory, images and video"],
    }
    figure = Figure(figsize=(16, 14), layout="constrained")
    for axes, (title, groups) in zip(figure.subplots(3, 4).flat, panels.items(), strict=True):
        unit = 2**30 if "GiB" in title else 1
        for group, marker in zip(groups, "ox+", strict=False):
            cases = list(errors_of(predictions, group))
            measured, predicted = [c.measured / unit for c in cases], [predictions[c] / unit for c in cases]
            axes.loglog(measured, predicted, marker, markersize=4, alpha=0.6, label=group)
        ends = axes.get_xlim()
        axes.plot(ends, ends, color="grey", linewidth=0.8)
        axes.fill_between(ends, [0.75 * e for e in ends], [1.25 * e for e in ends], color="0.9", label="Within 25%")
        axes.set(title=title, xlabel="Measured", ylabel="Predicted, held out", xlim=ends, ylim=ends)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), fontsize=9, frameon=False)
    figure.savefig(path, dpi=90)
