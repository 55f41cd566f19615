"""`rlcourse collect`, `export`, `feedback` and `formgrader`. Each imports nbgrader itself."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from course_admin.errors import CourseError
from course_admin.terminal import listing

if TYPE_CHECKING:
    from course_admin.assignment import Assignment
    from course_admin.course import Course

SHORT_LIST = 20
sheet_path = click.Path(exists=True, dir_okay=False, path_type=Path)
student_option = click.option(
    "--student", "only", metavar="ID", multiple=True, help="Only this student. May be repeated."
)


@click.command()
@click.argument("name", metavar="ASSIGNMENT")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--worksheet", type=sheet_path, help="Moodle's worksheet, or Canvas's sheet.")
@click.option(
    "--layout",
    type=click.Choice(["canvas", "moodle", "plain"], case_sensitive=False),
    help="Where the download is from (default: told by its file names).",
)
@click.option("--force", is_flag=True, help="Take a file even if newer work is here already.")
@click.option("--max-mb", default=2000, show_default=True, help="Limit on the unpacked size.")
@click.option("--all", "list_all", is_flag=True, help="List every file that was left, litter too.")
def collect(
    name: str,
    path: Path,
    worksheet: Path | None,
    layout: str | None,
    force: bool,
    max_mb: int,
    list_all: bool,
) -> None:
    """Put a Canvas or Moodle download, or a plain folder or zip, under submitted/."""
    from course_admin.course import Course
    from course_admin.lms.bundle import BESIDE, LITTER
    from course_admin.lms.collect import Collector
    from course_admin.lms.sheets import read_sheet

    course = Course.open()
    (assignment,) = course.assignments((name,))
    sheet = read_sheet(worksheet) if worksheet else None
    result = Collector(course, assignment, force=force).collect(path, layout, sheet, max_mb)
    left = defaultdict(list)
    for file, cause in sorted(result.left):
        left[cause].append(file)
    for cause, files in left.items():
        if cause in (LITTER, BESIDE) and len(files) > SHORT_LIST and not list_all:
            files[SHORT_LIST:] = [f"and {len(files) - SHORT_LIST} more (--all lists them)"]
    _list({f"Not collected, because {cause}": files for cause, files in left.items()})
    groups = defaultdict(list)
    for student, outcome in result.outcomes.items():
        groups[outcome].append(student)
    _list(
        {
            "Note": result.warnings,
            "New work, with the old kept under replaced/": groups.get("replaced", []),
            "Handed in no notebook of this assignment": groups.get("without a notebook", []),
        }
    )
    counts = ", ".join(f"{len(students)} {outcome}" for outcome, students in groups.items())
    click.echo(f"{assignment.name}, from a {result.lms.title()} download: {counts}.")


@click.command()
@click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1)
@click.option(
    "--into", type=sheet_path, help="Canvas's sheet or Moodle's worksheet, left as it is."
)
@click.option("--column", help="The column of Canvas's sheet: its title, or the number in it.")
@click.option("--replace", is_flag=True, help="Replace a different grade that the sheet holds.")
@student_option
@click.option("--to", type=click.Path(dir_okay=False, path_type=Path), help="The file to write.")
def export(
    names: tuple[str, ...],
    into: Path | None,
    column: str | None,
    replace: bool,
    only: tuple[str, ...],
    to: Path | None,
) -> None:
    """Write grades.csv, or with --into the grades and the feedback to upload to the LMS."""
    from course_admin.course import Course
    from course_admin.export import write_grades
    from course_admin.lms.sheets import read_sheet
    from course_admin.lms.upload import SAME, assignment_for, fill

    course = Course.open()
    if into is None:
        if column or replace:
            raise CourseError("--column and --replace need --into SHEET.csv.")
        click.echo(f"Wrote {_shown(write_grades(course, to, names, only))}")
        return
    if len(names) > 1:
        raise CourseError("--into fills one assignment's column at a time. Name one.")
    sheet = read_sheet(into)
    assignment = course.assignments(names)[0] if names else assignment_for(course, sheet, column)
    _require_work(course, assignment, only)
    target = to or course.root / "upload" / f"{assignment.name}-grades.csv"
    if target.exists() and target.samefile(into):
        raise CourseError(f"That would write over {into}. Name another file with --to.")
    upload = fill(course, assignment, sheet, target, column=column, replace=replace, only=only)
    same = len(upload.notes.pop(SAME, []))
    _list(upload.notes)
    click.echo(
        f"{assignment.name}, column {upload.column!r}: {len(upload.written)} to upload, "
        f"{same} in the sheet already.\nGrades:   {_shown(target)}"
    )
    _give_feedback(course, assignment, upload.written)


@click.command()
@click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1)
@student_option
def feedback(names: tuple[str, ...], only: tuple[str, ...]) -> None:
    """Write each student's page under feedback/, and a zip of the fully marked for the LMS."""
    from course_admin.course import Course

    course = Course.open()
    assignments = [a for a in course.assignments(names) if names or course.students(a.name)]
    if not assignments:
        raise CourseError("There is no submission yet. `rlcourse collect` adds them.")
    for assignment in assignments:
        _require_work(course, assignment, only)
        click.echo(f"{assignment.name}")
        _give_feedback(course, assignment, only or course.students(assignment.name))


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="Default: 8888, or the next free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def formgrader(port: int | None, no_browser: bool) -> None:
    """Mark written answers in the browser. It serves this computer only, behind a token."""
    from course_admin.course import Course
    from course_admin.formgrader import address, formgrader_server

    server = formgrader_server(Course.open(), port, open_browser=not no_browser)
    click.echo(f"Formgrader is at {address(server)}\nCtrl-C stops it.")
    server.start()


def _require_work(course: "Course", assignment: "Assignment", only: Collection[str]) -> None:
    students = course.students(assignment.name)
    for whose in [f" of {id!r}" for id in only if id not in students] if students else [""]:
        raise CourseError(
            f"{assignment.name} has no submission{whose}. `rlcourse collect` puts them under "
            "submitted/, in folders named by the students' ids."
        )


def _give_feedback(course: "Course", assignment: "Assignment", students: Collection[str]) -> None:
    from course_admin.feedback import write_feedback
    from course_admin.lms.receipts import receipts
    from course_admin.lms.returns import pack_feedback

    written = write_feedback(course, assignment, students)
    final = {student: one for student, one in written.items() if one.standing.total is not None}
    target = course.root / "upload" / f"{assignment.name}-feedback.zip"
    unplaced = pack_feedback(target, final, receipts(course, assignment.name))
    out = Counter(
        str(written[student].standing.status)
        if student in written
        else "waiting for `rlcourse grade`"
        for student in students
        if student not in final
    )
    counts = "".join(f"; {count} left out as {status}" for status, count in out.items())
    click.echo(f"Feedback: {_shown(target)} ({len(final) - len(unplaced)} in it{counts})")
    click.echo(f"Pages:    {_shown(course.folder('feedback'))}")
    _list({"The LMS holds no notebook of theirs, so send the page yourself": unplaced})


def _list(groups: Mapping[str, list[str]]) -> None:
    for heading, lines in groups.items():
        if lines:
            click.echo(listing(heading, lines))


def _shown(path: Path) -> Path:
    here = Path.cwd()
    return path.relative_to(here) if path.is_relative_to(here) else path


COMMANDS = [collect, export, feedback, formgrader]
