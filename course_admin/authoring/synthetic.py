"""Makes submissions from an assignment's solution, for the demo, the tests and the benchmarks."""

import re
from collections.abc import Mapping
from pathlib import Path

import nbformat

from course_admin.authoring.mistakes import known_mistakes
from course_admin.authoring.release import student_notebook
from course_admin.course.assignment import Assignment
from course_admin.course.cells import grade_id
from course_admin.course.folder import Course

WRITTEN = "This is a synthetic written answer."


def filled_in(assignment: Assignment, answers: Mapping[str, str]) -> nbformat.NotebookNode:
    """The student's notebook with these answers typed in. A written one gets a stock sentence."""
    notebook = student_notebook(assignment)
    for cell in notebook.cells:
        if (name := grade_id(cell)) in answers:
            code = re.sub(r"(?m)^.*### (BEGIN|END) SOLUTION.*\n?", "", answers[name])
            cell.source = code.rstrip() if cell.cell_type == "code" else WRITTEN
    return notebook


def hand_in(course: Course, assignment: str, student: str, notebook: nbformat.NotebookNode) -> Path:
    path = course.folder("submitted", assignment, student) / f"{assignment}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.v4.writes(notebook), encoding="utf-8")
    return path


def make_class(course: Course, assignment: Assignment, mistaken: int) -> dict[str, str]:
    """Hand in the solution, a blank and some known mistakes. Return what each student did."""
    mistakes = known_mistakes(assignment)
    picked = mistakes[:: max(len(mistakes) // mistaken, 1)][:mistaken]
    versions = {"right": assignment.solutions, "blank": {}} | {m.name: m.answers for m in picked}
    students = {f"student_{number:02}": kind for number, kind in enumerate(versions, 1)}
    for student, kind in students.items():
        hand_in(course, assignment.name, student, filled_in(assignment, versions[kind]))
    return students
