"""Build files, parts lists and quotes, as people really save them."""

from pathlib import Path

import pytest
from programs import GPUPLAN, codes, plan, refusal, run, write

CLEAN = "kind,name,count,price\ngpu,RTX 4090,1,1799.5\ncpu,Ryzen 9 7950X,1,1099\nother,Écran 27,2,250\n"
MESSY = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1799.5", "1799,50").replace("1099", "1.099"),
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "titles, blanks and a total": "My build,,,\n\n" + CLEAN.replace("\ncpu", "\n,,,\ncpu") + "\nTotal,,,3398.5\n",
    "letter case and spaces": CLEAN.replace("kind,name,count,price", " Kind , NAME,Qty,Unit Price").replace(
        "gpu,RTX", "GPU, rtx"
    ),
    "dollar signs": CLEAN.replace("1799.5", '"$1,799.50"').replace("1099", "USD 1099").replace(",250", ",250 $"),
    "other columns and order": 'price,notes,name,kind,count\n1799.5,"a ""b""\nc",RTX 4090,Video Card,1\n'
    "1099,,Ryzen 9 7950X,cpu,\n250,,Écran 27,monitor,2.0",
    "old mac line ends": CLEAN.replace("\n", "\r"),
}


def check_bytes(content, *flags):
    Path("list.csv").write_bytes(content)
    return plan("check", "list.csv", *flags)


@pytest.mark.parametrize("name", MESSY)
def test_a_messy_list_gives_the_clean_answer(name):
    assert check_bytes(MESSY[name].encode()) == check_bytes(CLEAN.encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_any_encoding_gives_the_clean_answer(encoding):
    assert check_bytes(CLEAN.replace("\n", "\r\n").encode(encoding)) == check_bytes(CLEAN.encode())


def test_a_stray_byte_does_not_spoil_the_other_names():
    parts = check_bytes(CLEAN.encode("cp1252") + b"other,Fan \x81,1,9\n")["build"]["parts"]
    assert [part["name"] for part in parts[2:]] == ["Écran 27", "Fan \ufffd"]


def test_a_stray_byte_in_a_utf8_list_leaves_its_counts_and_prices():
    rows = "kind,name,count,price\ngpu,2× RTX 3090,,750 €\ncpu,AMD Ryzen 9 7950X,1,480 €\npsu,1200W Gold,1,190 €\n"
    build = check_bytes(rows.encode() + b"other,L\xfcfter,1,25\n")["build"]
    assert (build["parts"][0]["count"], build["total_price"], build["currency"]) == (2, 2195, "EUR")


def test_a_plan_opens_with_a_name_that_is_too_long_for_a_list():
    saved = run(GPUPLAN, "--gpus", "1", "--extra", "a" * 400 + "=5", "--format", "json").stdout
    parts = plan("check", write("plan.json", saved))["build"]["parts"]
    assert [part["unit_price"] for part in parts if part["name"] == "a" * 400] == [5]


def test_a_plan_opens_with_more_parts_than_a_list_may_have():
    extras = [word for number in range(1024) for word in ("--extra", f"Cable {number}=5")]
    saved = plan("--gpus", "1", *extras)
    assert plan("check", write("plan.json", saved))["build"]["parts"] == saved["build"]["parts"]


def test_a_saved_plan_keeps_parts_that_the_catalog_has_since_learnt():
    unpriced = {"count": 1, "unit_price": None, "price_date": None, "source": None}
    parts = [
        {"kind": "psu", "name": "Corsair RM850x", "watts": 850},
        {"kind": "ram", "name": "4 x Acme 32GB", "gb": 32},
    ]
    saved = {"schema": "gpuplan/1", "build": {"parts": [part | unpriced for part in parts]}}
    assert plan("check", write("plan.json", saved))["build"]["parts"] == saved["build"]["parts"]


def test_a_gpu_whose_name_is_not_looked_up_needs_its_watts():
    saved = {"schema": "gpuplan/1", "build": {"parts": [{"kind": "gpu", "name": "a" * 400}]}}
    assert '"watts"' in refusal(GPUPLAN, "check", write("plan.json", saved))


def test_a_list_in_euros_stays_in_euros_unless_converted():
    euros = "kind;name;price\ngpu;RTX 4090;1.799,50 €\n".encode("cp1252")
    build = check_bytes(euros)["build"]
    assert (build["total_price"], build["currency"]) == (1799.5, "EUR")
    converted = check_bytes(euros, "--currency", "USD")
    assert converted["build"]["total_price"] == pytest.approx(1799.5 * 1.1165, abs=0.01)
    assert any("converted at" in line for line in converted["assumptions"])


def test_messy_quotes_give_the_clean_answer():
    clean = plan("--prices", write("a.csv", "name,price\nRTX 5080,1000.5\n"))
    Path("b.csv").write_bytes("Quotes\r\n\r\nName;Price\r\nrtx5080;$1.000,50\r\n".encode("utf-16"))
    assert plan("--prices", "b.csv") == clean and clean["build"]["parts"][0]["unit_price"] == 1000.5


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("gpu,RTX 4090,two,1", "row 3, count"),
        ("gpu,RTX 4090,1,cheap", "row 3, price"),
        ("gpu,RTX 4090,1,1,799.50", "row 3: has 5 cells"),
        ("gpu,A100,1,1", "row 3: 'A100' is ambiguous"),
        ("toaster,X,1,1", "row 3: the kind is 'toaster'"),
        ('gpu,"RTX 4090,1,1', "row 3: a quote is opened"),
        ("case,A,1,1\ncase,B,1,1", "more than one case"),
        ("other,x,1,1\n" * 201, "limit of 200"),
        ("", "lists no parts"),
    ],
)
def test_a_bad_row_is_named(rows, named):
    assert named in refusal(GPUPLAN, "check", write("list.csv", f"Title\nkind,name,count,price\n{rows}\n"))


@pytest.mark.parametrize(
    ("part", "named"),
    [
        ({"name": "4090"}, "parts[0]: kind is missing"),
        ({"kind": "gpu"}, "watts"),
        ({"kind": "gpu", "name": "4090", "quantity": 4}, "count"),
        ({"kind": "gpu", "name": "4090", "count": 0}, "count must be from 1 to 64"),
        ({"kind": "gpu", "name": "4090", "count": "two"}, "count must be a whole number"),
        ({"kind": "gpu", "name": "4090", "cooler": "fan"}, "open-air, blower"),
        ({"kind": "psu", "watts": 850, "efficiency": 92}, "efficiency must be from 0.5 to 1"),
        ({"kind": "cpu", "watts": -1}, "watts must be from 0"),
        ("gpu", "must be an object"),
    ],
)
def test_a_bad_part_is_named(part, named):
    assert named in refusal(GPUPLAN, "check", write("build.json", {"parts": [part]}))


@pytest.mark.parametrize("date", ["2025-01-31", "31/01/2025", "1/31/2025", "31.1.2025", "Jan 31 2025", "45688"])
def test_a_quotes_date_is_understood(date):
    made = plan("--gpu", "5080", "--prices", write("q.csv", f"name,price,date\nRTX 5080,1,{date}\n"))
    assert made["build"]["parts"][0]["price_date"] == "2025-01-31" and "price_stale" in codes(made, "warning")


def test_an_ambiguous_date_is_not_guessed():
    assert "row 2, date" in refusal(GPUPLAN, "--prices", write("q.csv", "name,price,date\nRTX 5080,1,01/02/2026\n"))


def test_a_quote_for_no_part_is_refused():
    assert "row 2: 'Toaster'" in refusal(GPUPLAN, "--prices", write("q.csv", "name,price\nToaster,5\n"))


@pytest.mark.parametrize("name", ["2x RTX 4090", "2 × RTX 4090", "RTX 4090 x2"])
def test_a_count_in_the_name_is_a_count(name):
    assert check_bytes(f"kind,name\ngpu,{name}\n".encode()) == check_bytes(b"kind,name,count\ngpu,RTX 4090,2\n")


def test_a_misspelt_fact_is_pointed_out():
    assert "key_ignored" in codes(
        plan("check", write("b.json", {"parts": [{"kind": "gpu", "name": "4090", "power_cap": 300}]}))
    )


def test_users_text_stays_text():
    build = write("b.json", {"parts": [{"kind": "other", "name": "=cmd|<script>\x1b[2J"}]})
    shown = {
        view: run(GPUPLAN, "check", build, "--format", view).stdout for view in ("text", "csv", "html", "markdown")
    }
    assert all("\x1b" not in text for text in shown.values())
    assert ",'=cmd" in shown["csv"] and "<script>" not in shown["html"] and "=cmd\\|&lt;script" in shown["markdown"]
