"""Turns a Python call into a command line, and the command's JSON into a dict."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Union

from gpubench._programs import path_of

Result = dict[str, Any]
File = Union[str, os.PathLike[str], Mapping[str, Any]]
"""A path, or the content of a JSON file, such as the result of another call."""
Value = Union[int, float, File]
Flag = Union[Value, Sequence[Value], bool, None]
"""True gives a switch, False and None leave the flag out, and a list repeats it."""

BAD_INPUT = 2
# These take a value, so leaving one out does not turn it off.
ON_OFF_FLAGS = ("--checkpointing", "--flash-attention")


class Error(RuntimeError):
    """The program gave no result. `status` is its exit status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class InputError(Error, ValueError):
    """A flag or a file was refused."""


def word_for(value: Value, folder: Path) -> str:
    if isinstance(value, Mapping):
        file = folder / f"input-{len(os.listdir(folder)) + 1}.json"
        file.write_text(json.dumps(dict(value)), encoding="utf-8")
        return str(file)
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def words_for(name: str, flag: Flag, folder: Path) -> list[str]:
    # `from` is a keyword, so it is written from_.
    option = "--" + name.rstrip("_").replace("_", "-")
    if option in ("--format", "--output", "--help", "--version", "--parts-list"):
        raise TypeError(f"{name}= is not for Python: the result is returned as a dict.")
    if isinstance(flag, bool) and option in ON_OFF_FLAGS:
        return [option, "on" if flag else "off"]
    if flag is None or isinstance(flag, bool):
        return [option] if flag else []
    values = flag if isinstance(flag, Sequence) and not isinstance(flag, str) else [flag]
    return [word for value in values for word in (option, word_for(value, folder))]


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, encoding="utf-8") as process:
        try:
            stdout, stderr = process.communicate()
        except KeyboardInterrupt:
            # A notebook interrupts only Python. Unlike a kill, this lets gpubench stop its workers and tidy up.
            process.terminate()
            process.communicate()
            raise
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def call(program: str, command: Sequence[str], files: Sequence[File], flags: Mapping[str, Flag]) -> Result:
    """A failed check or an infeasible build is a result too, so only a call that has none raises."""
    with tempfile.TemporaryDirectory(prefix="gpubench-") as folder:
        words = [*command, "--format", "json"]
        for name, flag in flags.items():
            words += words_for(name, flag, Path(folder))
        for file in files:
            if not isinstance(file, (str, os.PathLike, Mapping)):
                raise TypeError(f"A file is a path or a dict, not a {type(file).__name__}.")
            path = word_for(file, Path(folder))
            words.append("./" + path if path.startswith("-") else path)
        done = run([path_of(program), *words])
    if not done.stdout:
        kind = InputError if done.returncode == BAD_INPUT else Error
        raise kind(done.stderr.strip() or f"{program} ended with status {done.returncode}.", done.returncode)
    sys.stderr.write(done.stderr)
    result: Result = json.loads(done.stdout)
    return result
