"""What a machine draws and costs: tokens, regions and clusters."""

import re

import pytest
from programs import GPUPLAN, codes, finding, plan, run, write

CHAT = ("--gpu", "3090", "--gpus", 2, "--used", "--model", "llama-3-70b", "--precision", "q4_k_m")


def test_two_3090s_generating_draw_about_what_was_measured():
    power = plan(*CHAT)["power"]
    assert power["typical_w"] == pytest.approx(760, rel=0.15)
    assert power["load_w"] > 2 * 350 and power["psu_w"] >= power["load_w"]


def test_electricity_follows_the_workload():
    generating, training = plan(*CHAT, "--utilization", "100%"), plan("--gpu", "3090", "--gpus", 2, "--used")
    assert generating["power"]["typical_w"] < training["power"]["typical_w"] <= training["power"]["wall_w"]
    kwh = generating["power"]["typical_w"] * 24 * 365 / 1000
    assert generating["cost"]["energy_kwh_per_year"] == pytest.approx(kwh, rel=1e-4)
    assert plan(*CHAT, "--watts", 500)["power"]["typical_w"] == 500


def test_a_million_tokens_owned_rented_and_by_api():
    document = plan(*CHAT, "--utilization", "25%", "--years", 2, "--api-price", 0.4)
    cost = document["cost"]
    millions = document["workload"]["throughput"] * 2 * 365 * 86400 * 0.25 / 1e6
    assert cost["per_million_tokens"] == pytest.approx(cost["total_cost"] / millions, rel=1e-4)
    assert cost["per_million_tokens_rented"] == pytest.approx(cost["rent_total_cost"] / millions, rel=1e-4)
    assert cost["per_million_tokens_api"] == 0.4
    assert "$0.40 by API" in run(GPUPLAN, *CHAT, "--api-price", 0.4).stdout


def test_what_is_unknown_has_no_cost_for_its_tokens():
    assert plan(*CHAT)["cost"]["per_million_tokens_api"] is None
    assert plan()["cost"]["per_million_tokens"] is None
    assert plan(*CHAT, "--utilization", 0)["cost"]["per_million_tokens"] is None
    unpriced = write("build.json", {"parts": [{"kind": "gpu", "name": "RTX 4090"}, {"kind": "psu", "watts": 1000}]})
    assert plan("check", unpriced, "--model", "llama-3-8b")["cost"]["per_million_tokens"] is None


@pytest.mark.parametrize(("region", "currency", "sign", "vat"), [("DE", "EUR", "€", 0.19), ("GB", "GBP", "£", 0.2)])
def test_a_region_shows_its_currency_and_vat_in_the_text_alone(region, currency, sign, vat):
    document = plan("--region", region)
    assert document["build"]["currency"] == document["cost"]["currency"] == "USD"
    assert document["cost"]["owning"]["tax"] == 0
    before_tax = plan("--region", region, "--currency", currency)["build"]["total_price"]
    local = document["local_price"]
    assert local == {"currency": currency, "vat": vat, "total_price": pytest.approx(before_tax * (1 + vat), abs=0.2)}
    for command in ((), ("--details",), ("rank", "--model", "resnet50")):
        text = " ".join(run(GPUPLAN, *command, "--region", region).stdout.split())
        assert sign in text and f"{vat:.0%} VAT" in text and "US shops" in text
    assert f"{sign}{local['total_price']:,.0f} with VAT" in run(GPUPLAN, "--region", region).stdout


def test_the_users_currency_and_tax_win():
    document = plan("--region", "DE", "--currency", "USD", "--tax", "7%")
    expected = {"currency": "USD", "vat": 0.07, "total_price": pytest.approx(document["build"]["total_price"] * 1.07)}
    assert document["local_price"] == expected


def test_an_unknown_rate_of_vat_is_not_zero():
    assert plan("--region", "BR")["local_price"]["vat"] is None
    assert "without tax" in run(GPUPLAN, "--region", "BR").stdout
    assert "local_price" not in plan("--region", "US-CA")


def test_the_users_own_prices_get_no_vat():
    parts = write("parts.csv", "kind,name,count,price\ngpu,RTX 4090,1,€1800\npsu,1000 W,1,€200\n")
    assert plan("check", parts, "--region", "DE")["local_price"]["total_price"] == 2000


def test_the_budget_covers_all_machines_and_the_network():
    cluster = ("--gpus", 2, "--nodes", 4)
    over = plan(*cluster, "--budget", 8000, status=1)
    (own,) = [row for row in over["cluster"]["layouts"] if row["nodes"] == 4]
    total = 4 * over["build"]["total_price"] + own["network_price"]
    error = finding(over, "over_budget")
    assert f"${total:,.0f}, which is ${total - 8000:,.0f} over" in error["message"]
    advised = int(re.search(r"--budget (\d+)", error["remedy"])[1])
    assert total <= advised < total + 1
    assert plan(*cluster, "--budget", advised)["feasible"]
    assert "over_budget" in codes(plan(*cluster, "--budget", advised - 1, status=1))
    assert "over_budget" in codes(plan(*cluster, "--budget", 100, status=1))


def test_layouts_over_the_budget_are_marked():
    request = ("--gpus", 2, "--nodes", 4, "--budget", 20000)
    document = plan(*request)
    layouts = document["cluster"]["layouts"]
    assert [row["over_budget"] for row in layouts] == [row["total_price"] > 20000 for row in layouts]
    assert run(GPUPLAN, *request).stdout.count("over the budget") == sum(row["over_budget"] for row in layouts) > 0
    next_step = re.search(r"--budget (\d+)", finding(document, "faster_over_budget")["remedy"])[1]
    assert plan(*request[:-1], next_step)["workload"]["throughput"] > document["workload"]["throughput"]
