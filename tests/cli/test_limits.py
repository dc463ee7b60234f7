"""Input past a limit is refused by name, under a cap on memory and on CPU time."""

import json
import resource
from pathlib import Path

import pytest
from programs import FIXTURES, GPUBENCH, GPUPLAN, SANITIZED, run

MIB = 1 << 20
REPORT = '{"schema": "gpubench/1", "machine": {"gpus": %s}, "results": %s}'
PLAN = '{"schema": "gpuplan/1", "build": {"parts": %s}}'


def listed(item, count):
    return "[" + ",".join([item] * count) + "]"


def bandwidth_test(sizes, runs):
    heading = "[CUDA Bandwidth Test]\nHost to Device Bandwidth, 1 Device(s)\nTransfer Size (Bytes) Bandwidth(GB/s)\n"
    return heading + "".join(f"{size + 1} 12.3\n" for size in range(sizes)) * runs + "Result = PASS\n"


def capped():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


TOO_MUCH_JSON = {
    "32 MiB": lambda: " " * 33 * MIB + "{}",
    "64 levels": lambda: '// "\n' + "[" * MIB,
    "2,000 keys": lambda: json.dumps({f"k{i}": 0 for i in range(2001)}),
    "4,000,000 values": lambda: listed("{}", 4_000_000),
}
JSON_READERS = [
    [GPUBENCH, "show"],
    [GPUBENCH, "compare"],
    [GPUBENCH, "check", FIXTURES / "report-1-minimal.json", "--plan"],
    [GPUPLAN, "check"],
    [GPUPLAN, "--from"],
]
OTHERS = [
    ([GPUBENCH, "show"], "100,000 items", lambda: REPORT % (listed('{"id":"a"}', 100_001), "[]")),
    ([GPUBENCH, "show"], "256 GPUs", lambda: REPORT % (listed('{"id":"a"}', 257), "[]")),
    ([GPUBENCH, "import"], "a million lines", lambda: "a\n" * 1_000_001),
    ([GPUBENCH, "import"], "500,000 measurements", lambda: bandwidth_test(sizes=101, runs=5000)),
    ([GPUPLAN, "check"], "16,384 columns", lambda: "kind,name\ngpu,4090" + "," * 16_383),
    ([GPUPLAN, "check"], "2,000 parts", lambda: PLAN % listed('{"kind":"other"}', 2001)),
    ([GPUPLAN, "check"], "200 parts", lambda: "kind,name\n" + "gpu,4090\n" * 201),
    ([GPUPLAN, "check"], "200,000 cells", lambda: "kind,name\n" + "a,b\n" * 8_000_000),
    ([GPUPLAN, "check"], "2,000,000 rows", lambda: "kind,name\n" + "\n" * 30_000_000),
    ([GPUPLAN, "check"], "300 bytes", lambda: "kind,name\ngpu,a" + "\u00a0" * 2_000_000 + "b"),
    ([GPUPLAN, "--prices"], "2,000 quotes", lambda: "name,price\n" + "4090,1\n" * 2001),
    ([GPUPLAN, "estimate", "--gpu", "4090", "--model"], "MiB", lambda: " " * 33 * MIB + "{}"),
]


def assert_refused(command, limit):
    message = run(*command, status=2, preexec_fn=capped).stderr
    assert "limit of" in message and limit in message and len(message) < 400


@pytest.mark.parametrize("limit", TOO_MUCH_JSON)
def test_every_reader_of_json_has_the_same_limits(limit):
    Path("big.json").write_text(TOO_MUCH_JSON[limit]())
    for command in JSON_READERS:
        assert_refused([*command, "big.json"], limit)


@pytest.mark.parametrize(("command", "limit", "text"), OTHERS, ids=[limit for _, limit, _ in OTHERS])
def test_each_count_has_its_limit(command, limit, text):
    Path("big").write_text(text(), encoding="utf-8")
    assert_refused([*command, "./big"], limit)


def test_endless_input_and_long_lists_of_flags():
    assert_refused([GPUBENCH, "show", "/dev/zero"], "32 MiB")
    assert_refused([GPUBENCH, "gemm", "--device", ",".join(map(str, range(2000)))], "1,024 items")
    assert_refused([GPUPLAN, "--gpus", "1", *["--extra", "Cable=5"] * 1025], "1,024 parts")
