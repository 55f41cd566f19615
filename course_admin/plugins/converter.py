"""How our code gets a turn inside one of nbgrader's converters."""

from fnmatch import filter as matching
from fnmatch import fnmatch
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException

from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError
from course_admin.course.folder import Course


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
        course = Course(converter.coursedir, converter.config)
        asked = converter.coursedir.assignment_id
        try:
            for name in matching(course.assignment_names(), asked) or [asked]:
                self.take_over(course, course.assignment(name), converter)
        except CourseError as error:
            self.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def take_over(self, course: Course, assignment: Assignment, converter: Any) -> None:
        raise NotImplementedError


def asked_students(course: Course, assignment: Assignment) -> list[str]:
    """The students with a submission whom nbgrader's options select."""
    asked = course.coursedir
    return [
        student
        for student in course.students(assignment.name)
        if (student == asked.student_id or fnmatch(student, asked.student_id))
        and student not in asked.student_id_exclude.split(",")
    ]
