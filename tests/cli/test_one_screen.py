"""The default text: the answer on one screen, with defaults told apart from facts."""

import shlex
from pathlib import Path

import pytest
from programs import GPUBENCH, GPUPLAN, plan, refusal, run, write


def assert_fits(text):
    lines = text.splitlines()
    assert len(lines) <= 45 and max(map(len, lines)) <= 100, text


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("", 0),
        ("--gpus 4", 0),
        ("--gpus 8 --region DE --budget 40000 --used", 0),
        ("--gpus 2 --nodes 12 --budget 90000", 0),
        ("--model llama-3-70b --users 64 --prompt 1k --ttft 9s --tokens-per-second 9 --region GB --api-price 1", 0),
        ("--model llama-3-8b --task qlora --tokens 2B --deadline 7d --region DE", 0),
        ("--model gpt-oss-120b --offload --kv-precision q8_0 --micro-batch 2048", 0),
        ("--model wan2.1-14b", 0),
        ("--model llama-3-70b --gpu 'M3 Ultra'", 0),
        ("--model deepseek-v3 --budget 3000", 1),
        ("--model llama-3-70b --tokens-per-second 900", 1),
        ("--gpus 8 --gpu 5090", 1),
        ("--budget 0 --nodes 1024", 1),
        ("estimate --gpu 4090 --model llama-3-8b --users 64 --context 8k", 1),
        ("estimate --gpu 4090 --model llama-3-70b --task train", 1),
        ("estimate --gpu 'RTX PRO 6000 Blackwell Max-Q' --gpus 2 --model qwen3-coder-30b-a3b --users 32", 0),
    ],
)
def test_it_fits(flags, status):
    assert_fits(run(GPUPLAN, *shlex.split(flags), status=status).stdout)


def test_a_plan_has_every_part_of_the_answer():
    document, text = plan("--gpus", 4), run(GPUPLAN, "--gpus", 4).stdout
    assert f"${document['build']['total_price']:,.0f}" in text.splitlines()[2]
    for expected in [part["name"] for part in document["build"]["parts"]] + [job["name"] for job in document["jobs"]]:
        assert expected in text
    assert f"{document['power']['typical_w']:,.0f} W" in text
    assert document["cost"]["verdict"].capitalize() in text
    assert text.count("\n  Or  ") == 2
    details = run(GPUPLAN, "--gpus", 4, "--details").stdout
    assert "by rule of thumb" in details and "by rule of thumb" not in text
    assert "**:**" not in run(GPUPLAN, "--gpus", 4, "--format", "markdown").stdout


def test_an_alternative_that_beats_the_plan_says_why_in_its_line():
    document = plan("--gpus", 4)
    better = [
        other
        for other in document["alternatives"]
        if other["price"] < document["build"]["total_price"]
        and other["throughput"] > document["workload"]["throughput"]
    ]
    assert better and all(other["drawbacks"] for other in better)
    lines = run(GPUPLAN, "--gpus", 4).stdout.splitlines()
    (line,) = [line for line in lines if f"${better[0]['price']:,.0f}" in line]
    assert "passed over: risers (--open-frame)" in line
    assert plan("--gpus", 4, "--open-frame")["build"]["total_price"] <= better[0]["price"]


def test_a_check_of_a_long_list_leads_with_its_verdict_and_counts_what_it_leaves_out():
    rows = "".join(f"other,Part {number} {'長' * 90},1,5\n" for number in range(60))
    parts = write("parts.csv", f"kind,name,count,price\ngpu,RTX 3090,4,800\npsu,850 W,1,100\n{rows}")
    text = run(GPUPLAN, "check", parts, status=1).stdout
    assert_fits(text)
    assert text.splitlines()[2].startswith("  NOT FEASIBLE") and "[psu_undersized]" in text
    assert "more (--details)" in text and "$3,600" in text
    assert "Part 59" in run(GPUPLAN, "check", parts, "--details", status=1).stdout


def test_a_wrapped_command_is_the_same_to_a_shell():
    server = ("estimate", "--gpu", "5090", "--gpus", 4, "--model", "llama-3-70b", "--precision", "fp8", "--users", 16)
    text = run(GPUPLAN, *server).stdout
    wrapped = text[text.index("vllm serve") :].split("\n\n")[0]
    assert "\\\n" in wrapped
    assert shlex.split(wrapped.replace("\\\n", "")) == shlex.split(plan(*server)["workload"]["command"])


def test_a_default_is_never_shown_as_given():
    machine = ("estimate", "--gpu", "4090", "--model", "llama-3-8b")
    assumed, given = plan(*machine), plan(*machine, "--precision", "bf16")
    assert "bf16 (default; --precision)" in assumed["assumptions"][0]
    assert "llama-3-8b (--model)" in assumed["assumptions"][0]
    assert "bf16 (--precision)" in given["assumptions"][0]
    assert "--precision bf16" in " ".join(run(GPUPLAN, *machine).stdout.split("Defaults taken:")[1].split())
    assert "--precision" not in run(GPUPLAN, *machine, "--precision", "bf16").stdout.split("Defaults taken:")[1]

    assert "(the default)" in run(GPUPLAN).stdout
    stated = run(GPUPLAN, "--model", "resnet50", "--utilization", "50%", "--circuit", "120v15a").stdout
    assert "default" not in stated


def test_the_common_jobs_agree_with_estimate_and_models():
    jobs = {job["kind"]: job for job in plan("--gpu", "5090", "--gpus", 1)["jobs"]}
    assert list(jobs) == ["largest_llm", "qlora", "images", "resnet"]
    for job in jobs.values():
        flags = ["--model", job["model"], "--task", job["task"], "--precision", job["precision"]]
        flags += ["--context", job["context"]] if job["context"] else []
        workload = plan("estimate", "--gpu", "5090", *flags)["workload"]
        assert job["fits"] and job["unit"] == workload["unit"]
        assert job["throughput"] == pytest.approx(workload["throughput"], rel=0.02)
    listed = plan("models", "--gpu", "5090")["models"]
    largest = next(row for row in listed if not (row["superseded"] or row["loses_quality"] or row["tight"]))
    assert (jobs["largest_llm"]["model"], jobs["largest_llm"]["precision"]) == (largest["model"], largest["precision"])


def test_a_job_that_cannot_run_has_no_speed():
    small = {job["kind"]: job for job in plan("--gpu", "RTX 5060", "--gpus", 1)["jobs"]}
    assert (small["qlora"]["fits"], small["qlora"]["throughput"]) == (False, None)
    mac = {job["kind"]: job for job in plan("--gpu", "M3 Ultra", "--model", "qwen3-8b")["jobs"]}
    assert mac["largest_llm"]["throughput"] > 0
    assert (mac["resnet"]["fits"], mac["resnet"]["throughput"]) == (None, None)


@pytest.mark.parametrize("name", ["x.pdf", "x.xlsx", "X.DOCX", "x.png"])
@pytest.mark.parametrize("command", [(GPUPLAN,), (GPUPLAN, "--format", "html"), (GPUBENCH, "list")])
def test_a_format_that_cannot_be_written_is_refused(command, name):
    message = refusal(*command, "--output", name)
    assert all(extension in message for extension in (".txt", ".json", ".md", ".csv", ".html"))
    assert not Path(name).exists()
