"""Finds runs that other published runs show to be unhealthy. No rule here looks at a prediction."""

from collections.abc import Iterator
from dataclasses import replace

from .cases import Case
from .rates import LANE_GB_S
from .tables import Tables

Marks = Iterator[tuple[Case, str]]
# Of the published models, in millions.
PARAMETERS = {"resnet50": 25.6, "bert-base": 109, "bert-large": 335}


def no_gain_from_mixed_precision(cases: list[Case]) -> Marks:
    runs = [case for case in cases if case.model == "resnet50"]
    single = {(case.gpu, case.gpus, case.suite): case.measured for case in runs if case.flag("--precision") == "tf32"}
    for case in runs:
        if case.flag("--precision") == "fp16" and case.measured < 1.1 * single.get(
            (case.gpu, case.gpus, case.suite), 0
        ):
            yield case, "mixed precision gains under 10%, so something else set the pace"


def crawling_link(cases: list[Case], tables: Tables) -> Marks:
    """The slowest published all-reduce reaches a quarter of its PCIe link."""

    def kind(case: Case) -> tuple[str, ...]:
        return case.gpu, case.model, case.flag("--precision"), case.suite

    alone = {kind(case): case.measured for case in cases if case.stage == "training"}
    for case in cases:
        gpu = tables.gpu(case.gpu)
        if case.stage != "exchange" or kind(case) not in alone or gpu is None:
            continue
        batch = int(case.flag("--batch"))
        step = batch * case.gpus / case.measured
        added = step - batch / alone[kind(case)]
        gradients = PARAMETERS[case.model] * 1e6 * (2 if case.flag("--precision") == "fp16" else 4)
        on_bus = 2 * (case.gpus - 1) / case.gpus * gradients
        link = 1e9 * gpu["pcie_width"] * LANE_GB_S[gpu["pcie_gen"]]
        if added > 0.2 * step and on_bus / added < link / 8:
            yield (
                case,
                "it loses over a fifth against one GPU, as if gradients moved at under an eighth of the PCIe rate",
            )


def slower_with_more_cards(cases: list[Case]) -> Marks:
    runs = {(case.gpu, case.flags, case.suite, case.gpus): case for case in cases if case.stage == "exchange"}
    for (gpu, flags, suite, gpus), case in runs.items():
        if (fewer := runs.get((gpu, flags, suite, gpus // 2))) and case.measured < fewer.measured:
            yield case, "slower than half as many GPUs"


def slow_prefill(cases: list[Case]) -> Marks:
    runs = [case for case in cases if case.stage == "prefill" and not case.left_out]

    def kind(case: Case) -> tuple[str, ...]:
        return case.gpu, case.model, case.flag("--precision"), case.flag("--flash-attention"), case.suite

    # A prompt of 512 tokens is one chunk, so further cards neither help nor should hurt.
    short = {(kind(case), case.gpus): case.measured for case in runs if case.flag("--context") == "512"}
    rising = {kind(c) for c in runs if c.gpus == 1 and c.measured > 1.05 * short.get((kind(c), 1), c.measured)}
    slow = {
        (run[0], gpus, run[-1].split(",")[0])
        for (run, gpus), rate in short.items()
        if rate < 0.8 * max(other for (same, _), other in short.items() if same == run)
    }
    # What slows a chunk on its way through several cards slows a token too.
    for case in runs + [case for case in cases if case.stage == "generation" and case.gpus > 1]:
        if case.stage == "prefill" and kind(case) in rising:
            yield case, "on one such GPU the rate rises with the prompt's length"
        elif (case.gpu, case.gpus, case.suite.split(",")[0]) in slow:
            yield case, "the machine is over a fifth slower on one chunk than another with the same GPU"


def with_unhealthy_marked(cases: list[Case], tables: Tables) -> list[Case]:
    marks = dict(crawling_link(cases, tables))
    # ResNet-50 has so few gradients that a machine which scales it badly has some other trouble.
    troubled = {(case.gpu, case.gpus, case.suite) for case in marks if case.model == "resnet50"}
    marks |= {
        c: "the machine loses over a fifth even on ResNet-50" for c in cases if (c.gpu, c.gpus, c.suite) in troubled
    }
    marks |= [*slower_with_more_cards(cases), *no_gain_from_mixed_precision(cases), *slow_prefill(cases)]
    return [replace(case, left_out=case.left_out or marks.get(case, "")) for case in cases]


def with_slow_backends_marked(cases: list[Case]) -> list[Case]:
    """An owner of a Radeon or Arc card can choose between two backends, and takes the one that works well."""

    def run(case: Case) -> tuple[str, ...]:
        return case.gpu, *(case.flag(name) for name in ("--model", "--precision", "--task", "--depth", "--users"))

    runs = [case for case in cases if case.stage.startswith(("amd", "intel")) and case.modelled and not case.left_out]
    best: dict[tuple[str, ...], float] = {}
    for case in runs:
        best[run(case)] = max(best.get(run(case), 0), case.measured)
    slow = {case for case in runs if case.measured * 1.5 < best[run(case)]}
    why = "another backend ran the same on that card over 1.5 times as fast"
    return [replace(case, left_out=why) if case in slow else case for case in cases]


def with_slow_kv_caches_marked(cases: list[Case]) -> list[Case]:
    """Some versions of vLLM fall back to slow attention kernels for an 8-bit KV cache."""
    runs = [case for case in cases if case.quantity == "throughput"]
    speeds = {(case.suite, *case.command): case.measured for case in runs}

    def speed_in_16_bits(case: Case) -> float:
        flags = case.flags.replace("--kv-precision fp8", "--kv-precision f16")
        return speeds.get((case.suite, case.gpu, case.gpus, flags), 0)

    slow = {case for case in runs if case.measured * 1.5 < speed_in_16_bits(case)}
    why = "the same run with a 16-bit KV cache is over 1.5 times as fast"
    return [replace(case, left_out=case.left_out or why) if case in slow else case for case in cases]
