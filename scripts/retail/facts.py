"""The facts of each kind of record, under the keys of a build file. OpenDB writes 0 for much that it does not know."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from retail.names import DATA, Record, words_of

Facts = dict[str, Any]
DESKTOP_SOCKET = re.compile(r"AM\d\+?|FM\d\+?|LGA(775|115\d|1200|1700|1851)")
SLOT_WATTS = 75
# Peak power as a multiple of the TDP, where the record gives no peak. AMD sets its limit so for AM4 and AM5. Intel's
# default was 1.25 up to LGA1151, and the later records that do give a peak have about twice their TDP or more.
PEAK_OVER_TDP = {"AM4": 1.35, "AM5": 1.35, "LGA1150": 1.25, "LGA1151": 1.25, "LGA1155": 1.25, "LGA2066": 1.25}
PEAK_OVER_TDP |= {"LGA1200": 2.0, "LGA1700": 2.0, "LGA1851": 2.0}


def number(record: Record, column: str, low: float = 0.1, high: float = 10000) -> float | None:
    value = float(record[column] or 0)
    if not low <= value <= high:
        return None
    return int(value) if value.is_integer() else value


def found(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.IGNORECASE)
    return match.group() if match else ""


def socket_name(text: str) -> str | None:
    name = re.sub(r"^2 x | Narrow$|v2$| ", "", text)
    return None if not name or name.startswith("Integrated") else name.replace("sTR4", "TR4").replace("TR4", "sTR4")


def chip_key(name: str, gb: float | None) -> tuple[object, ...]:
    name = re.sub(r"\d+ ?GB|LHR|GDDR6X|Workstation Edition|Generation", "", name)
    return *sorted(words_of(name)), gb


@cache
def chips() -> dict[tuple[object, ...], str]:
    files = (json.loads((DATA / name).read_text(encoding="utf-8")) for name in ("gpus.json", "other_gpus.json"))
    return {chip_key(chip["name"], chip["vram_gb"]): chip["name"] for file in files for chip in file["gpus"]}


def cooler_of(record: Record) -> str | None:
    cooling = record["cooling"]
    if cooling in ("Hybrid", "Water Cooled") or found("water|liquid|hydro|hybrid", record["name"]):
        return "water"
    if cooling == "Blower" or (cooling == "1 Fan" and found("turbo|blower", record["name"])):
        return "blower"
    # One fan may be a blower. "Passive" is a small card that needs no server's airflow, which our word means.
    return "open-air" if cooling.endswith("Fans") else None


def gpu(record: Record) -> tuple[str, Facts]:
    gb, watts = number(record, "vram_gb"), number(record, "tdp_w", 5, 1000)
    facts: Facts = {"chip": chips().get(chip_key(record["chipset"], gb)), "gb": gb, "watts": watts}
    facts |= {"slots": number(record, "total_slot_width", 1, 5), "length_mm": number(record, "length_mm", 100, 450)}
    small = sum(int(record[column] or 0) for column in ("pcie_6pin", "pcie_8pin"))
    large = sum(int(record[column] or 0) for column in ("pcie_12vhpwr", "pcie_12v_2x6"))
    # A record with both kinds of plug lists the card's adapter too.
    if small or large or (watts and watts <= SLOT_WATTS):
        facts |= {"plugs_8pin": 0 if large else small, "plugs_16pin": large}
    return f"{gb} GB" if gb else "", facts | {"cooler": cooler_of(record)}


def cpu(record: Record) -> tuple[str, Facts]:
    socket, tdp = socket_name(record["socket"]), number(record, "tdp_w")
    facts: Facts = {"socket": socket, "cores": number(record, "cores"), "channels": number(record, "memory_channels")}
    facts["watts"] = number(record, "ppt_w", low=tdp or 1) or tdp
    if tdp and facts["watts"] == tdp and socket in PEAK_OVER_TDP and not found(r"^Intel Core Ultra.*K", record["name"]):
        facts |= {"watts": round(tdp * PEAK_OVER_TDP[socket]), "estimated": ["watts"]}
    if ";" not in record["memory_types"]:
        facts["ram_type"] = record["memory_types"] or None
    if "Threadripper" in record["name"]:
        facts["line"] = "Threadripper PRO" if found(r"\bpro\b", record["name"]) else "Threadripper"
    return "", facts


def amd_cpu(record: Record) -> Facts:
    """From AMD's own list, whose CPUs are held to their TDP except on a desktop socket."""
    watts = max((int(value) for value in re.findall(r"\d+", record["tdp_w"])), default=None)
    facts: Facts = {"socket": socket_name(record["socket"]), "cores": number(record, "cores"), "watts": watts}
    if watts and record["socket"] in PEAK_OVER_TDP:
        facts |= {"watts": round(watts * PEAK_OVER_TDP[record["socket"]]), "estimated": ["watts"]}
    facts |= {"lanes": number(record, "pcie_lanes"), "channels": number(record, "memory_channels")}
    facts |= {"ram_type": found(r"DDR\d", record["memory_type"]) or None}
    facts |= {"line": found("Threadripper PRO|Threadripper|EPYC", record["name"]) or None}
    return facts | {"spec_source": "AMD's specifications, through CodeCarbon, 2025-05-25"}


def slots_for_cards(record: Record) -> int:
    """Only their number is kept: the lanes that a record gives are often the slot's physical size."""
    groups = [group.split(":") for group in record["pcie_slots"].split(";") if group]
    count = sum(int(quantity or 0) for quantity, _, lanes in groups if float(lanes or 0) >= 4)
    return min(count, 1 if "ITX" in record["form_factor"] else 8)


def motherboard(record: Record) -> tuple[str, Facts]:
    socket = socket_name(record["socket"])
    form = record["form_factor"].replace("EATX", "E-ATX").removeprefix("SSI ")
    facts: Facts = {"socket": socket, "cpu_sockets": 2 if record["socket"].startswith("2 x") else 1}
    if form in ("Mini-ITX", "Micro ATX", "ATX", "E-ATX", "CEB", "EEB"):
        facts |= {"form_factor": form, "ram_type": record["ram_type"] or None}
    # A maximum under 8 is in terabytes.
    facts |= {"ram_slots": number(record, "ram_slots"), "max_ram_gb": number(record, "max_memory_gb", low=8)}
    facts["pcie_slots"] = [{}] * slots_for_cards(record) or None
    if DESKTOP_SOCKET.fullmatch(socket or ""):
        # A desktop board starts on one EPS plug, even if it has sockets for two.
        facts |= {"registered": False, "plugs_eps": 1, "estimated": ["plugs_eps"]}
    else:
        facts |= {"registered": socket == "sTR5" or None, "plugs_eps": record["cpu_power"].count("8") or None}
    # A board that is sold for two types of RAM has one of them in its own name, which the part numbers show.
    own_names = f"{record['part_numbers']} {found(r'[ /]D[45]( |$)', record['name'])}"
    ram_type = record["ram_type"] if found(r"\b(DDR|D)[345]\b", own_names) else ""
    return " ".join(filter(None, [ram_type, found(r"rev\.? ?\d\.\d", record["name"])])), facts


def ram(record: Record) -> tuple[str, Facts]:
    gb, modules, speed = number(record, "capacity_gb"), number(record, "modules"), number(record, "speed_mts", 200)
    # Nearly every record says "Unbuffered", even where its name says otherwise.
    registered = record["registered"] == "Registered" or bool(found("registered|rdimm", record["name"]))
    is_laptop_ram = "SO-DIMM" in record["form_factor"]
    details = [f"{gb} GB ({modules} x {gb / modules:g} GB)" if gb and modules else ""]
    details += [record["ram_type"] + (f"-{speed}" if speed else ""), "SO-DIMM" * is_laptop_ram, "RDIMM" * registered]
    details += [f"CL{number(record, 'cas_latency')}" if number(record, "cas_latency") else ""]
    facts = {"gb": gb, "modules": modules, "speed_mts": speed, "registered": registered}
    return " ".join(filter(None, details)), facts | {"ram_type": record["ram_type"] + " SO-DIMM" * is_laptop_ram}


def storage(record: Record) -> tuple[str, Facts]:
    gb = number(record, "capacity_gb", high=100000)
    size = "" if not gb else f"{gb / 1000:g} TB" if gb >= 1000 else f"{gb} GB"
    form = found(r'[23]\.5"|M\.2(-\d+)?|mSATA', record["form_factor"])
    details = [size, form, found(r"\b(SATA|SAS|PCIe)\b", record["interface"]), found(r"\d+ ?RPM", record["name"])]
    medium = {"SSD": "ssd", "HDD": "hdd", "SSHD": "hdd"}.get(record["storage_type"])
    return " ".join(filter(None, details)), {"gb": gb, "medium": medium}


def psu(record: Record) -> tuple[str, Facts]:
    watts = number(record, "watts", 100)
    tier = found("bronze|silver|gold|platinum|titanium", record["efficiency_rating"]).lower()
    facts: Facts = {"watts": watts, "tier": tier or ("standard" if record["efficiency_rating"] else None)}
    facts |= {"length_mm": number(record, "length_mm", 80, 300), "plugs_eps": number(record, "eps_8pin")}
    facts |= {"plugs_8pin": number(record, "pcie_6plus2"), "plugs_16pin": number(record, "pcie_12vhpwr")}
    if record["atx_version_from_name"].startswith("3"):
        facts["atx"] = 3
    year = found(r"\b20[12]\d\b", record["name"])
    return " ".join(filter(None, [f"({year})" * bool(year), f"{watts} W" * bool(watts), tier.title()])), facts


def cooler(record: Record) -> tuple[str, Facts]:
    sockets = {socket_name(socket) for socket in record["cpu_sockets"].split(";")}
    facts: Facts = {"sockets": sorted(filter(None, sockets)) or None}
    radiator = number(record, "radiator_mm", 120)
    if record["water_cooled"] == "1":
        facts["radiator_mm"] = radiator
    else:
        facts["height_mm"] = number(record, "height_mm", 20, 200)
    details = [f"{radiator} mm" if facts.get("radiator_mm") else "", found(r"\d+(\.\d+)? ?CFM", record["name"])]
    details.append(found(r"\b20[12][2-9]\b", record["name"]))
    return " ".join(filter(None, details)), facts


def case(record: Record) -> tuple[str, Facts]:
    forms = {
        form.replace("EATX", "E-ATX").removeprefix("SSI ") for form in record["motherboard_form_factors"].split(";")
    }
    facts: Facts = {"slots": number(record, "expansion_slots", 1, 24), "form_factors": sorted(forms - {""}) or None}
    facts["max_gpu_length_mm"] = number(record, "max_gpu_length_mm", 100, 700)
    facts["max_cooler_height_mm"] = number(record, "max_cooler_height_mm", 25, 300)
    facts["max_psu_length_mm"] = number(record, "max_psu_length_mm", 80, 500)
    year = found(r"\b20[12]\d\b", record["name"])
    size = found("Micro ATX|Mini ITX|E?ATX", record["form_factor"]).replace(" ", "-").replace("EATX", "E-ATX")
    return " ".join(filter(None, [f"({year})" * bool(year), size])), facts


# For each kind: OpenDB's file, and what gives the end of a record's name and its facts.
KINDS: dict[str, tuple[str, Callable[[Record], tuple[str, Facts]]]] = {
    "gpu": ("gpu_cards.csv", gpu),
    "cpu": ("cpus.csv", cpu),
    "motherboard": ("motherboards.csv", motherboard),
    "ram": ("ram.csv", ram),
    "storage": ("storage.csv", storage),
    "psu": ("psus.csv", psu),
    "cooler": ("coolers.csv", cooler),
    "case": ("cases.csv", case),
}
