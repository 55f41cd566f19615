"""What a submission can reach: tried on files and servers that the tests set up."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from course_admin.authoring.synthetic import make_class
from course_admin.course.folder import Course
from course_admin.grading.answers import Work
from course_admin.grading.marking import mark
from course_admin.sandbox import confinement
from course_admin.sandbox import pool as shells
from course_admin.sandbox.pool import Sandbox
from helpers import CHECKOUT, FIRST, configure, copy_course, results, rlcourse

LACKING = confinement.why_unavailable()
confined = pytest.mark.skipif(bool(LACKING), reason=f"no confinement: {LACKING}")


@pytest.fixture(scope="module")
def attempt(released, tmp_path_factory):
    """Runs code in a grader's shell, in a course with another student and a home with a secret."""
    base = tmp_path_factory.mktemp("confined")
    course = copy_course(released, base / "course")
    make_class(course, course.assignment(FIRST), mistaken=1)
    (base / "home").mkdir()
    (base / "home" / "secret").write_text("secret")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(base / "home"))
        patch.setenv("LMS_TOKEN", "secret")
        with (
            Sandbox(course) as pool,
            pool.runner(course.assignment(FIRST).public_files) as kernel,
        ):
            kernel.run(f"import os, socket; base = {str(base)!r}")
            yield base, kernel.run


@confined
@pytest.mark.parametrize(
    "name",
    [
        f"course/notebooks/{FIRST}/{FIRST}.ipynb",
        f"course/correct_npy/{FIRST}/hidden/features_hidden.npy",
        "course/gradebook.db",
        f"course/submitted/student_01/{FIRST}/{FIRST}.ipynb",
        "home/secret",
        CHECKOUT / "notebooks" / FIRST / f"{FIRST}.ipynb",
    ],
    ids=lambda name: Path(name).name,
)
def test_private_files_cannot_be_read_or_written(attempt, name):
    base, run = attempt
    assert (base / name).is_file()
    for mode in ("rb", "ab"):
        assert run(f"open({str(base / name)!r}, {mode!r})").error.startswith("PermissionError")


@confined
def test_nothing_outside_the_scratch_folder_can_be_made_removed_or_locked(attempt):
    base, run = attempt
    mode = (base / "home" / "secret").stat().st_mode
    assert not run("open('mine', 'w').write('x'); os.mkdir('folder')").error
    for code in (
        "open(base + '/new', 'w')",
        "os.remove(base + '/home/secret')",
        "os.listdir('..')",
    ):
        assert run(code).error.startswith("PermissionError")
    run("os.chmod(base + '/home/secret', 0)")
    assert (base / "home" / "secret").stat().st_mode == mode


@confined
def test_the_scratch_folder_has_no_hidden_reference(attempt):
    listing = attempt[1](
        "print([name for _, d, f in os.walk('.', followlinks=True) for name in d + f])"
    ).printed
    assert "features.npy" in listing and "hidden" not in listing


@confined
def test_the_environment_holds_no_secret(attempt):
    _, run = attempt
    assert "secret" not in run("print(dict(os.environ))").printed
    assert run(f"open('/proc/{os.getpid()}/environ')").error.startswith("PermissionError")


@confined
@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_no_connection_can_be_opened(attempt, family):
    with socket.socket(getattr(socket, family)) as server, tempfile.TemporaryDirectory() as folder:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"{folder}/socket")
        server.listen()
        server.setblocking(False)
        error = attempt[1](
            f"socket.socket(socket.{family}).connect({server.getsockname()!r})"
        ).error
        assert error.startswith("OSError")
        with pytest.raises(BlockingIOError):
            server.accept()


@confined
def test_the_grader_cannot_be_signalled(attempt):
    from py_landlock import Landlock

    if Landlock().abi_version < 6:
        pytest.skip("this kernel has no scope for signals")
    for pid in (os.getpid(), "os.getppid()"):
        assert attempt[1](f"os.kill({pid}, 0)").error.startswith("PermissionError")


@confined
def test_ordinary_libraries_still_import(attempt):
    assert not attempt[1]("import sqlite3, decimal, numpy.fft, joblib, tqdm, matplotlib").error


def test_without_confinement_only_our_own_code_runs_until_the_risk_is_accepted(course, monkeypatch):
    monkeypatch.setattr(confinement, "why_unavailable", lambda: "it needs Linux")
    monkeypatch.setattr(shells, "CAN_FORK", False)
    course = configure(course.root, allow_unconfined=False, cpu_seconds=2)
    make_class(course, course.assignment(FIRST), mistaken=1)
    assert "c.Grading.allow_unconfined = True" in rlcourse(course.root, "grade", ok=False)
    assert not course.folder("autograded").exists()
    assignment = course.assignment(FIRST)
    endless = assignment.solutions | {"best_in_the_end": "while True: pass"}
    with Sandbox(course, trusted=True) as pool:
        assert mark(pool, assignment, Work.of(endless)).failed == ["test_best_in_the_end"]
    configure(course.root, allow_unconfined=True)
    rlcourse(course.root, "grade", "--student", "student_01")
    assert results(course)["student_01"].autograded == 92


@pytest.mark.skipif(sys.platform != "linux", reason="it pins processes to one core")
def test_waiting_for_a_busy_core_costs_nothing(course):
    course = Course.open(configure(course.root, cpu_seconds=1, idle_seconds=1).root)
    core = min(os.sched_getaffinity(0))
    hog = f"import os\nos.sched_setaffinity(0, [{core}])\nwhile True: pass"
    work = f"""
import os, time
os.sched_setaffinity(0, [{core}])
start, began = time.process_time(), time.monotonic()
while time.process_time() - start < 0.5: pass
print(time.monotonic() - began > 1)
"""
    with Sandbox(course) as pool, pool.runner({}) as kernel:
        hogs = [
            subprocess.Popen([sys.executable, "-c", hog], start_new_session=True) for _ in range(5)
        ]
        try:
            assert kernel.run(work).printed == "True\n"
        finally:
            for process in hogs:
                process.kill()
                process.wait()
