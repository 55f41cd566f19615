"""Brings the pack's new and mended assignments into a course folder, where that harms nothing."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from traitlets.config import Config

from course_admin.course.assignment import Assignment
from course_admin.course.catalogue import assignment_order
from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from course_admin.course.journal import Journal, versions_of
from course_admin.course.new_course import copy_folder, template_folder
from course_admin.course.versions import LITTER, Versions, digest


@dataclass
class Updates:
    """What becomes of each of the pack's assignments."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)  # with the reason


def has_newer_version(course: Course, name: str) -> bool:
    """Has the pack changed this assignment of its own since the course got it?"""
    got, original = versions_of(course.root).pack.get(name), _pack_source() / name
    return bool(got) and original.is_dir() and digest(original) != got


def stage_updates(
    course: Course, journal: Journal, versions: Versions, take: Collection[str]
) -> Updates:
    """Stage each assignment that is safe to take or is asked for, and note it in `versions`."""
    offered = list(assignment_order(_pack_source(), template_folder()))
    for name in sorted(set(take) - set(offered)):
        raise CourseError(f"The pack has no assignment {name!r}. It has {', '.join(offered)}.")
    updates, wanted = Updates(), []
    for name in offered:
        newest, own = digest(_pack_source() / name), course.folder("source", name)
        if own.is_dir() and digest(own) == newest:
            versions.pack[name] = newest
        elif name in take:
            wanted.append(name)
        elif versions.pack.get(name) != newest:
            if reason := _reason_to_keep(course, name, versions.pack.get(name)):
                updates.kept[name] = reason
            elif own.exists() or name not in versions.pack:  # One that was removed stays so.
                wanted.append(name)
    while clash := _data_clash(course, wanted):
        name, reason = clash
        if name in take:
            raise CourseError(f"{name} cannot be taken alone: {reason}.")
        wanted.remove(name)
        updates.kept[name] = reason
    for name in wanted:
        (updates.updated if course.folder("source", name).exists() else updates.added).append(name)
        _stage(course, journal, name)
        versions.pack[name] = digest(_pack_source() / name)
    return updates


def _reason_to_keep(course: Course, name: str, got: str | None) -> str:
    own = course.folder("source", name)
    if not own.exists():
        return ""
    if got is None:
        return "you have one of your own by that name"
    reasons = {"you have changed it": digest(own) != got, "it is released": _is_held(course, name)}
    return ", and ".join(reason for reason, holds in reasons.items() if holds)


def _is_held(course: Course, name: str) -> bool:
    """Ask the gradebook too: `release/` may have been cleared away after the zip was posted."""
    if course.is_released(name):
        return True
    if course.gradebook_file and not course.gradebook_file.exists():
        return False
    with course.gradebook() as book:
        return any(entry.name == name and entry.notebooks for entry in book.assignments)


def _data_clash(course: Course, wanted: list[str]) -> tuple[str, str] | None:
    """One of `wanted` that would change the shared data of an assignment that stays, and how."""
    for name in wanted:
        for path in _new_data(course, name):
            if (own := course.root / "data" / path.name).exists():
                users = [n for n in course.assignment_names() if _uses(course, n, own)]
                if staying := ", ".join(user for user in users if user not in wanted):
                    return name, f"it needs another data/{own.name} than that of {staying}"
    return None


def _uses(course: Course, name: str, data: Path) -> bool:
    try:
        return data in course.assignment(name).data_files
    except CourseError:  # There is no telling, so leave its data alone.
        return True


def _new_data(course: Course, name: str) -> list[Path]:
    """The data files of the pack's assignment that the course lacks, or has otherwise."""
    assignment = Assignment(_pack_source() / name / f"{name}.ipynb", template_folder(), Config())
    copies = {path: course.root / "data" / path.name for path in assignment.data_files}
    return [
        path
        for path, own in copies.items()
        if not own.exists() or own.read_bytes() != path.read_bytes()
    ]


def _stage(course: Course, journal: Journal, name: str) -> None:
    references = Path("correct_npy", name)
    copy_folder(_pack_source() / name, journal.stage(course.folder("source", name)), without=LITTER)
    copy_folder(template_folder() / references, journal.stage(course.root / references))
    for path in _new_data(course, name):
        shutil.copyfile(path, journal.stage(course.root / "data" / path.name))


def _pack_source() -> Path:
    return template_folder() / "notebooks"
