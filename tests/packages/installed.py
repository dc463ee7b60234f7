"""The packages that scripts/package made."""

import os
import sys

from programs import BUILD, run


def package(pattern):
    (found,) = (BUILD / "packages").glob(pattern)
    return found


def new_environment(folder, requirement):
    # The simulated clock is not for pip and the compiler.
    plain = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    run(sys.executable, "-m", "venv", folder, env=plain)
    run(folder / "bin/python", "-m", "pip", "install", "--quiet", requirement, env=plain)
    return folder
