"""What `check` says of what it does not know, and the list that it gives back."""

import json

import pytest
from lists import LISTS, checked, parts
from programs import FIXTURES, GPUPLAN, codes, plan, refusal, run, write

UNKNOWN_CPU = "GPU: RTX 4090\nCPU: Acme Z1\nPSU: {} W ATX 3.0\n"


def test_a_cpu_of_unknown_draw_counts_at_a_stated_high_estimate():
    made = checked(UNKNOWN_CPU.format(650))
    assert (made["power"]["load_w"], made["power"]["assumed_w"]) == (900, 350) and "PSU size" in made["unchecked"]
    assert "350 W is a high estimate" in " ".join(run(GPUPLAN, "check", "list.txt").stdout.split())
    assert checked("CPU: Ryzen 9 9990X\n")["power"]["assumed_w"] == 253, "a desktop socket takes less"


def test_an_overload_that_rests_on_the_estimate_is_a_warning():
    assert "psu_undersized" in codes(checked(UNKNOWN_CPU.format(650)), "warning")
    assert "psu_undersized" in codes(checked(UNKNOWN_CPU.format(500)), "error")
    assert "psu_undersized" not in codes(checked(UNKNOWN_CPU.format(1000)))


@pytest.mark.parametrize("view", ["text", "markdown", "html"])
def test_a_build_with_open_rules_is_not_called_feasible(view):
    made = checked("2x RTX 3090 FE\nRyzen 9 7950X\nMotherboard: Acme B650\nCase: Acme Box\nPSU: 1500W\n")
    assert made["feasible"] and {"card slots", "card length", "PCIe lanes"} <= set(made["unchecked"])
    assert made["needed_facts"]["card length"] == ["the case's room for a card"]
    shown = " ".join(run(GPUPLAN, "check", "list.txt", "--format", view).stdout.replace("&#39;", "'").split())
    assert "NOT FULLY CHECKED" in shown and "FEASIBLE" not in shown
    assert f"{len(made['unchecked'])} of 19 rules could not be checked" in shown and "room for a card" in shown


def test_a_build_that_every_rule_passes_is_feasible():
    made = plan("--gpus", "1")
    assert made["unchecked"] == [] and "  FEASIBLE" in run(GPUPLAN, "check", write("plan.json", made)).stdout


def test_the_name_of_an_unlisted_mini_itx_board_shows_its_one_slot():
    assert "slots_insufficient" in codes(checked("2x RTX 3060\nMotherboard: Acme Z1 Mini ITX\n"), "error")


def test_eight_cards_fit_seven_slots_only_with_bifurcation():
    rig = "8x RTX 3090\nASRock Rack ROMED8-2T\nmining frame\n8x PCIe riser\n"
    assert "slots_insufficient" in codes(checked(rig), "error")
    made = checked(rig + "x8x8 bifurcation card\n")
    assert "slots_insufficient" not in codes(made) and made["cpu"]["lanes_per_gpu"] == 8
    assert "slots_insufficient" in codes(
        checked(rig.replace("ASRock Rack ROMED8-2T", "H11SSL-i") + "2x bifurcation card\n")
    )


def facts_of(made):
    kept = [{key: value for key, value in part.items() if key != "reason"} for part in made["build"]["parts"]]
    return kept, made["rules"], made["power"]


def given_back(source, *flags, status=0):
    return write("back.txt", run(GPUPLAN, "check", source, *flags, status=status).stdout)


@pytest.mark.parametrize("flags", [["--parts-list"], ["--format", "markdown"]])
def test_the_markdown_list_reads_back(flags):
    made = checked(LISTS / "forum.txt")
    back = given_back(LISTS / "forum.txt", *flags)
    again = plan("check", back)
    assert (again["rules"], again["power"], again["build"]["total_price"]) == (made["rules"], made["power"], 3340)
    with open(back, encoding="utf-8") as file:
        assert file.read().count("| **Video Card** | RTX 3090 Founders Edition (used) | $700.00 |") == 2


def test_the_csv_list_reads_back_with_every_fact():
    slots = [{"position": 1, "lanes": 16}, {"position": 4, "lanes": 4}]
    described = [
        {"kind": "gpu", "name": "RTX 3090", "count": 2, "cooler": "blower", "slots": 2, "power_cap_w": 280},
        {"kind": "motherboard", "name": "=Acme, Inc.", "pcie_slots": slots, "socket": "AM5", "unit_price": 99.5},
        {"kind": "psu", "watts": 1200, "atx": 3, "efficiency": 0.92},
        {"kind": "case", "name": "Fractal North", "owned": True},
        {"kind": "other", "name": "Shipping", "unit_price": 20},
    ]
    made = plan("check", write("build.json", {"parts": described, "circuit": "230v16a", "free_slots_between": 1}))
    assert facts_of(plan("check", given_back("build.json", "--parts-list", "--format", "csv"))) == facts_of(made)


def test_remedies_are_applied_only_when_asked():
    source = FIXTURES / "parts-list-1.csv"
    assert "power_cap_w" not in parts(checked(source), "gpu")[0]
    mended = checked(source, "--apply-remedies")
    cap = parts(mended, "gpu")[0]["power_cap_w"]
    assert mended["feasible"] and any(f"-pl {cap:.0f}" in change for change in mended["changes"])
    for flags in (["--parts-list"], ["--format", "csv"]):
        again = plan("check", given_back(source, "--apply-remedies", *flags))
        assert again["power"] == mended["power"]


def test_remedies_replace_as_few_parts_as_they_can():
    given, mended = checked(LISTS / "retail-names.csv"), checked(LISTS / "retail-names.csv", "--apply-remedies")
    new = [part for part in mended["build"]["parts"] if part not in given["build"]["parts"]]
    assert mended["feasible"] and [part["kind"] for part in new] == ["motherboard", "psu"]


def test_remedies_keep_the_cpu_and_the_size_of_the_ram():
    mended = checked("2x RTX 4090\ni9 13900k\n64GB DDR5\n1200W PSU\n", "--apply-remedies", "--circuit", "230v16a")
    assert parts(mended, "cpu")[0]["name"] == "Intel Core i9-13900K" and mended["power"]["psu_w"] > 1200
    mended = checked("RTX 3060\nRyzen 5 7600\nB650 Eagle AX\n2x32GB DDR4\n", "--apply-remedies")
    assert [(ram["ram_type"], ram["gb"] * ram["count"]) for ram in parts(mended, "ram")] == [("DDR5", 64)]


def test_remedies_leave_a_sound_list_and_say_what_they_cannot_mend():
    sound = checked(LISTS / "forum.txt", "--apply-remedies")
    assert sound["changes"] == [] and sound["build"] == checked(LISTS / "forum.txt")["build"]
    assert not checked("H100 SXM5\nPSU: 2000W\n", "--apply-remedies")["feasible"]


def test_the_list_alone_comes_with_its_verdict_and_is_never_json():
    done = run(GPUPLAN, "check", FIXTURES / "parts-list-1.csv", "--parts-list", status=1)
    assert "NOT FEASIBLE" in done.stderr and "NOT FEASIBLE" not in done.stdout
    assert "--parts-list" in refusal(GPUPLAN, "--parts-list", "--format", "json")


@pytest.mark.parametrize("cards", [1, 2, 4, 8])
def test_each_number_of_cards_has_several_platforms_and_a_used_one(cards):
    boards = json.loads(run(GPUPLAN, "catalog", "list", "--kind", "motherboard", "--format", "json").stdout)["parts"]
    request = ["--gpus", str(cards), "--gpu", "3070", "--used", "--open-frame", "--circuit", "2x230v16a"]
    sound = {}
    for board in boards:
        if board["socket"] in sound or len(board["pcie_slots"]) + board.get("bifurcation", 0) < cards:
            continue
        made = plan(*request, "--motherboard", board["name"])
        assert not any(part.get("unverified") or part["unit_price"] is None for part in made["build"]["parts"])
        if "warn" not in made["rules"].values():
            sound[board["socket"]] = parts(made, "cpu")[0].get("used", False)
    assert len(sound) >= 3 and any(sound.values())
    assert cards > 2 or {"AM4", "AM5"} <= sound.keys()
