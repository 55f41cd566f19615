"""`nbgrader autograde`, and Formgrader's button."""

from nbgrader.converters import Autograde

from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from course_admin.grading.autograde import grade_class
from course_admin.plugins.converter import WholeJobExporter, asked_students


class ClassGrader(WholeJobExporter):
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
