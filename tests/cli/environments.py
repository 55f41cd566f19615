"""New Python environments for the install tests."""

import os
import sys

from helpers import run

BARE = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "VIRTUAL_ENV")}


def new_environment(folder, *packages):
    """Return its folder of scripts. uv links packages from its cache, which is quicker than pip."""
    run(folder.parent, "uv", "venv", "--python", sys.executable, folder)
    install(folder / "bin", *packages)
    return folder / "bin"


def install(scripts, *packages):
    run(scripts.parents[1], "uv", "pip", "install", "--python", scripts / "python", *packages)
