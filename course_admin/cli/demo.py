"""`rlcourse demo`: a whole term in a new course folder, with a small synthetic class."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[DIR]", type=Path, required=False)
def demo(folder: Path | None) -> None:
    """Grade a small synthetic class, in a new course folder (default: demo/1, demo/2, ...)."""
    for line in run_demo(folder):
        click.echo(line)


def run_demo(folder: Path | None) -> Iterator[str]:
    """Yield the lines to print. Without a folder, use the next free `demo/<number>`."""
    from course_admin.authoring.release import release
    from course_admin.authoring.synthetic import make_class
    from course_admin.course.folder import Course
    from course_admin.course.new_course import init_course
    from course_admin.grading.autograde import grade_class
    from course_admin.results.feedback import write_feedback
    from course_admin.results.grades_csv import write_grades
    from course_admin.results.student_results import student_results

    folder = folder or next(p for n in count(1) if not (p := Path("demo", str(n))).exists())
    init_course(folder)
    course = Course.open(folder)
    release(course, course.assignments())
    for assignment in course.assignments():
        students = make_class(course, assignment, mistaken=3)
        grade_class(course, assignment, list(students), trusted=True)
        write_feedback(course, assignment)
        total = assignment.autograded_points
        yield f"\n{assignment.name}: autograded points, of {total:g}"
        with course.gradebook() as book:
            for result in student_results(course, book, assignment):
                if kind := students.get(result.student):
                    points = f"{result.autograded:3g}"
                    yield f"  {result.student}  {points}  {result.status:13}  ({kind})"
    yield f"\nKits:      {course.folder('release')}"
    yield f"Feedback:  {course.folder('feedback')}"
    yield f"Grades:    {write_grades(course)}"


COMMANDS = [demo]
