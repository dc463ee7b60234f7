"""gpuplan: estimates, and workloads in the search."""

import json
import shlex
from pathlib import Path

import pytest
from programs import FIXTURES, GPUPLAN, codes, plan, refusal, run, write

CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 32,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
    "max_position_embeddings": 8192,
}
SERVING = "--model llama-3-70b --task generate --users 16 --context 8k"


def estimate(words, status=0):
    return plan("estimate", *shlex.split(words), status=status)


def changed(words, flags):
    """The command with these flags in place of its own."""
    words, flags = shlex.split(words), shlex.split(flags)
    for flag in set(words) & {word for word in flags if word.startswith("--")}:
        del words[words.index(flag) : words.index(flag) + 2]
    return shlex.join(words + flags)


def cards(document):
    return next(part for part in document["build"]["parts"] if part["kind"] == "gpu")


def report(name, gemm=1.66e14, memory=9.2e11, width=16, gpus=1):
    saved = json.loads((FIXTURES / "report-1-minimal.json").read_text())
    gpu, result = saved["machine"]["gpus"][0], saved["results"][0]
    gpu["pcie"]["width"] = width
    saved["machine"] = {"label": name, "gpus": [gpu | {"id": f"gpu{i}"} for i in range(gpus)]}
    stream = result | {"benchmark": "memory", "params": {"kernel": "triad", "bytes": 2**30}, "unit": "B/s"}
    saved["results"] = [
        kind | {"device": f"gpu{i}", "value": value, "samples": [value]}
        for i in range(gpus)
        for kind, value in ((result, gemm), (stream, memory))
    ]
    return write(f"{name}.json", saved)


def test_memory_and_time_are_itemised():
    work = estimate("--gpu 3090 --gpus 2 --model llama-3-8b --task qlora --power-cap 250 --slowdown 10%")["workload"]
    assert sum(work["vram_bytes"].values()) == pytest.approx(work["vram_bytes_per_gpu"], abs=6)
    assert sum(work["step_s"].values()) == pytest.approx(2 * work["step_s"]["total"])
    assert work["throughput"] == pytest.approx(2 * 2048 / work["step_s"]["total"])
    assert work["step_s"]["heat"] == pytest.approx(0.1 * work["step_s"]["total"]) and work["step_s"]["power_cap"] > 0
    assert work["range"][0] < work["throughput"] < work["range"][1]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", ("train", "fp16", "pytorch", "items/s")),
        ("--model bert-base", ("train", "bf16", "pytorch", "items/s")),
        ("--model llama-3.2-1b --task lora", ("lora", "bf16", "transformers", "tokens/s")),
        ("--model llama-3-8b", ("generate", "bf16", "llama.cpp", "tokens/s")),
        ("--model llama-3-8b --users 4", ("generate", "bf16", "vllm", "tokens/s")),
    ],
)
def test_the_defaults_follow_the_model(words, expected):
    work = estimate("--gpu 'H100 SXM' " + words)["workload"]
    assert (work["task"], work["precision"], work["stack"], work["unit"]) == expected


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("--gpu 3070 --precision fp32 --batch 100", ["--precision fp16", "--batch", "--gpu"]),
        ("--gpu 4090 --model llama-3-8b --task lora --context 8k", ["--context", "--stack", "--task qlora", "--gpus"]),
        ("--gpu 3090 --gpus 4 --model qwen3-14b --task lora --parallel data", ["--parallel sharded"]),
        ("--gpu 4090 --model qwen3-32b", ["--precision q5_k_m", "--gpus 3", "--gpu"]),
        (f"--gpu 5090 --gpus 4 {SERVING}", ["--precision fp8", "--gpus"]),
        ("--gpu 3090 --model llama-3-70b", ["--precision q4_k_m --gpus 2", "--offload --precision q4_k_m"]),
    ],
)
def test_every_way_to_fit_does_fit(words, wanted):
    answer = estimate(words, status=1)
    assert codes(answer, "error") == {"vram_insufficient"} and answer["workload"]["throughput"] > 0
    ways = answer["workload"]["ways_to_fit"]
    assert all(any(way["flags"].startswith(start) for way in ways) for start in wanted), ways
    for way in ways:
        assert estimate(changed(words, way["flags"]))["workload"]["vram_bytes_per_gpu"] == way["vram_bytes_per_gpu"]


@pytest.mark.parametrize(
    ("words", "bottleneck", "fix"),
    [
        ("--gpu 4090 --gpus 4 --disk 100MB/s", "disk", "An NVMe SSD"),
        ("--gpu 4090 --gpus 4 --cores 2", "cpu", "Preparing the images beforehand"),
        ("--gpu 4090 --cores 4 --input blocking", "memory", "Prefetching"),
        ("--gpu 3090 --gpus 4 --model bert-large --batch 8 --link gen3x4", "exchange", "Gradient accumulation"),
    ],
)
def test_the_cheapest_fix_gains_what_it_says(words, bottleneck, fix):
    work = estimate(words)["workload"]
    assert (work["bottleneck"], work["speedups"][0]["change"]) == (bottleneck, fix)
    # A part has no flag of its own, so the test gives the one that stands for it.
    flags = [change["flags"] or {"An NVMe SSD": "--disk 2GB/s"}.get(change["change"]) for change in work["speedups"]]
    assert flags[0]
    for change, flag in filter(lambda pair: pair[1], zip(work["speedups"], flags, strict=True)):
        after = estimate(changed(words, flag))["workload"]["throughput"]
        assert after / work["throughput"] - 1 == pytest.approx(change["gain"], abs=1e-3)


def test_a_config_file_gives_what_the_catalog_does():
    Path("mine").mkdir()
    Path("mine/config.json").write_text(json.dumps(CONFIG), encoding="utf-16")
    listed = estimate("--gpu 4090 --model llama-3-8b")["workload"]
    command = "llama-server -m mine-BF16.gguf -c 2048 -np 1 -ngl 33 -fa on"
    assert estimate("--gpu 4090 --model mine")["workload"] == listed | {"model": "mine", "command": command}
    assert "would be lost" in refusal(
        GPUPLAN, "estimate", "--gpu", "4090", "--model", "mine", "--output", "mine/config.json"
    )
    assert "context_too_long" in codes(estimate("--gpu 4090 --model mine --context 16k"), "warning")


def test_a_saved_plan_carries_its_model_and_its_money():
    words = (
        "--task qlora --context 4k --tax 19% --currency EUR --exchange-rate EUR=0.5 --api-price 3 --start 2027-01-01"
    )
    made = plan("--model", write("custom.json", CONFIG), *words.split())
    Path("custom.json").unlink()
    again = plan("check", write("plan.json", made))
    assert (again["workload"], again["cost"]) == (made["workload"], made["cost"])
    assert plan("check", "plan.json", "--model", "resnet50")["workload"]["task"] == "train"


def test_measured_rates_take_the_catalogs_place():
    machines = ["healthy", "slow-gemm", "slow-memory"]
    report("healthy"), report("slow-gemm", gemm=0.83e14), report("slow-memory", memory=4.6e11)
    files = " ".join(f"--from {name}.json" for name in machines)
    chat = estimate(f"{files} --model llama-3-8b")["machines"]
    assert [entry["machine"] for entry in chat] == machines and chat[0]["workload"]["basis"] == "measured"
    assert chat[1]["ratio"] > 0.8 and chat[2]["ratio"] < 0.6
    prompt = plan(*files.split(), "--model", "llama-3-8b", "--task", "prefill")["machines"]
    assert prompt[1]["ratio"] < 0.7 < prompt[2]["ratio"]
    links = f"--from {report('wide', gpus=2)} --from {report('narrow', gpus=2, width=4)}"
    assert estimate(f"{links} --model bert-large --batch 16")["machines"][1]["ratio"] < 0.7


def test_the_search_picks_the_cards_and_their_number():
    made = plan(*SERVING.split(), "--precision", "fp8", "--budget", "25000")
    chosen = cards(made)
    assert made["workload"]["fits"] and made["build"]["total_price"] <= 25000 and chosen["count"] > 1
    assert chosen["count"] * chosen["gb"] * 2**30 > 70e9 + 40 * 2**30
    assert cards(plan("--model", "llama-3-8b", "--precision", "q4_k_m"))["count"] == 1
    assert cards(plan())["count"] == 1


def test_work_past_the_budget_is_offered_in_a_lighter_form():
    made = plan(*SERVING.split(), "--budget", "25000", status=1)
    assert made["workload"]["precision"] == "bf16" and made["findings"][0]["code"] == "over_budget"
    offer = made["alternatives"][0]
    assert offer["reason"] == "with --precision fp8"
    assert offer["build"] == plan(*SERVING.split(), "--budget", "25000", "--precision", "fp8")["build"]


def test_work_that_no_card_holds_names_the_number_that_does():
    finding = plan("--gpus", "1", "--model", "llama-3-70b", status=1)["findings"][0]
    assert finding["code"] == "vram_insufficient" and "--gpus 2" in finding["remedy"]
    assert plan("--model", "llama-3.1-405b", "--task", "train", status=1)["cost"]["verdict"] is None


def test_the_verdict_flips_at_the_stated_use():
    saved = write("plan.json", plan("--gpus", "2"))
    cost = plan("check", saved)["cost"]
    assert sum(cost["owning"].values()) == pytest.approx(cost["total_cost"], abs=0.01)
    for step, verdict in ((-0.002, "rent"), (0.002, "buy")):
        assert plan("check", saved, "--utilization", cost["flip_utilization"] + step)["cost"]["verdict"] == verdict


def test_each_kind_of_offer_can_set_the_verdict():
    words = ["--model", "llama-3-8b", "--precision", "q4_k_m", "--api-price", "2"]
    usual = plan(*words)
    by_kind = {rental["kind"]: rental for rental in usual["cost"]["rentals"]}
    assert {"Large cloud", "Large cloud, spot", "GPU cloud", "Marketplace", "Colab", "Colab, free"} < set(by_kind)
    assert by_kind["Per-token API"]["per_hour"] == pytest.approx(usual["workload"]["throughput"] * 3600 * 2e-6, 1e-3)
    for against, kind in (("api", "Per-token API"), ("large-cloud", "Large cloud"), ("colab", "Colab")):
        assert plan(*words, "--rent", against)["cost"]["rent_total_cost"] == by_kind[kind]["total_cost"]
    assert plan(*words, "--cloud-per-hour", "9")["cost"]["cloud_per_hour"] == 9
    assert plan("--model", "llama-3-8b", "--users", "8", "--rent", "colab")["cost"]["verdict"] is None


def test_break_even_gives_the_date_the_carbon_and_the_curves():
    words = "breakeven --price 740 --cloud-per-day 25 --start 2027-01-01 --watts 1000 --region FR --electricity 0"
    cost = plan(*words.split())["cost"]
    assert (cost["break_even_date"], cost["co2_kg_per_year"]) == ("2027-01-31", pytest.approx(8760 * 0.056))
    assert plan(*words.split(), "--tax", "25%")["cost"]["break_even_days"] == 37
    assert "* own   o rent" in run(GPUPLAN, *words.split()).stdout
    assert run(GPUPLAN, *words.split(), "--format", "html").stdout.count('class="curve') == 4


def test_an_exchange_rate_is_shown_and_can_be_overridden():
    words = ["breakeven", "--price", "900 EUR", "--cloud-per-day", "$20"]
    assert any("ECB" in line and "2026" in line for line in plan(*words)["assumptions"])
    assert plan(*words, "--exchange-rate", "eur=0.5")["cost"]["break_even_days"] == 90


def test_constants_saved_by_an_earlier_release_still_apply(monkeypatch):
    before = plan("--gpu", "4090")
    monkeypatch.setenv("GPUBENCH_DATA_DIR", str(FIXTURES / "data-1"))
    after = plan("--gpu", "4090")
    assert after["cost"]["years"] == 5 and after["workload"]["memory"]["value"] < before["workload"]["memory"]["value"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("estimate", "--gpu"),
        ("estimate --gpu 4090 --model llama", "llama-3-8b"),
        ("estimate --gpu 4090 --model missing.json", "missing.json"),
        ("estimate --gpu 4090 --task generate", "decoder-only"),
        ("estimate --gpu 4090 --task lora", "transformers"),
        ("estimate --gpu 4090 --context 8k", "--context"),
        ("estimate --gpu 4090 --precision int4", "cannot be trained"),
        ("estimate --gpu 4090 --batch 0", "--batch"),
        ("estimate --gpu 4090 --link nvlink", "NVLink"),
        ("estimate --gpu 4090 --link gen9x3", "gen4x8"),
        ("estimate --gpu 4090 --disk 500", "500MB/s"),
        ("estimate --gpu 4090 --power-cap 5", "--power-cap"),
        ("estimate --gpu 4090 --model llama-3-8b --context 1e99", "--context"),
        ("estimate --gpu 4090 --model llama-3-8b --prompt 4k", "Raise --context"),
        ("estimate --gpu 4090 --model llama-3-8b --task lora --users 4", "--users"),
        ("estimate --gpu 4090 --model llama-3-8b --stack torchtune", "for training"),
        ("estimate --gpu 4090 --model llama-3-8b --parallel tensor --gpus 3", "32 attention heads"),
        ("--api-price 1", "language model"),
        ("--rent api", "--api-price"),
        ("--build-hours 8", "--hourly-rate"),
        ("--exchange-rate 0.9", "EUR=0.92"),
        ("--from a.json --from b.json --budget 5", "--budget"),
    ],
)
def test_bad_work_is_refused_in_one_line(words, named):
    assert named in refusal(GPUPLAN, *words.split())


@pytest.mark.slow
def test_offloading_is_priced_in_host_ram():
    words = "--gpu 4090 --gpus 2 --model llama-3-70b --task lora --stack torchtune"
    way = next(way for way in estimate(words, status=1)["workload"]["ways_to_fit"] if way["flags"] == "--offload")
    assert way["host_bytes"] > 2 * 70e9 and way["price"] is None
    assert estimate(words + " --offload")["workload"]["parallel"] == "sharded"
    finding = plan("--model", "llama-3-70b", "--task", "train", "--offload", status=1)["findings"][0]
    assert "host RAM" in finding["message"]


def test_colab_flips_only_at_a_use_that_it_can_keep_up_with():
    def cost_at(price):
        build = write("build.json", {"parts": [{"kind": "gpu", "name": "RTX 4090", "count": 4, "unit_price": price}]})
        return plan(
            "check", build, "--circuit", "230v16a", "--rent", "colab", "--utilization", "2%", "--electricity", "0"
        )["cost"]

    cheap = cost_at(400)
    most_use = 1 / cheap["cloud"]["gpu_hours_per_hour"]
    assert 0 < cheap["flip_utilization"] < most_use < 0.5
    # At a higher price, buying would pay only at more hours than Colab's one card has in a day.
    assert cost_at(round(400 * 1.5 * most_use / cheap["flip_utilization"]))["flip_utilization"] is None


def test_an_own_price_covers_storage_unless_that_is_given():
    flags = ["--cloud-per-hour", "1", "--utilization", "100%", "--years", "1"]
    assert plan(*flags)["cost"]["rent_total_cost"] == 8760
    assert plan(*flags, "--cloud-storage", "1T")["cost"]["rent_total_cost"] > 9000


def test_check_merges_rates_and_names_the_settings_that_it_drops():
    words = "--model llama-3-8b --context 4k --rent api --api-price 3 --currency EUR --exchange-rate EUR=0.5"
    made = plan(*words.split())
    assert plan("check", write("plan.json", made), "--exchange-rate", "GBP=0.7")["cost"] == made["cost"]
    said = " ".join(plan("check", "plan.json", "--model", "resnet50")["assumptions"])
    assert "not applied here: --api-price, --context, --rent" in said


def test_a_config_file_is_read_for_what_changes_the_answer():
    def read(status=0, flags="", **keys):
        return estimate(f"--gpu 'H100 SXM' --model {write('c.json', CONFIG | keys)} {flags}", status)

    assert "model_quantised" in codes(read(quantization_config={"quant_method": "awq"}))
    assert "context_too_long" not in codes(read(flags="--context 32k", rope_scaling={"type": "yarn", "factor": 4.0}))
    assert read(sliding_window=128)["workload"] == read()["workload"]
    bare = write("bare.json", {"model_type": "llama", "num_hidden_layers": 2, "num_attention_heads": 8})
    assert "hidden_size, intermediate_size, vocab_size are missing" in refusal(
        GPUPLAN, "estimate", "--gpu", "4090", "--model", bare
    )


def test_a_stack_that_the_card_cannot_run_is_named():
    assert "stack_unsupported" in codes(estimate("--gpu '1080 Ti' --model llama-3.2-1b --users 2"), "warning")
    assert "stack_unsupported" not in codes(estimate("--gpu 3090 --model llama-3.2-1b --users 2"))
