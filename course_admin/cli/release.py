"""The commands that make what students get."""

import subprocess
import sys

import click

from course_admin.cli.common import (
    assignments_argument,
)


@click.command()
@assignments_argument
def release(names: tuple[str, ...]) -> None:
    """Build each student kit, and release/ASSIGNMENT.zip."""
    from course_admin.authoring.release import release
    from course_admin.course.folder import Course

    course = Course.open()
    for path in release(course, course.assignments(names)):
        click.echo(f"Released {path}")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", metavar="[JUPYTERLAB OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def lab(options: tuple[str, ...]) -> None:
    """Open a student's copy of each assignment, under lab/. Work that is there is kept."""
    from course_admin.authoring.release import make_student_copy
    from course_admin.course.folder import Course

    course = Course.open()
    folder = course.root / "lab"
    for assignment in course.assignments():
        make_student_copy(assignment, folder / assignment.name)
    # Containers often have no other user than root.
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", *options]
    sys.exit(subprocess.call(command, cwd=folder))


COMMANDS = [release, lab]
