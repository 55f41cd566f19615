"""`rlcourse grade`, confinement on, beside stock nbgrader on a notebook written the usual way."""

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
SCRATCH = "x = np.arange({number} + 1)\nprint(x.mean())"
PLOT = "import matplotlib.pyplot as plt\nplt.plot(np.arange({number}))\nplt.show()"
ENDLESS = "steps = {number}\nwhile steps >= 0:\n    steps += 1"
USUAL = [SCRATCH]
UNRULY = [SCRATCH, PLOT, ENDLESS] + [SCRATCH] * 7


def rows() -> Iterator[Row]:
    with new_course() as course:
        command(course.root, "rlcourse", "release")
        usual = usual_notebook(course.assignment(FIRST))
        usual.cells = [cell for cell in usual.cells if not has_tag(cell, "experiment")]
        stock = _stock(course, course.root.with_name("stock"), usual, SMALL).seconds / SMALL
        yield f"stock nbgrader, a notebook with no experiment, {SMALL}", f"{stock:.2f} s each"
        for words in (["rlcourse", "grade"], ["nbgrader", "autograde"]):
            for size in (SMALL, LARGE):
                cost = _ours(course, FIRST, size, USUAL, *words)
                each = cost.seconds / size
                yield (
                    f"{' '.join(words)}, {size}",
                    f"{cost}: {each:.3f} s each, {stock / each:.1f}x",
                )
        again = command(course.root, "rlcourse", "grade", FIRST)
        yield f"rlcourse grade, {LARGE}, nothing changed", str(again)
        for name in course.assignment_names():
            cost = _ours(course, name, 100, USUAL, "rlcourse", "grade")
            yield f"rlcourse grade {name}, 100", str(cost)
        unruly = _ours(course, FIRST, 100, UNRULY, "rlcourse", "grade")
        yield "100, of which a tenth plot and a tenth loop for ever", str(unruly)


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


def _ours(course: Course, name: str, size: int, extras: list[str], *words: str) -> Cost:
    """Two students in three are right, and the third makes a known mistake. All are new work.

    Each has one of `extras` as a cell in the middle of the notebook.
    """
    assignment = course.assignment(name)
    for folder in course.folder("submitted").glob(f"*/{name}"):
        shutil.rmtree(folder)
    mistakes = cycle(mistake for mistake in known_mistakes(assignment) if mistake.hint)
    expected = {}
    for number in range(size):
        mistake = None if number % 3 else next(mistakes)
        answers = mistake.answers if mistake else assignment.solutions
        student = f"{words[0]}_{size}_{len(extras)}_{number:03}"
        own = {key: f"{code}\n# {student}" for key, code in answers.items()}
        notebook = filled_in(assignment, own)
        extra = extras[number % len(extras)].format(number=number)
        notebook.cells.insert(len(notebook.cells) // 2, nbformat.v4.new_code_cell(extra))
        hand_in(course, name, student, notebook)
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
