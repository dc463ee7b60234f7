"""Turns the published runs of vLLM and of other servers into the gpuplan flags that describe them."""

import re
from collections import defaultdict
from dataclasses import replace
from statistics import median

from .cases import Case
from .driver import Description
from .stages import FIRST_TOKEN, OUTPUT_TOKEN, QUEUED, THROUGHPUT
from .tables import Row, Tables

SOURCES = ["aiconfigurator", "argonne", "cloudrift", "workstation", "mlenergy"]
FORMATS = r"(?i)-(fp8|awq|nvfp4|mxfp4|quantized).*"
PRECISIONS = {"": "bf16", "int4-awq": "awq", "w4a16": "int4", "w8a16": "int8", "w8a8": "int8", "fp4": "nvfp4"}
SOURCE_FLAGS = {
    "anomalous": "flagged by the source as anomalous",
    "suspect": "flagged by the source: prefix caching or fewer real users are likely",
    "eager": "it ran without CUDA graphs",
    "dp": "data-parallel attention is not modelled",
    "requests": "it sent too few requests to keep its users busy",
}
# A run that does not give its prompts' length is predicted with this one, and only its watts are fitted.
ASSUMED_PROMPT = 512
# The mean response to AccelMark's prompts, for its rows that give none.
ASSUMED_RESPONSE = 350
DEFAULT_MAX_SEQUENCES = 256
# Before version 0.8, vLLM scheduled and sampled in Python between the steps.
OLD_ENGINE = "serve_step_s serve_user_s"


def flags_in(row: Row) -> dict[str, str]:
    return {name: value for name, _, value in (flag.partition("=") for flag in row["flag"].split(";"))}


def model_of(published: str) -> str:
    """Without its owner and its format."""
    return re.sub(FORMATS, "", published.split("/")[-1])


def precision_of(row: Row) -> str:
    return "mxfp4" if "gpt-oss" in row["model"] else PRECISIONS.get(row["precision"], row["precision"])


def why_left_out(row: Row) -> str:
    flags = flags_in(row)
    if int(flags.get("requests") or 10**9) >= 2 * float(row["concurrency"]):
        flags.pop("requests", None)
    if row["engine"] != "vLLM":
        return f"it ran on {row['engine']}, which is predicted as vLLM"
    if not row["input_tokens"]:
        return "the length of the prompts is not published"
    if row["gpu"].startswith("MI"):
        return "vLLM is modelled on NVIDIA's cards"
    return next((why for flag, why in SOURCE_FLAGS.items() if flag in flags), "")


def cases_of(row: Row, source: str, gpu: str) -> list[Case]:
    """One for each figure of the row. Several servers on one machine are described as one of them."""
    users = round(float(row["concurrency"]))
    servers = int(flags_in(row).get("replicas", 1))
    busy_servers = min(servers, users)
    prompt = round(float(row["input_tokens"] or ASSUMED_PROMPT))
    context = prompt + round(float(row["output_tokens"] or ASSUMED_RESPONSE))
    flags = (
        f"--model {model_of(row['model'])} --stack vllm --precision {precision_of(row)} --prompt {prompt}"
        f" --context {context} --users {round(users / busy_servers)}"
        f" --parallel {'tensor' if row['pipeline_parallel'] == '1' else 'layer'}"
        f" --kv-precision {'fp8' if row['kv_type'] == 'fp8' else 'f16'}"
    )
    is_old = source == "argonne" or row["engine_version"].startswith("0.7")
    case = Case("", "serving", gpu, int(row["gpus"]) // servers, flags, 0, source, left_out=why_left_out(row))
    case = replace(case, own_constants=OLD_ENGINE if is_old else "")
    figures = [
        (THROUGHPUT, "serving", "throughput", row["output_tokens_per_s"], 1 / busy_servers),
        (OUTPUT_TOKEN, "serving", "tpot", row["tpot_ms"], 1e-3),
        (FIRST_TOKEN, "first token", "ttft", row["ttft_ms"] if row["input_tokens"] else "", 1e-3),
    ]
    return [
        replace(case, group=group, stage=stage, quantity=quantity, measured=float(value) * unit)
        for group, stage, quantity, value, unit in figures
        if value
    ]


def consumer_row(row: Row) -> Row:
    """A row of llm_serving_vllm.csv, in the columns of the other tables."""
    name = row["model"].lower()
    precision = "nvfp4" if "fp4" in name else "int4" if "w4a16" in name else "bf16"
    same = {"engine": "vLLM", "engine_version": "", "kv_type": "", "pipeline_parallel": "1", "flag": ""}
    return row | same | {"gpus": row["gpu_count"], "precision": precision, "tpot_ms": row["inter_token_ms"]}


def serving_cases(tables: Tables) -> list[Case]:
    rows = [("consumer", consumer_row(row)) for row in tables.all_rows("llm_serving_vllm") if row["lora"] != "1"]
    rows += [(source, row) for source in SOURCES for row in tables.all_rows(f"serving/serving_{source}")]
    repeats = defaultdict(list)
    for source, row in rows:
        for case in cases_of(row, source, tables.gpu_name(row["gpu"], source)):
            repeats[replace(case, measured=0)].append(case.measured)
    # Repeats count once, so that a much-measured setting does not outvote the rest.
    return [replace(case, measured=median(values)) for case, values in repeats.items()]


def described_serving(case: Case, description: Description) -> Case:
    """Sizes decide this, and never the predicted speed."""
    if "error" in description:
        return replace(case, left_out="gpuplan's flags cannot describe it", modelled=False)
    case = replace(case, device=description["gpu"])
    if not description["runs"]:
        return replace(case, left_out=case.left_out or "its weights would not fit as they are described")
    if int(case.flag("--users")) > DEFAULT_MAX_SEQUENCES and not description["queues"]:
        return replace(case, left_out=case.left_out or "it has more users than vLLM runs at once by default")
    return replace(case, group=case.group + QUEUED) if description["queues"] and not case.left_out else case
