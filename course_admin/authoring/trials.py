"""Puts the solution's variants through the visible checks, alone and in pairs."""

import random
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from joblib import Parallel, delayed
from tqdm import tqdm

from course_admin.authoring.mistakes import Answers, Pair, known_mistakes, pairs_of
from course_admin.course.assignment import Assignment
from course_admin.sandbox.pool import Sandbox
from course_utils.checking.comparison import Observed, judge, passes
from course_utils.checking.fingerprints import load_catalogue
from course_utils.checking.outline import Role
from course_utils.checking.reader import Reader
from course_utils.checking.readings import Kind, Step, only_tests


def run_visible(
    pool: Sandbox, assignment: Assignment, trials: Iterable[tuple[Answers, Collection[str]]]
) -> list[list[Observed]]:
    """For each (answers, ids of tests), what those tests' visible checks saw.

    The answers are the author's own, so one plain run does, with no repair or follow-through.
    """
    outline = replace(assignment.outline(), limits=pool.limits.for_notebooks())
    kinds = {Role.GIVEN: Kind.GIVEN, Role.ANSWER: Kind.OWN, Role.TEST: Kind.TEST}
    cells = outline.with_role(*kinds)
    checks = {name for test in outline.tests for name in test.checks}

    def run(answers: Answers, tests: Collection[str]) -> list[Observed]:
        steps = [Step(answers.get(c.name, c.source), kinds[Role(c.role)], c.name) for c in cells]
        reader = Reader(outline, lambda: pool.runner(assignment.public_files, assignment.modules))
        outcomes = list(reader.run(only_tests(steps, tests)))
        return [seen for each in outcomes for seen in each.checks.values() if seen.name in checks]

    trials = list(trials)
    parallel = Parallel(pool.limits.jobs, backend="threading", return_as="generator")
    results = parallel(delayed(run)(*trial) for trial in trials)
    return list(tqdm(results, assignment.name, len(trials), leave=False, disable=None))


def failed_checks(
    pool: Sandbox, assignment: Assignment, versions: Iterable[Answers]
) -> list[list[Observed]]:
    """For each version of the answers, the visible checks that it fails."""
    tests = [test.id for test in assignment.tests]
    results = run_visible(pool, assignment, [(answers, tests) for answers in versions])
    return [[c for c in seen if not passes(c, assignment.references)] for seen in results]


def mistakes_named(assignment: Assignment, checks: Iterable[Observed]) -> set[str]:
    return {judge(check, assignment.references).mistake for check in checks} - {""}


@dataclass(frozen=True)
class PairResult:
    pair: Pair
    named: set[str]  # the mistakes whose hints it gets, in any check

    @property
    def false_hints(self) -> set[str]:
        return self.named - set(self.pair.mistakes)

    @property
    def is_helped(self) -> bool:
        return bool(self.named) and not self.false_hints


def try_pairs(pool: Sandbox, assignment: Assignment, sample: int | None = None) -> list[PairResult]:
    """The hints that each pair of known mistakes gets, or each of a seeded sample of the pairs."""
    pairs = list(pairs_of(known_mistakes(assignment)))
    if sample is not None and sample < len(pairs):
        pairs = random.Random(0).sample(pairs, sample)
    trials = [(pair.answers, _tests_with_hints(assignment, pair.cells)) for pair in pairs]
    results = run_visible(pool, assignment, trials)
    return [
        PairResult(pair, mistakes_named(assignment, seen))
        for pair, seen in zip(pairs, results, strict=True)
    ]


def _tests_with_hints(assignment: Assignment, changed: set[str]) -> list[str]:
    """The tests that have fingerprints, from the first of these answers down."""
    known = load_catalogue(assignment.references).fingerprints
    outline = assignment.outline()
    return [
        test.id
        for test in outline.tests
        if known.keys() & test.checks and changed & set(outline.answers_tested(test.id))
    ]
