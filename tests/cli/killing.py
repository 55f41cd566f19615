"""Kills a command at each step that it takes on the disk, one run for each step."""

import os
import shutil
import signal
import sys
from itertools import count

from helpers import rlcourse


def killed_runs(folder, copy, *arguments):
    """Yield each time that `copy` is a fresh copy of `folder` in which the command was killed."""
    for step in count():
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(folder, copy)
        if not (child := os.fork()):
            try:
                _die_at(step)
                rlcourse(copy, *arguments)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != -signal.SIGKILL:
            assert status == 0
            return
        yield step


def _die_at(step):
    steps = count()

    def watch(event, arguments):
        # Before a move, in the middle of removing an assignment, and before the journal is done.
        is_removal = event == "os.remove" and str(arguments[0]).endswith((".toml", "moves.json"))
        if (event == "os.rename" or is_removal) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
