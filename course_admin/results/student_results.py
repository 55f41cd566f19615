"""Where each student stands on an assignment: the one reading of the gradebook."""

from dataclasses import dataclass
from enum import StrEnum

from nbgrader.api import Gradebook

from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course
from course_admin.grading import gradebook
from course_admin.grading.submission import fingerprint


class Status(StrEnum):
    GRADED = "graded"
    NEEDS_MARKING = "needs marking"
    NOT_GRADED = "not graded"
    MISSING = "missing"


@dataclass(frozen=True)
class StudentResult:
    """One student's result. Points that do not exist yet are None, never 0."""

    student: str
    status: Status
    autograded: float | None = None  # the tests' points, with any override
    manual: float | None = None  # the written answers' points
    cause: str = ""  # why it is not graded
    record: gradebook.Record | None = None

    @property
    def total(self) -> float | None:
        """The final grade, which only fully marked work has."""
        if self.status is not Status.GRADED:
            return None
        return (self.autograded or 0) + (self.manual or 0)


def student_results(course: Course, book: Gradebook, assignment: Assignment) -> list[StudentResult]:
    """A standing for each student in the gradebook or under `submitted/`, in order of id."""
    records = gradebook.records(book, assignment.name)
    grades = gradebook.grades(book, assignment.name)
    submitted = set(course.students(assignment.name))
    tests = {test.id for test in assignment.tests}
    result = []
    for student in sorted(submitted | {student.id for student in book.students}):
        record, marks = records.get(student), grades.get(student, {})
        if student not in submitted:
            result.append(StudentResult(student, Status.MISSING))
        elif not (
            record and marks and record.fingerprint == fingerprint(course, assignment, student)
        ):
            cause = "the work or its tests are newer than any grade: run `rlcourse grade`"
            result.append(StudentResult(student, Status.NOT_GRADED, cause=cause))
        elif record.cause and any(grade.needs_manual_grade for grade in marks.values()):
            result.append(
                StudentResult(student, Status.NOT_GRADED, cause=record.cause, record=record)
            )
        else:
            waiting = {name for name, grade in marks.items() if grade.needs_manual_grade}
            auto = sum(grade.score for name, grade in marks.items() if name in tests)
            manual = sum(grade.score for name, grade in marks.items() if name not in tests)
            status = Status.NEEDS_MARKING if waiting else Status.GRADED
            result.append(
                StudentResult(
                    student, status, auto, None if waiting - tests else manual, record=record
                )
            )
    return result
