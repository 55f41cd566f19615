"""`nbgrader autograde`, and Formgrader's button."""

from nbgrader.converters import Autograde

from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course
from course_admin.course.nbgrader_settings import students_to_grade
from course_admin.grading.autograde import grade_class
from course_admin.plugins.converter import WholeJobExporter, log_attention
from course_admin.results.mark_changes import reporting_marks


class ClassGrader(WholeJobExporter):
    """`c.Autograde.exporter_class`: grades what nbgrader was asked to grade."""

    def take_over(self, course: Course, assignment: Assignment, converter: Autograde) -> None:
        students = students_to_grade(course, assignment.name)
        with reporting_marks(course, [assignment.name], self.log.warning):
            done = grade_class(course, assignment, students, force=converter.force)
        for student, record in done.items():
            if not record.cause:
                self.log.info("Graded %s: %r", student, record.file)
        self.log.info("%d unchanged", len(students) - len(done))
        log_attention(self.log, course, assignment, students)
