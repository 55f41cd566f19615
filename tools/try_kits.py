"""Tries each kit as a student would, with the solution typed in: Run All, and then the check.

python tools/try_kits.py [COMMAND THAT STARTS THE STUDENT'S PYTHON]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from course_admin.authoring.release import build_kit
from course_admin.authoring.synthetic import filled_in
from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course

RUN_ALL = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], as_version=4)
nbclient.execute(notebook, timeout=1800, startup_timeout=600)
nbformat.write(notebook, sys.argv[1])
"""


def try_kit(assignment: Assignment, python: list[str], kit: Path) -> bool:
    build_kit(assignment, kit)
    name = f"{assignment.name}.ipynb"
    nbformat.write(filled_in(assignment, assignment.solutions), kit / name)
    # A student has their system's own encoding, and only the kit's copy of course_utils.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
    steps = {"Run All": ["-c", RUN_ALL, name], "the check": ["-m", "course_utils", name]}
    works = True
    for step, arguments in steps.items():
        done = subprocess.run(
            [*python, *arguments], cwd=kit, env=environment, input=b"", capture_output=True
        )
        print(f"{assignment.name}, {step}: {'FAILED' if done.returncode else 'passed'}", flush=True)
        if done.returncode:
            print((done.stdout + done.stderr).decode("ascii", "backslashreplace"), flush=True)
            works = False
    return works


def main() -> None:
    python = sys.argv[1:] or [sys.executable]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "Étudiant 01")
        results = [
            try_kit(assignment, python, home / assignment.name)
            for assignment in Course.open(Path(__file__).parent).assignments()
        ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
