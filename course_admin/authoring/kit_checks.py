"""What `release` makes sure of in a kit that it has built: it is whole, and leaks nothing."""

import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from course_admin.authoring.leaks import NOT_SECRET, find_leaks
from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError

HOW_TO_SHIP = "A file ships if it is beside the notebook, and the notebook spells out its path."
IMAGE = re.compile(r"""<img\b[^>]*?\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)


def require_no_leak(assignment: Assignment, kit: Path) -> None:
    if leaks := find_leaks(assignment, kit):
        found = "".join(f"\n  {leak}" for leak in leaks)
        raise CourseError(
            f"The kit of {assignment.name} would give away what is secret:{found}\n"
            f"Take it out. If students may see a line, end it with `{NOT_SECRET}` in the region."
        )


def require_pictures(assignment: Assignment, kit: Path) -> None:
    for cell in assignment.released.cells:
        for address in _pictures(cell.source) if cell.cell_type == "markdown" else ():
            parts = urlsplit(address)
            name = unquote(parts.path)
            if parts.scheme == "attachment":
                is_there = name in cell.get("attachments", {})
            else:
                is_elsewhere = parts.scheme in ("http", "https", "data") or bool(parts.netloc)
                path = (kit / name).resolve()
                is_there = is_elsewhere or (path.is_relative_to(kit) and path.is_file())
            if not is_there:
                raise CourseError(
                    f"{assignment.name}, cell {cell.id}: the picture {unquote(address)} is not "
                    f"in the kit. {HOW_TO_SHIP}"
                )


def _pictures(markdown: str) -> Iterator[str]:
    for found in IMAGE.findall(MarkdownIt().render(markdown)):
        yield unescape("".join(found))
