"""A student's feedback: the total, where points were lost, and then each answer and test."""

import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property

from jinja2 import Environment, PackageLoader, Template

from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course
from course_admin.course.nbgrader_settings import apply_permissions
from course_admin.grading.records import Record
from course_admin.results import feedback_exchange, rendering
from course_admin.results.feedback_notebook import feedback_notebook
from course_admin.results.feedback_parts import Part, parts
from course_admin.results.student_results import Status, StudentResult, student_results
from course_admin.results.tables import points_text


@dataclass(frozen=True)
class Feedback:
    assignment: str
    result: StudentResult
    summary: list[str]  # the total, then remarks on it
    parts: list[Part]

    @cached_property
    def overview(self) -> dict[str, list[tuple[int, Part]]]:
        """By heading: the parts that a student should read first, each with its place."""
        lost, waiting, noted = [], [], []
        for place, part in enumerate(self.parts):
            if part.score and part.score.waiting:
                waiting.append((place, part))
            elif part.score and part.score.lost:
                lost.append((place, part))
            elif part.note or part.comment:
                noted.append((place, part))
        groups = {"Where points were lost": lost, "Not marked yet": waiting, "Also see": noted}
        return {heading: group for heading, group in groups.items() if group}

    def page(self) -> str:
        """HTML that loads nothing and runs nothing."""
        return self._page

    @cached_property
    def _page(self) -> str:
        return _template().render(feedback=self).encode("utf-8", "replace").decode()

    def notebook(self) -> str:
        return json.dumps(feedback_notebook(self), indent=1)


def write_feedback(
    course: Course, assignment: Assignment, students: Collection[str] | None = None
) -> dict[str, Feedback]:
    """Write each page anew. Work that changed since it was graded is left with none."""
    asked = set(course.students(assignment.name) if students is None else students)
    uses_exchange = feedback_exchange.is_used(course, assignment.name)
    written = {}
    with course.gradebook() as book:
        results = [r for r in student_results(course, book, assignment) if r.student in asked]
    for result in results:
        folder = course.folder("feedback", assignment.name, result.student)
        shutil.rmtree(folder, ignore_errors=True)
        if feedback := _feedback(course, assignment, result):
            written[result.student] = feedback
            folder.mkdir(parents=True, exist_ok=True)
            page = folder / f"{assignment.name}.html"
            page.write_text(feedback.page(), "utf-8")
            if uses_exchange:
                submitted = course.folder("submitted", assignment.name, result.student)
                feedback_exchange.address(page, submitted)
    apply_permissions(course, "feedback", assignment.name)
    return written


def _feedback(course: Course, assignment: Assignment, result: StudentResult) -> Feedback | None:
    graded = course.autograded_notebook(assignment.name, result.student)
    if result.record is None or not graded.is_file():
        return None
    shown = parts(assignment, json.loads(graded.read_bytes())["cells"], result.marks)
    if result.record.cause:
        shown = _markers_own(shown, is_marked=result.total is not None)
    summary = _summary(result, result.record, assignment.total_points)
    return Feedback(assignment.name, result, summary, shown)


def _markers_own(shown: list[Part], *, is_marked: bool) -> list[Part]:
    """Unreadable work has no answers to show, only what the marker added."""
    kept = [part for part in shown if part.comment or (part.score and is_marked)]
    return [replace(part, source="") for part in kept]


def _summary(result: StudentResult, record: Record, out_of: float) -> list[str]:
    if result.status is Status.NOT_GRADED:
        return ["Not graded", f"The cause: {result.cause}"]
    source = f"Marked by hand: {record.cause}" if record.cause else f"Graded from {record.file}"
    if result.total is None:
        so_far = f"{points_text(result.autograded or 0)} points so far"
        return [so_far, "This is no final grade: marking is not finished.", *_late(result), source]
    return [f"{points_text(result.total)} / {points_text(out_of)} points", *_late(result), source]


def _late(result: StudentResult) -> list[str]:
    if not (result.lateness and result.lateness.seconds):
        return []
    late = f"Handed in {result.lateness} (due {result.lateness.due:%d %b %Y, %H:%M} UTC)."
    if result.total is None:
        return [f"{late} Any penalty is taken off once marking is finished."]
    if not result.penalty:
        return [f"{late} There is no penalty."]
    penalty, earned = points_text(result.penalty), points_text(result.total + result.penalty)
    return [f"{late} A late penalty of {penalty} was taken off the {earned} points that it earned."]


@cache
def _template() -> Template:
    loader = PackageLoader("course_admin.results", ".")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template("feedback.html.j2", globals={"rendering": rendering})
