"""A student's feedback: their answers, each test's verdict, the marks and the comments.

It is built from the named fields of a `Part`, so no metadata of the graded notebook gets into it.
"""

import html
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, Template
from nbgrader import api

from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course
from course_admin.grading import gradebook
from course_admin.grading.graded_notebook import literal_markdown
from course_admin.results.student_results import Status, StudentResult, student_results
from course_admin.results.tables import points_text

PRINTED_LINES = 12


@dataclass(frozen=True)
class Part:
    """An answer, a test, or other code of the student's that was run."""

    kind: str  # code, written or test
    name: str
    source: str
    printed: str
    error: str
    score: str  # empty if it carries no points
    lost: bool
    comment: str

    @property
    def title(self) -> str:
        if self.kind == "test":
            return f"Test: {self.name.removeprefix('test_')}"
        return f"Your answer: {self.name}" if self.name else "More of your code"


@dataclass(frozen=True)
class Feedback:
    assignment: str
    result: StudentResult
    summary: list[str]
    parts: list[Part]

    def page(self) -> str:
        """HTML that loads nothing and runs nothing."""
        return _template().render(feedback=self)

    def notebook(self) -> str:
        cells = [_markdown(f"# Feedback on `{self.assignment}`", "\n".join(self.summary))]
        for part in self.parts:
            title = f"## {part.title}" + (f" ({part.score})" if part.score else "")
            if part.kind == "code":
                streams = {"stdout": part.printed, "stderr": part.error}.items()
                outputs = [{"output_type": "stream", "name": n, "text": t} for n, t in streams if t]
                code = {"source": part.source, "outputs": outputs, "execution_count": None}
                cells += [_markdown(title, ""), {"cell_type": "code", **code}]
            else:
                text = part.source if part.kind == "written" else part.printed + part.error
                cells.append(_markdown(title, text))
            if part.comment:
                cells.append(_markdown("**Comment**", part.comment))
        cells = [{"id": f"cell-{n}", "metadata": {}, **cell} for n, cell in enumerate(cells)]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = {"cells": cells, "metadata": {"kernelspec": kernel}}
        return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 5}, indent=1)


def write_feedback(
    course: Course, assignment: Assignment, students: Collection[str] | None = None
) -> dict[str, Feedback]:
    """Write each page anew. Work that changed since it was graded is left with none."""
    asked = set(course.students(assignment.name) if students is None else students)
    lesson, out_of = {cell.source for cell in assignment.released.cells}, assignment.total_points
    written = {}
    with course.gradebook() as book:
        grades = gradebook.grades(book, assignment.name)
        comments = gradebook.comments(book, assignment.name)
        for result in student_results(course, book, assignment):
            if (student := result.student) not in asked:
                continue
            folder = course.folder("feedback", assignment.name, student)
            graded = course.autograded_notebook(assignment.name, student)
            if result.record is None or not graded.is_file():
                shutil.rmtree(folder, ignore_errors=True)
                continue
            cells = json.loads(graded.read_bytes())["cells"]
            parts = list(_parts(assignment, lesson, cells, grades[student], comments[student]))
            if result.record.cause:  # There are no answers to show, only what the marker added.
                is_marked = result.total is not None
                parts = [
                    replace(p, source="") for p in parts if p.comment or (p.score and is_marked)
                ]
            summary = _summary(result, result.record, out_of)
            written[student] = Feedback(assignment.name, result, summary, parts)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{assignment.name}.html").write_text(written[student].page(), "utf-8")
    return written


def _summary(result: StudentResult, record: gradebook.Record, out_of: float) -> list[str]:
    if result.status is Status.NOT_GRADED:
        return ["Not graded", f"The cause: {result.cause}"]
    source = f"Marked by hand: {record.cause}" if record.cause else f"Graded from {record.file}"
    if result.total is None:
        return [
            f"{points_text(result.autograded)} points so far: marking is not finished",
            source,
        ]
    return [f"{points_text(result.total)} / {points_text(out_of)} points", source]


def _parts(
    assignment: Assignment,
    lesson: set[str],
    cells: list[dict[str, Any]],
    grades: Mapping[str, api.Grade],
    comments: Mapping[str, api.Comment],
) -> Iterator[Part]:
    for cell in cells:
        marks, source = cell["metadata"].get("nbgrader", {}), "".join(cell["source"])
        # Not `grade.max_score`, which costs a query for each grade.
        name, out_of = marks.get("grade_id", ""), float(marks.get("points", 0))
        is_code, grade = cell["cell_type"] == "code", grades.get(name)
        if name in assignment.stubs:
            kind = "code" if is_code else "written"
        elif grade:
            kind = "test"
        elif is_code and not name and source not in lesson:
            kind = "code"
        else:
            continue
        if kind == "written":  # The graded notebook holds it as escaped HTML.
            source = html.unescape(re.sub(r"<[^>]*>", "", source))
        streams: dict[str, str] = defaultdict(str)
        for output in (o for o in cell.get("outputs", []) if "name" in o):
            streams[output["name"]] += "".join(output["text"])
        lost = bool(grade and not grade.needs_manual_grade and grade.score < out_of)
        score = _score(grade, out_of) if grade else ""
        comment = (name in comments and comments[name].comment) or ""
        yield Part(
            kind, name, source, _end_of(streams["stdout"]), streams["stderr"], score, lost, comment
        )


def _end_of(printed: str) -> str:
    """A print inside a loop must not bury the verdicts."""
    lines = printed.splitlines(keepends=True)
    if (more := len(lines) - PRINTED_LINES) <= 1:
        return printed
    return "".join([f"[{more} earlier lines are left out]\n", *lines[more:]])


def _score(grade: api.Grade, out_of: float) -> str:
    if grade.needs_manual_grade:
        return "not marked yet"
    score = f"{points_text(grade.score)} / {points_text(out_of)}"
    overridden = grade.auto_score is not None and grade.score != grade.auto_score
    return f"{score}, set by the marker" if overridden else score


def _markdown(heading: str, text: str) -> dict[str, Any]:
    return {
        "cell_type": "markdown",
        "source": heading + (f"\n\n{literal_markdown(text)}" if text else ""),
    }


@cache
def _template() -> Template:
    loader = PackageLoader("course_admin.results", ".")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template("feedback.html.j2")
