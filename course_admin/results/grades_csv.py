"""`grades.csv`: one row for each student and assignment."""

import math
from collections.abc import Collection
from pathlib import Path

from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from course_admin.course.receipts import Receipt, receipts
from course_admin.results.people import full_name
from course_admin.results.student_results import StudentResult, student_results
from course_admin.results.tables import points_text, spreadsheet_text, write_table

TITLES = (
    "assignment student name email status autograded manual total maximum late cause "
    "hours_late penalty"
)


def write_grades(
    course: Course,
    target: Path | None = None,
    names: tuple[str, ...] = (),
    only: Collection[str] = (),
) -> Path:
    """Write the named assignments, or those that anyone has handed in."""
    names = names or tuple(name for name in course.assignment_names() if course.students(name))
    rows = [TITLES.split()]
    with course.gradebook() as book:
        people = {s.id: (full_name(s), s.email or "") for s in book.students}
        for assignment in course.assignments(names) if names else []:
            collected, maximum = receipts(course, assignment.name), assignment.total_points
            for result in student_results(course, book, assignment):
                student = result.student
                if result.is_stray or (only and student not in only):
                    continue
                about = [assignment.name, student, *people.get(student, ("", "")), result.status]
                figures = [result.autograded, result.manual, result.total, maximum]
                notes = _notes(result, collected.get(student))
                rows.append([*map(spreadsheet_text, about), *map(points_text, figures), *notes])
    for student in set(only) - {row[1] for row in rows}:
        raise CourseError(f"There is no student {student!r} to export. grades.csv lists the ids.")
    write_table(target := target or course.root / "grades.csv", rows)
    return target


def _notes(result: StudentResult, receipt: Receipt | None) -> list[str]:
    """The columns from `late` on. A due date of ours outranks the LMS's flag."""
    late, hours = receipt.late if receipt else None, None
    if result.lateness:
        late = result.lateness.seconds > 0
        hours = math.ceil(result.lateness.seconds / 36) / 100  # A second late is not 0 hours.
    answer = {True: "yes", False: "no", None: ""}[late]
    return [answer, spreadsheet_text(result.cause), points_text(hours), points_text(result.penalty)]
