"""`nbgrader generate_feedback`."""

from nbgrader.converters import GenerateFeedback

from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course
from course_admin.plugins.converter import WholeJobExporter, asked_students
from course_admin.results.feedback import write_feedback


class FeedbackExporter(WholeJobExporter):
    """`c.GenerateFeedback.exporter_class`: writes the pages that nbgrader was asked for."""

    def take_over(
        self, course: Course, assignment: Assignment, converter: GenerateFeedback
    ) -> None:
        students = asked_students(course, assignment)
        written = write_feedback(course, assignment, students)
        for student in sorted(set(students) - written.keys()):
            self.log.warning("No feedback for %s: grade the work again first", student)
        self.log.info("Wrote feedback on %s for %d", assignment.name, len(written))
