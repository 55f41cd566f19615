"""Grades a class. `rlcourse grade`, `nbgrader autograde` and Formgrader's button all come here."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from nbgrader.converters import Autograde
from nbgrader.utils import is_grade
from tqdm import tqdm

from course_admin import gradebook, submission
from course_admin.answers import Work
from course_admin.assignment import Assignment, grade_id, points
from course_admin.course import Course
from course_admin.errors import CourseError, NotGraded
from course_admin.gradebook import Ledger, Record
from course_admin.kernels import KernelPool
from course_admin.marking import Marks, mark_all, require_full_marks
from course_admin.plugin import Takeover, asked_students
from course_admin.report import graded_notebook
from course_admin.statements import binds, owner, reads


@dataclass
class Job:
    """A submission that needs grading."""

    student: str
    record: Record
    work: Work = field(default_factory=Work)


class ClassGrader(Takeover):
    """`c.Autograde.exporter_class`: grades what nbgrader was asked to grade."""

    def take_over(self, course: Course, assignment: Assignment, converter: Autograde) -> None:
        students = asked_students(course, assignment)
        if not converter.create_student:
            with course.gradebook() as book:
                for student in set(students) - {known.id for known in book.students}:
                    raise CourseError(f"No student with ID {student!r} exists in the database")
        done = grade_class(course, assignment, students, force=converter.force)
        for student, record in done.items():
            if record.cause:
                self.log.warning("Not graded: %s: %s", student, record.cause)
            else:
                self.log.info("Graded %s: %s", student, record.file)
        self.log.info("%d unchanged", len(students) - len(done))


def grade_class(
    course: Course,
    assignment: Assignment,
    students: Sequence[str],
    *,
    force: bool = False,
    trusted: bool = False,
) -> dict[str, Record]:
    """Grade those of `students` whose work or tests changed. Return what was found for each."""
    with KernelPool(course, trusted=trusted) as pool, course.locked(), course.gradebook() as book:
        if assignment.name not in {entry.name for entry in book.assignments if entry.notebooks}:
            raise CourseError(f"Release it first: `rlcourse release {assignment.name}`.")
        known = gradebook.records(book, assignment.name)
        graded = gradebook.grades(book, assignment.name).keys()
        jobs = []
        for student in students:
            record = Record(submission.fingerprint(course, assignment, student))
            before = known.get(student) if student in graded and not force else None
            if not _is_current(course, assignment, student, before, record.fingerprint):
                jobs.append(_read(course, assignment, Job(student, record)))
        readable = [job.work for job in jobs if not job.record.cause]
        results: Iterator[Marks] = iter([])
        if jobs:
            results = mark_all(pool, assignment, [Work.of(assignment.solutions), *readable])
            require_full_marks(assignment, next(results))
            gradebook.save_cells(book, assignment)
        ledger = Ledger(book, assignment.name)
        withdrawn = (known.keys() & graded) - set(course.students(assignment.name))
        for student in withdrawn | ({job.student for job in jobs} & graded):
            ledger.clear(student)
            for step in ("autograded", "feedback"):
                shutil.rmtree(course.folder(step, assignment.name, student), ignore_errors=True)
        ledger.commit()
        for job in tqdm(jobs, assignment.name, unit="notebook", disable=None if jobs else True):
            _store(course, assignment, ledger, job, None if job.record.cause else next(results))
        next(results, None)  # lets joblib finish
    return {job.student: job.record for job in jobs}


def _is_current(
    course: Course, assignment: Assignment, student: str, before: Record | None, fingerprint: str
) -> bool:
    return bool(
        before
        and before.fingerprint == fingerprint
        and before.limits in ("", course.settings.limits())
        and course.autograded_notebook(assignment.name, student).is_file()
    )


def _read(course: Course, assignment: Assignment, job: Job) -> Job:
    try:
        job.record.file, job.work = submission.read_work(course, assignment, job.student)
    except NotGraded as cause:
        job.record.cause = str(cause)
    return job


def _store(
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
        about = _answers_behind(assignment, name, work) if marks else files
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


def _answers_behind(assignment: Assignment, name: str, work: Work) -> list[str]:
    """The student's text or code that a mark on the cell `name` is about."""
    if name in assignment.stubs:
        return work.answers.get(name, [])
    code = [
        piece
        for answer in assignment.answers_tested[name]
        for piece in work.answers.get(answer, [])
    ]
    helpers = [piece for pieces in work.helpers.values() for piece in pieces]
    while used := [h for h in helpers if not binds(h) or set(map(owner, binds(h))) & reads(*code)]:
        code, helpers = code + used, [h for h in helpers if h not in used]
    return [piece.strip() for piece in code]
