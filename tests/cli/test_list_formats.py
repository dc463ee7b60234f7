"""Parts lists from PCPartPicker, READMEs, forums, carts and spreadsheets."""

import pytest
from lists import LISTS, checked, lines_of, parts, total_of
from programs import GPUPLAN, codes, finding, refusal, run, write

UNREAD = {"column_unread", "line_unread", "total_differs"}


@pytest.mark.parametrize("form", ["text.txt", "reddit.md", "bbcode.txt", "table.csv"])
def test_pcpartpicker_in_each_form(form):
    made = checked(LISTS / f"pcpartpicker-{form}")
    (cards,) = parts(made, "gpu")
    assert (cards["name"], cards["count"], cards["unit_price"]) == ("RTX 3090 Founders Edition", 2, 750)
    assert (made["power"]["psu_w"], total_of(made, "ram", "gb"), made["build"]["total_price"]) == (1500, 64, 3443.84)
    assert len(made["build"]["parts"]) == 9 and not codes(made) & UNREAD


@pytest.mark.parametrize(
    ("name", "cards", "total", "problems"),
    [
        ("count-column-amount.csv", 4, 3570, {"psu_undersized"}),
        ("count-column-anzahl.csv", 4, 3349.9, {"psu_undersized"}),
        ("total-price-column.csv", 4, 3800, set()),
        ("price-is-line-total.csv", 4, 15200, {"prices_per_line"}),
        ("subtotal-row.csv", 1, 2360, set()),
        ("readme-table.md", 2, 8070, {"ram_type_mismatch"}),
        ("kinds-with-qualifiers.csv", 5, None, {"circuit_overload"}),
        ("retail-names.csv", 2, 4800, {"psu_undersized", "socket_mismatch"}),
        ("ram-kit-shorthand.csv", 2, None, {"ram_type_mismatch"}),
        ("unknown-cpu.csv", 1, None, {"psu_undersized"}),
        ("cpu-watts-in-name.csv", 1, None, {"psu_undersized"}),
        ("fit-unchecked.csv", 2, 4820, {"slots_insufficient"}),
        ("forum.txt", 2, 3340, set()),
        ("cart.txt", 2, 4438.96, {"psu_undersized"}),
        ("pcpartpicker-table.html", 1, 1560, set()),
    ],
)
def test_a_list_gives_its_cards_its_total_and_its_problems(name, cards, total, problems):
    made = checked(LISTS / name)
    assert (sum(card["count"] for card in parts(made, "gpu")), made["build"]["total_price"]) == (cards, total)
    assert problems <= codes(made) and not codes(made, "warning") & UNREAD


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("2x RTX 3090 FE, used, $700 each", ("gpu", 2, 700)),
        ("- 4 x EVGA 3090 FTW3 @ $750", ("gpu", 4, 750)),
        ("RTX 3090 (x2) = $1,400", ("gpu", 2, 700)),
        ("RTX 3090 x2 FE - $1400 for both", ("gpu", 2, 700)),
        ("GPU: RTX 3090, 2 x $700 = $1,400", ("gpu", 2, 700)),
        ("2x GPU: RTX 3090 ($700 ea)", ("gpu", 2, 700)),
        ("NVIDIA 2x RTX 3090, $700 each", ("gpu", 2, 700)),
        ("a pair of used 3090s, $1.4k total", ("gpu", 2, 700)),
        ("dual 3090s at $700 apiece", ("gpu", 2, 700)),
        ("Grafikkarte: 2× RTX 3090, gebraucht, je 650 €", ("gpu", 2, 650)),
        ("RTX 4090 – 1.799,- €", ("gpu", 1, 1799)),
        ("RTX 4090, 1 799,90 €", ("gpu", 1, 1799.9)),
        ("RTX 3090 750€", ("gpu", 1, 750)),
        ("MSI RTX 4070 Ventus 2X $500", ("gpu", 1, 500)),
        ("Inno3D RTX 4090 X3 $1500", ("gpu", 1, 1500)),
        ("ASUS Dual RTX 4070 $500", ("gpu", 1, 500)),
        ("Samsung 990 Pro 2TB PCIe 4.0 x4 $170", ("storage", 1, 170)),
        ("qty 3 Seagate Exos 16TB $250 each", ("storage", 3, 250)),
        ("8x32GB DDR4-3200 ECC RDIMM, $45 each", ("ram", 1, 360)),
        ("2 x EVGA 1600 P2 for $500 total", ("psu", 2, 250)),
        ("Dual NVIDIA RTX 4090 $1500 each", ("gpu", 2, 1500)),
        ("quad RTX 3090 $700 each", ("gpu", 4, 700)),
        ("(2) RTX 3090 $700 each", ("gpu", 2, 700)),
        ("RTX 3090 (2) $700 each", ("gpu", 2, 700)),
        ("RTX 3090 $700 x 2", ("gpu", 2, 700)),
        ("RTX 3090, 650 bucks", ("gpu", 1, 650)),
        ("RTX 3090 ~~$800~~ $700", ("gpu", 1, 700)),
        ("RTX 4000 SFF Ada $1250", ("gpu", 1, 1250)),
        ("GPU: Acme X1 300W $100", ("gpu", 1, 100)),
        ("7950X3D, was $699 now $549", ("cpu", 1, 549)),
        ("HX1000i $230 + $15 shipping", ("psu", 1, 230)),
        ("a pair of 4TB WD Red drives, $90 apiece", ("storage", 2, 90)),
        ("64GB (2x32GB) DDR5-6000 G.Skill Flare X5 $190", ("ram", 1, 190)),
        ("Corsair H150i $150", ("cooler", 1, 150)),
        ("Phantom Spirit 120 $35", ("cooler", 1, 35)),
        ("Intel X550-T2 10GbE $90", ("other", 1, 90)),
        ("Case: Define R5 (free)", ("case", 1, 0)),
        ("Gigabyte GAMING OC 3X GeForce RTX 2070 SUPER 8 GB $200", ("gpu", 1, 200)),
        ("SeaSonic VERTEX GX-850 Black / Silver 850W Fully Modular $190", ("psu", 1, 190)),
        ("Acme Z97M LGA1150 DDR3 Micro ATX $40", ("motherboard", 1, 40)),
        ("SSD: 990 Pro 2TB $180 ($20 rebate)", ("storage", 1, 180)),
        ("Ryzen 5900X for 250", ("cpu", 1, 250)),
        ("Noctua NH-D15 $110", ("cooler", 1, 110)),
        ("B650 Tomahawk $200", ("motherboard", 1, 200)),
        ("Fractal North $140", ("case", 1, 140)),
        ("14900k $440", ("cpu", 1, 440)),
        ("RTX 3090 waterblock $120", ("other", 1, 120)),
        ("4x PCIe 4.0 risers ($35 ea)", ("other", 4, 35)),
    ],
)
def test_a_typed_line_gives_its_kind_count_and_price(line, read):
    made = checked(line + "\n")
    assert lines_of(made) == [read] and not codes(made) & UNREAD


@pytest.mark.parametrize(
    "sheet",
    [
        "Désignation;Qté;Prix unitaire;Prix total\nRTX 3090;4;750,00 €;3 000,00 €\n"
        "Alimentation 2000W;1;400,00 €;400,00 €\n"
        "Sous-total;;;3 400,00 €\nTVA 20 %;;;680,00 €\nFrais de port;;;15,00 €\nTotal TTC;;;4 095,00 €\n",
        "Componente;Nombre;Cantidad;Importe\nTarjeta gráfica;RTX 3090;4;3.000,00\nFuente de alimentación;2000W;1;400\n",
        "Pos.;Artikelnummer;Bezeichnung;Menge;Einzelpreis;Gesamtpreis\n1;123456;RTX 3090;4 Stk.;750,00;3.000,00\n"
        "2;234567;Netzteil 2000 Watt;1;400,00;400,00\n;;MwSt. 19%;;;646,00\n;;Gesamtsumme;;;4.046,00\n",
        "Tipo;Prodotto;Quantità;Prezzo\nScheda video;RTX 3090;4;750\nAlimentatore;2000W;1;400\nSpedizione;;;20\n",
        "Onderdeel;Omschrijving;Aantal;Prijs per stuk\nVideokaart;RTX 3090;4;750\nVoeding;2000W;1;400\n",
        "Podzespół;Nazwa;Ilość;Wartość\nKarta graficzna;RTX 3090;4;3000\nZasilacz;2000W;1;400\nRazem;;;3400\n",
        "Item,Description,Qty,Amount\nGPU,RTX 3090,4,$3000\nPSU,2000W,1,$400\n",
        "Part,#,Cost ea.,Ext.\nRTX 3090,4,750,3000\n2000W PSU,1,400,400\n",
        "Part,Unit price,Total\nRTX 3090,750,3000\n2000W PSU,400,400\n",
        "Part,Brand,Model,How Many,Cost each\nGPU,NVIDIA,RTX 3090,x4,$750\nPSU,,2000W,1,$400\n",
        "Type\tItem\tPrice\nGPU\t4x RTX 3090\t$750 each\tBuy\nPSU\t2000W\t$400\tBuy\n",
        "[table][tr][th]Type[/th][th]Item[/th][th]Price[/th][/tr][tr][td][b]GPU[/b][/td][td]4 x RTX 3090[/td]"
        "[td]$3000 total[/td][/tr][tr][td]PSU[/td][td]2000W[/td][td]$400[/td][/tr][/table]\n",
        "# Rig\n\n| Component | Qty | Cost |\n|---|---|---|\n| RTX 3090 | 4 | $3,000 |\n| 2000W PSU | 1 | $400 |\n\n"
        "**Total: $3,400**\n\n| Model | tok/s |\n|---|---|\n| llama 70B | 18 |\n",
        "| | | |\n|---|---|---|\n| GPU | 4 × RTX 3090 | $750 each |\n| PSU | 2000W | $400 |\n",
        "GPUs:\n* 4x RTX 3090 $3000\nPower:\n* 2000W $400\nShipping $25\nTotal $3425\n",
    ],
)
def test_other_columns_and_languages_give_the_same_list(sheet):
    made = checked(sheet)
    assert lines_of(made) == [("gpu", 4, 750), ("psu", 1, 400)] and not codes(made) & UNREAD


@pytest.mark.parametrize("name", ["1,600W", "1.600 W Gold", "1 600 W", "1.6kW", "1,6 kW", "1600-Watt", "HX1600i"])
def test_a_psus_rating_however_it_is_written(name):
    assert checked(f"PSU: {name}\n")["power"]["psu_w"] == 1600


@pytest.mark.parametrize(
    ("name", "modules", "gb"),
    [
        ("DDR5 32GB x 4", 4, 128),
        ("DDR5-6000 2×32GB", 2, 64),
        ("4 x G.Skill Ripjaws S5 2x32 6000C32", 8, 256),
        ("64 GB (2 x 32 GB) DDR5", 2, 64),
        ("64GB (2x32GB) DDR5 x2", 4, 128),
        ("12x64GB DDR5 RDIMM", 12, 768),
        ("4x Samsung 32GB 2Rx4 DDR4", 4, 128),
    ],
)
def test_ram_however_it_is_written(name, modules, gb):
    (ram,) = parts(checked(f"RAM: {name}\n"), "ram")
    assert (ram.get("modules", 1) * ram["count"], ram["gb"] * ram["count"]) == (modules, gb)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Ryzen 5 7600 $160\n2x RTX 3090 $1400\n", "line 2: $1,400.00 could be the price of one or of all 2"),
        ((LISTS / "count-2x8.csv").read_text(), "row 4, count: cannot use '2x8'"),
        ("RTX 3090 $700-800\n", "line 1: '$700' is one end of a range"),
        ("RTX 4090 1 799 €\n", "line 1: the number before"),
        ("RTX 4090 or 5090\n", "line 1: 'RTX 4090 or 5090' is a choice"),
        ("RTX 4090, 13 490 kr\n", "could be in SEK, NOK or DKK"),
        ("X570 Taichi\nB650 Tomahawk\n", "line 2: with 'MSI MAG B650 TOMAHAWK WIFI' there is more than one"),
        ("RTX 4090 $1.299\n", "could mean 1.299 or 1299"),
        ("Part,Qty,Unit price,Total\nRTX 3090,4,750,1500\n", "row 2: has the prices $750.00 and $1,500.00"),
        ("Part,Qty\n2x RTX 3090,4\n", "row 2: the count is 4, and the name says 2"),
        ("Part,Price new,Price used\nRTX 3090,1500,700\n", "row 1: two columns both mean 'price'"),
        ("gpu,RTX 3090,2,700\n", "line 1: looks like a row of a table"),
        ("2x 3090, 7950X, 64GB DDR5\n", "line 1: '7950X' looks like a second part"),
        ("RAM: 64GB (2x16GB) DDR5\n", "line 1: '64GB (2x16GB) DDR5' gives two sizes"),
        ("RTX 3090 $700\nRAM: Corsair 32GB, 6000\nPSU: 850W $100\n", "line 2: '6000' could be a count, a price"),
        ("RTX 3090\n" * 201, "limit of 200 parts"),
        ("x\n" * 2001, "limit of 2,000 lines"),
        ("RTX 3090 " + "a" * 4000, "line 1: past the limit of 3,000 bytes"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(text, named):
    assert named in refusal(GPUPLAN, "check", write("list.txt", text))


def test_a_column_that_may_hold_a_count_is_named():
    made = checked("Part,Foo,Link\nRTX 3090,4,http://example.com/4\nRyzen 5 7600,1,\n")
    assert "'Foo'" in finding(made, "column_unread")["message"] and "column_unread" in codes(made, "warning")


def test_a_priced_line_of_no_known_kind_is_counted_and_named():
    made = checked("RTX 3090 $700\nAcme Frobnicator $50\n")
    assert made["build"]["total_price"] == 750 and "line 2" in finding(made, "line_unread")["message"]


def test_a_sentence_adds_no_card_and_is_named():
    made = checked("My 4x3090 rig\nRTX 3090 x4\nShould I get a 4090?\n")
    assert [card["count"] for card in parts(made, "gpu")] == [4] and "1, 3" in finding(made, "line_unread")["message"]


@pytest.mark.parametrize("line", ["# 2x RTX 4090", "Note: add a 4090", "Item: RTX 4090 $1500", "My $3000 4x3090 rig"])
def test_no_line_with_a_figure_is_dropped_in_silence(line):
    made = checked(f"RTX 3090 $700?\n{line}\n")
    assert lines_of(made) == [("gpu", 1, 700)] and finding(made, "line_unread")["message"].endswith(": 2.")


def test_a_priced_row_without_a_name_is_no_total():
    assert lines_of(checked("Type,Name,Price\nGPU,RTX 3090,700\nDesk,,50\nStorage,,\n")) == [
        ("gpu", 1, 700),
        ("other", 1, 50),
    ]


def test_a_table_of_benchmarks_adds_no_cards():
    readme = "| Part | Price |\n|--|--|\n| RTX 3090 | $700 |\n\n| Hardware | tok/s |\n|--|--|\n| RTX 3090 | 110 |\n"
    assert lines_of(checked(readme)) == [("gpu", 1, 700)]


def test_a_total_that_differs_is_a_warning():
    made = checked("RTX 3090 $700\nRyzen 5 7600 $160\nTotal: $1,560\n")
    assert "$1,560.00" in finding(made, "total_differs")["message"] and made["build"]["total_price"] == 860


def test_a_bundle_is_two_parts_and_one_price():
    assert lines_of(checked("EPYC 7302 + H12SSL-i combo $600\n")) == [("cpu", 1, 600), ("motherboard", 1, 0)]


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("CPU: Ryzen 7950X, GPU: 2x RTX 4090 | PSU: 1600W", [("cpu", 1), ("gpu", 2), ("psu", 1)]),
        ("7950X / 2x 4090 / 128GB DDR5 / 1600W", [("cpu", 1), ("gpu", 2), ("ram", 1), ("psu", 1)]),
        ("RAM: 2x32GB + 2x16GB DDR4", [("ram", 1), ("ram", 1)]),
        ("PSU: 1000W + 750W with Add2PSU", [("psu", 1), ("psu", 1)]),
    ],
)
def test_several_parts_on_one_line_are_all_read(line, read):
    assert [part[:2] for part in lines_of(checked(line + "\n"))] == read


def test_remarks_become_facts():
    card, drive = checked("RTX 3090 (used) (capped at 280 W) $700\n1TB NVMe (already have)\n")["build"]["parts"]
    assert (card["used"], card["power_cap_w"], drive["owned"], drive["gb"]) == (True, 280, True, 1000)


def test_the_canadian_site_is_in_its_own_dollars():
    made = checked("PCPartPicker Part List: https://ca.pcpartpicker.com/list/x\nCPU: AMD Ryzen 5 7600 ($250.00 @ X)\n")
    assert (made["build"]["total_price"], made["build"]["currency"]) == (250, "CAD")


def test_each_line_is_echoed_on_one_screen():
    shown = run(GPUPLAN, "check", LISTS / "pcpartpicker-text.txt").stdout.splitlines()
    rows = {int(row.split()[0]): " ".join(row.split()[1:]) for row in shown if row[:6].strip().isdigit()}
    assert rows[8] == rows[9] == "GPU RTX 3090 Founders Edition 350 W 1 $750" and rows[13].startswith("a total")
    assert sorted(rows) == list(range(3, 14)) and len(shown) <= 45 and max(map(len, shown)) <= 100
