"""Stores one submission's result: its graded notebook, its scores and its record."""

import hashlib
import json
from dataclasses import dataclass, field

from nbgrader.utils import is_grade

from course_admin.course.assignment import Assignment
from course_admin.course.cells import grade_id, points
from course_admin.course.folder import Course
from course_admin.grading import submission
from course_admin.grading.answers import Work
from course_admin.grading.gradebook import Ledger, Record
from course_admin.grading.graded_notebook import graded_notebook
from course_admin.grading.marking import Marks


@dataclass
class Job:
    """A submission that needs grading."""

    student: str
    record: Record
    work: Work = field(default_factory=Work)


def store(
    course: Course, assignment: Assignment, ledger: Ledger, job: Job, marks: Marks | None
) -> None:
    """The record goes in last, so a run that is killed half way does this student again."""
    record, work = job.record, job.work
    folder = course.folder("submitted", assignment.name, job.student)
    # Where no answer can be read, a mark is about the files as a whole.
    files = [] if marks else [submission.files_digest(course, folder)]
    unanswered = assignment.stubs.keys() - work.answers.keys() if marks else set()
    scores: dict[str, float] = {}
    for cell in filter(is_grade, assignment.released.cells):
        name = grade_id(cell)
        if marks and name in marks.tests:
            scores[name] = points(cell) if marks.tests[name].passed else 0
        elif marks and (name in unanswered or not points(cell)):
            scores[name] = 0
        about = work.behind(assignment, name) if marks else files
        # A mark for a question that now has no points waits, in case the points come back.
        record.answers[name] = hashlib.sha256(ascii((about, points(cell) > 0)).encode()).hexdigest()
    if marks:
        record.failed, record.mistakes = marks.failed, marks.mistakes
    if not marks or marks.stopped:
        record.limits = course.settings.limits()
    heading = f"Graded from {record.file}" if marks else f"Not graded: {record.cause}"
    path = course.autograded_notebook(assignment.name, job.student)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(graded_notebook(assignment, heading, work, marks), ensure_ascii=False)
    path.write_text(text, encoding="utf-8", errors="replace")
    ledger.store(job.student, record, scores, unanswered, submission.timestamp(folder))
    ledger.commit()
