"""Checks a parts list, and gives what it was read as."""

import json
import subprocess

from programs import FIXTURES, GPUPLAN, PATIENCE, valid, write

LISTS = FIXTURES / "lists"


def checked(source, *flags):
    """The plan, feasible or not, for a list's text or for a file."""
    file = write("list.txt", source) if isinstance(source, str) else source
    command = [GPUPLAN, "check", file, *flags, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode in (0, 1), done.stderr
    assert done.returncode == (not json.loads(done.stdout)["feasible"])
    return valid(done.stdout, "plan")


def parts(made, kind):
    return [part for part in made["build"]["parts"] if part["kind"] == kind]


def total_of(made, kind, key):
    return sum(part[key] * part["count"] for part in parts(made, kind))


def lines_of(made):
    return [(part["kind"], part["count"], part["unit_price"]) for part in made["build"]["parts"]]
