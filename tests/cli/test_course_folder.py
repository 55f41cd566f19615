"""Course folders in awkward places: odd names, a busy gradebook, a full disk, a killed run."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import pytest
from nbgrader.api import Student
from sqlalchemy import text

from course_admin.authoring.synthetic import filled_in, hand_in
from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from helpers import FIRST, copy_course, results, rlcourse, run
from nbgrader_commands import nbgrader


def add_line(course, line):
    with open(course.root / "nbgrader_config.py", "a") as config:
        config.write(f"{line}\n")
    return Course.open(course.root)


@pytest.mark.parametrize("name", ["RL%20course", "which one? [2027] #1"])
def test_a_folder_of_any_name_holds_its_own_gradebook(released, tmp_path, name):
    course = copy_course(released, tmp_path / name)
    assignment = course.assignment(FIRST)
    hand_in(course, FIRST, "s", filled_in(assignment, assignment.solutions))
    rlcourse(course.root, "grade")
    assert results(course)["s"].autograded == 92
    nbgrader(course.root, "export")
    assert ",92" in (course.root / "grades.csv").read_text(encoding="utf-8-sig")
    assert list(tmp_path.iterdir()) == [course.root]


def test_a_relative_db_url_starts_at_the_course_folder(course):
    (course.root / "gradebook.db").rename(course.root / "marks.db")
    add_line(course, "c.CourseDirectory.db_url = 'sqlite:///marks.db'")
    rlcourse(course.folder("source", FIRST), "release")
    assert list(course.root.rglob("*.db")) == [course.root / "marks.db"]


def test_a_locked_gradebook_gets_a_sentence(course):
    add_line(course, "c.CourseDirectory.db_url = 'sqlite:///gradebook.db?timeout=0'")
    with closing(sqlite3.connect(course.root / "gradebook.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        (line,) = rlcourse(course.root, "release", ok=False).splitlines()
    assert "database is locked. Another program" in line


def test_a_full_or_damaged_gradebook_gets_a_sentence(course):
    with pytest.raises(CourseError, match="disk is full. Free some"), course.gradebook() as book:
        book.db.execute(text("PRAGMA max_page_count = 1"))  # SQLite then reports a full disk.
        book.db.add(Student(id="s", last_name="x" * 100_000))
        book.db.commit()
    (course.root / "gradebook.db").write_text("not a database " * 100)
    assert "Put back a copy" in rlcourse(course.root, "release", ok=False)


def test_the_next_run_clears_a_killed_runs_folders_and_no_others(course, tmp_path, monkeypatch):
    (system := tmp_path / "tmp").mkdir()
    (system / ".rlcourse-notes").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(system))
    code = f"""
from pathlib import Path
from course_admin.course.temporary import temporary_folder
with temporary_folder(Path({str(system)!r})) as a, temporary_folder(Path({str(course.root)!r})):
    (a / "closed").mkdir(mode=0)
    input("ready\\n")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    def left_after_a_run():
        with course.temporary_folder():
            pass
        return [*system.glob(".rlcourse-*"), *course.root.glob(".rlcourse-*")]

    with subprocess.Popen([sys.executable, "-c", code], **pipes) as other:
        other.stdout.readline()
        assert sum(path.is_dir() for path in left_after_a_run()) == 3
        other.kill()
    assert left_after_a_run() == [system / ".rlcourse-notes"]


def test_files_that_cannot_be_written_get_one_line(tmp_path):
    """A limit on the size of files stands in for a full disk."""
    (line,) = run(tmp_path, "sh", "-c", "ulimit -f 1; rlcourse init course", ok=False).splitlines()
    assert "File too large" in line and len(line) < 600
