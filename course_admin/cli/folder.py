"""The commands that make a course folder."""

from pathlib import Path

import click

from course_admin.course.new_course import init_course


@click.command()
@click.argument("folder", metavar="DIR", type=Path)
def init(folder: Path) -> None:
    """Make a course folder."""
    init_course(folder)
    click.echo(f"Made {folder}. In it, `rlcourse release` builds the students' kits.")


COMMANDS = [init]
