"""The Python modules, as installed from the wheel."""

import json
import re
import sys

import pytest
from made_reports import card, gemm, healthy, machine, memory
from programs import FIXTURES, GPUBENCH, GPUPLAN, ON_DISK, results, run, valid, write


@pytest.fixture
def modules(environment, monkeypatch):
    (packages,) = environment.glob("lib/python*/site-packages")
    monkeypatch.syspath_prepend(packages)
    import gpubench
    import gpuplan

    return gpubench, gpuplan


@pytest.fixture
def gpubench(modules):
    return modules[0]


@pytest.fixture
def gpuplan(modules):
    return modules[1]


def test_keywords_are_the_commands_flags(gpuplan):
    extras = ["Monitor=300", "A desk; rm -rf x=90"]
    plan = gpuplan.plan(model="qwen3-8b", tokens_per_second=30, used=True, offload=False, budget=None, extra=extras)
    words = ["--model", "qwen3-8b", "--tokens-per-second", "30", "--used", "--extra", extras[0], "--extra", extras[1]]
    assert plan["build"] == json.loads(run(GPUPLAN, *words, "--format", "json").stdout)["build"]
    assert gpuplan.check(plan)["build"]["total_price"] == plan["build"]["total_price"]


def test_false_turns_off_every_flag_that_takes_on_or_off(gpubench, gpuplan):
    helps = run(GPUPLAN, "--generate", "help").stdout + run(GPUBENCH, "--generate", "help").stdout
    assert set(re.findall(r"(--[a-z-]+) on\|off", helps)) == set(gpubench._calls.ON_OFF_FLAGS)
    work = {"gpu": 4090, "model": "llama-3-8b", "task": "qlora", "context": "4k"}
    assert gpuplan.estimate(**work, checkpointing=True)["workload"]["fits"]
    assert not gpuplan.estimate(**work, checkpointing=False, flash_attention=False)["workload"]["fits"]


def test_each_command_of_the_planner(gpuplan):
    assert gpuplan.estimate(gpu=4090, model=FIXTURES / "qwen3.5-9b-config.json")["workload"]["fits"]
    assert gpuplan.models(from_=machine(healthy()))["models"]
    assert gpuplan.rank(model="gpt-oss-20b")["ranking"]
    assert gpuplan.breakeven(price=2400, cloud_per_hour=1)["cost"]["break_even_days"] == pytest.approx(100)


def test_a_measurement_is_a_report_that_can_be_checked(gpubench):
    report = gpubench.measure("gemm", quick=True, device="cpu", shape=256, dtype="fp32", dir=ON_DISK)
    assert results(valid(json.dumps(report), "report"), verified=True)
    assert gpubench.check(report)["verdict"] in ("pass", "warn")


def test_a_fault_is_a_result(gpubench, gpuplan):
    good, slow = machine(healthy()), machine(card(gemm(80), memory(900)))
    assert gpubench.check(good, expect="2x 4090")["verdict"] == "fail"
    assert "slower" in json.dumps(gpubench.compare(write("-before.json", good), slow)["rows"])
    assert gpuplan.plan(budget=100)["feasible"] is False


def test_bad_input_raises_with_the_programs_message(gpubench, gpuplan):
    with pytest.raises(gpuplan.InputError, match="--budget.*lots") as raised:
        gpuplan.plan(budget="lots")
    assert raised.value.status == 2
    with pytest.raises(ValueError, match="absent.json"):
        gpubench.check("absent.json")
    with pytest.raises(TypeError, match="dict"):
        gpuplan.plan(output="plan.json")
    with pytest.raises(TypeError, match="not a list"):
        gpubench.compare(["before.json", "after.json"])


def test_a_type_checker_sees_the_types(environment):
    write("user.py", "import gpuplan\nprice: int = gpuplan.plan(gpus=4)\n")
    mypy = [sys.executable, "-m", "mypy", "--python-executable", environment / "bin/python", "user.py"]
    assert '"dict[str, Any]", variable has type "int"' in run(*mypy, status=1).stdout
