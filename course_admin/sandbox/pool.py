"""The grader's kernels: each in a scratch folder of its own, confined and within limits."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

import psutil
import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.connect import write_connection_file

from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from course_admin.course.settings import Grading
from course_admin.sandbox import confinement
from course_utils import files
from course_utils.checking.runner import Kernel, Outcome, Stopped

CAN_FORK = sys.platform == "linux"
MB = 2**20
MAX_MESSAGE = 32 * MB
SAMPLE_SECONDS = 0.1
# All that a kernel gets of the instructor's environment: what Python and NumPy need to start.
PASSED_ON = ("HOME", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONPATH")


class Watch:
    """Stops a cell that passes a limit. Waiting for a core counts as neither CPU nor idle time."""

    def __init__(self, kernel: "LimitedKernel") -> None:
        self.kernel, self.limits = kernel, kernel.limits
        self.sampled = time.monotonic()
        self.cpu: dict[int, float] = {}
        self.used = self.idle = 0.0

    def __call__(self) -> None:
        if (elapsed := time.monotonic() - self.sampled) < SAMPLE_SECONDS:
            return
        first, memory, working = not self.cpu, 0, False
        for process in self.kernel.processes():
            with suppress(psutil.Error), process.oneshot():
                cpu = sum(process.cpu_times()[:4])
                spent = 0 if first else cpu - self.cpu.get(process.pid, 0)
                self.cpu[process.pid], self.used = cpu, self.used + max(spent, 0)
                memory += process.memory_info().rss
                waiting = process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                # macOS and Windows call every live process running.
                working |= waiting if sys.platform == "linux" else spent > 0
        self.sampled = time.monotonic()
        self.idle += 0 if working else min(elapsed, 2 * SAMPLE_SECONDS)
        if memory > self.limits.memory_mb * MB:
            raise self.out_of_memory()
        if self.used > self.limits.cpu_seconds:
            raise Stopped(f"it ran for over {self.limits.cpu_seconds:g} s. Is a loop endless?")
        if self.idle > self.limits.idle_seconds:
            raise Stopped(f"it slept or waited for over {self.limits.idle_seconds:g} s")

    def out_of_memory(self) -> Stopped:
        return Stopped(f"it needed over {self.limits.memory_mb} MB of memory")


class LimitedKernel(Kernel):
    """The students' own kind of kernel, watched. For systems that cannot fork or confine."""

    def __init__(self, scratch: Path, limits: Grading) -> None:
        super().__init__(scratch, max_printed=limits.output_kb * 1024)
        self.limits = limits

    def run(self, code: str, watch: Callable[[], None] | None = None) -> Outcome:
        outcome = super().run(code, watch or Watch(self))
        if outcome.error.startswith("MemoryError"):  # What it did allocate may still be held.
            raise Watch(self).out_of_memory()
        return outcome

    def processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            kernel = psutil.Process(getattr(self.manager.provisioner, "pid"))  # noqa: B009
            return [kernel, *kernel.children(recursive=True)]
        return []

    def stop(self) -> None:
        for process in self.processes()[1:]:
            with suppress(psutil.Error):
                process.kill()
        super().stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class ForkedKernel(LimitedKernel):
    """A kernel from `launcher.py`."""

    def __init__(self, scratch: Path, pool: "Sandbox") -> None:
        super().__init__(scratch, pool.limits)
        self.pool = pool

    def start(self) -> None:
        connection, info = write_connection_file(
            str(self.folder / ".kernel.json"),
            transport="ipc",
            ip=str(self.folder / ".k"),
            key=os.urandom(16).hex().encode(),
        )
        request = {
            "scratch": str(self.folder),
            "connection": connection,
            "readable": self.pool.readable,
            "max_printed": self.max_printed,
            "rlimits": {
                "RLIMIT_CORE": 0,
                "RLIMIT_FSIZE": self.limits.file_mb * MB,
                # Only a backstop for one huge request: `Watch` counts the memory really used.
                "RLIMIT_DATA": (self.limits.memory_mb + 512) * MB,
            },
        }
        self.launcher = self.pool.borrow()
        reply = json.loads(self._ask(request) or '{"status": "its launcher died"}')
        if reply["status"] != "ready":
            cause = reply["status"].strip().rpartition("\n")[2] or "it crashed"
            raise CourseError(f"A kernel for grading did not start: {cause}")
        self.process = psutil.Process(reply["pid"])
        self.context = zmq.Context()
        self.context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE)
        self.context.setsockopt(zmq.RCVHWM, 4)  # A backlog is the kernel's memory, not ours.
        self.client = BlockingKernelClient(context=self.context)
        self.client.load_connection_info(info)
        self.client.start_channels(stdin=False, hb=False, control=False)

    def stop(self) -> None:
        self.context.destroy(linger=0)
        if self._ask("stop"):
            self.pool.free.put(self.launcher)

    def is_alive(self) -> bool:
        with suppress(psutil.Error):
            return self.process.status() != psutil.STATUS_ZOMBIE
        return False

    def processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return psutil.Process(self.launcher.pid).children(recursive=True)
        return []

    def _ask(self, request: Any) -> str:
        assert self.launcher.stdin and self.launcher.stdout
        with suppress(OSError, ValueError):
            print(json.dumps(request), file=self.launcher.stdin, flush=True)
            return self.launcher.stdout.readline()
        return ""


class Sandbox:
    """Makes kernels, for any number of threads. `trusted` code is the course's own."""

    def __init__(self, course: Course, *, trusted: bool = False) -> None:
        self.limits = course.settings
        lacking = confinement.why_unavailable()
        if lacking and not (trusted or self.limits.allow_unconfined):
            raise CourseError(
                f"Students' code cannot be confined here: {lacking}. To run it with all of your "
                "own rights, set `c.Grading.allow_unconfined = True` in nbgrader_config.py."
            )
        steps = ("source", "submitted", "autograded", "feedback", "release")
        private = [course.root, course.root / "correct_npy", *map(course.folder, steps)]
        private += [Path(tempfile.gettempdir()), Path(course.coursedir.db_url.partition(":///")[2])]
        self.readable = None if lacking else confinement.readable_paths(private)
        self.free: SimpleQueue[subprocess.Popen[str]] = SimpleQueue()
        self.launchers: list[subprocess.Popen[str]] = []
        self.closed, self.lock = False, threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.closed = True
        for launcher in self.launchers:
            assert launcher.stdin
            with suppress(OSError):
                launcher.stdin.close()
        for launcher in self.launchers:
            launcher.wait()

    def kernel(self, contents: dict[Path, Path]) -> LimitedKernel:
        """A kernel, not yet started, in a new folder that holds `contents` (name: original)."""
        scratch = Path(tempfile.mkdtemp(prefix="rl")).resolve()
        copy_files(contents, scratch)
        return ForkedKernel(scratch, self) if CAN_FORK else LimitedKernel(scratch, self.limits)

    def borrow(self) -> "subprocess.Popen[str]":
        with self.lock:
            if self.closed:
                raise CourseError("Grading was stopped.")
            return self._new_launcher() if self.free.empty() else self.free.get()

    def _new_launcher(self) -> "subprocess.Popen[str]":
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        environment |= {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "PYTHONHASHSEED": "0"}
        environment |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        launcher = subprocess.Popen(
            [sys.executable, "-P", "-m", "course_admin.sandbox.launcher"],
            env=environment | {files.MODE: files.COLLECT},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # It must outlive a Ctrl-C, to clear up after it.
        )
        self.launchers.append(launcher)
        return launcher


def copy_files(contents: dict[Path, Path], folder: Path) -> None:
    for name, original in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if original.is_dir():
            (folder / name).mkdir(exist_ok=True)
        else:
            shutil.copyfile(original, folder / name)
