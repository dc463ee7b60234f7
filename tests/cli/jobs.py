"""Programs that go on running while a test acts."""

import json
import os
import signal
import subprocess
import time
import uuid
from contextlib import suppress
from pathlib import Path

from programs import PATIENCE, run, simulator

# Says which cards it got, and holds them until its input ends.
HOLD = ["sh", "-c", 'echo "$CUDA_VISIBLE_DEVICES"; exec cat']


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Started:
    """A run whose processes can be found by a mark in their environment, wherever they go."""

    def __init__(self, *command):
        self.mark = uuid.uuid4().hex
        options = {"env": os.environ | {"TEST_MARK": self.mark}, "text": True, "start_new_session": True}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)

    def processes(self, holding=""):
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if self.mark.encode() in (folder / "environ").read_bytes():
                    words = (folder / "cmdline").read_text() + (folder / "comm").read_text()
                    found += [int(folder.name)] * (holding in words)
        return found

    def wait_for(self, holding):
        found = []
        until(lambda: found.extend(self.processes(holding)) or found or self.process.poll() is not None)
        assert found, self.process.communicate()
        return found

    def worker_of(self, task):
        return self.wait_for(f'"task":"{task}"')[0]

    def hung_worker(self):
        return self.wait_for("hung\n")[0]

    def finish(self):
        output = self.process.communicate(timeout=PATIENCE)[0]
        until(lambda: not self.processes())
        return output


class Lab:
    """A simulated machine that several people share."""

    def __init__(self):
        self.jobs = []
        self.gpubench = []

    def fit(self, *gpus, **machine):
        self.gpubench = simulator(*gpus, **machine)
        return self

    def status(self, status=None):
        done = subprocess.run([*self.gpubench, "status", "--format", "json"], capture_output=True, text=True)
        assert status in (None, done.returncode), done.stderr
        return json.loads(done.stdout)

    def uuids(self):
        return [gpu["uuid"] for gpu in self.status()["gpus"]]

    def pick(self, *arguments, status=0, env=None, **options):
        window = [] if "--window" in arguments else ["--window", "0"]
        return run(*self.gpubench, "pick", *window, *arguments, status=status, env=os.environ | (env or {}), **options)

    def picked(self, *arguments, **options):
        """As places in the list of `status`."""
        return [self.uuids().index(uuid) for uuid in self.pick(*arguments, **options).stdout.strip().split(",")]

    def start(self, *arguments, command=HOLD, **options):
        return self.launch("pick", "--window", "0", *arguments, "--", *command, **options)

    def launch(self, *arguments, **options):
        words = [*self.gpubench, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.jobs.append(subprocess.Popen(words, text=True, start_new_session=True, **pipes, **options))
        return self.jobs[-1]

    def hold(self, *arguments, **options):
        job = self.start(*arguments, **options)
        job.cards = job.stdout.readline().strip()
        assert job.cards, job.stderr.read()
        return job

    def enqueue(self, *arguments, **options):
        job = self.start("--wait", *arguments, **options)
        assert "waiting" in job.stderr.readline()
        return job

    def clear(self):
        for job in self.jobs:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
            job.wait()


def finish(job):
    job.stdin.close()
    assert job.wait(timeout=PATIENCE) == 0
