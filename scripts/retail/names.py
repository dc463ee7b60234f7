"""Splits a record's name into its maker and model, by the patterns that gpuplan applies to a user's text."""

import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "data"
Record = dict[str, str]


@cache
def patterns_of(kind: str) -> list[tuple[re.Pattern[str], str]]:
    entries = json.loads((DATA / "part_words.json").read_text(encoding="utf-8"))["kinds"]
    entries = [entry for entry in entries if entry.get("kind", kind) == kind]
    steps = [(pattern, text.replace("$", "\\")) for entry in entries for pattern, text in entry["spellings"]]
    steps.append(("|".join(pattern for entry in entries for pattern in entry["descriptions"]), " "))
    return [(re.compile(pattern, re.IGNORECASE | re.ASCII), text) for pattern, text in steps]


def without_descriptions(kind: str, name: str) -> str:
    for pattern, text in patterns_of(kind):
        name = pattern.sub(text, name)
    distinct: dict[str, str] = {}
    for word in re.sub(r"[()]", " ", name).split():
        if re.search(r"[\w+]", word):
            distinct.setdefault(word.lower(), word.strip("/"))
    return " ".join(distinct.values())


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", text.lower())


def maker_of(kind: str, record: Record) -> str:
    maker = record["manufacturer"].strip()
    # The record's own spelling is kept where it looks like a description, as "AMD" does in a board's name.
    return without_descriptions(kind, maker + " ") or maker


def without_maker(model: str, maker: str) -> str:
    for word in maker.split():
        model = re.sub(rf"(^| ){re.escape(word)}(?= |$)", "", model, flags=re.IGNORECASE)
    return model.strip()


def board_model(record: Record, model: str, maker: str) -> str:
    """The names repeat the chipset and move it to the front, so a part number with the same words is preferred."""
    chipset = record["chipset"].split()[-1:] or [""]
    words = model.split()
    if chipset[0] in words and sum(chipset[0].lower() in word.lower() for word in words) > 1:
        words.remove(chipset[0])
    own = Counter(words_of(" ".join(words)))
    added = Counter(words_of(f"{chipset[0]} wifi dual cpu"))
    numbers = [
        without_maker(without_descriptions("motherboard", text), maker) for text in record["part_numbers"].split(";")
    ]

    def is_own_name(number: str) -> bool:
        theirs = Counter(words_of(number))
        # Further chipset letters, as in "B650M", are the board's own.
        is_whole = own - theirs <= added and theirs - own <= Counter("mi") and theirs.total() > 1
        return is_whole and not number.islower() and (theirs == own or number == numbers[0])

    return next(filter(is_own_name, numbers), " ".join(words))


def codes_of(record: Record) -> list[str]:
    """The part numbers that cannot be taken for a part of a name."""
    numbers = (number.strip().upper() for number in record["part_numbers"].split(";"))
    return [number for number in numbers if re.fullmatch(r"(?=.*\d.*\d)[A-Z0-9][A-Z0-9._/#-]{7,30}", number)]


def model_of(kind: str, record: Record, maker: str) -> str:
    model = without_maker(without_descriptions(kind, record["name"]), maker)
    if kind == "motherboard":
        return board_model(record, model, maker)
    # Some names carry a part number after the model.
    words = [
        word
        for word in model.split()
        if word.upper() not in codes_of(record) or len(words_of(word)) < 4 or word == model.split()[0]
    ]
    return " ".join(words) if words and kind != "gpu" else model
