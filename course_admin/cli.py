"""The `rlcourse` command. Each subcommand imports nbgrader itself, so that `--help` is instant."""

import subprocess
import sys
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from course_admin.errors import CourseError
from course_admin.lms.commands import COMMANDS
from course_admin.new_course import init_course

assignments_argument = click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1)


class Commands(click.Group):
    """Reports what a user can fix in a line or two, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (CourseError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="rl-course-pack")
def main() -> None:
    """Run a reinforcement-learning course: release, collect, grade and export.

    All commands but `init` and `demo` work on the course folder that you are in.
    """
    # jsonschema loads this optional package if it can, which more than doubles our start-up time.
    # It checks one format (IRIs), which notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


@main.command()
@click.argument("folder", metavar="DIR", type=Path)
def init(folder: Path) -> None:
    """Make a course folder."""
    init_course(folder)
    click.echo(f"Made {folder}. In it, `rlcourse release` builds the students' kits.")


@main.command()
@click.argument("folder", metavar="[DIR]", type=Path, required=False)
def demo(folder: Path | None) -> None:
    """Grade a small synthetic class, in a new course folder (default: demo/1, demo/2, ...)."""
    from course_admin.demo import run_demo

    for line in run_demo(folder):
        click.echo(line)


@main.command()
@assignments_argument
def release(names: tuple[str, ...]) -> None:
    """Build each student kit, and release/ASSIGNMENT.zip."""
    from course_admin.course import Course
    from course_admin.release import release

    course = Course.open()
    for path in release(course, course.assignments(names)):
        click.echo(f"Released {path}")


@main.command()
@assignments_argument
@click.option("--jobs", "-j", type=click.IntRange(min=1), help="At once (default: all cores).")
@click.option("--student", help="Grade this student alone.")
@click.option("--force", is_flag=True, help="Grade unchanged submissions too.")
def grade(names: tuple[str, ...], jobs: int | None, student: str | None, force: bool) -> None:
    """Grade what is new or changed under submitted/, and sum up."""
    from course_admin.autograde import grade_class
    from course_admin.course import Course
    from course_admin.standing import standings
    from course_admin.summary import summary

    course = Course.open()
    course.settings.jobs = jobs or course.settings.jobs
    classes = {
        assignment: [s for s in course.students(assignment.name) if student in (None, s)]
        for assignment in course.assignments(names)
    }
    if not any(classes.values()):
        whose = f" of {student!r}" if student else ""
        raise CourseError(f"There is no submission{whose} to grade. `rlcourse collect` adds them.")
    for assignment, students in classes.items():
        if students:
            done = grade_class(course, assignment, students, force=force)
            with course.gradebook() as book:
                asked = set(students)
                class_ = [s for s in standings(course, book, assignment) if s.student in asked]
            click.echo("\n".join(summary(assignment, class_, done)) + "\n")


@main.command()
@assignments_argument
@click.option("--check", is_flag=True, help="Write nothing, and fail if a file would change.")
@click.option("--tests-only", is_flag=True, help="Skip the instructor's cells and their sweeps.")
def references(names: tuple[str, ...], check: bool, tests_only: bool) -> None:
    """Rebuild data/ and correct_npy/ from the source notebooks."""
    from course_admin.course import Course
    from course_admin.references import update_references

    course = Course.open()
    assignments = course.assignments(names)
    click.echo(f"Running {', '.join(a.name for a in assignments)} ...")
    changed = update_references(course, assignments, tests_only=tests_only, write=not check)
    shown = sorted(changed, key=lambda path: len(path.parts))[:10]
    for path in shown:
        click.echo(f"  {'differs' if check else 'updated'}: {path}")
    if more := len(changed) - len(shown):
        click.echo(f"  and {more} more")
    if changed and check:
        raise CourseError("The references are out of date. Run `rlcourse references`.")
    click.echo("The references are up to date.")


@main.command()
@assignments_argument
def mutate(names: tuple[str, ...]) -> None:
    """Change each solution in small ways, and list the changes that no test catches."""
    from course_admin.course import Course
    from course_admin.mutations import run_mutants

    course = Course.open()
    for assignment in course.assignments(names):
        total, unseen, survivors = run_mutants(course, assignment)
        for title, mutants in (("Only a hidden case catches", unseen), ("Survives", survivors)):
            for mutant in mutants:
                click.echo(f"{title}, in {mutant.answer}:\n{indent(mutant.change, '  ')}")
        click.echo(
            f"{assignment.name}: {total} mutants, {total - len(survivors)} caught "
            f"({len(unseen)} by hidden cases alone), {len(survivors)} survive"
        )


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", metavar="[JUPYTERLAB OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def lab(options: tuple[str, ...]) -> None:
    """Open a student's copy of each assignment, under lab/. Work that is there is kept."""
    from course_admin.course import Course
    from course_admin.release import make_student_copy

    course = Course.open()
    folder = course.root / "lab"
    for assignment in course.assignments():
        make_student_copy(assignment, folder / assignment.name)
    # Containers often have no other user than root.
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", *options]
    sys.exit(subprocess.call(command, cwd=folder))
