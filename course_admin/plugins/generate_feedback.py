"""`nbgrader generate_feedback`."""

from nbgrader.apps import GenerateFeedbackApp
from nbgrader.converters import GenerateFeedback

from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course
from course_admin.course.nbgrader_settings import asked_students, check_feedback_settings
from course_admin.plugins.converter import WholeJobExporter
from course_admin.results.feedback import write_feedback


class FeedbackExporter(WholeJobExporter):
    """`c.GenerateFeedback.exporter_class`: writes the pages that nbgrader was asked for."""

    def take_over(
        self, course: Course, assignment: Assignment, converter: GenerateFeedback
    ) -> None:
        if isinstance(converter.parent, GenerateFeedbackApp):  # Formgrader sets them for itself.
            check_feedback_settings(course.config)
        students = asked_students(course, assignment.name)
        written = write_feedback(course, assignment, students)
        for student in sorted(set(students) - written.keys()):
            self.log.warning("No feedback for %s: grade the work again first", student)
        self.log.info("Wrote feedback on %s for %d", assignment.name, len(written))
