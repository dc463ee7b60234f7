"""scripts/check-layout, on small made-up trees."""

from pathlib import Path

import pytest
from programs import ROOT, run

SOUND = {
    "reports/support/text.h": "",
    "reports/views/view.h": '#include "reports/support/text.h"',
    "bench/system/pci.h": '#include "reports/views/view.h"',
    "tests/bench/system/pci_test.cpp": '#include "bench/system/pci.h"',
}


def check_layout(files, status):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return run(ROOT / "scripts/check-layout", ".", status=status).stderr


def test_includes_of_earlier_rooms_pass():
    assert check_layout(SOUND, 0) == ""


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("reports/support/units.h", '#include "reports/views/view.h"', "comes after it"),
        ("planner/cli/main.cpp", '#include "bench/system/pci.h"', "comes after it"),
        ("reports/support/units.h", '#include "../views/view.h"', "in no room"),
        ("planner/plan.h", "", "lies in no room"),
        ("planner/misc/plan.h", "", "lies in no room"),
        ("reports/support/text.h", '#include "reports/support/text.h"', "include each other"),
        ("tests/bench/loose_test.cpp", "", "mirrors no room"),
    ],
)
def test_each_break_of_the_order_is_named(name, text, problem):
    message = check_layout(SOUND | {name: text}, 1)
    assert name in message and problem in message
