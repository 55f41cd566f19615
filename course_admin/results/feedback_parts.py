"""Picks out of a graded notebook what its student is shown.

Feedback is built from the named fields of a `Part` alone, so no note for the marker gets into it.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from markupsafe import Markup

from course_admin.course.assignment import Assignment
from course_admin.course.cells import grade_id
from course_admin.grading import graded_notebook
from course_admin.grading.graded_notebook import EXTRA, FOLLOW_THROUGH, HELD, stream_text
from course_admin.grading.hand_marks import Mark
from course_admin.results import rendering
from course_admin.results.tables import points_text

Kind = Literal["code", "written", "test", "extra"]

PRINTED_LINES = 12
HEADING = re.compile(r"^#+ +(.+)|^\*\*((?:Question|Exercise)\b[^*]*?)[.:]?\*\*", re.MULTILINE)


@dataclass(frozen=True)
class Score:
    text: str
    lost: bool = False
    waiting: bool = False  # for a person to give it


@dataclass(frozen=True)
class Question:
    """What the lesson asks for in the cell above an answer."""

    title: str
    text: str
    attachments: Mapping[str, Any]
    is_exercise: bool  # then the text is a part of the lesson, and long

    @cached_property
    def for_page(self) -> Markup:
        return rendering.markdown(self.text, self.attachments)

    @cached_property
    def for_notebook(self) -> Markup:
        return rendering.markdown(self.text, self.attachments, keep_latex=True)


@dataclass(frozen=True)
class Part:
    """An answer, a test, or another cell of the student's."""

    kind: Kind
    title: str
    source: str = ""
    question: Question | None = None
    attachments: Mapping[str, Any] = field(default_factory=dict)
    pictures: list[str] = field(default_factory=list)
    printed: str = ""
    error: str = ""
    score: Score | None = None
    note: str = ""  # for the top of the page: why it is held, or that it followed through
    comment: str = ""

    @property
    def is_unscored_choice(self) -> bool:
        is_exercise = self.question is None or self.question.is_exercise
        return self.kind == "code" and not (is_exercise or self.score)


def parts(
    assignment: Assignment, cells: list[dict[str, Any]], marks: Mapping[str, Mark]
) -> list[Part]:
    """In the notebook's order. A choice of an option and its test make one part."""
    found: list[Part] = []
    for part in _by_cell(assignment, cells, marks):
        if part.kind == "test" and found and found[-1].is_unscored_choice:
            answer = found.pop()
            printed, error = answer.printed + part.printed, f"{answer.error}\n{part.error}".strip()
            part = replace(answer, printed=printed, error=error, score=part.score, note=part.note)
        found.append(part)
    return found


def _by_cell(
    assignment: Assignment, cells: list[dict[str, Any]], marks: Mapping[str, Mark]
) -> Iterator[Part]:
    questions, titles = _questions(assignment), {t.id: t.title for t in assignment.tests}
    for cell in cells:
        name = cell["metadata"].get("nbgrader", {}).get("grade_id", "")
        if name in questions and cell["cell_type"] == "code":
            yield _part("code", questions[name].title, cell, marks[name], questions[name])
        elif name in questions:
            part = _part("written", questions[name].title, cell, marks[name], questions[name])
            text, pasted = graded_notebook.written_answer(cell)
            is_blank = text == assignment.stubs[name].source and not pasted
            yield replace(part, source="*No response.*" if is_blank else text, attachments=pasted)
        elif name in titles:
            part = _part("test", titles[name], cell, marks[name])
            note = _note(cell["metadata"], marks[name])
            # The grader's own words say that it has no score, which a marker may have given since.
            yield replace(part, note=note, error=note if HELD in cell["metadata"] else part.error)
        elif EXTRA in cell["metadata"]:
            yield _part("extra", "Another cell of yours", cell)


def _part(
    kind: Kind,
    title: str,
    cell: Mapping[str, Any],
    mark: Mark | None = None,
    question: Question | None = None,
) -> Part:
    return Part(
        kind,
        title,
        "".join(cell["source"]),
        question,
        pictures=graded_notebook.drawn_pictures(cell),
        printed=_end_of(stream_text(cell, "stdout")),
        error=stream_text(cell, "stderr"),
        score=_score(mark) if mark and mark.grade_id else None,
        comment=(mark and mark.entry.comment) or "",
    )


@lru_cache(maxsize=1)
def _questions(assignment: Assignment) -> dict[str, Question]:
    """By answer. An exercise is an answer in code that a test runs, not a choice of an option."""
    order = [grade_id(cell) for cell in assignment.released.cells]
    questions = {}
    for name, stub in assignment.stubs.items():
        asking = assignment.question(name)
        text = asking.source if asking.cell_type == "markdown" and not grade_id(asking) else ""
        title = name.replace("_", " ").capitalize()
        for heading in HEADING.finditer(text):
            title = re.sub(r"[`*$\\]", "", heading[1] or heading[2]).strip()
        below = (test for test in assignment.tests if order.index(test.id) > order.index(name))
        is_choice = next((test.is_question for test in below), False)
        is_exercise = not (is_choice or stub.metadata.nbgrader.get("grade"))
        questions[name] = Question(title, text, asking.get("attachments", {}), is_exercise)
    return questions


def _score(mark: Mark) -> Score:
    if mark.points is None:
        return Score("not marked yet", waiting=True)
    extra = mark.entry.extra_credit or 0
    given = mark.points - extra
    text = f"{points_text(given)} / {points_text(mark.out_of)}"
    if mark.entry.score is not None and mark.automatic not in (None, mark.entry.score):
        text += ", set by the marker"
    if extra:
        text += f", and {points_text(extra)} extra"
    return Score(text, lost=round(given, 6) < mark.out_of)


def _note(metadata: Mapping[str, Any], mark: Mark) -> str:
    if cause := metadata.get(HELD):
        who = "will mark it" if mark.waiting else "marked it"
        return f"The grader could not tell whether this is right, so a person {who}: {cause}"
    return (
        "Passed by follow-through: an earlier mistake costs nothing here."
        if metadata.get(FOLLOW_THROUGH)
        else ""
    )


def _end_of(printed: str) -> str:
    """A print inside a loop must not bury the verdicts."""
    lines = printed.splitlines(keepends=True)
    if (more := len(lines) - PRINTED_LINES) <= 1:
        return printed
    return "".join([f"[{more} earlier lines are left out]\n", *lines[more:]])
