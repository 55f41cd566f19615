"""What we write in nbgrader's gradebook. Nothing here is kept until the caller commits."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from nbgrader import api
from nbgrader.api import Gradebook
from nbgrader.utils import compute_checksum, is_grade, is_locked, is_solution
from sqlalchemy import JSON, Column, MetaData, String, Table, delete, insert, inspect, select

from course_admin.course.assignment import Assignment
from course_admin.course.cells import grade_id, points

# One more table in nbgrader's database, so that a record and its scores change together.
RECORDS = Table(
    "course_record",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("record", JSON, nullable=False),
)


@dataclass
class Record:
    """What the last grading of a submission found, beyond the scores."""

    fingerprint: str = ""  # of the files and the tests; empty while grading is under way
    file: str = ""  # the file that was graded
    cause: str = ""  # why it was not graded
    limits: str = ""  # the settings, if they may have cost points: others mean a new try
    failed: list[str] = field(default_factory=list)  # tests
    mistakes: list[str] = field(default_factory=list)  # known mistakes
    # By graded cell: a digest of the answers that a manual mark on that cell is about.
    answers: dict[str, str] = field(default_factory=dict)
    # By graded cell, then by that digest: [mark, extra credit] for an answer that was replaced.
    set_aside: dict[str, dict[str, list[float | None]]] = field(default_factory=dict)


def records(book: Gradebook, assignment: str) -> dict[str, Record]:
    if not inspect(book.db.connection()).has_table(RECORDS.name):
        return {}
    rows = book.db.execute(select(RECORDS).where(RECORDS.c.assignment == assignment))
    return {row.student: Record(**row.record) for row in rows}


def grades(book: Gradebook, assignment: str) -> dict[str, dict[str, api.Grade]]:
    return _by_student_and_cell(book, api.Grade, assignment)


def comments(book: Gradebook, assignment: str) -> dict[str, dict[str, api.Comment]]:
    return _by_student_and_cell(book, api.Comment, assignment)


def _by_student_and_cell(book: Gradebook, model: Any, assignment: str) -> dict[str, dict[str, Any]]:
    """All of an assignment's rows, in one query."""
    query = (
        select(api.SubmittedAssignment.student_id, api.BaseCell.name, model)
        .select_from(model)
        .join(model.cell)
        .join(model.notebook)
        .join(api.SubmittedNotebook.assignment)
        .join(api.SubmittedAssignment.assignment)
        .where(api.Assignment.name == assignment)
    )
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for student, cell, row in book.db.execute(query):
        found[student][cell] = row
    return found


def save_cells(book: Gradebook, assignment: Assignment) -> None:
    """Bring the gradebook's cells into line with the notebook, also after grading has begun."""
    db, name = book.db, assignment.name
    RECORDS.create(db.connection(), checkfirst=True)
    entry = _get_or_add(book, api.Assignment, {"name": name}, course_id=book.course_id)
    notebook = _get_or_add(book, api.Notebook, {"name": name, "assignment": entry})
    notebook.kernelspec = json.dumps(assignment.source.metadata.get("kernelspec", {}))
    old = [*notebook.grade_cells, *notebook.solution_cells, *notebook.source_cells]
    kept = []

    def save(model: type, cell: Any, **values: Any) -> None:
        row = _get_or_add(book, model, {"name": grade_id(cell), "notebook": notebook}, **values)
        for key, value in values.items():
            setattr(row, key, value)
        kept.append(row)

    for cell in assignment.released.cells:
        if is_grade(cell):
            save(api.GradeCell, cell, max_score=points(cell), cell_type=cell.cell_type)
        if is_solution(cell):
            save(api.SolutionCell, cell)
        if is_grade(cell) or is_solution(cell) or is_locked(cell):
            about = {"cell_type": cell.cell_type, "source": cell.source, "locked": is_locked(cell)}
            save(api.SourceCell, cell, checksum=compute_checksum(cell), **about)
    for row in set(old) - set(kept):
        for model in (api.Grade, api.Comment):
            db.execute(delete(model).where(model.cell_id == row.id))
        db.delete(row)
    for row in set(kept) - set(old):
        for submission in notebook.submissions:
            _add_blank(book, row, submission)
    db.flush()
    db.expire_all()


class Ledger:
    """Stores an assignment's results. Call `commit` to keep what the other methods did."""

    def __init__(self, book: Gradebook, assignment: str) -> None:
        self.book, self.assignment = book, assignment
        self.notebook = book.find_notebook(assignment, assignment)
        self.records = records(book, assignment)

    def clear(self, student: str) -> None:
        """Take away the automatic scores, until `store` gives new ones."""
        for grade in self._submission(student).grades:
            grade.auto_score = None
        record = self.records.get(student, Record())
        self._write(student, Record(answers=record.answers, set_aside=record.set_aside))

    def store(
        self,
        student: str,
        record: Record,
        scores: dict[str, float],
        unanswered: set[str],
        timestamp: datetime | None,
    ) -> None:
        """Save the automatic scores. A manual mark stands for as long as its answers do."""
        before = self.records.get(student, Record())
        submission = self._submission(student)
        submission.assignment.timestamp = timestamp
        for grade in submission.grades:
            name = grade.cell.name
            aside = dict(before.set_aside.get(name, {}))
            # A test whose override was set aside waits until the instructor has looked again.
            waiting = bool(aside) and grade.needs_manual_grade
            old, new = before.answers.get(name), record.answers[name]
            if old != new:
                if old and (grade.manual_score is not None or grade.extra_credit is not None):
                    aside[old], waiting = [grade.manual_score, grade.extra_credit], True
                if new in aside:
                    waiting = False
                if old:
                    grade.manual_score, grade.extra_credit = aside.pop(new, [None, None])
            grade.auto_score = scores.get(name)
            unmarked = grade.manual_score is None and grade.max_score > 0
            grade.needs_manual_grade = unmarked and (waiting or grade.auto_score is None)
            if aside and (waiting or grade.max_score == 0):
                record.set_aside[name] = aside
        for comment in submission.comments:
            comment.auto_comment = "No response." if comment.cell.name in unanswered else None
        self._write(student, record)

    def commit(self) -> None:
        self.book.db.commit()

    def _submission(self, student: str) -> api.SubmittedNotebook:
        book = self.book
        person = _get_or_add(book, api.Student, {"id": student})
        keys = {"student": person, "assignment": self.notebook.assignment}
        work = _get_or_add(book, api.SubmittedAssignment, keys)
        found = _get_or_add(
            book, api.SubmittedNotebook, {"assignment": work, "notebook": self.notebook}
        )
        if not found.grades:
            for row in [*self.notebook.grade_cells, *self.notebook.solution_cells]:
                _add_blank(book, row, found)
            book.db.flush()
        return found

    def _write(self, student: str, record: Record) -> None:
        keys = {"assignment": self.assignment, "student": student}
        self.book.db.execute(delete(RECORDS).filter_by(**keys))
        self.book.db.execute(insert(RECORDS).values(record=asdict(record), **keys))
        self.records[student] = record


def _get_or_add(book: Gradebook, model: Any, keys: dict[str, Any], **values: Any) -> Any:
    """nbgrader's own `update_or_create_*` commit at each call."""
    row = book.db.scalars(select(model).filter_by(**keys)).one_or_none()
    if row is None:
        row = model(**keys, **values)
        book.db.add(row)
        book.db.flush()
    return row


def _add_blank(book: Gradebook, cell: Any, submission: api.SubmittedNotebook) -> None:
    if isinstance(cell, api.GradeCell):
        book.db.add(api.Grade(cell_id=cell.id, notebook=submission))
    elif isinstance(cell, api.SolutionCell):
        book.db.add(api.Comment(cell_id=cell.id, notebook=submission))
