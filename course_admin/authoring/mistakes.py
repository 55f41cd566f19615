"""Known mistakes: small patches to an assignment's solution."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError


@dataclass(frozen=True)
class Variant:
    """The solution with one patch applied."""

    name: str
    hint: str
    answers: dict[str, str]


def known_mistakes(assignment: Assignment) -> list[Variant]:
    path = assignment.path.with_name("mistakes.toml")
    return read_variants(assignment, path) if path.exists() else []


def read_variants(assignment: Assignment, path: Path) -> list[Variant]:
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise CourseError(f"{path}: {error}") from None
    variants = []
    for name, entry in entries.items():
        answers = dict(assignment.solutions)
        try:
            if not name.isidentifier():
                raise CourseError(f"{path}: name [{name}] with letters, digits and underscores")
            for change in entry["patch"]:
                cell, old = change["cell"], change["old"]
                if (count := answers.get(cell, "").count(old)) != 1:
                    raise CourseError(
                        f"{path}: in [{name}], {old!r} must occur once in the answer {cell}, "
                        f"not {count} times"
                    )
                answers[cell] = answers[cell].replace(old, change["new"])
            variants.append(Variant(name, entry.get("hint", "").strip(), answers))
        except (KeyError, TypeError, AttributeError):
            shape = 'patch = [{ cell = "...", old = "...", new = "..." }]'
            raise CourseError(f"{path}: [{name}] needs {shape}") from None
    return variants
