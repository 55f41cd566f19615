"""Times `rlcourse collect`, `export` and `feedback`, start-up included, for three sizes of class.

Each student hands in their own notebook, with about 200 kB of saved figures, in a Canvas zip. One
is really graded. The others get a copy of that result, since grading has its own benchmark.
"""

import base64
import json
import random
import shutil
import subprocess
import sys
import sysconfig
import time
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat.v4 import new_output
from nbgrader.utils import is_grade

from course_admin.assignment import Assignment, grade_id, points
from course_admin.autograde import grade_class
from course_admin.course import Course
from course_admin.gradebook import Ledger
from course_admin.lms.tables import write_table
from course_admin.new_course import init_course
from course_admin.release import release
from course_admin.submission import fingerprint
from course_admin.synthetic import WRITTEN, filled_in

RLCOURSE = Path(sysconfig.get_path("scripts"), "rlcourse")


def measure(
    name: str = "td_aggregation", sizes: Sequence[int] = (30, 300, 3000)
) -> Iterator[tuple[str, float]]:
    """Yield what was run, and its wall time in seconds. Each class gets a new course folder."""
    for size in sizes:
        with TemporaryDirectory() as temporary:
            init_course(root := Path(temporary, "course"))
            course = Course.open(root)
            assignment, students = course.assignment(name), [str(1000 + n) for n in range(size)]
            release(course, [assignment])
            _write_downloads(root.parent, assignment, students)
            yield f"collect, {size} students", _time(root, "collect", name, "../download.zip")
            _grade_by_copying(course, assignment, students)
            yield f"export, {size} students", _time(root, "export")
            into = _time(root, "export", "--into", "../sheet.csv")
            with zipfile.ZipFile(root / "upload" / f"{name}-feedback.zip") as feedback:
                assert len(feedback.namelist()) == size
            yield f"export --into, with feedback, {size} students", into
            yield f"feedback, {size} students", _time(root, "feedback")


def _time(root: Path, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([RLCOURSE, *arguments], cwd=root, check=True, capture_output=True)
    return time.perf_counter() - start


def _write_downloads(folder: Path, assignment: Assignment, students: list[str]) -> None:
    notebook = filled_in(assignment, assignment.solutions)
    figure = base64.b64encode(random.Random(0).randbytes(150_000)).decode()
    code = next(cell for cell in notebook.cells if cell.cell_type == "code")
    code.outputs = [new_output("display_data", {"image/png": figure})]
    text = json.dumps(notebook, indent=1)
    with zipfile.ZipFile(folder / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for id in students:
            name = f"student{id}_{id}_7{id}_{assignment.name}.ipynb"
            download.writestr(name, text.replace(WRITTEN, f"The answer of student {id}."))
    header = [
        ["Student", "ID", "Section", f"{assignment.name} (1)"],
        ["Points Possible", "", "", "20"],
    ]
    write_table(folder / "sheet.csv", header + [[f"Student {id}", id, "A", ""] for id in students])


def _grade_by_copying(course: Course, assignment: Assignment, students: list[str]) -> None:
    name, first = assignment.name, students[0]
    record = grade_class(course, assignment, [first], trusted=True)[first]
    scores = {grade_id(cell): points(cell) for cell in assignment.released.cells if is_grade(cell)}
    for student in students[1:]:
        copy = course.folder("autograded", name, student)
        shutil.copytree(course.folder("autograded", name, first), copy)
    with course.gradebook() as book:
        ledger = Ledger(book, name)
        for student in students:
            own = replace(record, fingerprint=fingerprint(course, assignment, student))
            ledger.store(student, own, scores, set(), None)
        ledger.commit()


if __name__ == "__main__":
    for label, seconds in measure(sizes=[int(size) for size in sys.argv[1:]] or (30, 300, 3000)):
        print(f"{label:50}{seconds:7.1f} s", flush=True)
