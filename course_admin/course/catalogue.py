"""Which notebooks in the source folder are assignments, and in what order they come."""

import json
import math
from contextlib import suppress
from pathlib import Path

from course_admin.course.new_course import template_folder


def assignment_order(source: Path, root: Path) -> dict[str, float]:
    """Each assignment's place, first to last. Those that state none come last, by name."""
    places = {}
    for folder in source.glob("*/"):
        path = folder / f"{folder.name}.ipynb"
        if path.is_file():
            data = path.read_bytes()
            # One that has references is ours even if it is damaged, and must not just vanish.
            if b"course_utils" in data or (root / "correct_npy" / folder.name).is_dir():
                places[folder.name] = _place(data, folder.name)
    return {name: places[name] for name in sorted(places, key=lambda name: (places[name], name))}


def why_no_assignment(name: str, source: Path, names: list[str]) -> str:
    """What to tell someone who named `name`, which is not among `names`."""
    stem = name.removesuffix(".ipynb")
    start = "`rlcourse new NAME` starts one that is."
    if stem not in names and stem:
        if (path := source / stem / f"{stem}.ipynb").is_file():
            return f"{path} is not in this pack's form: it does not use course_utils. {start}"
        if any((source / stem).glob("*.ipynb")) or (source / f"{stem}.ipynb").is_file():
            return f"{name} is not in this pack's form, which is one notebook at {path}. {start}"
    listed = ", ".join(names) or f"none in {source}"
    return f"There is no assignment {name!r}. This course has {listed}."


def _place(notebook: bytes, name: str) -> float:
    """An earlier version of one of the pack's assignments takes the place of today's."""
    if (place := _stated_place(notebook)) is None:
        original = template_folder() / "notebooks" / name / f"{name}.ipynb"
        place = _stated_place(original.read_bytes()) if original.is_file() else None
    return math.inf if place is None else place


def _stated_place(notebook: bytes) -> float | None:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return float(json.loads(notebook)["metadata"]["rlcourse"]["order"])
    return None
