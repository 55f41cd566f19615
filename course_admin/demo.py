"""`rlcourse demo`: a whole term in a new course folder, with a small synthetic class."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from course_admin.autograde import grade_class
from course_admin.course import Course
from course_admin.export import write_grades
from course_admin.feedback import write_feedback
from course_admin.new_course import init_course
from course_admin.release import release
from course_admin.standing import standings
from course_admin.synthetic import make_class


def run_demo(folder: Path | None) -> Iterator[str]:
    """Yield the lines to print. Without a folder, use the next free `demo/<number>`."""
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
            for standing in standings(course, book, assignment):
                if kind := students.get(standing.student):
                    points = f"{standing.autograded:3g}"
                    yield f"  {standing.student}  {points}  {standing.status:13}  ({kind})"
    yield f"\nKits:      {course.folder('release')}"
    yield f"Feedback:  {course.folder('feedback')}"
    yield f"Grades:    {write_grades(course)}"
