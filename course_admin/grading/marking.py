"""Runs a student's work in the sandbox, and judges the values outside it.

The visible cases run just as in the student's own check. Hidden cases and follow-through come
afterwards, in other shells and folders, so nothing that a student is shown can depend on them.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from joblib import Parallel, delayed

from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError
from course_admin.grading.answers import Work
from course_admin.grading.holds import Holds
from course_admin.sandbox.pool import Sandbox
from course_utils.checking import readings
from course_utils.checking.comparison import Verdict
from course_utils.checking.limits import OutOfTime
from course_utils.checking.outline import ReleasedTest, Role
from course_utils.checking.reader import Attempt, NoShell, Reader
from course_utils.checking.readings import Kind, Reading, Step
from course_utils.checking.runner import Outcome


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
        verdicts = self.visible_verdicts + self.hidden_verdicts
        return not self.held and all(verdict.passed for verdict in verdicts)


@dataclass
class Marks:
    """What running one submission gave."""

    outcomes: dict[str, Outcome]  # of the student's own code, by its text
    tests: dict[str, TestResult]
    stopped: bool  # some statement crashed, or met a limit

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


def mark(pool: Sandbox, assignment: Assignment, work: Work, *, judge: bool = True) -> Marks:
    """Without `judge`, only collect the values of every check, as references are made."""
    try:
        return _Marking(pool, assignment, work, judge).run()
    except NoShell as error:
        raise CourseError(str(error)) from None


def mark_all(
    pool: Sandbox, assignment: Assignment, works: Iterable[Work], *, judge: bool = True
) -> Iterator[Marks]:
    """Mark on all cores, in order. Threads will do: the shells do the work."""

    def mark_or_hold(work: Work) -> Marks:
        try:
            return mark(pool, assignment, work, judge=judge)
        except Exception as error:
            if isinstance(error, CourseError) or not work.cells:
                raise  # It is no student's doing.
            cause = f"the grader could not run it ({type(error).__name__})"
            held = {test.id: TestResult(Outcome(), held=cause) for test in assignment.tests}
            return Marks({}, held, stopped=True)

    # When an error ends the run, joblib would add advice about the results that went unused.
    warnings.filterwarnings("ignore", message=".*tasks", module="joblib")
    parallel = Parallel(pool.limits.jobs, backend="threading", return_as="generator", batch_size=1)
    return parallel(map(delayed(mark_or_hold), works))


def require_full_marks(assignment: Assignment, solution: Marks) -> None:
    """If the solution itself fails, so would every right answer."""
    for name, result in solution.tests.items():
        if not result.passed:
            verdicts = result.visible_verdicts + result.hidden_verdicts
            why = " ".join(next((v.message for v in verdicts if not v.passed), result.held).split())
            raise CourseError(
                f"The solution of {assignment.name} fails its own {name} ({why[:300]}).\n"
                f"If you changed the notebook, run `rlcourse references {assignment.name}`."
            )


class _Marking:
    """The marking of one submission."""

    def __init__(self, pool: Sandbox, assignment: Assignment, work: Work, judge: bool) -> None:
        self.assignment, self.work, self.is_judging = assignment, work, judge
        self.outline = replace(assignment.outline(), limits=pool.limits.for_notebooks())
        self.cells = work.notebook(self.outline)
        self.tests = {test.id: test for test in assignment.tests}
        self.results: dict[str, TestResult] = {}
        files, preload = work.files | assignment.public_files, self._slow_imports()
        self.reader = Reader(self.outline, lambda: pool.runner(files, preload))

    def run(self) -> Marks:
        visible = self.reader.visible(self.cells, lambda test, seen: self._judge(test.id, seen))
        attempts = visible.attempts
        for test in self.outline.tests:
            attempt = attempts[test.id]
            self.results[test.id] = TestResult(attempt.outcome, visible_verdicts=attempt.verdicts)
        unfinished = {
            name for name in attempts if not attempts[name].passed and visible.out_of_time
        }
        # What has passed so far is not held just because something else used the time up.
        self.reader.seconds_left = max(self.reader.seconds_left, self.outline.limits.cpu_seconds)
        unfinished |= self._run_hidden({n: a for n, a in attempts.items() if a.passed})
        for name in unfinished:
            self.results[name].held = self.reader.out_of_time_cause()
        self._follow_through()
        holds = Holds(self.cells, self.reader)
        for test in self.outline.tests:
            result = self.results[test.id]
            if not result.passed and not result.held:
                result.held = holds.cause(test, attempts[test.id], result.hidden)
        self._add_saved_pictures(visible.outcomes)
        self._point_to_earlier_exercises()
        return Marks(visible.outcomes, self.results, stopped=any(self.reader.stops.values()))

    def _run_hidden(self, passed: dict[str, Attempt]) -> set[str]:
        """Run each test's hidden cases where its visible ones passed. Return those out of time."""
        waiting = set(passed)
        with suppress(OutOfTime):
            for reading in {id(a.reading): a.reading for a in passed.values()}.values():
                places = {a.place for a in passed.values() if a.reading is reading}
                for step, outcome in self._run(self._with_hidden(reading, places, visible=False)):
                    result = self.results[step.name]
                    result.hidden = outcome
                    result.hidden_verdicts = self._judge(step.name, outcome, hidden=True)
                    waiting.remove(step.name)
        return waiting

    def _follow_through(self) -> None:
        """Try the tagged tests again, with the solution in place of earlier answers that failed."""
        for answer in self.outline.with_role(Role.ANSWER):
            own_tests = [test for test in self.outline.tests if test.answer == answer.name]
            again = [test for test in own_tests if not self.results[test.id].passed]
            again = [test for test in again if self._failed_above(test)]
            if not again:
                continue
            failed = {test.answer for test in self._failed_above(again[0])}
            solutions = {name: self.assignment.solutions[name] for name in failed}
            reading = readings.repaired(self.outline, self.cells, solutions)
            try:
                self._try_with_solutions(reading, {test.id for test in again})
            except OutOfTime:
                for test in again:
                    if not self.results[test.id].passed:
                        self.results[test.id].held = self.reader.out_of_time_cause()

    def _try_with_solutions(self, reading: Reading, names: set[str]) -> None:
        """Only whether a test passed is kept."""
        for name in names:  # It may have been the earlier answer that never ended.
            for source in (self.tests[name].visible, self.tests[name].hidden):
                self.reader.stops.pop(source, None)
        places = {
            at for at, step in enumerate(reading) if step.kind == Kind.TEST and step.name in names
        }
        visible_passed = False
        for step, outcome in self._run(self._with_hidden(reading, places, visible=True)):
            is_hidden = step.kind == Kind.HIDDEN
            passed = all(v.passed for v in self._judge(step.name, outcome, hidden=is_hidden))
            if is_hidden and passed and visible_passed:
                self.results[step.name] = TestResult(Outcome(), follow_through=True)
            visible_passed = passed
            if all(self.results[name].passed for name in names):
                return

    def _with_hidden(self, reading: Reading, places: set[int], *, visible: bool) -> Reading:
        """The reading, with hidden cases after the tests at `places`. These run apart from the
        student's names, on the given code as it was released."""
        given = self.outline.with_role(Role.GIVEN, Role.TEST)
        steps: Reading = []
        done = 0
        for place, step in enumerate(reading[: max(places) + 1]):
            steps.append(step if visible and place in places else readings.without_checks(step))
            if place in places:
                needed = given.index(self.outline.cell(step.name)) + 1
                steps += [Step(cell.source, Kind.APART) for cell in given[done:needed]]
                steps.append(Step(self.tests[step.name].hidden, Kind.HIDDEN, step.name))
                done = max(done, needed)
        return steps

    def _run(self, reading: Reading) -> Iterator[tuple[Step, Outcome]]:
        """The tests of a reading, with their outcomes. All else that it gives is dropped."""
        for step, outcome in zip(reading, self.reader.run(reading), strict=True):
            if step.kind in (Kind.TEST, Kind.HIDDEN):
                yield step, outcome

    def _judge(self, name: str, outcome: Outcome, *, hidden: bool = False) -> list[Verdict]:
        if not self.is_judging:
            return []
        assignment, test = self.assignment, self.tests[name]
        folder = assignment.references / "hidden" if hidden else assignment.references
        checks = test.hidden_checks if hidden else test.visible_checks
        for check in checks:
            if not (folder / f"{check}.npy").is_file():
                raise CourseError(
                    f"The check {check} has no reference. "
                    f"Run `rlcourse references {assignment.name}`."
                )
        return [outcome.verdict(check, folder) for check in checks]

    def _failed_above(self, test: ReleasedTest) -> list[ReleasedTest]:
        above = [other for other in self.outline.tests if other.id in test.follows]
        return [other for other in above if not self.results[other.id].passed]

    def _point_to_earlier_exercises(self) -> None:
        """A failure that follow-through did not mend may still have two causes."""
        failing = {
            name for name, result in self.results.items() if not _all_pass(result.visible_verdicts)
        }
        for test in self.outline.tests:
            if test.id in failing and (advice := self.outline.mend_first(test, failing)):
                self.results[test.id].visible_verdicts.append(Verdict(advice))

    def _add_saved_pictures(self, outcomes: dict[str, Outcome]) -> None:
        """A plot of an experiment's results cannot be drawn here, yet the marker has to see it."""
        for each in self.cells:
            outcome = outcomes.get(each.cell.source)
            if outcome and each.cell.pictures and not outcome.pictures:
                outcome.pictures = each.cell.pictures
                outcome.printed += (
                    "\n[The grader drew no figure. This one was saved in the notebook.]"
                )

    def _slow_imports(self) -> list[str]:
        """What the sandbox had better import once than for each submission."""
        plots = any(
            "matplotlib" in each.cell.source for each in self.cells if not each.is_untouched
        )
        return self.assignment.modules + ["matplotlib.pyplot"] * plots


def _all_pass(verdicts: list[Verdict]) -> bool:
    return all(verdict.passed for verdict in verdicts)
