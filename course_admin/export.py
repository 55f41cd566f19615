"""`grades.csv`: one row for each student and assignment."""

from collections.abc import Collection
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from course_admin.course import Course
from course_admin.errors import CourseError
from course_admin.lms.receipts import receipts
from course_admin.lms.roster import UNJOINED, full_name
from course_admin.lms.tables import as_text, points_text, write_table
from course_admin.standing import Status, standings

TITLES = "assignment student name email status autograded manual total maximum late cause"


class GradesExport(ExportPlugin):
    """`c.ExportApp.plugin_class`: makes `nbgrader export` write what `rlcourse export` does."""

    def export(self, gradebook: Gradebook) -> None:
        names, only = (tuple(map(str, asked)) for asked in (self.assignment, self.student))
        target = Path(self.to) if self.to else None
        try:
            path = write_grades(Course(self.parent.coursedir), target, names, only)
        except (CourseError, OSError) as error:
            self.parent.fail("%s", error)
        self.log.info("Wrote %s", path)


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
            for standing in standings(course, book, assignment):
                student = standing.student
                # Moodle's number for another assignment is no student of this one.
                stray = standing.status is Status.MISSING and student.startswith(UNJOINED)
                if stray or (only and student not in only):
                    continue
                late = collected[student].late if student in collected else None
                about = [assignment.name, student, *people.get(student, ("", "")), standing.status]
                figures = [standing.autograded, standing.manual, standing.total, maximum]
                notes = [{True: "yes", False: "no", None: ""}[late], as_text(standing.cause)]
                rows.append([*map(as_text, about), *map(points_text, figures), *notes])
    for student in set(only) - {row[1] for row in rows}:
        raise CourseError(f"There is no student {student!r} to export. grades.csv lists the ids.")
    write_table(target := target or course.root / "grades.csv", rows)
    return target
