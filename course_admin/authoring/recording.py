"""Runs a solution and its known mistakes, and saves what the checks saw."""

from collections.abc import Iterable, Iterator

import numpy as np

from course_admin.authoring.mistakes import Answers, known_mistakes, solution_with_working
from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError
from course_admin.grading.answers import Work
from course_admin.grading.marking import Marks, mark_all
from course_admin.sandbox.pool import Sandbox
from course_utils.checking.comparison import Observed, judge, reference_of, save_values
from course_utils.checking.fingerprints import Catalogue, rounded, symptoms_of
from course_utils.checking.hints import NOTED

MAX_WORKING = 200  # numbers in one value of the solution's working; a larger one is not shown


def record_tests(pool: Sandbox, assignment: Assignment) -> None:
    """Write each check's reference, and the catalogue of mistakes, into `assignment.references`."""
    mistakes = known_mistakes(assignment)
    spellings = [(mistake, spelling) for mistake in mistakes for spelling in mistake.spellings]
    noting = solution_with_working(assignment)
    solution, noted = _run(pool, assignment, [assignment.solutions, noting])
    _save_references(assignment, solution)

    catalogue = Catalogue({mistake.name: mistake.hint for mistake in mistakes if mistake.hint})
    _add_working(catalogue, assignment, noted)
    failures = []
    results = _run(pool, assignment, [spelling.answers for _, spelling in spellings])
    for (mistake, spelling), marks in zip(spellings, results, strict=True):
        failed = _failed_checks(assignment, marks)
        where = f"{assignment.name}: the mistake {spelling.name}"
        if not failed:
            raise CourseError(f"{where} fails no visible check. Add a case that catches it.")
        if mistake.hint:
            failures.append((mistake.name, where, failed))
            for check in failed:
                expected = reference_of(assignment.references, check.name).values
                catalogue.add(check.name, mistake.name, symptoms_of(check.values, expected))
        elif not any(check.problem for check in failed):
            raise CourseError(f"{where} needs a hint.")
    if catalogue.hints or catalogue.working:
        catalogue.save(assignment.references)
    for name, where, failed in failures:
        _require_own_hint(assignment, catalogue, name, where, failed)


def visible_checks(marks: Marks) -> list[Observed]:
    return [check for test in marks.tests.values() for check in test.visible.checks.values()]


def _run(pool: Sandbox, assignment: Assignment, versions: Iterable[Answers]) -> Iterator[Marks]:
    return mark_all(pool, assignment, map(Work.of, versions), judge=False)


def _failed_checks(assignment: Assignment, marks: Marks) -> list[Observed]:
    named = {name for test in assignment.tests for name in test.visible_checks}
    seen = [check for check in visible_checks(marks) if check.name in named]
    return [check for check in seen if not judge(check, assignment.references).passed]


def _save_references(assignment: Assignment, solution: Marks) -> None:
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


def _add_working(catalogue: Catalogue, assignment: Assignment, noted: Marks) -> None:
    """Keep what the solution noted in the visible checks. A hidden case gives nothing."""
    for check in _failed_checks(assignment, noted):
        why = " ".join(judge(check, assignment.references).message.split())
        raise CourseError(f"{assignment.name}: a [[working]] entry breaks the solution: {why}")
    for check in visible_checks(noted):
        for key, values in check.values.items():
            step, label = key.split(" ", 1)
            if label.startswith(NOTED) and values[0].size <= MAX_WORKING:
                numbers = np.reshape(rounded(values.flat), values.shape).tolist()
                steps = catalogue.working.setdefault(check.name, {})
                steps.setdefault(step, {})[label.removeprefix(NOTED)] = numbers


def _require_own_hint(
    assignment: Assignment, catalogue: Catalogue, name: str, where: str, failed: list[Observed]
) -> None:
    """A mistake that gives a wrong value must get its hint. An exception explains itself."""
    if any(judge(check, assignment.references).mistake == name for check in failed):
        return
    for check in failed:
        symptoms = symptoms_of(check.values, reference_of(assignment.references, check.name).values)
        for other in catalogue.fingerprints.get(check.name, []):
            alike = other.symptoms.keys() == symptoms.keys() and all(
                symptom.is_like(other.symptoms[key]) for key, symptom in symptoms.items()
            )
            if alike and other.mistake != name:
                raise CourseError(
                    f"{where} looks like {other.mistake}. "
                    "Add a case that tells them apart, or make them spellings of one mistake."
                )
