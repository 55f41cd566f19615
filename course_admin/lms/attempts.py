"""The names in Blackboard's and Brightspace's downloads, which hold all of a student's attempts."""

import os
import re
from contextlib import suppress
from datetime import datetime

from course_admin.course.errors import CourseError
from course_admin.lms.archive import MB, Entry, Unusable
from course_admin.lms.labels import Label, find

# `head` is the assignment's title and the username, and either may hold underscores.
BLACKBOARD_NAME = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<time>[0-9]{4}(?:-[0-9]{2}){5})(?:_(?P<file>.+)|\.txt)"
)
BLACKBOARD_PERSON = re.compile(r"[^:\n]*: *(?P<name>.*?) *\((?P<username>[^()\n]+)\)\s*\n")
# A folder, or with `file` a file. The first number is the student's, the second the assignment's.
BRIGHTSPACE_NAME = re.compile(
    r"(?P<id>[0-9]+)-[0-9]+ - (?P<name>.+?) ?- (?P<date>[^-]{0,30}?[0-9]{4}),? "
    r"(?P<hour>[0-9]{1,2})[_:.]?(?P<minute>[0-9]{2})(?:\s?(?P<half>(?i:[AP]M)))?"
    r"(?: - (?P<file>.+))?"
)


def blackboard(entries: list[Entry], assignment: str) -> list[Label | None]:
    """A student's id is their username."""
    found = [find(BLACKBOARD_NAME, entry) for entry in entries]
    people: dict[str, tuple[str, str]] = {}  # (username, name) by head
    for entry, one in zip(entries, found, strict=True):
        if one and not one[1] and (person := _person(entry, one[0]["head"])):
            people[one[0]["head"]] = person
    titles = [head.removesuffix(username) for head, (username, _) in people.items()]
    heads = [one[0]["head"] for one in found if one]
    title = titles[0] if titles else _shared_title(heads, assignment)

    def label(match: re.Match[str], place: tuple[str, ...]) -> Label:
        if not match["head"].startswith(title):
            raise CourseError(
                f"This Blackboard download mixes assignments: {match[0]} is not of "
                f"{title[:-1]!r}. Collect each assignment's download by itself."
            )
        username, name = people.get(match["head"], (match["head"].removeprefix(title), ""))
        return Label(username, name, place, order=int(match["time"].replace("-", "")))

    return [label(*one) if one else None for one in found]


def _person(note: Entry, head: str) -> tuple[str, str] | None:
    """Blackboard's note on an attempt begins `Name: Ada Lovelace (ada)`."""
    with suppress(Unusable):
        text = note.read().decode(errors="replace") if note.size < MB else ""
        match = BLACKBOARD_PERSON.match(text[:500])
        if match and head.endswith(f"_{match['username']}"):
            return match["username"], match["name"]
    return None


def _shared_title(heads: list[str], assignment: str) -> str:
    """With no notes: what all heads begin with, up to the assignment's name if that is in it."""
    shared = os.path.commonprefix(heads)
    words = "[ _-]".join(map(re.escape, assignment.split("_")))
    named = re.match(rf"(?i).*?{words}[^_]*_", shared)
    return named[0] if named else shared[: shared.rfind("_") + 1]


def brightspace(entry: Entry) -> Label | None:
    """A student's id is Brightspace's number for them, which is the same in every assignment."""
    if not (found := find(BRIGHTSPACE_NAME, entry)):
        return None
    match, place = found
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].upper() == "PM" else 0)
    order = f"{_day(match):%Y%m%d}{hour:02}{match['minute']}"
    return Label(match["id"], match["name"], place, order=int(order))


def _day(match: re.Match[str]) -> datetime:
    words = re.findall(r"\w+", match["date"])
    date = " ".join(word if word.isdigit() else word[:3] for word in words)
    for form in ("%b %d %Y", "%d %b %Y"):
        with suppress(ValueError):
            return datetime.strptime(date, form)
    raise CourseError(
        f"The date in {match[0]!r} is not like 'Oct 10, 2025', so the latest attempt cannot be "
        "told. Set Brightspace's language to English, and download again."
    )
