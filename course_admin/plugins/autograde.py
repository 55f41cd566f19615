"""`nbgrader autograde`, and Formgrader's button."""

from nbgrader.converters import Autograde

from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course
from course_admin.course.nbgrader_settings import students_to_grade
from course_admin.grading.autograde import grade_class
from course_admin.plugins.converter import WholeJobExporter


class ClassGrader(WholeJobExporter):
    """`c.Autograde.exporter_class`: grades what nbgrader was asked to grade."""

    def take_over(self, course: Course, assignment: Assignment, converter: Autograde) -> None:
        students = students_to_grade(course, assignment.name)
        done = grade_class(course, assignment, students, force=converter.force)
        for student, record in done.items():
            if record.cause:
                self.log.warning("Not graded: %s: %s", student, record.cause)
            else:
                self.log.info("Graded %s: %s", student, record.file)
        self.log.info("%d unchanged", len(students) - len(done))
