"""Files that are dropped or chosen."""

import json
import shutil
from pathlib import Path

import gguf_files
from made_reports import card, gemm, healthy, machine, memory
from programs import FIXTURES, write
from visitor import link, natively


def gives_the_native_json(visitor):
    before = natively(visitor.command, "--format", "json").stdout
    return visitor.saved_json() in (before, natively(visitor.command, "--format", "json").stdout)


def test_a_dropped_config_is_the_model_and_travels_in_the_link(new_visitor):
    shutil.copy(FIXTURES / "qwen3.5-9b-config.json", "config.json")
    first = new_visitor().open(link("machine", {"gpu": "4090"})).drop("config.json")
    assert first.command == "gpuplan estimate --gpu 4090 --model config.json"
    assert gives_the_native_json(first)
    assert new_visitor().open(address=first.shared_link()).text(".lead") == first.text(".lead")


def test_another_file_of_the_same_name_replaces_the_first(visitor):
    shutil.copy(FIXTURES / "qwen3.5-9b-config.json", "config.json")
    before = visitor.open(link("machine", {"gpu": "4090"})).drop("config.json").text(".lead")
    shutil.copy(FIXTURES / "ten-kv-heads-config.json", "config.json")
    assert visitor.drop("config.json").text(".lead") != before
    assert gives_the_native_json(visitor)


def test_only_the_header_of_a_huge_gguf_file_is_read(new_visitor):
    layers = (gguf_files.ATTENTION | gguf_files.EXPERTS,) * 400
    huge = gguf_files.model(layers=layers, keys={".expert_count": 64, ".expert_used_count": 4}).write()
    assert Path(huge).stat().st_size > 40e9
    visitor = new_visitor().open(link("machine", {"gpu": "H100 SXM"}))
    (worker,) = visitor.page.workers
    worker.evaluate("""() => {
        const read = FileReaderSync.prototype.readAsArrayBuffer;
        self.bytesRead = 0;
        FileReaderSync.prototype.readAsArrayBuffer = function (blob) {
            self.bytesRead += blob.size;
            return read.call(this, blob);
        };
    }""")
    visitor.drop(huge)
    assert 0 < worker.evaluate("bytesRead") < 4 << 20
    assert gives_the_native_json(visitor)
    address = visitor.shared_link()
    assert "cannot carry" in visitor.text("#action-result")
    assert "does not have model.gguf" in new_visitor().open(address=address).errors["model"]


def test_the_parts_of_a_split_model_are_chosen_together(visitor):
    parts = gguf_files.model().write_parts(3)
    visitor.open(link("machine", {"gpu": "4090"})).choose("model", *parts[:2])
    assert "part 3 of 3 is missing" in visitor.errors["model"]
    visitor.choose("model", *reversed(parts))
    assert visitor.errors == {} and gives_the_native_json(visitor)


def test_a_spreadsheet_in_another_encoding_is_read_as_natively(visitor):
    rows = "kind;name;count;price\r\ngpu;RTX 3090;2;700 €\r\nother;Lüfter für das Gehäuse;1;20 €\r\n"
    for encoding in ("cp1252", "utf-16", "utf-8-sig"):
        Path(f"{encoding}.csv").write_text(rows, encoding=encoding, newline="")
        visitor.open().drop(f"{encoding}.csv")
        assert visitor.command == f"gpuplan check {encoding}.csv"
        assert "Lüfter" in visitor.text() and gives_the_native_json(visitor)


def test_a_report_is_checked_against_an_order_and_a_plan(visitor):
    visitor.open().drop(write("report.json", machine(healthy())))
    assert visitor.command == "gpubench check report.json"
    assert visitor.text(".banner").startswith("PASS") and gives_the_native_json(visitor)
    assert visitor.fill("expect", "2x RTX 4090").page.locator(".banner.bad").count() == 1
    visitor.fill("expect", "").drop(FIXTURES / "plan-1.json")
    assert visitor.command == "gpubench check report.json --plan plan-1.json"
    assert visitor.page.locator("[data-code=gpu_missing], [data-code=gpu_mismatch]").count() > 0


def test_a_simulated_report_says_so(visitor):
    visitor.open().drop(FIXTURES / "report-1-simulated.json")
    assert "SIMULATED" in visitor.text(".lead") and "SIMULATED" in visitor.text("#spoken")


def test_two_reports_of_one_name_are_compared(visitor):
    for label, made in (("fast", healthy()), ("slow", card(gemm(80), memory(900)))):
        Path(label).mkdir()
        write(f"{label}/report.json", machine(made, label=label))
    visitor.open("#reports").drop("fast/report.json").drop("slow/report.json")
    assert visitor.command == "gpubench compare report.json 'report (2).json'"
    changes = {entry["change"] for row in json.loads(visitor.saved_json())["rows"] for entry in row["entries"]}
    assert "slower" in changes and "slow" in visitor.text()
    assert visitor.click("[aria-label='Remove report.json']").command == "gpubench check 'report (2).json'"


def test_a_broken_report_is_refused_beside_its_field_and_named_in_a_comparison(visitor):
    visitor.open("#reports").choose("report", write("-cut.json", '{"schema": "gpubench/1", "mach'))
    assert "-cut.json" in visitor.errors["report"]
    visitor.choose("report", write("good.json", machine(healthy())))
    assert visitor.errors == {} and "-cut.json" in visitor.text("#notice")


def test_each_tab_and_each_step_back_keeps_its_own_file_of_a_name(visitor):
    for label, made in (("good", healthy()), ("bad", card(gemm(40), memory(900)))):
        Path(label).mkdir()
        write(f"{label}/report.json", machine(made, label=label))
    failed = visitor.open().drop("bad/report.json").text(".banner")
    assert not failed.startswith("PASS")
    visitor.click("nav >> text=Try a machine").page.click("text=More options")
    visitor.choose("from", "good/report.json")
    assert visitor.click("nav >> text=Reports").text(".banner") == failed
    visitor.drop("good/report.json").click("[aria-label='Remove report.json']")
    assert visitor.text(".banner").startswith("PASS")
    assert visitor.after(visitor.page.go_back).text(".banner") == failed


def test_a_second_report_does_not_drop_the_order(visitor):
    report = write("report.json", machine(healthy()))
    assert "REJECT" in visitor.open(link("reports", {"expect": "4x RTX 4090"})).drop(report).text(".banner")
    assert "one report" in visitor.drop(report).errors["expect"]
    assert visitor.fill("expect", "").command.startswith("gpubench compare")


def test_after_a_reload_the_page_asks_for_a_dropped_list_again(visitor):
    cart = FIXTURES / "lists/cart.txt"
    verdict = visitor.open().drop(cart).text(".banner")
    visitor.page.reload()
    assert "does not have cart.txt" in visitor.settle().errors["list"]
    assert visitor.drop(cart).text(".banner") == verdict


def test_a_file_of_no_known_kind_is_refused_in_the_tab_that_it_was_dropped_on(visitor):
    assert "notes.txt" in visitor.open("#reports").drop(write("notes.txt", "hello")).errors["report"]


def test_a_dropped_folder_gets_a_message(visitor):
    Path("reports").mkdir()
    visitor.open().start_drop("reports")
    visitor.page.wait_for_selector("#notice:has-text('If it is a folder')")
    assert visitor.command.startswith("gpuplan --model")
