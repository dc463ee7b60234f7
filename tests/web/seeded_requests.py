"""Requests as people make them, for comparing and timing the page."""

import random

from programs import FIXTURES

LANGUAGE_MODELS = [
    "llama-3-8b",
    "llama-3.3-70b",
    "qwen3-32b",
    "qwen3-30b-a3b",
    "gpt-oss-20b",
    "gpt-oss-120b",
    "gemma-4-31b",
]
MACHINES = [
    "4090",
    "3090",
    "5090",
    "H100 SXM",
    "2x 3090, 1x 3060",
    "M4 Max",
    "DGX Spark",
    "RX 7900 XTX",
    "RTX PRO 6000",
]
LISTS = sorted((FIXTURES / "lists").iterdir())


def sometimes(draw, **choices):
    return {name.replace("_", "-"): draw.choice(values) for name, values in choices.items() if draw.random() < 0.35}


def inference(draw):
    settings = {"precision": ["q4_k_m", "q8_0", "fp8", "awq"], "context": ["4k", "32k"], "users": [2, 16]}
    return {"model": draw.choice(LANGUAGE_MODELS), **sometimes(draw, **settings)}


def work(draw):
    others = [
        {"model": draw.choice(["resnet50", "bert-large", "sdxl", "flux.1-dev"])},
        {"model": draw.choice(LANGUAGE_MODELS[:3]), "task": draw.choice(["lora", "qlora"])},
    ]
    return inference(draw) if draw.random() < 0.6 else draw.choice(others)


def plan(draw):
    values = work(draw) | sometimes(draw, budget=[2500, 6000, 20000], used=[1], region=["DE", "US-CA", "GB"])
    if values["model"] in LANGUAGE_MODELS and "task" not in values:
        values |= sometimes(draw, tokens_per_second=[15, 40])
    return "plan", values | sometimes(draw, currency=["EUR"], flags=["--exchange-rate EUR=0.5", "--tax 8%"])


def estimate(draw):
    values = work(draw)
    is_inference = values["model"] in LANGUAGE_MODELS and "task" not in values
    return "machine", values | {"gpu": draw.choice(MACHINES if is_inference else MACHINES[:4])}


def models(draw):
    return "machine", {"gpu": draw.choice(MACHINES), **sometimes(draw, ram=["64G", "128G"], context=["32k"])}


def parts_list(draw):
    text = draw.choice(LISTS).read_text(encoding="utf-8", errors="replace")
    return "parts", {"list": text, **sometimes(draw, region=["DE"], apply_remedies=[1])}


def break_even(draw):
    values = {"price": draw.randrange(800, 30000), "cloud-per-hour": draw.randrange(20, 900) / 100}
    return "rent", values | sometimes(draw, utilization=["15%", "60%"], watts=[450], electricity=[0.3], resale=["30%"])


def seeded_requests(count):
    """Each is a view of the page and what its form holds."""
    draw = random.Random(21)
    kinds = [plan] * 4 + [estimate] * 2 + [models, parts_list, parts_list, break_even]
    return [kinds[index % len(kinds)](draw) for index in range(count)]
