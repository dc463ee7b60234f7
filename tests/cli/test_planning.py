"""gpuplan: designing, upgrading, checking and breaking even."""

import json
from pathlib import Path

import pytest
from programs import FIXTURES, GPUPLAN, codes, plan, refusal, run, write

MINIMAL = FIXTURES / "report-1-minimal.json"


def part(document, kind):
    return next(item for item in document["build"]["parts"] if item["kind"] == kind)


def lead(document):
    return document["findings"][0]


def report(name="report.json", speeds=(1.66e14,), **changes):
    saved = json.loads(MINIMAL.read_text()) | changes
    gpu, result = saved["machine"]["gpus"][0], saved["results"][0]
    saved["machine"]["gpus"] = [gpu | {"id": f"gpu{i}"} for i in range(len(speeds))]
    saved["machine"] |= {
        "cpu": {"name": "AMD Ryzen 9 7900X 12-Core Processor", "cores": 12},
        "memory_bytes": 66 * 10**9,
    }
    saved["results"] = [result | {"device": f"gpu{i}", "value": v, "samples": [v]} for i, v in enumerate(speeds)]
    return write(name, saved)


def test_four_gpus_give_a_whole_build_that_passes_check():
    made = plan("--gpus", "4", "--region", "DE", "--currency", "EUR", "--utilization", "80%")
    parts = made["build"]["parts"]
    assert {item["kind"] for item in parts} >= {"gpu", "cpu", "motherboard", "ram", "storage", "psu", "cooler", "case"}
    assert made["build"]["total_price"] == pytest.approx(sum(item["unit_price"] * item["count"] for item in parts))
    assert made["power"]["circuit_limit_w"] == 3680 and made["power"]["psu_w"] >= made["power"]["rule_of_thumb_w"]
    assert any("1 USD = 0.8957 EUR" in line for line in made["assumptions"])
    again = plan("check", write("plan.json", made))
    assert all(again[key] == made[key] for key in ("build", "power", "memory", "cooling", "workload", "cost"))


def test_the_alternatives_are_what_they_say():
    made = plan("--gpus", "2")
    by_kind = {other["kind"]: other for other in made["alternatives"]}
    assert by_kind["cheaper"]["build"]["total_price"] < made["build"]["total_price"]
    assert by_kind["faster"]["throughput"] > made["workload"]["throughput"]


def test_a_tight_budget_names_the_next_step():
    cheapest = plan("--budget", "1", status=1)["build"]["total_price"]
    made = plan("--budget", int(cheapest) + 1)
    assert made["alternatives"] == [] and "faster_over_budget" in codes(made)


def test_the_text_shows_its_arithmetic():
    words = ["--gpus", "4", "--utilization", "90%"]
    made, text = plan(*words), " ".join(run(GPUPLAN, *words, "--details").stdout.split())
    assert f"= {made['power']['load_w']:,.0f} W PSU {made['power']['load_w']:,.0f} W x 1.1" in text
    assert f"= {made['cost']['break_even_days']:,.2f}".rstrip("0") in text
    assert "builders' experience" in text and "card 4" in text


def test_a_plan_as_csv_checks_the_same():
    made = plan("--gpus", "4", "--gpu", "3090")
    run(GPUPLAN, "--gpus", "4", "--gpu", "3090", "--output", "parts.csv")
    again = plan("check", "parts.csv")
    assert (again["power"], again["build"]["total_price"]) == (made["power"], made["build"]["total_price"])


def test_four_3090s_are_capped_on_120_volts_and_not_on_230():
    capped = plan("--gpus", "4", "--gpu", "3090")
    assert (
        capped["power"]["wall_w"] <= 1440 and part(capped, "gpu")["power_cap_w"] == capped["power"]["gpu_power_cap_w"]
    )
    assert f"nvidia-smi -pl {capped['power']['gpu_power_cap_w']:.0f}" in json.dumps(capped["findings"])
    assert capped["cooling"]["risk"] != "high"
    assert plan("--gpus", "4", "--gpu", "3090", "--circuit", "230V 16A")["power"]["gpu_power_cap_w"] is None
    plan("--gpus", "4", "--gpu", "3090", "--strict", status=1)


def test_wishes_are_honoured():
    made = plan(
        "--gpus",
        "2",
        "--used",
        "--use",
        "research",
        "--budget",
        "5k",
        "--case",
        "Meshify 2 XL",
        "--extra",
        "Monitor=$300",
        "--bulk",
        "0",
    )
    assert made["build"]["total_price"] <= 5000 and part(made, "gpu")["gb"] >= 24 and part(made, "gpu")["used"]
    assert (part(made, "case")["name"], part(made, "other")["unit_price"]) == ("Fractal Design Meshify 2 XL", 300)
    assert [item["medium"] for item in made["build"]["parts"] if item["kind"] == "storage"] == ["ssd"]


def test_thick_cards_go_on_an_open_frame():
    made = plan("--gpus", "4", "--gpu", "Zotac RTX 4090 Trinity", "--circuit", "240v20a")
    assert part(made, "case")["style"] == "open-frame" and part(made, "other")["count"] == 4


def test_room_for_later_cards_is_real():
    made = plan("--gpus", "1", "--room-for", "3", "--gpu", "RTX PRO 5000")
    assert part(made, "gpu")["count"] == 1
    part(made, "gpu")["count"] = 4
    made["build"]["free_slots_between"] = 0
    assert codes(plan("check", write("later.json", made), "--circuit", "120v20a"), "error") == set()


def test_owned_parts_are_kept_and_cost_nothing():
    owned = write("own.csv", "kind,name,count\ngpu,Gigabyte RTX 3090 Turbo,1\ncase,Define 7 XL,1\n")
    made = plan("--gpus", "2", "--own", owned)
    bought = [item for item in made["build"]["parts"] if not item.get("owned")]
    assert made["build"]["total_price"] == pytest.approx(sum(item["unit_price"] * item["count"] for item in bought))
    assert [(item["chip"], item["count"]) for item in bought if item["kind"] in ("gpu", "case")] == [
        ("GeForce RTX 3090", 1)
    ]


@pytest.mark.parametrize(
    ("arguments", "code", "flag"),
    [
        ("--gpus 4 --budget 1000", "over_budget", "--budget"),
        ("--gpus 4 --gpu 5090", "circuit_overload", "--circuit"),
        ("--gpus 2 --min-vram 200G", "vram_insufficient", "--min-vram"),
    ],
)
def test_the_change_that_an_infeasible_plan_names_lifts_it(arguments, code, flag):
    finding = lead(plan(*arguments.split(), status=1))
    assert finding["code"] == code
    value = finding["remedy"].partition(flag)[2].replace("to ", "").split()[0].rstrip(".,")
    words = arguments.split()
    if flag in words:
        del words[words.index(flag) :]
    assert plan(*words, flag, value)["feasible"]
    if flag == "--budget":
        plan(*words, flag, int(value) - 2, status=1)


def test_a_pinned_part_that_cannot_work_is_named():
    made = plan("--gpus", "4", "--motherboard", "B650 EAGLE", status=1)
    assert "factor is the motherboard" in lead(made)["message"] and "slots_insufficient" in codes(made)


def test_quotes_override_prices_and_steer_the_search():
    quotes = write("quotes.csv", "name,price\nRTX 4090,500\nRyzen 5 5600,99\n")
    made = plan("--gpus", "1", "--prices", quotes)
    assert (part(made, "gpu")["chip"], part(made, "gpu")["unit_price"], part(made, "cpu")["unit_price"]) == (
        "GeForce RTX 4090",
        500,
        99,
    )
    assert "price_stale" in codes(plan("--gpu", "4090"), "warning") - codes(made, "warning")


def test_a_report_fixes_the_model_and_brings_its_rates():
    healthy = plan("--gpus", "2", "--from", report())
    assert part(healthy, "gpu")["chip"] == "GeForce RTX 4090" and healthy["workload"]["basis"] == "measured"
    assert healthy["workload"]["gemm"] == {"value": 1.66e14, "unit": "FLOP/s", "basis": "measured"}
    assert healthy["workload"]["memory"]["basis"] == "modelled"
    one_slow = plan("--from", report(speeds=(1.66e14, 0.5e14)))
    assert (
        part(one_slow, "gpu")["count"] == 2
        and one_slow["workload"]["throughput"] < 0.9 * healthy["workload"]["throughput"]
    )
    assert plan("--gpus", "2", "--gpu", "4090")["workload"]["basis"] == "modelled"
    assert "no GeForce RTX 3090" in refusal(GPUPLAN, "--gpu", "3090", "--from", "report.json")


def test_a_simulated_or_gpu_less_report_adds_a_warning():
    assert "simulated_report" in codes(plan("--from", report(simulated=True)), "warning")
    assert "SIMULATED" in run(GPUPLAN, "--from", "report.json").stdout
    made = plan("--gpus", "4", "--from", FIXTURES / "report-1-cpu-only.json")
    assert "report_without_gpu" in codes(made, "warning") and made["workload"]["basis"] == "modelled"


def test_an_upgrade_asks_for_what_software_cannot_see():
    made = plan("--from", report(), "--add-gpus", "1")
    (asking,) = [item for item in made["findings"] if item["code"] == "parts_unseen"]
    assert "--psu" in asking["remedy"] and "--case" in asking["remedy"]
    assert made["build"]["total_price"] == made["build"]["parts"][1]["unit_price"]


def test_an_upgrade_replaces_only_what_it_must():
    machine = ["--from", report(), "--add-gpus", "1", "--motherboard", "ProArt X870E", "--case", "Lancool 216"]
    (change,) = plan(*machine, "--psu", "850W")["changes"]
    assert change.startswith("Replace the PSU") and "850 W" in change
    assert plan(*machine, "--psu", "PX-1600")["changes"] == []


def test_an_upgrade_to_a_new_platform_brings_its_ram_and_cooler():
    slim = Path(report(speeds=(1e14, 1e14))).read_text().replace("GeForce RTX 4090", "RTX A5000")
    made = plan(
        "--from", write("slim.json", slim), "--add-gpus", "2", "--motherboard", "B650 EAGLE", "--circuit", "240v20a"
    )
    bought = {item["kind"] for item in made["build"]["parts"] if not item.get("owned")}
    assert bought == {"gpu", "cpu", "motherboard", "ram", "cooler"} and len(made["changes"]) == 4


@pytest.mark.parametrize("name", ["plan-1.json", "build-1.json", "parts-list-1.csv"])
def test_saved_builds_of_every_version_open_whole(name):
    checked = plan("check", FIXTURES / name, status=0 if name == "plan-1.json" else 1)
    if name == "plan-1.json":
        assert checked["build"] == json.loads((FIXTURES / name).read_text())["build"]
    else:
        assert (checked["power"]["load_w"], checked["power"]["psu_w"]) == (1665, 1600)
        assert codes(checked, "error") == {"circuit_overload", "psu_undersized"}


def test_break_even_works_on_the_numbers_given():
    cost = plan("breakeven", "--price", "740", "--cloud-per-day", "25")["cost"]
    assert (cost["break_even_days"], cost["verdict"], cost["energy_kwh_per_year"]) == (29.6, "buy", 0)
    running = ["--price", "$2,200", "--watts", "450", "--utilization", "15%", "--electricity", "0,12"]
    cost = plan("breakeven", *running, "--cloud-per-hour", "2.14")["cost"]
    assert (round(cost["break_even_days"], 2), cost["energy_kwh_per_year"]) == (292.96, 591.3)
    cost = plan("breakeven", *running, "--cloud-per-hour", "0.054")["cost"]
    assert (cost["break_even_days"], cost["verdict"]) == (None, "rent")


def test_an_unknown_price_leaves_the_verdict_unknown():
    checked = plan(
        "check", write("b.json", {"parts": [{"kind": "gpu", "name": "4090"}, {"kind": "psu", "watts": 850}]})
    )
    assert (checked["build"]["total_price"], checked["cost"]["verdict"]) == (None, None)


def test_data_files_can_be_overridden(monkeypatch):
    Path("data").mkdir()
    offer = {"provider": "ours", "gpu": "L4", "usd_per_gpu_hour": 0.001}
    write("data/cloud.json", {"schema": "gpuplan-cloud/1", "offers": [offer]})
    monkeypatch.setenv("GPUBENCH_DATA_DIR", "data")
    assert plan("--gpus", "1")["cost"]["cloud"]["provider"] == "ours"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("--gpus 0", "1 to 8"),
        ("--gpus 2.5", "--gpus"),
        ("--gpus 4 --gpus 2", "twice"),
        ("--gpus 6 --room-for 3", "limit of 8"),
        ("--gpu a100", "A100 SXM4 80 GB"),
        ("--gpu 4099", "RTX 4090"),
        ("--cpu 9999X", "--cpu"),
        ("--region XX", "US-CA"),
        ("--circuit 120", "120v15a"),
        ("--currency XYZ", "EUR"),
        ("--budget -5", "--budget"),
        ("--budget 5.000", "5 or 5000"),
        ("--utilization 150%", "--utilization"),
        ("--extra Monitor", "NAME=PRICE"),
        ("--add-gpus 1", "--from"),
        ("--from missing.json", "missing.json"),
        ("--gpus 2 check b.json", "before the command"),
        ("check", "BUILD"),
        ("breakeven --price 1", "--cloud-per-hour"),
        ("breakeven --price nan --cloud-per-day 1", "--price"),
        ("catalog", "--help"),
    ],
)
def test_bad_usage_is_refused_in_one_line(arguments, named):
    assert named in refusal(GPUPLAN, *arguments.split())


@pytest.mark.parametrize("command", ["", "check", "estimate", "breakeven", "catalog", "catalog list", "catalog import"])
def test_every_command_has_help_with_examples(command):
    assert "Examples:\n  gpuplan" in run(GPUPLAN, *command.split(), "--help").stdout
