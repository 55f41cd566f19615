"""Grades stay true as submissions, tests and marks change."""

import asyncio
import copy
import os
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
from filelock import FileLock
from nbgrader.apps import NbGraderAPI

from course_admin.authoring.mistakes import known_mistakes
from course_admin.authoring.synthetic import filled_in, hand_in, make_class
from course_admin.results.student_results import Status
from helpers import (
    ENVIRONMENT,
    FIRST,
    cell,
    configure,
    copy_course,
    edit_source,
    replace_in,
    results,
    rlcourse,
    run,
    stored,
)

ESSAY, STEP = "why_not_a_table", "test_agent_step"


def submit(course, version="right", essay=None, student="s"):
    assignment = course.assignment(FIRST)
    versions = {m.name: m.answers for m in known_mistakes(assignment)}
    notebook = filled_in(assignment, versions.get(version, assignment.solutions))
    if essay:
        cell(notebook, ESSAY).source = essay
    return hand_in(course, FIRST, student, notebook)


def mark(course, name, score):
    """What Formgrader does when a score is typed in."""
    with course.gradebook() as book:
        grade = book.find_grade(name, FIRST, FIRST, "s")
        grade.manual_score, grade.needs_manual_grade = score, False
        book.find_comment(ESSAY, FIRST, FIRST, "s").manual_comment = "Well put."
        book.db.commit()


def regrade(course, *options):
    rlcourse(course.root, "grade", *options)
    return results(course)["s"]


@pytest.fixture(scope="module")
def marked_once(released, tmp_path_factory):
    """One student with a mistake in agent_step, its test overridden and the essay marked."""
    course = copy_course(released, tmp_path_factory.mktemp("marked") / "course")
    submit(course, "no_discount")
    assert regrade(course).autograded == 57
    mark(course, ESSAY, 6)
    mark(course, STEP, 10)
    assert results(course)["s"].total == 73
    return course


@pytest.fixture
def marked(marked_once, tmp_path):
    return copy_course(marked_once, tmp_path / "course")


@pytest.mark.parametrize("timestamp", [None, "2027-01-01 10:00:00 UTC"])
def test_nbgrader_regrades_changed_work_and_skips_the_rest(course, timestamp):
    for student in ("s", "t"):
        path = submit(course, "no_discount", student=student)
        if timestamp:
            path.with_name("timestamp.txt").write_text(timestamp)
    regrade(course)
    submit(course)
    assert results(course)["s"].status is Status.NOT_GRADED
    log = run(course.root, "nbgrader", "autograde", FIRST)
    assert "Graded s" in log and "Graded t" not in log and "1 unchanged" in log
    assert [s.autograded for s in results(course).values()] == [92, 57]


def test_marks_are_final_while_their_answers_stand(marked):
    assert regrade(marked, "--force").total == 73
    notebook = marked.folder("submitted", FIRST, "s") / f"{FIRST}.ipynb"
    notebook.write_text(
        notebook.read_text().replace("best_in_the_end = 500", "best_in_the_end = 10")
    )
    assert regrade(marked).total == 70


def test_a_changed_answer_sets_its_own_mark_aside_and_keeps_the_comment(marked):
    submit(marked, "no_discount", essay="Second thoughts.")
    result = regrade(marked)
    assert (result.status, result.autograded, result.manual) == (
        Status.NEEDS_MARKING,
        67,
        None,
    )
    with marked.gradebook() as book:
        assert book.find_comment(ESSAY, FIRST, FIRST, "s").comment == "Well put."
    submit(marked, "right")
    assert regrade(marked).status is Status.NEEDS_MARKING
    assert stored(marked)["s"][ESSAY] == (None, 6, False)  # the first essay is back
    assert stored(marked)["s"][STEP] == (20, None, True)
    assert regrade(marked, "--force").status is Status.NEEDS_MARKING
    mark(marked, STEP, None)  # Formgrader's "Resolve"
    assert regrade(marked, "--force").total == 98


def test_no_score_survives_unreadable_work_and_no_mark_is_lost_to_it(marked):
    path = marked.folder("submitted", FIRST, "s") / f"{FIRST}.ipynb"
    path.write_bytes(path.read_bytes()[:500])
    assert regrade(marked).status is Status.NOT_GRADED
    assert set(stored(marked)["s"].values()) == {(None, None, True)}
    submit(marked, "no_discount")
    assert regrade(marked).total == 73


def test_unreadable_work_can_be_marked_by_hand(course):
    submit(course).write_bytes(b"%PDF")
    regrade(course)
    for name in stored(course)["s"]:
        mark(course, name, 2)
    assert regrade(course, "--force").total == 22
    submit(course).write_bytes(b"%PDF, but another one")
    assert regrade(course).status is Status.NOT_GRADED


def test_a_withdrawn_submission_keeps_no_score(marked):
    submit(marked, student="t")
    (marked.folder("submitted") / "s").rename(marked.root / "withdrawn")
    assert regrade(marked).status is Status.MISSING
    assert {auto for auto, _, _ in stored(marked)["s"].values()} == {None}


def test_tests_can_be_fixed_added_and_removed_after_grading_has_begun(marked):
    def change(notebook):
        added = copy.deepcopy(cell(notebook, "test_agent_end"))
        added.id, added.metadata.nbgrader.grade_id = "added", "test_added"
        added.source = added.source.replace('"agent_end', '"added')
        notebook.cells.append(added)
        notebook.cells.remove(cell(notebook, "test_agent_start"))
        cell(notebook, "test_features").metadata.nbgrader.points = 16
        replace_in(notebook, STEP, "39205", "11111")

    edit_source(marked, change)
    (marked.folder("source", FIRST) / "mistakes.toml").unlink()
    before = stored(marked)
    assert "rlcourse references" in rlcourse(marked.root, "grade", ok=False)
    assert stored(marked) == before
    rlcourse(marked.root, "references", "--tests-only")
    run(marked.root, "nbgrader", "generate_assignment", FIRST, "--force")
    assert regrade(marked).total == 73 + 10 - 5 + 1
    assert "test_agent_start" not in stored(marked)["s"]


def test_a_changed_reference_regrades_everyone(marked):
    path = marked.root / "data" / "true_V.npy"
    np.save(path, np.load(path) + 1e-12)
    assert "1 graded, 0 unchanged" in rlcourse(marked.root, "grade")


def test_a_written_question_can_be_set_to_0_points(marked):
    submit(marked, student="t")
    edit_source(marked, lambda nb: cell(nb, ESSAY).metadata.nbgrader.update(points=0))
    assert (regrade(marked).total, results(marked)["t"].total) == (67, 92)
    edit_source(marked, lambda nb: cell(nb, ESSAY).metadata.nbgrader.update(points=8))
    assert (regrade(marked).total, results(marked)["t"].total) == (73, None)


def test_raising_a_limit_gives_another_try_to_those_whom_it_stopped(course):
    path = submit(course)
    path.write_text(
        path.read_text().replace(
            "best_in_the_end = 500", "best_in_the_end = __import__('time').sleep(2.5) or 500"
        )
    )
    submit(course, student="t")
    assert regrade(configure(course.root, idle_seconds=1)).autograded == 89
    configure(course.root, idle_seconds=20)
    assert "1 graded, 1 unchanged" in rlcourse(course.root, "grade")
    assert results(course)["s"].autograded == 92


def test_formgraders_button_gives_the_same_grade(marked):
    submit(marked, "message_returns_zeros")
    course = configure(marked.root, jobs=1)

    async def press():  # as in Jupyter's server, whose event loop is running
        return NbGraderAPI(course.coursedir, config=course.config).autograde(FIRST, "s")

    assert asyncio.run(press())["success"]
    assert results(marked)["s"].record.failed == ["test_agent_message", "test_whole_agent"]
    assert results(marked)["s"].autograded == 92 - 5 - 15


def test_one_student_can_be_graded_alone(course):
    submit(course)
    submit(course, student="t")
    assert regrade(course, "--student", "s", "--jobs", "1").autograded == 92
    assert results(course)["t"].status is Status.NOT_GRADED
    assert "no submission of 'u'" in rlcourse(course.root, "grade", "--student", "u", ok=False)


def test_two_runs_at_once_are_refused(marked):
    with FileLock(marked.root / ".grading.lock"):
        assert "being graded or collected" in rlcourse(marked.root, "grade", ok=False)


def test_a_killed_run_leaves_no_process_and_resumes_to_the_same_gradebook(course, tmp_path):
    make_class(course, course.assignment(FIRST), mistaken=6)
    undisturbed = copy_course(course, tmp_path / "undisturbed")
    rlcourse(undisturbed.root, "grade")
    grader = subprocess.Popen(
        ["rlcourse", "grade", "--jobs", "1"], cwd=course.root, env=ENVIRONMENT
    )
    while not course.autograded_notebook(FIRST, "student_02").exists():
        assert grader.poll() is None
        time.sleep(0.01)
    descendants = psutil.Process(grader.pid).children(recursive=True)
    os.kill(grader.pid, signal.SIGKILL)
    grader.wait()
    alive = psutil.wait_procs(descendants, timeout=30)[1]
    assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
    assert len(stored(course)) < len(stored(undisturbed))
    rlcourse(course.root, "grade")
    assert stored(course) == stored(undisturbed)
