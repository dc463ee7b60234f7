"""Gathers the published runs that give a card's draw on a workload."""

from .cases import Case
from .diffusion_cases import speed_case
from .serving_cases import cases_of
from .stages import DRAW
from .tables import Tables

# A whole desktop's watts become its card's with these estimates: the PSU's efficiency, and the draw of all else.
EFFICIENCY, HOST_W = 0.9, 90
DESKTOP_MODELS = {
    "LLM generation, DeepSeek R1 14b": "deepseek-r1:14b",
    "LLM generation, gpt-oss 20b": "gpt-oss-20b",
    "LLM generation, Llama 3.2:3b": "llama3.2:3b",
}
CAPPED_RUNS = {
    "llama.cpp Qwen3.6-27B Q3_K_XL generation": "--model qwen3.6-27b --precision q3_k_m",
    "llama.cpp Qwen3.6-27B Q3_K_XL generation x4 streams": "--model qwen3.6-27b --precision q3_k_m --users 4",
    "llama.cpp Qwen3.6-27B Q3_K_XL prompt": "--model qwen3.6-27b --precision q3_k_m --task prefill",
    "llama.cpp Qwen3.6-35B-A3B Q4_K_XL generation": "--model qwen3.6-35b-a3b --precision q4_k_m",
}


def draw_case(gpu: str, gpus: int, flags: str, watts: float, suite: str) -> Case:
    return Case(DRAW, "power", gpu, gpus, flags, watts, suite, quantity="card_watts")


def desktop_cases(tables: Tables) -> list[Case]:
    cases = []
    for gpu, row in tables.rows("system_power"):
        if model := DESKTOP_MODELS.get(row["workload"]):
            watts = float(row["watts"]) * EFFICIENCY - HOST_W
            cases.append(draw_case(gpu["name"], 1, f"--model {model}", watts, "desktop"))
    for gpu, row in tables.rows("power_limit"):
        if row["workload"] in CAPPED_RUNS and float(row["limit_w"]) == gpu["tdp_w"]:
            cases.append(draw_case(gpu["name"], 1, CAPPED_RUNS[row["workload"]], float(row["draw_w"]), "desktop"))
    return cases


def power_cases(tables: Tables) -> list[Case]:
    runs = [(speed_case(row, tables), row) for row in tables.all_rows("serving/diffusion") if row["gpu_watts"]]
    for row in tables.all_rows("serving/serving_mlenergy"):
        runs.append((cases_of(row, "mlenergy", tables.gpu_name(row["gpu"]))[0], row))
    cases = [draw_case(run.gpu, run.gpus, run.flags, float(row["gpu_watts"]), run.suite) for run, row in runs]
    return cases + desktop_cases(tables)
