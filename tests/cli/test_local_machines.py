"""gpuplan estimate: language models on mixed cards, unified memory, host RAM and the CPU alone."""

import json
import shlex
import subprocess

import made_reports as made
import pytest
from programs import FIXTURES, GPUPLAN, codes, finding, plan, refusal, run, write

GIB = 2**30
SMALL = "--model llama-3-8b --precision q4_k_m"
EXPERTS = "--gpu 5070 --model gpt-oss-120b"


def estimate(words, status=0):
    return plan("estimate", *shlex.split(words), status=status)


def work(words, status=0):
    return estimate(words, status)["workload"]


def speed(words):
    return work(words)["throughput"]


def refused(words):
    return refusal(GPUPLAN, "estimate", *shlex.split(words))


def option(command, name):
    words = shlex.split(command)
    return words[words.index(name) + 1]


def test_mixed_cards_run_between_the_speeds_of_the_two():
    both = estimate(f"--gpu '1x 3090, 1x 3060' {SMALL}")
    assert 1.3 * speed(f"--gpu 3060 {SMALL}") < both["workload"]["throughput"] < speed(f"--gpu 3090 {SMALL}")
    assert "3090" in finding(both, "fits_on_one_card")["message"]
    large, small, _ = both["workload"]["placement"]["pools"]
    assert large["weights_bytes"] / small["weights_bytes"] == pytest.approx(2, rel=0.15)
    assert option(both["workload"]["command"], "--tensor-split") == f"{large['layers']},{small['layers']}"


def test_a_parts_list_with_mixed_cards_gets_the_same_split():
    checked = plan("check", FIXTURES / "mixed-3090-3060.csv", *SMALL.split())
    assert speed(f"--gpu 3060 {SMALL}") < checked["workload"]["throughput"] <= speed(f"--gpu '3090 + 3060' {SMALL}")
    assert "fits_on_one_card" in codes(checked)


def test_mixed_cards_pool_their_vram():
    model = "--model qwen3-32b --precision q6_k"
    assert not work(f"--gpu 3090 {model}", status=1)["fits"]
    both = estimate(f"--gpu '3090, 3060' {model}")
    assert both["workload"]["fits"] and "fits_on_one_card" not in codes(both)
    # vLLM gives each card an equal share, so the small one is the limit.
    assert not work("--gpu '3090, 3060' --model qwen3-14b --stack vllm", status=1)["fits"]


def test_a_report_with_mixed_cards_uses_them_all():
    small = made.card(made.gemm(25), made.memory(330), name="NVIDIA GeForce RTX 3060")
    report = write("mixed.json", made.machine(made.healthy(), small))
    assert work(f"--from {report} --model qwen3-32b --precision q6_k")["gpus"] == 2


def test_offload_moves_experts_before_layers_and_no_more_than_it_must():
    assert "--offload" in finding(estimate(EXPERTS, status=1), "vram_insufficient")["remedy"]
    offloaded = work(f"{EXPERTS} --offload")
    moved = offloaded["placement"]["cpu_moe_layers"]
    assert offloaded["offloaded"] and offloaded["placement"]["gpu_layers"] == 37 and 24 < moved < 36
    assert offloaded["bottleneck"] == "ram" and 45 * GIB < offloaded["host_bytes"] < 64 * GIB
    assert speed(f"{EXPERTS} --cpu-moe {moved}") == offloaded["throughput"] > speed(f"{EXPERTS} --cpu-moe all")
    assert not work(f"{EXPERTS} --cpu-moe {moved - 2}", status=1)["fits"]
    assert option(offloaded["command"], "--n-cpu-moe") == str(moved)


def test_offload_of_a_dense_model_moves_layers():
    # llmfit's pull request 774 measured 16.9 tokens/s with 32 layers on this card.
    model = "--gpu 2080 --model qwen3-14b --precision q4_k_m --context 4k"
    assert 26 <= work(f"{model} --offload")["placement"]["gpu_layers"] <= 33
    published = "--gpu 2080 --model qwen3-14b --precision q4_k_m --context 300 --gpu-layers 32"
    assert speed(published) == pytest.approx(16.9, rel=0.25)
    assert speed(f"{model} --gpu-layers 10") < speed(f"{model} --gpu-layers 20")


def test_offload_changes_nothing_for_a_model_that_fits():
    offloaded = work(f"--gpu 4090 {SMALL} --offload")
    assert not offloaded["offloaded"] and offloaded["throughput"] == speed(f"--gpu 4090 {SMALL}")


@pytest.mark.parametrize(
    "machine", [f"{EXPERTS} --offload", "--gpu 5070 --model qwen3-32b --offload", f"--gpu none {SMALL}"]
)
def test_every_byte_of_the_model_is_in_one_pool(machine):
    placed = work(machine)
    for key in ("weights_bytes", "kv_bytes"):
        assert sum(pool[key] for pool in placed["placement"]["pools"]) == pytest.approx(placed[key], abs=10)


def test_offloaded_speed_follows_the_ram():
    slow, fast, wide = (
        speed(f"{EXPERTS} --offload --ram-speed {ram}") for ram in ("ddr4-3200x2", "ddr5-6000x2", "ddr5-6000x8")
    )
    assert 1.3 * slow < fast < wide
    assert speed(f"{EXPERTS} --offload --ram-speed 96GB/s") == pytest.approx(fast)
    assert speed(f"{EXPERTS} --offload --cpu 'EPYC 9355'") > 1.3 * speed(f"{EXPERTS} --offload --cpu 7700X")


def test_offloaded_speed_follows_a_measured_report():
    def measured(gb_s):
        report = made.machine(made.healthy(), memory_bytes=126 * GIB)
        report["results"].append(made.memory(gb_s, device="cpu"))
        return estimate(f"--from {write('ram.json', report)} --model gpt-oss-120b --offload")

    slow, fast = measured(30), measured(70)
    assert 1.5 * slow["workload"]["throughput"] < fast["workload"]["throughput"]
    assert any("128 GB of RAM" in line and "measured at 70.0 GB/s" in line for line in fast["assumptions"])


def test_offloaded_prefill_follows_the_link_and_the_micro_batch():
    prefill = f"{EXPERTS} --cpu-moe all --task prefill --context 4k"
    assert 2 * speed(f"{prefill} --link gen3x4") < speed(prefill) < speed(f"{prefill} --micro-batch 2048") / 1.5


@pytest.mark.parametrize("machine", [f"{EXPERTS} --offload", "--gpu none --model gpt-oss-120b"])
def test_too_little_ram_does_not_fit(machine):
    short = estimate(f"{machine} --ram 32G", status=1)
    assert codes(short, "error") == {"ram_too_small"} and short["workload"]["command"] is None
    more = next(way["flags"] for way in short["workload"]["ways_to_fit"] if way["flags"].startswith("--ram"))
    assert work(f"{machine} {more}")["fits"]


def test_the_cpu_alone():
    alone = estimate(f"--gpu none {SMALL} --ram 32G --ram-speed ddr5-6000x2")
    placed = alone["workload"]
    assert (alone["gpu"], placed["gpus"], placed["vram_bytes_per_gpu"]) == ("none", 0, 0)
    # It cannot beat reading the weights once for each token.
    assert 0.4 < placed["throughput"] * placed["weights_bytes"] / 96e9 < 1
    assert "--device none" in placed["command"]
    assert "CPU alone" in refused("--gpu none --model llama-3-8b --task qlora")
    assert "no GPU" in refused(f"--gpu none {SMALL} --gpu-layers 3")


def test_unified_memory_gives_the_gpu_only_its_share():
    model = "--gpu 'M4 Max' --model gpt-oss-120b"
    short = estimate(f"{model} --ram 64G --offload", status=1)
    assert "--ram 128G" in finding(short, "vram_insufficient")["remedy"]
    assert work(f"{model} --ram 128G")["fits"]
    tight = estimate("--gpu 'M4 Pro' --ram 24G --model qwen3-32b --precision q3_k_l", status=1)
    assert "iogpu.wired_limit_mb" in finding(tight, "vram_insufficient")["remedy"]
    assert "ram_size_unlisted" in codes(estimate(f"--gpu M4 --ram 512G {SMALL}"), "warning")
    assert "one memory" in refused(f"{model} --cpu-moe all")
    assert "only one" in refused(f"{model} --gpus 2")


@pytest.mark.parametrize("gpu", ["'M3 Ultra'", "'Strix Halo'", "'7900 XTX'", "B580"])
def test_machines_without_cuda_say_so(gpu):
    served = estimate(f"--gpu {gpu} --model qwen3-4b --users 4")
    assert served["workload"]["stack"] == "llama.cpp" and "no_cuda" in codes(served, "note")
    trained = estimate(f"--gpu {gpu} --model qwen3-1.7b --task qlora --context 512")
    assert "no_cuda" in codes(trained, "warning") and trained["workload"]["checked"] is False


def test_a_speed_that_no_run_checks_says_so_at_the_top():
    assert work(f"--gpu '7900 XTX' {SMALL}")["checked"] is True
    text = run(GPUPLAN, "estimate", "--gpu", "7900 XTX, 3090", *SMALL.split()).stdout
    assert "No published run" in " ".join(text.split("llama-server")[0].split())
    assert "different makers" in " ".join(text.split())


def test_time_to_first_token_and_speed_at_depth():
    short, long = (work(f"--gpu 4090 {SMALL} --prompt {prompt} --context {prompt + 128}") for prompt in (512, 8000))
    assert 12 < long["ttft_s"] / short["ttft_s"] < 25
    assert long["ttft_s"] == pytest.approx(8000 / speed(f"--gpu 4090 {SMALL} --task prefill --context 8000"))
    assert 1.05 < long["tpot_s"] / short["tpot_s"] < 1.5
    assert long["throughput"] == pytest.approx(128 / (long["ttft_s"] + 128 * long["tpot_s"]))
    cached = work(f"--gpu 4090 {SMALL} --depth 8000 --context 8128")
    assert cached["tpot_s"] == long["tpot_s"] and cached["ttft_s"] < long["ttft_s"] / 10
    assert work(f"--gpu 4090 {SMALL} --depth 4k")["context"] == 4096 + 512


def test_a_larger_micro_batch_widens_a_sliding_windows_cache():
    model = "--gpu 5090 --model gpt-oss-20b --context 8k"
    # Twelve layers of 8 KV heads of 64.
    assert work(f"{model} --micro-batch 2048")["kv_bytes"] - work(model)["kv_bytes"] == 1536 * 12 * 8 * 64 * 2 * 2


def test_bf16_unpacks_a_model_that_ships_quantised():
    unpacked = estimate("--gpu 'H100 SXM5' --model gpt-oss-120b --precision bf16", status=1)
    assert unpacked["workload"]["weights_bytes"] / GIB == pytest.approx(217.6, rel=0.005)
    assert "ships in mxfp4" in finding(unpacked, "model_quantised")["message"]


def test_linear_attention_keeps_its_speed_at_depth():
    def kept(model):
        return speed(f"--gpu 5090 --model {model} --precision q4_k_m --depth 32k") / speed(
            f"--gpu 5090 --model {model} --precision q4_k_m"
        )

    assert kept("qwen3-8b") < 0.7 < kept("qwen3.5-9b")


@pytest.mark.parametrize(("kind", "share"), [("f16", 1), ("q8_0", 34 / 64), ("fp8", 0.5), ("q4_0", 18 / 64)])
def test_a_quantised_kv_cache(kind, share):
    served = work(f"--gpu P40 --gpus 2 --model qwen2.5-7b --precision q4_k_m --context 256k --kv-precision {kind}")
    assert served["kv_bytes"] == 14 * GIB * share


def test_tensor_parallelism_only_where_vllm_starts():
    assert "4 KV heads" in refused("--gpu 3090 --gpus 7 --model qwen2.5-7b --parallel tensor --users 16")
    ten = refused(f"--gpu 4090 --gpus 4 --model {FIXTURES}/ten-kv-heads-config.json --stack vllm --parallel tensor")
    assert "layer" in ten and "--gpus 2" in ten
    assert work("--gpu 4090 --gpus 5 --model qwen2.5-32b --users 16")["parallel"] == "layer"
    copied = work("--gpu 3090 --gpus 8 --model qwen3-30b-a3b --parallel tensor --users 16")
    assert copied["kv_bytes"] == 2 * work("--gpu B200 --model qwen3-30b-a3b --users 16")["kv_bytes"]


@pytest.mark.parametrize(
    ("flags", "start", "parts"),
    [
        (f"--gpu 4090 {SMALL} --users 4 --context 4k", "llama-server", ["Q4_K_M", "-c 16384 -np 4", "-ngl 33"]),
        (f"--gpu 4090 {SMALL} --kv-precision q8_0", "llama-server", ["-ctk q8_0 -ctv q8_0", "-fa on"]),
        ("--gpu 'H100 SXM5' --model gpt-oss-120b --users 8", "vllm serve openai/gpt-oss-120b", ["--max-num-seqs 8"]),
        ("--gpu 5090 --model Qwen/Qwen3-32B-AWQ", "vllm serve Qwen/Qwen3-32B-AWQ", []),
        ("--gpu 5090 --model qwen3-32b-awq", "vllm serve ./qwen3-32b-awq", []),
        ("--gpu 5090 --model gpt-oss:20b", "llama-server -hf ggml-org/gpt-oss-20b-GGUF -c", []),
        ("--gpu 5090 --model qwen3-32b --precision awq", "vllm serve ./qwen3-32b-awq", ["--max-model-len 2048"]),
        (
            "--gpu 'H100 SXM5' --gpus 2 --model llama-3.3-70b --precision fp8 --users 8 --kv-precision fp8",
            "vllm serve meta-llama/Llama-3.3-70B-Instruct",
            ["--quantization fp8", "--tensor-parallel-size 2", "--kv-cache-dtype fp8"],
        ),
    ],
)
def test_the_engines_command_line(flags, start, parts):
    command = work(flags)["command"]
    assert command.startswith(start) and all(part in command for part in parts)
    assert f"  {command}\n" in run(GPUPLAN, "estimate", *shlex.split(flags), "--details").stdout


def test_a_models_name_stays_one_word_of_the_command(tmp_path):
    folder = tmp_path / "it's $(a) model; x"
    folder.mkdir()
    (folder / "config.json").write_text((FIXTURES / "ten-kv-heads-config.json").read_text())
    command = plan("estimate", "--gpu", "B200", "--model", folder, "--stack", "vllm")["workload"]["command"]
    words = subprocess.run(["sh", "-c", f"printf '%s\\n' {command}"], capture_output=True, text=True, check=True).stdout
    assert words.splitlines()[2] == str(folder)


def test_a_plan_keeps_its_offloading():
    parts = [{"kind": "gpu", "name": "RTX 5070"}, {"kind": "cpu", "name": "Ryzen 9 9900X"}]

    def checked(ram):
        build = write("build.json", {"parts": [*parts, {"kind": "ram", "name": ram}]})
        return plan("check", build, "--model", "gpt-oss-120b", "--cpu-moe", "all", "--kv-precision", "q8_0")

    two, four = checked("2x48GB DDR5-6000"), checked("4x24GB DDR5-6000")
    flags = "--cpu-moe all --kv-precision q8_0 --cpu 9900X --ram-speed ddr5-6000x2"
    assert two["workload"]["throughput"] == speed(f"{EXPERTS} {flags}") > four["workload"]["throughput"]
    assert plan("check", write("plan.json", json.dumps(two)))["workload"] == two["workload"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (f"--gpu 4090 {SMALL} --cpu-moe all", "mixture of experts"),
        (f"--gpu 4090 {SMALL} --gpu-layers many", "--gpu-layers"),
        (f"{EXPERTS} --offload --stack vllm", "llama.cpp"),
        (f"--gpu 4090 {SMALL} --kv-precision q3", "q8_0"),
        (f"--gpu 4090 {SMALL} --kv-precision q8_0 --flash-attention off", "FlashAttention"),
        (f"--gpu 4090 {SMALL} --depth 8k --context 4k", "--depth"),
        (f"--gpu '2x 3090, 3060' --gpus 2 {SMALL}", "3 cards"),
        (f"--gpu none {SMALL} --ram 0", "--ram"),
        (f"--gpu none {SMALL} --cpu 'my old Xeon'", "--cores"),
        ("--gpu 4090 --model llama-3-8b --task lora --kv-precision fp8", "only for"),
    ],
)
def test_flags_that_cannot_apply_are_refused(flags, cause):
    assert cause in refused(flags)
