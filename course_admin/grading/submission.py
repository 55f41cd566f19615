"""A student's folder under `submitted/`: which file holds the work, and whether it changed."""

import hashlib
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from course_admin.course.assignment import Assignment
from course_admin.course.errors import NotGraded
from course_admin.course.folder import Course
from course_admin.grading.answers import Work, find_work
from course_utils.checking import saved_notebook
from course_utils.checking.explanations import Problem

MAX_NOTEBOOKS = 20  # in one submission
MAX_CELLS = 2000
MAX_SOURCE = 1_000_000  # characters of code in one notebook


def is_notebook_name(name: str) -> bool:
    endings = (".ipynb", ".ipynb.json", ".ipynb.txt")
    return name.lower().endswith(endings) and not name.startswith(".")


def read_cells(data: bytes) -> list[saved_notebook.Cell]:
    try:
        cells = saved_notebook.read_cells(data)
    except Problem as problem:
        raise NotGraded(str(problem)) from None
    if len(cells) > MAX_CELLS or sum(len(c.source) for c in cells if c.is_code) > MAX_SOURCE:
        raise NotGraded(f"it has over {MAX_CELLS:,} cells or {MAX_SOURCE:,} characters of code")
    return cells


def fingerprint(course: Course, assignment: Assignment, student: str) -> str:
    """Changes when the student's files, the tests or the references do."""
    folder = course.folder("submitted", assignment.name, student)
    parts = assignment.fingerprint, timestamp(folder), files_digest(course, folder)
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def files_digest(course: Course, folder: Path) -> str:
    """Changes when the notebooks in a student's folder do."""
    digest = hashlib.sha256()
    for path in _notebooks(folder)[: MAX_NOTEBOOKS + 1]:
        digest.update(os.fsencode(path.relative_to(folder)))
        with suppress(NotGraded):
            digest.update(_read(course, path))
    return digest.hexdigest()


def timestamp(folder: Path) -> datetime | None:
    """When the work came in, if that is recorded. Points never depend on it."""
    path = folder / "timestamp.txt"
    with suppress(OSError, ValueError, OverflowError):
        if path.is_file() and not path.is_symlink():
            return parse_utc(path.read_text(encoding="utf-8-sig").strip())
    return None


def read_work(course: Course, assignment: Assignment, student: str) -> tuple[str, Work]:
    """The name of the file to grade, and the work in it."""
    folder = course.folder("submitted", assignment.name, student)
    paths = _notebooks(folder)
    if not 1 <= len(paths) <= MAX_NOTEBOOKS:
        raise NotGraded(f"the submission holds {len(paths) or 'no'} notebooks")
    works, causes = {}, []
    # Of files with the same work, the one with the right name comes first.
    for path in sorted(paths, key=lambda path: path != folder / f"{assignment.name}.ipynb"):
        name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
        try:
            works[name] = find_work(assignment, read_cells(_read(course, path)))
        except NotGraded as cause:
            causes.append(f"{name}: {cause}")
    if causes and not any(work.answers for work in works.values()):
        raise NotGraded("; ".join(causes))
    for name, work in works.items():
        if all(_contains(work, other) for other in works.values()):
            return name, work
    rivals = " and ".join(name for name, work in works.items() if work.answers)
    raise NotGraded(f"{rivals} hold different answers: keep only the one to grade")


def _contains(work: Work, other: Work) -> bool:
    """Is `other` the same work, or an earlier stage of it with fewer answers?"""
    same_helpers = work.helpers == other.helpers or other.answers != work.answers
    return same_helpers and all(work.answers.get(k) == v for k, v in other.answers.items())


def _notebooks(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        found += [Path(parent, name) for name in names if is_notebook_name(name)]
    return sorted(found)


def _read(course: Course, path: Path) -> bytes:
    is_inside = Path(os.path.realpath(path)).is_relative_to(course.folder("submitted").resolve())
    if path.is_symlink() or not (is_inside and path.is_file()):
        raise NotGraded("it is a link, not a file")
    if path.stat().st_size > course.settings.notebook_mb * 2**20:
        raise NotGraded(f"it is over {course.settings.notebook_mb} MB (c.Grading.notebook_mb)")
    try:
        return path.read_bytes()
    except OSError as error:
        raise NotGraded(f"it cannot be read ({error.strerror})") from None
