"""`nbgrader export`."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from course_admin.course.nbgrader_settings import check_settings
from course_admin.results.grades_csv import write_grades


class GradesExport(ExportPlugin):
    """`c.ExportApp.plugin_class`: makes `nbgrader export` write what `rlcourse export` does."""

    def export(self, gradebook: Gradebook) -> None:
        names, only = (tuple(map(str, asked)) for asked in (self.assignment, self.student))
        target = Path(self.to) if self.to else None
        try:
            check_settings(self.parent.config, by_nbgrader=True)
            path = write_grades(Course(self.parent.coursedir), target, names, only)
        except (CourseError, OSError) as error:
            self.parent.fail("%s", error)
        self.log.info("Wrote %s", path)
