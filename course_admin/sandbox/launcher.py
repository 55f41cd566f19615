"""Starts kernels by forking, so that each skips the second that its imports would take.

The grader runs this module with a bare environment, and tells it nothing private, as a kernel
inherits its memory. It reads a request from stdin, starts a kernel, and at the next line, or when
the grader dies, kills every process that the kernel left. Linux only.
"""

import builtins
import ctypes
import gc
import importlib
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil
import zmq
from ipykernel.iostream import OutStream
from ipykernel.kernelapp import IPKernelApp

from course_admin.sandbox.confinement import confine

PR_SET_CHILD_SUBREAPER = 36
PRELOADED = [
    "course_utils.environments",
    "ipykernel.debugger",
    "IPython.core.completerlib",
    "IPython.extensions.storemagic",
    "numpy.random",
    "py_landlock",
    "stack_data",
]


class CappedStream(OutStream):
    """Drops what a cell prints past the limit, before it costs the grader any memory."""

    limit = 0
    cell, written = "", 0

    def write(self, string: str) -> int:
        if (cell := self.parent_header.get("msg_id", "")) != self.cell:
            self.cell, self.written = cell, 0
        if (room := self.limit + 1 - self.written) > 0:
            super().write(string[:room])
        self.written += len(string)
        return len(string)


class LosslessKernelApp(IPKernelApp):
    """ZeroMQ drops messages when their reader falls behind, and a check's values could be next."""

    def init_iopub(self, context: zmq.Context) -> None:
        context.setsockopt(zmq.SNDHWM, 0)
        super().init_iopub(context)


def serve() -> None:
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # No debugger: it is slow to load.
    for name in PRELOADED:
        with suppress(ImportError):  # They only save time, and differ between versions.
            importlib.import_module(name)
    gc.freeze()
    # A process that outlives its parent becomes our child, so none can slip away.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    while line := sys.stdin.readline():
        request = json.loads(line)
        listening, telling = os.pipe()
        if (pid := os.fork()) == 0:
            os.close(listening)
            _become_kernel(request, telling)
        os.close(telling)
        try:
            with open(listening, encoding="utf-8") as kernel:
                print(json.dumps({"pid": pid, "status": kernel.read()}), flush=True)
            sys.stdin.readline()
        finally:
            _kill_all(pid)
            with suppress(RecursionError):
                shutil.rmtree(request["scratch"], ignore_errors=True)
        print(flush=True)


def _become_kernel(request: dict[str, Any], telling: int) -> NoReturn:
    try:
        app = _prepare(request)
    except BaseException:
        os.write(telling, traceback.format_exc().encode())
    else:
        os.write(telling, b"ready")
        os.close(telling)
        app.start()
    finally:
        os._exit(1)


def _prepare(request: dict[str, Any]) -> IPKernelApp:
    scratch = request["scratch"]
    os.setsid()
    os.chdir(scratch)
    sys.path.append("")  # for the modules beside the notebook
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    os.environ.update(HOME=scratch, TMPDIR=scratch, IPYTHONDIR=scratch)
    tempfile.tempdir = scratch
    for name, size in request["rlimits"].items():
        resource.setrlimit(getattr(resource, name), (size, size))
    if request["readable"] is not None:
        confine(Path(scratch), request["readable"])
    CappedStream.limit = request["max_printed"]
    app = LosslessKernelApp.instance(
        outstream_class="__main__.CappedStream", capture_fd_output=False
    )
    app.load_config_file = lambda *args, **kwargs: None  # type: ignore[method-assign]
    app.initialize(
        [
            "-f",
            request["connection"],
            "--HistoryManager.enabled=False",
            "--InteractiveShell.xmode=Minimal",
            "--InteractiveShell.ast_node_interactivity=none",
        ]
    )
    # IPython's own `exit()` would stop the kernel a moment later, during some other cell.
    for namespace in (vars(builtins), app.kernel.shell.user_ns):
        namespace.update(exit=sys.exit, quit=sys.exit)
    return app


def _kill_all(kernel: int) -> None:
    with suppress(OSError):
        os.killpg(kernel, signal.SIGKILL)
        os.waitpid(kernel, 0)
    with suppress(ChildProcessError):  # raised once no child is left
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for process in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        process.kill()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        serve()
