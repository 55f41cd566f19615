"""How our code gets a turn inside one of nbgrader's converters."""

from collections.abc import Collection
from fnmatch import filter as matching
from logging import Logger
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from course_admin.course.nbgrader_settings import check_settings
from course_admin.results.student_results import student_results
from course_admin.results.summary import attention
from course_admin.results.terminal import listing


class WholeJobExporter(NotebookExporter):
    """An `exporter_class` that does its converter's whole job, and leaves it nothing to loop over.

    A converter makes its exporter just before that loop, which would skip changed work, copy every
    file that lies beside a notebook, and delete the old result before it has a new one. No other
    setting runs early enough to prevent that, and only this one can stop the command with an error.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        converter = kwargs["parent"]
        converter.assignments.clear()
        try:
            check_settings(converter.config, by_nbgrader=True)
            course = Course(converter.coursedir, converter.config)
            for name in _asked_assignments(course):
                self.take_over(course, course.assignment(name), converter)
        except (CourseError, OSError) as error:
            self.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def take_over(self, course: Course, assignment: Assignment, converter: Any) -> None:
        raise NotImplementedError


def log_attention(
    log: Logger, course: Course, assignment: Assignment, students: Collection[str]
) -> None:
    """Name the students who need the instructor, in the words of `rlcourse grade`."""
    with course.gradebook() as book:
        class_ = [r for r in student_results(course, book, assignment) if r.student in students]
    for heading, lines in attention(class_).items():
        if lines:
            log.warning("%s", listing(heading, lines))


def _asked_assignments(course: Course) -> list[str]:
    """An assignment has one notebook, of its own name, so `--notebook` selects assignments too."""
    asked, notebook = course.coursedir.assignment_id, course.coursedir.notebook_id
    names = matching(course.assignment_names(), asked) or [asked]
    if not (selected := matching(names, notebook)):
        raise CourseError(f"--notebook {notebook}: {asked} has one notebook, named as it is")
    return selected
