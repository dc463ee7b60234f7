"""Images and video."""

import pytest
from programs import FIXTURES, GPUPLAN, codes, plan, refusal, run, write


def estimate(*flags, gpu="RTX PRO 6000 Blackwell", status=0):
    return plan("estimate", "--gpu", gpu, *flags, status=status)["workload"]


def test_an_image_has_its_time_its_stack_and_a_range():
    workload = estimate("--model", "sdxl", gpu="4090")
    assert (workload["task"], workload["stack"], workload["unit"]) == ("image", "diffusers", "items/s")
    assert workload["range"][0] < workload["throughput"] < workload["range"][1]
    assert workload["resolution"] == [1024, 1024] and workload["context"] is None
    text = " ".join(run(GPUPLAN, "estimate", "--gpu", "4090", "--model", "sdxl").stdout.split())
    assert f"about {1 / workload['throughput']:.1f} s an image with diffusers, likely" in text


def test_time_follows_steps_pixels_and_frames():
    def seconds(*flags):
        return 1 / estimate(*flags)["throughput"]

    flux, wan = ("--model", "flux.1-dev"), ("--model", "wan2.1-1.3b")
    assert seconds(*flux, "--steps", 50) / seconds(*flux, "--steps", 25) == pytest.approx(2, rel=0.05)
    assert 4 < seconds(*flux, "--resolution", "2048x2048") / seconds(*flux) < 16
    assert 2 < seconds(*wan, "--frames", 81) / seconds(*wan, "--frames", 41) < 4


def test_each_card_makes_its_own_images():
    one, two = (estimate("--model", "sdxl", "--gpus", count, gpu="4090") for count in (1, 2))
    assert two["throughput"] == pytest.approx(2 * one["throughput"])
    assert two["vram_bytes_per_gpu"] == one["vram_bytes_per_gpu"]
    text = run(GPUPLAN, "estimate", "--gpu", "4090", "--gpus", 2, "--model", "sdxl").stdout
    assert f"about {1 / one['throughput']:.1f} s an image" in " ".join(text.split())


def test_flux_needs_offloading_or_fewer_bits_on_24_gb():
    whole = estimate("--model", "flux.1-dev", gpu="4090", status=1)
    # 12 billion weights in the denoiser and 4.9 billion in the text encoders, at two bytes each.
    assert whole["vram_bytes"]["weights"] == pytest.approx(33.7e9, rel=0.02)
    assert {"--offload", "--precision fp8"} <= {way["flags"] for way in whole["ways_to_fit"]}
    offloaded = estimate("--model", "flux.1-dev", "--offload", gpu="4090")
    assert offloaded["throughput"] < whole["throughput"] and offloaded["host_bytes"] > 33e9


def test_a_plan_for_video_is_saved_and_checked():
    document = plan("--task", "video", "--resolution", "480p", "--frames", 33)
    again = plan("check", write("plan.json", document))
    assert again["workload"]["frames"] == 33
    assert again["workload"]["throughput"] == pytest.approx(document["workload"]["throughput"])


def test_a_saved_file_of_models_opens(monkeypatch):
    built_in = estimate("--model", "flux.1-dev", "--steps", 14)
    monkeypatch.setenv("GPUBENCH_DATA_DIR", str(FIXTURES / "data-1"))
    own = estimate("--model", "my-flux")
    assert (own["steps"], own["vram_bytes"]["weights"]) == (14, built_in["vram_bytes"]["weights"])


def test_a_machine_without_cuda_is_warned_of():
    assert "no_cuda" in codes(plan("estimate", "--gpu", "RX 7900 XTX", "--model", "sdxl"), "warning")


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--model sdxl --frames 10", "--frames"),
        ("--model sdxl --context 4k", "--context"),
        ("--model sdxl --task train", "--task"),
        ("--model sdxl --steps 0", "--steps"),
        ("--model sdxl --resolution 0x0", "--resolution"),
        ("--model sdxl --resolution 99999x64", "--resolution"),
        ("--model llama-3-8b --task image", "--task"),
        ("--model llama-3-8b --steps 20", "--steps"),
    ],
)
def test_a_setting_of_no_use_is_refused_by_name(flags, named):
    assert refusal(GPUPLAN, "estimate", "--gpu", "4090", *flags.split()).startswith(f"gpuplan: {named}")
