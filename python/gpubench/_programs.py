"""Starts the two programs that the wheel carries."""

from __future__ import annotations

import os
import signal
import sys

BIN = os.path.join(os.path.dirname(__file__), "native", "bin")


def path_of(program: str) -> str:
    path = os.path.join(BIN, program)
    if not os.path.exists(path):
        raise FileNotFoundError(f"{program} is not part of this installation. gpubench is built only on Linux.")
    return path


def become(program: str) -> None:
    try:
        path = path_of(program)
    except FileNotFoundError as error:
        print(error, file=sys.stderr)
        sys.exit(3)
    # Python ignores these, and a command that `gpubench pick` runs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(path, [path, *sys.argv[1:]])


def become_gpubench() -> None:
    become("gpubench")


def become_gpuplan() -> None:
    become("gpuplan")
