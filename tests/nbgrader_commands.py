"""Runs nbgrader's own command line in this process, which saves its start-up."""

import io
import logging
import sys
from contextlib import chdir

from jupyter_core.application import NoStart
from nbgrader.apps import NbGraderApp


def nbgrader(folder, *arguments, ok=True):
    """Run `nbgrader ARGUMENTS` in `folder`, and return its log."""
    app, log, path, status = NbGraderApp(), io.StringIO(), sys.path.copy(), 0
    with chdir(folder):
        try:
            app.initialize([str(argument) for argument in arguments])
            app.init_logging(logging.StreamHandler, [log], color=False, subapps=True)
            app.start()
        except NoStart:  # Raised once the subcommand is done.
            pass
        except SystemExit as stop:
            status = stop.code
        finally:
            app.reset()
            sys.path[:] = path
    assert (not status) == ok, log.getvalue()
    return log.getvalue()


def set_options(folder, *lines):
    with open(folder / "nbgrader_config.py", "a") as config:
        config.writelines(f"{line}\n" for line in lines)
