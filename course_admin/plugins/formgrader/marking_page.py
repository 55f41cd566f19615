"""One submission's page: nbgrader's own template, given what a marker needs in the order needed."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import nbformat
from markupsafe import Markup
from nbconvert.exporters import HTMLExporter
from nbformat import NotebookNode
from nbgrader.server_extensions.formgrader.handlers import template_path
from nbgrader.utils import is_grade

from course_admin.course.assignment import Assignment
from course_admin.course.cells import grade_id
from course_admin.course.folder import Course
from course_admin.course.stripping import regions
from course_admin.grading.graded_notebook import EXTRA, NOTE, WRITTEN, stream_text, written_answer
from course_admin.grading.hand_marks import Mark
from course_admin.grading.records import SetAside
from course_admin.plugins.formgrader.class_list import Submission
from course_admin.plugins.formgrader.handler import TEMPLATES, WITHDRAWN
from course_admin.results.rendering import STYLE, markdown, pictures
from course_admin.results.student_results import StudentResult
from course_admin.results.tables import points_text

UNREAD = "The answer could not be read. Look in the student's own file."


@dataclass
class Part:
    """What the page shows with one cell. The question, answer and scheme are safe HTML."""

    cell: NotebookNode
    question: str = ""  # only an answer that is marked by hand has one
    answer: str = ""
    scheme: str = ""
    test: dict[str, str] = field(default_factory=dict)


def marking_page(
    course: Course, submission: Submission, result: StudentResult, resources: dict[str, Any]
) -> str:
    assignment = course.assignment(submission.assignment)
    graded = course.autograded_notebook(assignment.name, submission.student)
    parts, problem = [], ""
    if result.record is None:
        problem = result.cause or WITHDRAWN
    elif cells := _read_cells(graded):
        parts = _parts(assignment, cells, result)
    else:
        problem = "the graded notebook is being written, or is gone: run `rlcourse grade`"
    # nbgrader's template loops over cells. Each finds its part by its id.
    for number, part in enumerate(parts):
        part.cell.id = str(number)
    notebook = nbformat.v4.new_notebook(metadata={"language_info": {"name": "python"}})
    notebook.cells = [part.cell for part in parts]
    resources = resources | {
        "submission": submission,
        "record": result.record,
        "folder": course.folder("submitted", assignment.name, submission.student),
        "problem": problem,
        "parts": parts,
        "state": page_state(assignment, result),
        "style": STYLE,
        "pictures": lambda output: pictures([output.data["image/png"]]),
    }
    return _exporter().from_notebook_node(notebook, resources)[0]


def page_state(assignment: Assignment, result: StudentResult) -> dict[str, Any]:
    """All that a save can change, for the script to show: at first, and after each save."""
    status = str(result.status)
    if result.total is not None:
        status += f": {points_text(result.total)} / {points_text(assignment.total_points)}"
    if result.penalty:
        status += f", after a late penalty of {points_text(result.penalty)}"
    marks = {cell: _mark_state(mark) for cell, mark in result.marks.items()}
    return {"status": status, "cause": result.cause, "marks": marks}


def _mark_state(mark: Mark) -> dict[str, Any]:
    can_resolve = bool(mark.waiting) and mark.automatic is not None
    notes = [f"Needs you: {mark.waiting}."] if mark.waiting else []
    if can_resolve:
        notes.append(f"Resolve accepts the automatic score of {points_text(mark.automatic)}.")
    return {
        "seen": mark.seen,
        "entry": asdict(mark.entry),
        "out_of": mark.out_of,
        "automatic": mark.automatic,
        "waiting": bool(mark.waiting),
        "can_resolve": can_resolve,
        "note": " ".join(notes + [_set_aside_note(item) for item in mark.set_aside[-1:]]),
        "comment_html": markdown(mark.entry.comment) if mark.entry.comment else "",
    }


def _set_aside_note(item: SetAside) -> str:
    entry, kept = item.entry, []
    if entry.score is not None:
        kept.append(f"{points_text(entry.score)} / {points_text(item.out_of)}")
    if entry.extra_credit is not None:
        kept.append(f"extra credit of {points_text(entry.extra_credit)}")
    if entry.comment:
        kept.append(f"the comment “{entry.comment}”")
    return f"Set aside from before: {', '.join(kept)}."


def _read_cells(path: Path) -> list[NotebookNode]:
    """No cells while a regrade has taken the file away, or written half of it."""
    try:
        return nbformat.v4.reads(path.read_text("utf-8")).cells
    except (FileNotFoundError, ValueError):
        return []


def _parts(assignment: Assignment, cells: list[NotebookNode], result: StudentResult) -> list[Part]:
    """First what is marked by hand, unmarked before marked. Then code and tests. No lesson."""
    titles = {test.id: test.title for test in assignment.tests}
    unread = bool(result.record and result.record.cause)
    answers = [cell for cell in cells if grade_id(cell) in assignment.stubs]
    for cell in answers if unread else []:
        cell.source, cell.metadata[WRITTEN] = f"# {UNREAD}", None
    by_hand = {
        grade_id(cell): [_marked_by_hand(assignment, cell)]
        for cell in answers
        if is_grade(cell) or cell.cell_type == "markdown"
    }
    rest = []
    for cell, neighbours in _with_neighbours(cells):
        name = grade_id(cell)
        if name in titles:
            said = {key: stream_text(cell, key) for key in ("stdout", "stderr")}
            test = {"title": titles[name], "hidden": cell.metadata.get(NOTE, ""), **said}
            rest.append(Part(cell, test=test))
        elif cell.metadata.get(EXTRA):
            # It may hold the rest of an answer, or its plot, so it stays with that answer.
            beside = [by_hand[other] for other in neighbours if other in by_hand]
            (beside[0] if beside else rest).append(Part(cell))
        elif name in assignment.stubs and name not in by_hand:
            rest.append(Part(cell))
    order = sorted(by_hand, key=lambda name: not result.marks[name].waiting)
    return [part for name in order for part in by_hand[name]] + rest


def _with_neighbours(cells: list[NotebookNode]) -> Iterator[tuple[NotebookNode, list[str]]]:
    """Each cell. A student's extra cell comes with the ids of the code cells around its run."""
    runs = [list(run) for _, run in groupby(cells, key=lambda cell: cell.metadata.get(EXTRA))]
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        around = [grade_id(one) for one in before[-1:] + after[:1] if one.cell_type == "code"]
        yield from ((cell, around) for cell in run)


def _marked_by_hand(assignment: Assignment, cell: NotebookNode) -> Part:
    name, originals = grade_id(cell), assignment.source.cells
    question = assignment.question(name)
    scheme = _rendered(next(one for one in originals if grade_id(one) == name))
    # A mark scheme may also stand in the question, from where the release took it out.
    begin, end = map(re.escape, regions(assignment.config)["mark scheme"])
    whole = next((one.source for one in originals if one.get("id") == question.id), "")
    for taken_out in re.findall(rf"{begin}[^\n]*\n(.*?)^[^\n]*{end}", whole, re.S | re.M):
        scheme += markdown(taken_out)
    answer = markdown(*written_answer(cell)) if cell.cell_type == "markdown" else ""
    return Part(cell, _rendered(question), answer, scheme)


def _rendered(cell: NotebookNode) -> Markup:
    if cell.cell_type == "code":
        return markdown(f"~~~~python\n{cell.source}\n~~~~")
    return markdown(cell.source, cell.get("attachments"))


@cache
def _exporter() -> HTMLExporter:
    return HTMLExporter(
        template_name="formgrade",
        extra_template_basedirs=[template_path],
        extra_template_paths=[str(TEMPLATES), template_path],
        template_file="marking.html.j2",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
