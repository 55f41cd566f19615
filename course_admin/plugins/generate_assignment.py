"""`nbgrader generate_assignment`."""

from nbgrader.converters import GenerateAssignment

from course_admin.authoring.release import release
from course_admin.course.assignment import Assignment
from course_admin.course.folder import Course
from course_admin.plugins.converter import WholeJobExporter


class KitExporter(WholeJobExporter):
    """`c.GenerateAssignment.exporter_class`."""

    def take_over(
        self, course: Course, assignment: Assignment, converter: GenerateAssignment
    ) -> None:
        kit = course.folder("release", assignment.name)
        if kit.exists() and not converter.force:
            self.log.info("Skipping existing assignment (use --force): %s", kit)
        else:
            release(course, [assignment], record=not converter.no_database)
            self.log.info("Released %s", kit)
