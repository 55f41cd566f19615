"""The submissions as Formgrader names and orders them: by an id that does not tell whose."""

from dataclasses import dataclass

from nbgrader import api
from nbgrader.api import Gradebook
from sqlalchemy import select

NOTEBOOK, WORK = api.SubmittedNotebook, api.SubmittedAssignment


@dataclass(frozen=True)
class Submission:
    id: str
    assignment: str
    student: str
    flagged: bool
    number: int  # from 1


def submissions(book: Gradebook, assignment: str) -> list[Submission]:
    """Each that has ever been graded."""
    query = (
        select(NOTEBOOK.id, WORK.student_id, NOTEBOOK.flagged)
        .join(NOTEBOOK.assignment)
        .join(WORK.assignment)
        .where(api.Assignment.name == assignment)
        .order_by(NOTEBOOK.id)
    )
    return [
        Submission(id, assignment, student, bool(flagged), number)
        for number, (id, student, flagged) in enumerate(book.db.execute(query), 1)
    ]


def assignment_of(book: Gradebook, submission_id: str) -> str | None:
    query = select(api.Assignment.name).join(WORK).join(NOTEBOOK)
    return book.db.scalar(query.where(NOTEBOOK.id == submission_id))
