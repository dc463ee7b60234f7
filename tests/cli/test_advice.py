"""Every flag that advice suggests leads to a feasible plan."""

import itertools
import json
import random
import re
import shlex
import subprocess

import pytest
from programs import GPUPLAN, PATIENCE, SANITIZED, plan, run, write

SWITCHES = ("--used", "--offload", "--open-frame", "--preprocessed")
FLAG = rf"(?:{'|'.join(SWITCHES)})\b|--[a-z-]+ (?:'[^']*'|[\w.-]*\w)"
FLAGS = re.compile(rf"(?:{FLAG})(?: (?:{FLAG}))*")
# Their remedies name a flag without a value, or one of another program.
NOT_FLAGS_TO_TYPE = {"power_capped", "fits_on_one_card", "price_stale", "price_unknown", "unknown"}

WORKLOADS = [
    "",
    "--model llama-3-70b",
    "--model llama-3-70b --precision q4_k_m",
    "--model qwen3-32b --users 16 --tokens-per-second 30",
    "--model llama-3-8b --users 64 --ttft 500ms --prompt 1k",
    "--model gpt-oss-120b --offload --tokens-per-second 40",
    "--model llama-3-8b --task train",
    "--model llama-3-8b --task lora --nodes 4",
    "--model llama-3-70b --task qlora --tokens 1B --deadline 7d",
    "--model flux.1-dev",
    "--model deepseek-v3 --users 8 --tokens-per-second 20",
]
CARDS = ["", "--gpus 1", "--gpus 2", "--gpus 8", "--gpus 4 --gpu 4090", "--gpu 3090 --used", "--gpus 2 --room-for 2"]
LIMITS = ["", "--budget 2000", "--budget 6000", "--budget 50000", "--optimize speed", "--region DE"]
MACHINES = ["--gpu 4060", "--gpu 4090 --gpus 2", "--gpu 'M4 Pro'", "--gpu '2x 3090, 1x 3060'", "--gpu 5090 --ram 32G"]


def sample(count, *choices):
    every = [" ".join(words) for words in itertools.product(*choices)]
    return random.Random(1).sample(every, count // 6 if SANITIZED else count)


def with_flags(arguments, flags):
    merged, words = list(arguments), iter(shlex.split(flags))
    for flag in words:
        setting = [flag] if flag in SWITCHES else [flag, next(words)]
        start = merged.index(flag) if flag in merged else len(merged)
        merged[start : start + len(setting)] = setting
    return merged


def advised_commands(arguments, document):
    workload = document.get("workload", {})
    texts = [change["flags"] for change in workload.get("ways_to_fit", []) + workload.get("speedups", [])]
    texts += [item["remedy"] for item in document["findings"] if item["code"] not in NOT_FLAGS_TO_TYPE]
    others = document.get("alternatives", [])
    texts += [other["reason"] for other in others if "flags" not in other]
    commands = [with_flags(arguments, flags) for text in texts for flags in FLAGS.findall(text)]
    commands += [other["flags"] for other in others if "flags" in other]
    return {tuple(command) for command in commands}


def follow_all_advice(request):
    """Returns the commands that were advised, all of which have been found feasible."""
    arguments = shlex.split(request)
    done = subprocess.run([GPUPLAN, *arguments, "--format", "json"], capture_output=True, timeout=PATIENCE)
    assert done.returncode in (0, 1), done.stderr
    commands = advised_commands(arguments, json.loads(done.stdout))
    for command in commands:
        run(GPUPLAN, *command)
    return [shlex.join(command) for command in commands]


@pytest.mark.parametrize(
    "requests",
    [
        sample(72, WORKLOADS, CARDS, LIMITS),
        sample(24, ["estimate"], MACHINES, WORKLOADS),
        sample(6, ["rank"], WORKLOADS[1:7], ["--budget 900", "--budget 1500"]),
    ],
    ids=["plan", "estimate", "rank"],
)
def test_all_advice_is_feasible(requests):
    assert sum(len(follow_all_advice(request)) for request in requests) >= len(requests)


@pytest.mark.parametrize(
    ("request_flags", "completed"),
    [
        ("--gpus 4 --gpu 4090", r"RTX 5090.* --circuit"),
        ("--gpu 5090 --gpus 1 --model llama-3-70b", r"--gpus 5 .* --circuit"),
        ("--gpus 2 --budget 5000", r"--budget \d{4,} --gpu "),
    ],
)
def test_advice_comes_with_what_else_it_needs(request_flags, completed):
    assert any(re.search(completed, command) for command in follow_all_advice(request_flags))


def test_check_advises_only_flags_that_it_takes():
    build = write("build.json", {"parts": [{"kind": "gpu", "name": "RTX 4090"}, {"kind": "psu", "watts": 1000}]})
    request = f"check {build} --model qwen3-32b"
    assert follow_all_advice(request)
    ways = plan(*request.split(), status=1)["workload"]["ways_to_fit"]
    assert any(way["change"].startswith("Another card: ") and not way["flags"] for way in ways)


def test_advice_is_given_for_a_model_that_comes_through_a_pipe():
    config = {"model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32}
    config |= {"num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 128256}
    done = run(GPUPLAN, "estimate", "--gpu", "4060", "--model", "-", input=json.dumps(config), status=1)
    assert "--precision q" in done.stdout
