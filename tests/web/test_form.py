"""Typing, errors, links and the keyboard."""

import functools
import gzip
import http.server
import json
import subprocess
import threading

import pytest
from visitor import PAGE, link, natively

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def test_the_page_is_one_small_file():
    assert [file.name for file in PAGE.parent.iterdir()] == ["index.html"]
    assert len(gzip.compress(PAGE.read_bytes())) <= 2_500_000


def test_it_works_from_a_static_host(visitor):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=PAGE.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert "Shopping list" in visitor.open(address=f"http://127.0.0.1:{server.server_port}/").text()
        server.shutdown()


def test_the_planner_runs_in_a_worker(visitor):
    visitor.open()
    (worker,) = visitor.page.workers
    assert worker.evaluate("typeof createProgram") == "function"
    assert visitor.page.evaluate("typeof createProgram") == "undefined"


def test_a_plan_shows_the_native_price_speed_and_memory(visitor):
    visitor.open(link("plan", {"model": "llama-3-8b", "precision": "q4_k_m", "gpu": "4090", "gpus": 1}))
    plan = json.loads(natively(visitor.command, "--format", "json").stdout)
    price, speed, *_ = visitor.page.locator(".figure strong").all_inner_texts()
    assert price == f"${plan['build']['total_price']:,.0f}"
    assert float(speed.split()[0]) == pytest.approx(plan["workload"]["throughput"], rel=0.01)
    assert f"{plan['workload']['vram_bytes_per_gpu'] / 2**30:.1f} GiB of" in visitor.text(".bar")
    assert all(part["name"] in visitor.text() for part in plan["build"]["parts"])
    titles = visitor.page.locator(".plot strong").all_inner_texts()
    assert titles == ["Speed against price, in tokens/s", "Cumulative cost, in USD"]


def test_a_model_that_does_not_fit_has_no_speed_and_an_overfull_bar(visitor):
    visitor.open(link("machine", {"gpu": "4090", "model": "llama-3.3-70b"}))
    assert "does not fit" in visitor.text(".lead") and "too much" in visitor.text(".bar.bad")
    assert visitor.page.locator(".figure").count() == 0


def test_the_answer_follows_the_last_key(visitor):
    visitor.open(link("machine", {"gpu": "4090"}))
    visitor.after(lambda: visitor.page.type("#model", "llama-3-8b"))
    assert visitor.command == "gpuplan estimate --gpu 4090 --model llama-3-8b"
    assert visitor.errors == {} and "It fits" in visitor.text()


@pytest.mark.parametrize(
    ("view", "field", "text", "cause"),
    [
        ("plan", "model", "lama-3-8", "lama-3-8"),
        ("plan", "budget", "lots", "lots"),
        ("plan", "context", "-1", "-1"),
        ("plan", "region", "Atlantis", "not in the catalog"),
        ("plan", "gpu", "RTX 9999", "9999"),
        ("plan", "flags", "--nonsense", "not a flag"),
        ("plan", "flags", "--ram lots", "lots"),
        ("plan", "flags", "--case 'Lancool", "never closed"),
        ("plan", "model", "missing.gguf", "does not have missing.gguf"),
        ("machine", "gpu", "", "--gpu"),
        ("machine", "ram", "much", "much"),
        ("parts", "list", '{"parts": [', "list.txt"),
        ("rent", "price", "", "--price"),
        ("rent", "utilization", "150%", "150%"),
    ],
)
def test_an_error_is_beside_its_field_until_it_is_corrected(visitor, view, field, text, cause):
    visitor.open(f"#{view}")
    visitor.page.click("text=More options")
    good = visitor.page.input_value(f"#{field}")
    errors = visitor.fill(field, text).errors
    assert list(errors) == [field] and cause in errors[field]
    assert visitor.page.get_attribute(f"#{field}", "aria-invalid") == "true"
    assert visitor.page.evaluate("document.getElementById('results').inert")
    assert "from before this change" in visitor.text("#notice")
    assert visitor.fill(field, good).errors == {}
    assert not visitor.page.evaluate("document.getElementById('results').inert")


def test_text_stays_text_on_the_page_and_in_the_command(visitor):
    visitor.open(link("parts", {"list": f"kind,name,count,price\ngpu,RTX 3090,1,700\nother,{HOSTILE[:28]},1,5"}))
    assert HOSTILE[:28] in visitor.text()
    name = f"$(touch made) 'x' {HOSTILE}"
    visitor.go(link("plan", {"model": name, "task": HOSTILE}))
    assert visitor.page.locator("main img, main script").count() == 0
    shell = ["bash", "-c", 'gpuplan() { printf %s "$2"; }; ' + visitor.command]
    assert subprocess.run(shell, capture_output=True, text=True).stdout == name


def test_a_shared_link_gives_the_same_form_and_answer(new_visitor):
    first = new_visitor().open("#parts").fill("list", "2x RTX 4090 & more #1 ✓\nCorsair RM850x").fill("region", "DE")
    second = new_visitor().open(address=first.shared_link())
    assert second.page.input_value("#list") == first.page.input_value("#list")
    assert (second.command, second.text(".banner")) == (first.command, first.text(".banner"))


def test_a_row_opens_its_machine_and_back_returns(visitor):
    visitor.open("#machine").fill("ram", "128G")
    name = visitor.text("td a")
    assert f"--ram 128G --model {name}" in visitor.click("td a").command
    assert visitor.after(visitor.page.go_back).command == "gpuplan models --gpu 'RTX 3090' --ram 128G"


def test_each_view_keeps_what_was_typed(visitor):
    visitor.open().fill("budget", "4321").click("nav >> text=Buy or rent")
    assert "pays for itself" in visitor.text(".lead")
    assert "--budget 4321" in visitor.click("nav >> text=Plan a build").command


def test_the_keyboard_alone_changes_a_plan_and_opens_a_machine_from_the_chart(visitor):
    keyboard = visitor.open().page.keyboard

    def tab_to(selector):
        for _ in range(40):
            keyboard.press("Tab")
            if visitor.page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#used")
    assert "--used" in visitor.after(lambda: keyboard.press("Space")).command
    tab_to(".area")
    keyboard.press("ArrowRight")
    cheapest = visitor.text(".readout a")
    assert cheapest in visitor.text(".card:has(.readout) dl")
    before = visitor.command
    assert visitor.after(lambda: keyboard.press("Enter")).command != before
    assert visitor.errors == {} and visitor.page.evaluate("document.activeElement.id") == "answer"


def test_names_are_suggested_from_the_catalog(visitor):
    visitor.open()
    for field, name in (("model", "gpt-oss-120b"), ("gpu", "GeForce RTX 4090"), ("region", "US-CA")):
        visitor.page.wait_for_selector(f"#{field}-names", state="attached")
        assert visitor.page.locator(f"#{field}-names option[value='{name}']").count() == 1


def test_a_machine_from_the_ranking_keeps_the_costs_that_were_given(visitor):
    visitor.open(link("plan", {"model": "qwen3-8b", "task": "qlora", "utilization": "5%", "flags": "--years=2"}))
    command = visitor.click(".card:has(.readout) td a").command
    assert "--gpu " in command and "--utilization 5%" in command and "--years 2" in command


def test_a_link_that_is_written_by_hand_loses_no_setting(visitor):
    visitor.open("#plan?used=0&offload=false&min-vram=48G&open-frame")
    assert visitor.command == "gpuplan --min-vram 48G --open-frame"
    assert "--modle" in visitor.go("#plan?modle=qwen3-32b").errors["flags"]


def test_the_cost_curve_is_in_the_currency_of_the_price(visitor):
    visitor.open(link("plan", {"region": "JP"}))
    assert "JPY" in visitor.text(".plot strong")
    ticks = [float(text.replace(",", "")) for text in visitor.page.locator(".along-bottom").all_inner_texts()]
    assert max(ticks) > float("".join(filter(str.isdigit, visitor.text(".figure strong"))))


def test_a_cluster_has_no_headline_of_one_machine(visitor):
    visitor.open(link("plan", {"model": "bert-large", "gpus": 2, "nodes": 4}))
    assert "Cluster" in visitor.text("dl") and visitor.page.locator(".figure").count() == 0
