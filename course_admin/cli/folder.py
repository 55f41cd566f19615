"""The commands that make a course folder and add to it."""

from pathlib import Path

import click

from course_admin.cli.common import shown_path
from course_admin.course.new_course import init_course


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
def init(folder: Path) -> None:
    """Make a course folder."""
    init_course(folder)
    click.echo(f"Made {folder}. In it, `rlcourse release` builds the students' kits.")


@click.command()
@click.argument("name")
def new(name: str) -> None:
    """Start an assignment: a small, whole one, to change into yours."""
    from course_admin.authoring.new_assignment import new_assignment
    from course_admin.course.folder import Course

    path = new_assignment(Course.open(), name)
    click.echo(f"Made {shown_path(path)}, and its references.")
    click.echo(f"After each change, run `rlcourse references {name}`.")
    click.echo(f"`rlcourse release {name}` builds the students' kit.")


COMMANDS = [init, new]
