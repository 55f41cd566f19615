"""`rlcourse grade`, confinement on, beside stock nbgrader on a notebook written the usual way."""

import copy
import shutil
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from benchmarks.timing import FIRST, Cost, Row, command, new_course, usual_notebook
from course_admin.authoring.mistakes import known_mistakes
from course_admin.authoring.synthetic import filled_in, hand_in
from course_admin.course.cells import has_tag
from course_admin.course.folder import Course
from course_admin.results.student_results import student_results

SMALL, LARGE = 30, 300


def rows() -> Iterator[Row]:
    with new_course() as course:
        usual = usual_notebook(course.assignment(FIRST))
        cut = copy.deepcopy(usual)
        cut.cells = [cell for cell in cut.cells if not has_tag(cell, "experiment")]
        a = _stock(course, course.root.with_name("a"), usual, 1).seconds
        yield "(a) stock nbgrader, the usual notebook, 1 submission", f"{a:.1f} s"
        b = _stock(course, course.root.with_name("b"), cut, SMALL).seconds / SMALL
        yield f"(b) the same without its experiment, {SMALL} submissions", f"{b:.2f} s each"

        command(course.root, "rlcourse", "release")
        small = _ours(course, FIRST, SMALL, "rlcourse", "grade")
        c = small.seconds / SMALL
        yield f"(c) rlcourse grade, {SMALL} submissions", f"{small}: {c:.2f} s each"
        yield "(a)/(c) and (b)/(c)", f"{a / c:.0f}x and {b / c:.1f}x"
        large = _ours(course, FIRST, LARGE, "rlcourse", "grade")
        yield f"rlcourse grade, {LARGE}", f"{large} ({large.seconds / small.seconds:.1f}x as long)"
        yield (
            "the same again, nothing changed",
            str(command(course.root, "rlcourse", "grade", FIRST)),
        )
        yield (
            f"nbgrader autograde, {SMALL}",
            str(_ours(course, FIRST, SMALL, "nbgrader", "autograde")),
        )
        for name in sorted(set(course.assignment_names()) - {FIRST}):
            yield (
                f"rlcourse grade {name}, {SMALL}",
                str(_ours(course, name, SMALL, "rlcourse", "grade")),
            )


def _stock(course: Course, folder: Path, notebook: nbformat.NotebookNode, size: int) -> Cost:
    shutil.copytree(course.root / "data", folder / "data")
    (folder / "correct_npy").mkdir()
    (folder / "nbgrader_config.py").write_text("c.Execute.timeout = None\n")
    for place in ["source", *(f"submitted/student_{n:03}" for n in range(size))]:
        (folder / place / "usual").mkdir(parents=True)
        nbformat.write(notebook, folder / place / "usual" / "usual.ipynb")
    command(folder, "nbgrader", "generate_assignment", "usual")
    cost = command(folder, "nbgrader", "autograde", "usual")
    with Gradebook(f"sqlite:///{folder}/gradebook.db") as book:
        assert [work.score for work in book.assignment_submissions("usual")] == [50] * size
    return cost


def _ours(course: Course, name: str, size: int, *words: str) -> Cost:
    """Two students in three are right, and the third makes a known mistake. All are new work."""
    assignment = course.assignment(name)
    for folder in course.folder("submitted").glob(f"*/{name}"):
        shutil.rmtree(folder)
    mistakes = cycle(mistake for mistake in known_mistakes(assignment) if mistake.hint)
    expected = {}
    for number in range(size):
        mistake = None if number % 3 else next(mistakes)
        answers = mistake.answers if mistake else assignment.solutions
        student = f"{words[0]}_{size}_{number:03}"
        own = {key: f"{code}\n# {student}" for key, code in answers.items()}
        hand_in(course, name, student, filled_in(assignment, own))
        expected[student] = [mistake.name] if mistake else []
    cost = command(course.root, *words, name)
    full = assignment.autograded_points
    with course.gradebook() as book:
        found = {s.student: s for s in student_results(course, book, assignment)}
    for student, made in expected.items():
        record = found[student].record
        assert (
            record and record.mistakes == made and (found[student].autograded == full) == (not made)
        )
    return cost
