"""Rebuilds `data/` and `correct_npy/` from the source notebooks."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from nbgrader.utils import is_grade
from tqdm import tqdm

from course_admin.authoring.jupyter_kernel import Kernel
from course_admin.authoring.mistakes import Variant, known_mistakes
from course_admin.course.assignment import Assignment
from course_admin.course.cells import has_tag
from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from course_admin.grading.answers import Work
from course_admin.grading.marking import Marks, mark_all
from course_admin.sandbox.pool import Sandbox, copy_files
from course_utils import files
from course_utils.checking.comparison import Observed, judge, load_values, same, save_values
from course_utils.checking.explanations import Problem
from course_utils.checking.runner import Stopped


def update_references(
    course: Course, assignments: Sequence[Assignment], *, tests_only: bool, write: bool
) -> list[Path]:
    """Return the files that differ from what the notebooks give. If `write`, replace them."""
    folders = [Path("data"), *(Path("correct_npy", a.name) for a in assignments)]
    with tempfile.TemporaryDirectory() as temporary, Sandbox(course, trusted=True) as pool:
        staging = Path(temporary).resolve()
        for folder in folders:
            (staging / folder).mkdir(parents=True)
        old = _files(course.root, folders)
        kept = [
            p for p in old if p.parts[0] == "data" or (tests_only and _is_saved(course.root, p))
        ]
        copy_files({path: course.root / path for path in kept}, staging)
        for assignment in assignments:
            staged = Assignment(assignment.path, staging, course.config)
            mistakes = known_mistakes(staged)
            if not tests_only:
                _run_instructor_cells(staged)
            _record_tests(pool, staged, mistakes)
        new = _files(staging, folders)
        changed = [p for p in sorted(old | new) if not _agree(course.root / p, staging / p)]
        if write:
            copy_files({path: staging / path for path in changed if path in new}, course.root)
            for path in set(changed) - new:
                (course.root / path).unlink()
    return changed


def _run_instructor_cells(assignment: Assignment) -> None:
    with Kernel(assignment.root, files.BUILD) as kernel:
        for cell in tqdm(assignment.source.cells, assignment.name, unit="cell", disable=None):
            if cell.cell_type == "code" and not is_grade(cell) and not has_tag(cell, "experiment"):
                try:
                    error = kernel.run(cell.source).error
                except Stopped as cause:
                    error = str(cause)
                if error:
                    raise CourseError(f"{assignment.name}, cell {cell.get('id')}: {error}")


def _record_tests(pool: Sandbox, assignment: Assignment, mistakes: list[Variant]) -> None:
    works = [Work.of(assignment.solutions), *(Work.of(mistake.answers) for mistake in mistakes)]
    solution, *results = mark_all(pool, assignment, works, judge=False)
    for outcome in solution.outcomes.values():
        if outcome.error:
            raise CourseError(f"The solution of {assignment.name} raised {outcome.error}")
    for test in assignment.tests:
        result = solution.tests[test.id]
        for outcome, names, folder in (
            (result.visible, test.visible_checks, assignment.references),
            (result.hidden, test.hidden_checks, assignment.references / "hidden"),
        ):
            for name in names:
                seen = outcome.checks.get(name, Observed(name, problem=outcome.error))
                usable = seen.values and all(np.isfinite(v).all() for v in seen.values.values())
                if seen.problem or not usable:
                    why = " ".join(seen.problem.split()) or "it gave no values, or inf or nan"
                    raise CourseError(f"The solution of {assignment.name} fails {name}: {why}")
                save_values(folder / f"{name}.npy", seen.values)
    _record_mistakes(assignment, mistakes, results)


def _record_mistakes(assignment: Assignment, mistakes: list[Variant], results: list[Marks]) -> None:
    """Save each mistake's values on the visible checks where they tell it from all the others."""
    folder = assignment.references
    failures = {}
    for mistake, marks in zip(mistakes, results, strict=True):
        seen = [check for test in marks.tests.values() for check in test.visible.checks.values()]
        failures[mistake.name] = [check for check in seen if not judge(check, folder).passed]
    hints = {}
    for mistake in mistakes:
        where, own = f"{assignment.name}: the mistake {mistake.name}", failures[mistake.name]
        if not own:
            raise CourseError(f"{where} fails no visible check. Add a case that catches it.")
        if not mistake.hint:
            if not any(check.problem for check in own):
                raise CourseError(f"{where} needs a hint.")
            continue
        twins = set()
        for check in filter(lambda check: _differs(check, folder), own):
            alike = {
                name
                for name, others in failures.items()
                for other in others
                if other.name == check.name and same(other.values, check.values)
            } - {mistake.name}
            twins |= alike
            if not alike:
                save_values(folder / "mistakes" / mistake.name / f"{check.name}.npy", check.values)
                hints[mistake.name] = mistake.hint
        if twins and mistake.name not in hints:
            raise CourseError(f"{where} looks like {min(twins)}. Add a case that tells them apart.")
    if hints:
        (folder / "mistakes" / "hints.json").write_text(json.dumps(hints, indent=1) + "\n")


def _differs(check: Observed, folder: Path) -> bool:
    """Is a value wrong? An exception alone tells nothing about the misunderstanding behind it."""
    expected = load_values(folder / f"{check.name}.npy")
    return not same(check.values, {key: expected[key] for key in check.values if key in expected})


def _files(root: Path, folders: list[Path]) -> set[Path]:
    found = (path for folder in folders for path in (root / folder).rglob("*"))
    return {path.relative_to(root) for path in found if path.suffix in (".npy", ".json")}


def _is_saved(root: Path, path: Path) -> bool:
    """Did an instructor's cell save it? A check's reference is a record, with named fields."""
    try:
        return len(path.parts) == 3 and files.load_array(root / path).dtype.names is None
    except Problem:
        return False


def _agree(old: Path, new: Path) -> bool:
    """Equal but for rounding, which differs from one machine to the next."""
    if not (old.exists() and new.exists()):
        return False
    if old.suffix == ".json":
        return old.read_text() == new.read_text()
    try:
        return same(*(load_values(p) or {"": files.load_array(p) * 1.0} for p in (old, new)))
    except Problem:
        return False
