"""train and pipeline, on the CPU and under the simulated GPU, and what the planner makes of them."""

import shutil
from pathlib import Path

import pytest
from made_reports import card, gemm, machine, memory, result
from programs import (
    FIXTURES,
    GPUBENCH,
    codes,
    finding,
    measure,
    needs_simulator,
    plan,
    refusal,
    results,
    run,
    simulator,
    write,
)

ON_CARD = "train --quick --device gpu"


@pytest.mark.slow
def test_the_cpu_trains_resnet50():
    (step,) = results(measure(GPUBENCH, "train --quick --device cpu --batch 2"), status="ok")
    assert step["params"] == {"model": "resnet50", "precision": "fp32", "batch": 2} and step["verified"]
    details = step["details"]
    assert details["parameters"] == 25_557_032 and details["last_loss"] < details["first_loss"]
    assert details["first_loss"] == pytest.approx(6.9, abs=0.7), "a guess among 1,000 classes"
    assert details["flop_per_item"] == pytest.approx(3 * 2 * 4.09e9, rel=0.02) and "items_per_joule" not in details


@pytest.mark.slow
@needs_simulator
def test_the_card_agrees_with_the_cpu_in_every_precision():
    report = measure(simulator({"model": "RTX 4090"}), f"{ON_CARD} --precision fp32,tf32,fp16,bf16")
    rates = {step["params"]["precision"]: step["value"] for step in results(report, verified=True)}
    assert len(rates) == 4 and rates["fp16"] > rates["fp32"]
    # The simulator's best algorithm reaches half of the peak, and its first a fifth.
    assert 0.2 < rates["fp32"] * 24.3e9 / 82.6e12 < 0.5
    assert [step["details"]["layout"] for step in report["results"]] == ["NCHW", "NHWC", "NHWC", "NHWC"]
    assert all(step["details"]["items_per_joule"] > 0 for step in report["results"])


@needs_simulator
def test_a_batch_that_does_not_fit_shrinks():
    (step,) = measure(simulator({}), f"{ON_CARD} --precision fp32 --batch 4096")["results"]
    assert 64 < step["params"]["batch"] == step["details"]["largest_batch"] < 128
    assert "4096 does not fit" in step["details"]["remark"] and step["details"]["peak_memory_bytes"] < 12 << 30
    full = measure(simulator({"used_mib": 12000}), "train --quick --device 0", status=3)
    assert "not enough free memory" in full["results"][0]["reason"]


@needs_simulator
def test_wrong_data_fails_training():
    report = measure(simulator({"fault": "wrong_result", "fault_in": "gemm"}), f"{ON_CARD} --precision fp16", status=1)
    assert finding(report, "wrong_result")["device"] == "gpu0"


@needs_simulator
def test_what_is_lacking_is_skipped():
    assert "cudnn_missing" in codes(measure(simulator({}, cudnn=False), ON_CARD, status=3))
    old = measure(simulator({"model": "RTX 2080 Ti"}), f"{ON_CARD} --precision bf16", status=3)
    assert "no bf16" in old["results"][0]["reason"]


def test_the_pipeline_reads_a_folder_and_skips_broken_files():
    photo = (FIXTURES / "photo.jpg").read_bytes()
    Path("own/deep").mkdir(parents=True)
    files = {"a.jpg": photo, "deep/b.JPEG": photo, "cut.jpg": photo[:-200], "text.jpg": b"no", "empty.jpg": b""}
    for name, content in (files | {"labels.txt": b"1", "._a.jpg": b"?"}).items():
        Path("own", name).write_bytes(content)
    report = measure(GPUBENCH, "pipeline --quick --device cpu --images own --step-ms 20 --batch 4 --workers 1,2")
    assert finding(report, "images_broken")["message"].startswith("3 of the 5")
    assert all(row["verified"] and row["details"]["files"] == 2 for row in report["results"])
    assert {row["params"]["workers"] for row in results(report, benchmark="loader")} == {1, 2}
    decoded = results(report, benchmark="pipeline", preprocessing="on_the_fly")
    assert decoded
    for row in decoded:
        details = row["details"]
        assert details["wait_share"] == pytest.approx(max(1 - row["value"] / 200, 0), abs=0.01)
        assert details["disk_rate_needed"] == pytest.approx(200 * len(photo), rel=0.001)
        assert details["cores_needed"] == pytest.approx(200 * details["core_s_per_item"], rel=0.001)
    assert Path("own/a.jpg").read_bytes() == photo
    for name in ("a.jpg", "deep"):
        shutil.move(Path("own", name), name)
    assert (
        "no .jpg" in measure(GPUBENCH, "pipeline --quick --device cpu --images own", status=3)["results"][0]["reason"]
    )


@pytest.mark.slow
@needs_simulator
def test_the_pipeline_ends_in_a_step_on_the_card():
    report = measure(simulator({"pcie_gen": 1, "pcie_width": 1}), "pipeline --quick --batch 8 --workers 1")
    rows = results(report, benchmark="pipeline", device="gpu0", model="resnet50", verified=True)
    assert len({(r["params"]["method"], r["params"]["host_memory"], r["params"]["preprocessing"]) for r in rows}) == 8
    # A batch takes 24 ms over that link, about as long as the step.
    assert all(r["details"]["copy_wait_share"] > 0 for r in rows if r["params"]["method"] == "blocking")


@pytest.mark.parametrize(
    "arguments",
    [
        "train --model vgg",
        "train --precision int8",
        "train --batch 0",
        "pipeline --images nowhere",
        "pipeline --step-ms fast",
    ],
)
def test_bad_flags_are_named(arguments):
    assert arguments.split()[1] in refusal(GPUBENCH, *arguments.split())


def trained(rate, precision="fp16", **more):
    return result("train", rate, "items/s", model="resnet50", precision=precision, batch=64, **more)


def test_the_view_puts_the_training_ratio_beside_gemm():
    report = machine(card(gemm(33, "fp32"), trained(180, "fp32"), trained(360)))
    report["results"] += [gemm(1, "fp32", device="cpu"), trained(10, "fp32", device="cpu")]
    text = " ".join(run(GPUBENCH, "show", write("report.json", report)).stdout.split())
    assert "mixed precision runs at 2x fp32; in fp32 it trains at 18x the CPU, where GEMM shows 33x" in text


def test_the_planner_takes_the_measured_step_and_loader():
    report = machine(card(gemm(165), memory(920), trained(777)))
    estimate = ["estimate", "--from", write("report.json", report), "--batch", "64"]
    assert plan(*estimate)["workload"]["throughput"] == pytest.approx(777)
    assert 777 < plan(*estimate, "--gpus", "2")["workload"]["throughput"] < 2 * 777
    loader = result("loader", 100, "items/s", device="cpu", preprocessing="on_the_fly", images="own")
    report["results"].append(loader | {"details": {"core_s_per_item": 0.02, "bytes_per_item": 2e6}})
    write("report.json", report)
    assert plan(*estimate, "--cores", "4")["workload"]["throughput"] == pytest.approx(4 / 0.02)
    assert plan(*estimate, "--disk", "100MB/s")["workload"]["throughput"] == pytest.approx(50)
    assert plan("--from", "report.json", "--batch", "64")["cpu"]["minimum_cores"] == 16
