"""Runs the built programs as a user would."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUBENCH_BUILD_DIR", ROOT / "build")).resolve()
GPUBENCH, GPUPLAN = BUILD / "bin/gpubench", BUILD / "bin/gpuplan"
FIXTURES = ROOT / "tests/fixtures"
# The system's temporary folder may be in RAM.
ON_DISK = BUILD
SANITIZED = "GPUBENCH_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()

# No result rests on it. It only ends a test that would never end.
PATIENCE = 900

needs_simulator = pytest.mark.skipif(not (BUILD / "sim/launcher").exists(), reason="built without CUDA")
without_sanitizers = pytest.mark.skipif(SANITIZED, reason="it does not work under ASan")


def run(*command, status=0, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == status, done.stderr + done.stdout[:2000]
    assert "violation" not in done.stderr
    return done


def valid(text, kind):
    document = json.loads(text)
    jsonschema.validate(document, json.loads((ROOT / f"data/schemas/{kind}.schema.json").read_text()))
    return document


def write(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return name


def simulator(*gpus, **machine):
    """The start of a command that runs gpubench on these cards, each an RTX 3060 unless it says otherwise."""
    with tempfile.NamedTemporaryFile("w", dir=".", suffix=".scenario", delete=False) as file:
        json.dump({"gpus": [{"model": "RTX 3060", **gpu} for gpu in gpus], **machine}, file)
    return [BUILD / "sim/launcher", file.name, "--", GPUBENCH]


def measure(program, arguments, status=0, **options):
    start = program if isinstance(program, list) else [program]
    words = arguments.split()
    folder = [] if "--dir" in words else ["--dir", ON_DISK]
    return valid(run(*start, *words, *folder, status=status, **options).stdout, "report")


def plan(*arguments, status=0):
    return valid(run(GPUPLAN, *arguments, "--format", "json", status=status).stdout, "plan")


def results(report, **wanted):
    """The results whose keys, or whose params, have these values."""
    return [r for r in report["results"] if all({**r["params"], **r}.get(key) == wanted[key] for key in wanted)]


def codes(document, severity=None):
    return {f["code"] for f in document["findings"] if severity in (None, f["severity"])}


def refusal(*command):
    """The one line with which bad input is refused."""
    done = run(*command, status=2)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    return done.stderr


def finding(document, code):
    (found,) = [item for item in document["findings"] if item["code"] == code]
    return found


def statuses(report, device):
    return {result["status"] for result in results(report, device=device)}


def check(report, *arguments, status=0):
    done = run(GPUBENCH, "check", write("checked.json", report), *arguments, "--format", "json", status=status)
    return json.loads(done.stdout)
