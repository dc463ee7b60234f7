"""Looks up every name of a shop's price list, and holds the match against OpenDB's own records.

The list has no part numbers, so what the catalog holds is decided by a join that shares nothing with the matcher: a
record with the same facts, whose name or part numbers have every word of the shop's name.
"""

import csv
import json
import re
import subprocess
from collections import Counter
from typing import NamedTuple

import pytest
from test_reference import REFERENCE, ROOT


class Listing(NamedTuple):
    shop_file: str
    opendb_file: str
    # The name as the shop prints it, from its columns.
    title: str
    # The shop's column for each of OpenDB's.
    same: dict
    # The shop's column for each fact of the match.
    facts: dict


LISTINGS = {
    "gpu": Listing(
        "video-card",
        "gpu_cards",
        "{name} {chipset} {memory} GB Video Card",
        {"vram_gb": "memory", "length_mm": "length", "boost_mhz": "boost_clock"},
        {"gb": "memory"},
    ),
    "cpu": Listing(
        "cpu",
        "cpus",
        "{name} {core_clock} GHz {core_count}-Core Processor",
        {"cores": "core_count", "base_ghz": "core_clock"},
        {"cores": "core_count"},
    ),
    "motherboard": Listing(
        "motherboard",
        "motherboards",
        "{name} {form_factor} {socket} Motherboard",
        {"socket": "socket", "form_factor": "form_factor", "ram_slots": "memory_slots"},
        {"socket": "socket"},
    ),
    "ram": Listing(
        "memory",
        "ram",
        "{name} ({count} x {each} GB) DDR{generation}-{rate} CL{cas_latency} Memory",
        {"modules": "count", "module_gb": "each", "speed_mts": "rate", "cas_latency": "cas_latency"},
        {"modules": "count", "speed_mts": "rate"},
    ),
    "storage": Listing(
        "internal-hard-drive",
        "storage",
        "{name} {size} {form_factor} {medium}",
        {"capacity_gb": "capacity", "form_factor": "form_factor", "interface": "interface"},
        {"gb": "capacity"},
    ),
    "psu": Listing(
        "power-supply",
        "psus",
        "{name} {wattage} W {rating} {type} Power Supply",
        {"watts": "wattage", "efficiency_rating": "rating"},
        {"watts": "wattage"},
    ),
    "cooler": Listing("cpu-cooler", "coolers", "{name} {radiator} CPU Cooler", {"radiator_mm": "size"}, {}),
    "case": Listing("case", "cases", "{name} {type} Case", {"form_factor": "type"}, {}),
}
# What a match's name may add to the shop's without being another part.
ADDED = re.compile(
    r"\(.*?\)|[\d.]+ ?(CFM|RPM|mm|W|[GT]B)\b|SO-DIMM|RDIMM|DDR\d|m?SATA|SAS|PCIe|NVMe SSD|hard disk|kit|20\d\d|"
    r"\bATX 3.1|\S*(ATX|ITX)|[Rr]ev\.? ?\S+"
)
BRANDS = {
    "amd",
    "nvidia",
    "intel",
    "edition",
    "series",
    "wd",
    "western",
    "digital",
    "group",
    "geforce",
    "radeon",
    "ryzen",
}


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def words(text):
    return (
        set(
            re.findall(
                r"[a-z]+|\d+",
                text.lower().replace("wi-fi", "wifi").replace("a-rgb", "argb").replace("overclocked", "oc"),
            )
        )
        - BRANDS
    )


def plain(value):
    text = re.sub(r"[^a-z0-9.]", "", str(value).lower()).removeprefix("str")
    return text.removesuffix(".0").removeprefix("tr")


def with_printed_columns(row):
    row = dict(row)
    if "modules" in row:
        (row["count"], row["each"]), (*generation, row["rate"]) = row["modules"].split(","), row["speed"].split(",")
        row["generation"] = "".join(generation)
    if "capacity" in row:
        gb = float(row["capacity"])
        row["size"] = f"{gb / 1000:g} TB" if gb >= 1000 else f"{gb:g} GB"
        row["form_factor"] += '"' * (row["form_factor"] in ("2.5", "3.5"))
        row["medium"] = f"{row['type']} RPM Internal Hard Drive" if row["type"].isdigit() else "Solid State Drive"
    if "efficiency" in row:
        row["rating"] = row["efficiency"] and "80+ " + row["efficiency"].replace("plus", "").title()
    row["radiator"] = row.get("size") and f"{row['size']} mm Liquid"
    return row


def is_held(row, listing, records_by_facts):
    wanted = words(row["name"] + " " + row.get("chipset", ""))
    records = records_by_facts.get(tuple(plain(row[column]) for column in listing.same.values()), [])
    return any(wanted <= record for record in records)


def contradicts(fact, printed):
    if isinstance(fact, str):
        return plain(fact) not in plain(printed)
    # A drive of 1 TB is also listed as 1,024 GB.
    return abs(fact / float(printed) - 1) > 0.03


def is_another_part(part, row, title, listing):
    if any(contradicts(part[key], row[column]) for key, column in listing.facts.items() if key in part):
        return True
    # The verified catalog has its own names for classes of parts, and a part number may stand for a name.
    is_part_number = re.search(r"(?=\S*\d\S*\d)\S{8,}", row["name"]) and words(row["name"]) - words(part["name"])
    return not is_part_number and bool(
        words(ADDED.sub("", part["name"])) - words(title + " " + row.get("interface", ""))
    )


def outcomes_of(kind):
    listing = LISTINGS[kind]
    records_by_facts = {}
    for record in rows_of(REFERENCE / f"parts/opendb/{listing.opendb_file}.csv"):
        facts = tuple(plain(record[column]) for column in listing.same)
        named = words(" ".join([record["manufacturer"], record["name"], record["part_numbers"].split(";")[0]]))
        records_by_facts.setdefault(facts, []).append(named)
    rows = map(with_printed_columns, rows_of(REFERENCE / f"prices/retail_us_2025-07/{listing.shop_file}.csv"))
    # Colours repeat a name, and count once.
    by_title = {" ".join(listing.title.format(**row).split()): row for row in rows}
    request = "".join(f"{kind}\t{title}\n" for title in by_title)
    answers = subprocess.run(
        [ROOT / "build/tests/name_driver"], input=request, capture_output=True, text=True, check=True
    )
    for (title, row), line in zip(by_title.items(), answers.stdout.splitlines(), strict=True):
        answer = json.loads(line)
        part = answer["part"]
        # A card that is known only by its chip keeps the shop's name, and is no match.
        if part is None or (kind == "gpu" and part["name"] == title):
            outcome = "candidates" if answer["candidates"] else "missed"
        else:
            outcome = "wrong" if is_another_part(part, row, title, listing) else "found"
        yield is_held(row, listing, records_by_facts), outcome, title, part and part["name"]


@pytest.fixture(scope="module")
def tallies():
    return {kind: Counter(outcome[:2] for outcome in outcomes_of(kind)) for kind in LISTINGS}


def test_nine_in_ten_held_names_are_found_and_under_one_in_a_hundred_is_another_part(tallies):
    for kind, tally in {**tallies, "all": sum(tallies.values(), Counter())}.items():
        held = sum(count for (is_in_catalog, _), count in tally.items() if is_in_catalog)
        found, wrong = tally[True, "found"] / held, tally[True, "wrong"] / held
        others = tally.total() - held
        print(f"{kind}: {held} held, {found:.1%} found, {wrong:.1%} wrong; {tally[False, 'wrong']} wrong of {others}")
    assert held > 5000 and found >= 0.9 and wrong < 0.01
    assert (tally[True, "wrong"] + tally[False, "wrong"]) / tally.total() < 0.01


def test_the_retail_catalog_is_up_to_date():
    subprocess.run([ROOT / "scripts/make-retail-catalog", REFERENCE / "parts", "--check"], check=True)
