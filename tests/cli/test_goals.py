"""Plans from a goal: a speed for each user, a deadline, or a budget."""

import pytest
from programs import GPUPLAN, codes, finding, plan, refusal, run, write

SERVER = ("--model", "qwen3-32b", "--precision", "fp8", "--users", 16, "--prompt", "1k")
TUNING = ("--model", "llama-3-8b", "--task", "qlora")
DAY = 86400


def price(document):
    return document["build"]["total_price"]


def speed(document):
    return document["workload"]["throughput"]


def test_a_harder_target_is_met_and_costs_more():
    plans = {target: plan(*SERVER, "--tokens-per-second", target) for target in (10, 30, 45)}
    for target, document in plans.items():
        assert 1 / document["workload"]["tpot_s"] >= target
        assert document["workload"]["targets"]["met"] and document["optimize"] == "price"
    assert price(plans[10]) < price(plans[30]) < price(plans[45])


def test_no_other_choice_of_cards_meets_the_target_for_less():
    goal = (*SERVER, "--tokens-per-second", 30)
    cheapest = price(plan(*goal))
    for gpu, count in (("5090", 2), ("RTX PRO 6000 Blackwell", 1), ("5070 Ti", 4), ("5080", 4)):
        assert price(plan(*goal, "--gpu", gpu, "--gpus", count)) >= cheapest


def test_the_time_to_first_token_is_a_constraint():
    unlimited = plan(*SERVER, "--optimize", "price")
    limit = unlimited["workload"]["ttft_s"] / 2
    limited = plan(*SERVER, "--ttft", f"{limit:.3f}s")
    assert limited["workload"]["ttft_s"] <= limit + 1e-3
    assert price(limited) > price(unlimited)


def test_a_target_out_of_reach_gives_the_nearest_build():
    missed = plan(*SERVER, "--tokens-per-second", 5000, status=1)
    assert codes(missed, "error") == {"target_missed"}
    assert missed["workload"]["fits"] and missed["workload"]["targets"]["met"] is False
    assert missed["workload"]["tpot_s"] < plan(*SERVER)["workload"]["tpot_s"]


def test_a_target_beyond_the_budget_gives_the_nearest_build_within_it():
    missed = plan(*SERVER, "--tokens-per-second", 45, "--budget", 9000, status=1)
    assert codes(missed, "error") == {"target_missed"}
    assert price(missed) <= 9000
    assert "--budget" in finding(missed, "target_missed")["remedy"]


def test_the_other_engine_is_named_when_it_meets_the_target():
    goal = ("--model", "llama-3-70b", "--tokens-per-second", 15)
    assert "--stack vllm" in finding(plan(*goal, status=1), "target_missed")["remedy"]
    request = ("--model", "llama-3-70b", "--budget", 40000)
    (other,) = [other for other in plan(*request)["alternatives"] if other["kind"] == "other engine"]
    assert other["price"] == price(plan(*request, "--stack", "vllm"))


def test_a_way_to_fit_that_misses_the_target_says_what_it_reaches():
    document = plan("estimate", "--gpu", "3060", "--model", "llama-3-70b", "--tokens-per-second", 300, status=1)
    ways = document["workload"]["ways_to_fit"]
    assert ways and all("--tokens-per-second" in way["flags"] for way in ways)


def test_a_machine_that_is_owned_is_not_advised_to_be_bought():
    job = (*TUNING, "--tokens", "2B")
    cost = plan("--own", write("plan.json", plan(*job)), *job)["cost"]
    assert cost["job_verdict"] is None and cost["job_cost_electricity"] > 0


def test_a_target_holds_before_the_later_cards_are_bought():
    document = plan(*SERVER, "--tokens-per-second", 30, "--room-for", 2, "--circuit", "240v30a")
    assert 1 / document["workload"]["tpot_s"] >= 30


def test_estimate_and_check_judge_the_target():
    machine = ("estimate", "--gpu", "4090", "--model", "llama-3-8b")
    assert "target_missed" not in codes(plan(*machine, "--tokens-per-second", 20))
    assert codes(plan(*machine, "--tokens-per-second", 200, status=1), "error") == {"target_missed"}
    saved = write("plan.json", plan(*SERVER, "--tokens-per-second", 30))
    assert plan("check", saved)["workload"]["targets"]["tokens_per_second"] == 30
    assert codes(plan("check", saved, "--tokens-per-second", 300, status=1), "error") == {"target_missed"}


def test_a_target_on_cards_of_unknown_speed_is_no_pass():
    build = write("build.json", {"parts": [{"kind": "gpu", "name": "my prototype", "gb": 48, "watts": 300}]})
    document = plan("check", build, "--model", "llama-3-8b", "--tokens-per-second", 20)
    assert document["workload"]["targets"]["met"] is None
    assert "unknown" in codes(document, "warning")


def test_a_target_that_is_met_narrowly_says_so():
    machine = ("estimate", "--gpu", "4090", "--model", "llama-3-8b")
    reached = 1 / plan(*machine)["workload"]["tpot_s"]
    assert "target_close" in codes(plan(*machine, "--tokens-per-second", reached * 0.98))
    assert "target_close" not in codes(plan(*machine, "--tokens-per-second", reached * 0.5))


def test_a_slow_machine_is_warned_of_and_not_recommended():
    slow = ("--model", "llama-3-70b", "--gpus", 4, "--utilization", "100%", "--cloud-per-hour", 20)
    document = plan(*slow)
    assert document["workload"]["tpot_s"] > 0.1 and document["cost"]["verdict"] == "buy"
    assert "below_reading_speed" in codes(document, "warning")
    assert "Buy" not in run(GPUPLAN, *slow).stdout
    assert "below_reading_speed" not in codes(plan(*slow, "--tokens-per-second", 3))


def test_rank_lists_only_machines_that_meet_the_target():
    everything = plan("rank", *SERVER)["ranking"]
    fast = plan("rank", *SERVER, "--tokens-per-second", 30)["ranking"]
    assert min(row["user_throughput"] for row in everything) < 30 <= min(row["user_throughput"] for row in fast)
    assert codes(plan("rank", *SERVER, "--tokens-per-second", 5000, status=1)) == {"target_missed"}


def test_rentals_meet_the_target_too():
    workload = ("--model", "llama-3-8b", "--gpu", "5090")
    rentals = plan(*workload, "--tokens-per-second", 80)["cost"]["rentals"]
    usable = [rental for rental in rentals if not rental["ruled_out"]]
    assert usable and all(rental["throughput"] >= 80 for rental in usable)
    assert any(rental.get("throughput", 80) < 80 for rental in plan(*workload)["cost"]["rentals"])


def test_more_users_raise_throughput_and_latency_until_they_queue():
    server = ("estimate", "--gpu", "5090", "--model", "qwen3-8b", "--prompt", "1k")
    workload = plan(*server, "--users", 16)["workload"]
    curve = workload["load_curve"]
    for key in ("throughput", "tpot_s", "ttft_s"):
        values = [round(point[key], 9) for point in curve]
        assert values == sorted(values)
    (own,) = [point for point in curve if point["users"] == 16]
    assert (own["throughput"], own["ttft_s"], own["queue_s"]) == (workload["throughput"], workload["ttft_s"], 0)
    queued = [point for point in curve if point["queue_s"] > 0]
    assert queued[0]["throughput"] == pytest.approx(queued[1]["throughput"])
    assert queued[1]["ttft_s"] > 2 * queued[0]["ttft_s"]
    assert "users_queue" in codes(plan(*server, "--users", queued[1]["users"], status=1))
    page = run(GPUPLAN, *server, "--users", 16, "--format", "html").stdout
    assert "Latency against throughput" in page and page.count("<svg") >= 2


@pytest.mark.parametrize(("text", "tokens"), [("2B", 2e9), ("500m", 5e8), ("1.5 billion", 1.5e9), ("2,000,000", 2e6)])
def test_a_job_takes_its_tokens_over_the_throughput(text, tokens):
    workload = plan("estimate", "--gpu", "4090", *TUNING, "--tokens", text)["workload"]
    assert workload["job_s"] == pytest.approx(tokens / workload["throughput"])


def test_an_encoders_job_counts_tokens_and_all_machines():
    document = plan("--model", "bert-large", "--gpus", 2, "--nodes", 4, "--tokens", "1B")
    tokens_per_s = document["cluster"]["throughput"] * document["workload"]["context"]
    assert document["workload"]["job_s"] == pytest.approx(1e9 / tokens_per_s, rel=1e-4)


def test_a_job_costs_its_share_of_the_machine():
    document = plan(*TUNING, "--tokens", "2B", "--deadline", "1 week", "--electricity", 0.25, "--utilization", "40%")
    cost, hours = document["cost"], document["workload"]["job_s"] / 3600
    assert hours <= 7 * 24
    assert cost["job_cost_electricity"] == pytest.approx(document["power"]["typical_w"] / 1000 * hours * 0.25, rel=1e-3)
    assert cost["job_cost"] == pytest.approx(cost["total_cost"] * hours / (3 * 365 * 24 * 0.4), rel=1e-3)
    assert cost["job_cost_rented"] == pytest.approx(cost["cloud_per_hour"] * hours, rel=0.1)
    assert cost["job_cheapest_rental"]["job_cost"] <= cost["job_cost_rented"] < cost["job_cost_bought"]
    assert max(cost[key]["job_s"] for key in ("job_rental", "job_cheapest_rental")) <= 7 * DAY
    assert cost["job_verdict"] == "rent"


def test_a_deadline_that_only_the_cloud_meets():
    job = (*TUNING, "--tokens", "2B", "--deadline", "1d", "--budget", 5000)
    document = plan(*job, status=1)
    assert codes(document, "error") == {"target_missed"}
    assert document["cost"]["job_cheapest_rental"]["job_s"] <= DAY < document["workload"]["job_s"]
    assert "for this job alone, rent" in run(GPUPLAN, *job, status=1).stdout


def test_the_objective_follows_from_the_request():
    assert plan()["optimize"] == "value"
    assert plan("--budget", 9000)["optimize"] == "speed"
    assert plan(*TUNING, "--tokens", "1B")["optimize"] == "value"
    assert plan(*TUNING, "--tokens", "1B", "--deadline", "30d", "--budget", 9000)["optimize"] == "price"


@pytest.mark.parametrize("workload", [(), TUNING, SERVER])
def test_each_objective_wins_on_its_own_measure(workload):
    plans = {goal: plan(*workload, "--budget", 30000, "--optimize", goal) for goal in ("value", "speed", "price")}
    assert min(plans, key=lambda goal: price(plans[goal])) == "price"
    assert speed(plans["speed"]) == max(map(speed, plans.values()))
    values = {goal: speed(document) / document["cost"]["total_cost"] for goal, document in plans.items()}
    assert values["value"] >= values["speed"]


def test_a_larger_budget_buys_more_cards_and_speed():
    plans = [plan("--budget", budget) for budget in (3000, 8000, 20000, 50000)]
    speeds = [speed(document) for document in plans]
    assert speeds == sorted(set(speeds))
    assert plans[-1]["workload"]["gpus"] > 1 and price(plans[-1]) <= 50000


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--model llama-3-8b --tokens-per-second 0", "--tokens-per-second"),
        ("--model llama-3-8b --tokens-per-second=-5", "--tokens-per-second"),
        ("--model llama-3-8b --tokens-per-second nan", "--tokens-per-second"),
        ("--model llama-3-8b --ttft 0", "--ttft"),
        ("--model llama-3-8b --ttft=-1s", "--ttft"),
        ("--model llama-3-8b --task lora --tokens 0", "--tokens"),
        ("--model llama-3-8b --task lora --tokens 1B --deadline 0h", "--deadline"),
        ("--model llama-3-8b --task lora --deadline 7d", "--deadline"),
        ("--model llama-3-8b --task lora --tokens 1B --deadline 7", "--deadline"),
        ("--model llama-3-8b --task lora --ttft 1s", "--ttft"),
        ("--model llama-3-8b --task prefill --tokens-per-second 30", "--tokens-per-second"),
        ("--model llama-3-8b --tokens 1B", "--tokens"),
        ("--model sdxl --tokens-per-second 30", "--tokens-per-second"),
        ("--tokens 1B", "--tokens"),
        ("--optimize quality", "--optimize"),
    ],
)
def test_a_target_of_no_use_is_refused_by_name(flags, named):
    assert refusal(GPUPLAN, *flags.split()).startswith(f"gpuplan: {named}")
