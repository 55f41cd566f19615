"""Course folders that version 0.1 really made, installed from this repository's history."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from environments import BARE, new_environment
from killing import killed_runs

from course_admin.course.folder import Course
from course_admin.course.versions import digests
from helpers import ASSIGNMENTS, CHECKOUT, FIRST, results, rlcourse, run, snapshot
from lms_files import WRITTEN_ID, canvas_rows, new_desk, read_csv

pytestmark = pytest.mark.install
RELEASED = "89ee3e0"
OLD = ["td_aggregation", "eligibility_traces", "td_lambda"]


@pytest.fixture(scope="module")
def old_scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old") / "venv"
    return new_environment(folder, f"git+{CHECKOUT.as_uri()}@{RELEASED}")


@pytest.fixture(scope="module")
def term(old_scripts, tmp_path_factory):
    """The course of first_term.py. Read it, or copy it; do not change it."""
    folder = tmp_path_factory.mktemp("term") / "course"
    run(folder.parent, old_scripts / "rlcourse", "init", folder, env=BARE)
    run(folder, old_scripts / "python", Path(__file__).with_name("first_term.py"), env=BARE)
    return folder


@pytest.fixture(scope="module")
def upgraded(term, tmp_path_factory):
    """A copy of `term` after `upgrade` and `grade`, and what `upgrade` said."""
    folder = shutil.copytree(term, tmp_path_factory.mktemp("upgraded") / "course")
    output = rlcourse(folder, "upgrade")
    rlcourse(folder, "grade")
    return Course.open(folder), output


def grades(folder):
    columns = ("status", "autograded", "manual", "total", "maximum", "late", "name", "email")
    rows = read_csv(folder / "grades.csv")
    return {(row["assignment"], row["student"]): [row[c] for c in columns] for row in rows}


def query(folder, statement):
    with closing(sqlite3.connect(folder / "gradebook.db")) as connection:
        return sorted(connection.execute(statement), key=repr)


def state(folder):
    """All that an upgrade may change."""
    parts = (
        "notebooks",
        "correct_npy",
        "data",
        "nbgrader_config.py",
        "nbgrader_config.json",
        "course.json",
    )
    files = {path.relative_to(folder): data for path, data in snapshot(folder).items()}
    kept = {path: data for path, data in files.items() if path.parts[0] in parts}
    return kept, query(folder, "SELECT * FROM course_record")


def test_each_total_status_and_comment_is_the_same(term, upgraded):
    folder = upgraded[0].root
    rlcourse(folder, "export")
    assert grades(folder) == grades(term)
    statuses = {row[0] for row in grades(term).values()}
    assert statuses == {"graded", "needs marking", "not graded", "missing"}
    by_hand = "SELECT id, manual_comment FROM comment WHERE manual_comment IS NOT NULL"
    assert query(folder, by_hand) == query(term, by_hand) and len(query(term, by_hand)) == 3
    assert results(upgraded[0])["1"].marks[WRITTEN_ID].entry.comment.startswith("Good")


def test_it_keeps_what_is_released_and_adds_what_is_new(term, upgraded):
    course, output = upgraded
    old, now = digests(term / "notebooks"), digests(course.folder("source"))
    assert now == digests(CHECKOUT / "notebooks") | old
    assert course.assignment_names() == Course.open(CHECKOUT).assignment_names()
    assert f"{FIRST}: it is released" in output and "--take" in output
    assert "td_lambda: you have changed it, and it is released" in output
    config = (course.root / "nbgrader_config.py").read_text(encoding="utf-8")
    assert "# Für den Herbst\n" in config and course.settings.cpu_seconds == 25
    (backup,) = (course.root / "backups").iterdir()
    (files, records), (before, old_records) = state(backup), state(term)
    assert records == old_records and files.items() <= before.items()
    assert before.items() <= (state(course.root)[0] | files).items()
    assert "nothing to change" in rlcourse(course.root, "upgrade")


def test_the_term_goes_on(term, upgraded, tmp_path):
    desk = new_desk(upgraded[0], tmp_path)
    assert "unchanged" in desk.run("collect", FIRST, term.parent / "canvas.zip")
    for name in OLD:
        desk.run("collect", name, term.parent / name / "late.ipynb")
    desk.run("collect", FIRST, term.parent / "3.ipynb", "--force")
    desk.run("grade")
    for name in OLD:
        full = desk.course.assignment(name).autograded_points
        assert results(desk.course, name)["late"].autograded == full == 92
    came_back = results(desk.course)["3"].marks[WRITTEN_ID].entry
    assert (came_back.score, came_back.comment) == (3, "About the first answer.")
    desk.run("release")
    sheet = desk.sheet(canvas_rows({"TD Aggregation (71)": "100"}, {1: ("One, Student", "")}))
    desk.run("export", FIRST, "--into", sheet)
    assert float(desk.uploaded()[0]["TD Aggregation (71)"]) == 98.5
    desk.run("feedback", FIRST)
    assert "states counted from 0" in desk.page("2").read_text(encoding="utf-8")  # a hint


def test_taking_the_new_version_keeps_marks_and_the_old_kit(term, upgraded, tmp_path):
    desk = new_desk(upgraded[0], tmp_path)
    assert f"rlcourse release {FIRST}" in desk.run("upgrade", "--take", FIRST)
    desk.run("release", FIRST)
    desk.run("grade", FIRST)
    assert results(desk.course)["1"].total == 98.5


def test_before_the_upgrade_each_command_stops_and_names_it(term, tmp_path):
    folder = shutil.copytree(term, tmp_path / "course")
    before = state(folder), query(folder, "SELECT * FROM grade")
    assert "`rlcourse upgrade`" in rlcourse(folder, "grade", ok=False)
    for command in (["autograde", FIRST, "--force"], ["export"]):
        assert "`rlcourse upgrade`" in run(folder, "nbgrader", *command, ok=False)
    assert (state(folder), query(folder, "SELECT * FROM grade")) == before


def test_killed_at_any_step_it_leaves_the_old_folder_or_the_new(term, tmp_path):
    whole = shutil.copytree(term, tmp_path / "whole")
    rlcourse(whole, "upgrade")
    old, new, copy, seen = state(term), state(whole), tmp_path / "killed", set()
    for _ in killed_runs(term, copy, "upgrade"):
        if is_old := state(copy) == old:
            rlcourse(copy, "upgrade")
        Course.open(copy)
        assert state(copy) == new
        seen.add(is_old)
    assert seen == {True, False}


def test_what_was_neither_changed_nor_released_is_updated(old_scripts, tmp_path):
    """In a folder whose name made version 0.1 write its gradebook outside."""
    folder = tmp_path / "which one?"
    run(tmp_path, old_scripts / "rlcourse", "init", folder, env=BARE)
    run(folder, old_scripts / "rlcourse", "release", FIRST, env=BARE)
    old = digests(folder / "notebooks")
    assert "gradebook.db: copied from" in rlcourse(folder, "upgrade")
    assert digests(folder / "notebooks") == digests(CHECKOUT / "notebooks") | {FIRST: old[FIRST]}
    assert query(folder, "SELECT name FROM assignment") == [(FIRST,)]
    assert rlcourse(folder, "release").count("Released") == len(ASSIGNMENTS)
