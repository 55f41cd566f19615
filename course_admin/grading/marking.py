"""Runs a student's answers in the instructor's notebook, and judges the values outside it."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field

from joblib import Parallel, delayed

from course_admin.course.assignment import Assignment, Test
from course_admin.course.cells import grade_id
from course_admin.course.errors import CourseError
from course_admin.grading.answers import Work
from course_admin.sandbox.pool import LimitedKernel, Sandbox
from course_utils.checking.comparison import Verdict
from course_utils.checking.runner import Outcome, Stopped

# Each test gets the real `check`, whatever that name has been given to since.
LIVE = "from course_utils import check\n"
MUTED = "def check(*_): pass\n"


@dataclass
class TestResult:
    visible: Outcome
    hidden: Outcome = field(default_factory=Outcome)
    visible_verdicts: list[Verdict] = field(default_factory=list)
    hidden_verdicts: list[Verdict] = field(default_factory=list)  # none if a visible check failed
    held: str = ""  # why the grader cannot tell, so that a person has to
    follow_through: bool = False  # it passed with the solution in place of an earlier answer

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.visible_verdicts + self.hidden_verdicts)


@dataclass
class Marks:
    """What running one submission gave."""

    outcomes: dict[str, Outcome]  # of the student's own code, by its text
    tests: dict[str, TestResult]
    stopped: bool  # some cell crashed, or met a limit

    @property
    def held(self) -> dict[str, str]:
        """The tests that have no score, each with the cause."""
        return {name: result.held for name, result in self.tests.items() if result.held}

    @property
    def failed(self) -> list[str]:
        return [name for name, test in self.tests.items() if not (test.passed or test.held)]

    @property
    def mistakes(self) -> list[str]:
        verdicts = (v for result in self.tests.values() for v in result.visible_verdicts)
        return sorted({verdict.mistake for verdict in verdicts if verdict.mistake})


class Session(ExitStack):
    """Runs cells one after another. One that takes the kernel down costs only itself."""

    def __init__(self, pool: Sandbox, assignment: Assignment) -> None:
        super().__init__()
        self.pool, self.assignment = pool, assignment
        self.kernel: LimitedKernel | None = None
        self.history: list[str] = []
        self.stopped = False

    def run(self, code: str, *, is_test: bool = False) -> Outcome:
        kernel = self._restored_kernel()
        if is_test:  # A new kernel needs a test's helpers, but not its cases.
            self.history.append(MUTED + code)
        try:
            outcome = kernel.run(LIVE + code if is_test else code)
        except Stopped as cause:
            self._discard()
            return Outcome(error=f"Stopped: {cause}")
        if not is_test:
            self.history.append(code)
        return outcome

    def _restored_kernel(self) -> LimitedKernel:
        while self.kernel is None:
            try:
                self.kernel = self.enter_context(self.pool.kernel(self.assignment.public_files))
            except Stopped as cause:
                raise CourseError(f"A kernel for grading did not start: {cause}") from None
            for index, code in enumerate(self.history):
                try:
                    self.kernel.run(code)
                except Stopped:
                    del self.history[index]
                    self._discard()
                    break
        return self.kernel

    def _discard(self) -> None:
        self.close()
        self.kernel, self.stopped = None, True


def mark(pool: Sandbox, assignment: Assignment, work: Work, *, judge: bool = True) -> Marks:
    """Run all definitions, then every visible test, and only then the hidden cases.

    So nothing that a student is shown can depend on a hidden case.
    """
    with Session(pool, assignment) as session:
        outcomes = {code: session.run(code) for code in _definitions(assignment, work)}
        tests = {t.id: TestResult(session.run(t.visible, is_test=True)) for t in assignment.tests}
        for test in assignment.tests:
            result = tests[test.id]
            if judge:
                result.visible_verdicts = _judge(assignment, test, result.visible, hidden=False)
            if result.passed:
                result.hidden = session.run(test.hidden, is_test=True)
            if judge and result.passed:
                result.hidden_verdicts = _judge(assignment, test, result.hidden, hidden=True)
    return Marks(outcomes, tests, session.stopped)


def mark_all(
    pool: Sandbox, assignment: Assignment, works: Iterable[Work], *, judge: bool = True
) -> Iterator[Marks]:
    """Mark on all cores, in order. Threads will do: the kernels do the work."""
    # When an error ends the run, joblib would add advice about the results that went unused.
    warnings.filterwarnings("ignore", message=".*tasks", module="joblib")
    parallel = Parallel(pool.limits.jobs, backend="threading", return_as="generator")
    return parallel(delayed(mark)(pool, assignment, work, judge=judge) for work in works)


def require_full_marks(assignment: Assignment, solution: Marks) -> None:
    """If the solution itself fails, so would every right answer."""
    for name in solution.failed:
        result = solution.tests[name]
        verdicts = result.visible_verdicts + result.hidden_verdicts
        why = " ".join(next(v.message for v in verdicts if not v.passed).split())
        raise CourseError(
            f"The solution of {assignment.name} fails its own {name} ({why[:300]}).\n"
            f"If you changed the notebook, run `rlcourse references {assignment.name}`."
        )


def _definitions(assignment: Assignment, work: Work) -> Iterator[str]:
    for cell in assignment.definition_cells:
        name = grade_id(cell)
        if name in assignment.stubs:
            yield from work.helpers.get(name, [])
            yield from work.answers.get(name, [cell.source])
        else:
            yield cell.source
    yield from work.helpers.get("", [])


def _judge(assignment: Assignment, test: Test, outcome: Outcome, *, hidden: bool) -> list[Verdict]:
    folder = assignment.references / "hidden" if hidden else assignment.references
    names = test.hidden_checks if hidden else test.visible_checks
    for name in names:
        if not (folder / f"{name}.npy").is_file():
            raise CourseError(
                f"The check {name} has no reference. Run `rlcourse references {assignment.name}`."
            )
    return [outcome.verdict(name, folder) for name in names]
