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
from nbgrader.converters import GenerateFeedback

from course_admin import gradebook
from course_admin.assignment import Assignment
from course_admin.course import Course
from course_admin.lms.tables import points_text
from course_admin.plugin import Takeover, asked_students
from course_admin.report import as_text
from course_admin.standing import Standing, Status, standings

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
    standing: Standing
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


class FeedbackExporter(Takeover):
    """`c.GenerateFeedback.exporter_class`: writes the pages that nbgrader was asked for."""

    def take_over(
        self, course: Course, assignment: Assignment, converter: GenerateFeedback
    ) -> None:
        students = asked_students(course, assignment)
        written = write_feedback(course, assignment, students)
        for student in sorted(set(students) - written.keys()):
            self.log.warning("No feedback for %s: grade the work again first", student)
        self.log.info("Wrote feedback on %s for %d", assignment.name, len(written))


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
        for standing in standings(course, book, assignment):
            if (student := standing.student) not in asked:
                continue
            folder = course.folder("feedback", assignment.name, student)
            graded = course.autograded_notebook(assignment.name, student)
            if standing.record is None or not graded.is_file():
                shutil.rmtree(folder, ignore_errors=True)
                continue
            cells = json.loads(graded.read_bytes())["cells"]
            parts = list(_parts(assignment, lesson, cells, grades[student], comments[student]))
            if standing.record.cause:  # There are no answers to show, only what the marker added.
                is_marked = standing.total is not None
                parts = [
                    replace(p, source="") for p in parts if p.comment or (p.score and is_marked)
                ]
            summary = _summary(standing, standing.record, out_of)
            written[student] = Feedback(assignment.name, standing, summary, parts)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{assignment.name}.html").write_text(written[student].page(), "utf-8")
    return written


def _summary(standing: Standing, record: gradebook.Record, out_of: float) -> list[str]:
    if standing.status is Status.NOT_GRADED:
        return ["Not graded", f"The cause: {standing.cause}"]
    source = f"Marked by hand: {record.cause}" if record.cause else f"Graded from {record.file}"
    if standing.total is None:
        return [
            f"{points_text(standing.autograded)} points so far: marking is not finished",
            source,
        ]
    return [f"{points_text(standing.total)} / {points_text(out_of)} points", source]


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
        for output in cell.get("outputs", []):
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
    return {"cell_type": "markdown", "source": heading + (f"\n\n{as_text(text)}" if text else "")}


@cache
def _template() -> Template:
    loader = PackageLoader("course_admin", ".")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template("feedback.html.j2")
