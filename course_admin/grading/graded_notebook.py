"""Builds the notebook under `autograded/`, which Formgrader shows and feedback is made from.

It holds no solution and no hidden code. What only the marker may see is in cell metadata, which no
page renders unless it is asked to.
"""

import copy
import html

from nbformat import NotebookNode

from course_admin.course.assignment import Assignment
from course_admin.course.cells import grade_id
from course_admin.grading.answers import Work
from course_admin.grading.marking import Marks, TestResult
from course_utils.checking.runner import Outcome

NOTE = "marker_note"


def graded_notebook(
    assignment: Assignment, heading: str, work: Work, marks: Marks | None
) -> NotebookNode:
    notebook = copy.deepcopy(assignment.released)
    cells = [_cell("markdown", literal_markdown(heading))]
    outcomes = marks.outcomes if marks else {}

    def students_cells(pieces: list[str]) -> list[NotebookNode]:
        return [_code(code, outcomes.get(code, Outcome())) for code in pieces]

    for cell in notebook.cells:
        name, more = grade_id(cell), []
        if name in assignment.answer_names:
            cells += students_cells(work.helpers.get(name, []))
            first, *more = students_cells(work.answers.get(name, [cell.source]))
            cell.update(source=first.source, outputs=first.outputs)
        elif name in assignment.stubs:
            cell.source = literal_markdown(work.answers.get(name, [cell.source])[0])
            cell.metadata[NOTE] = assignment.solutions[name]
        elif marks and name in marks.tests:
            _show_result(cell, marks.tests[name])
        cells += [cell, *more]
    notebook.update(cells=cells + students_cells(work.helpers.get("", [])), nbformat_minor=5)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def literal_markdown(text: str) -> str:
    """Markdown that shows `text` letter for letter."""
    escaped = html.escape(text).translate({ord(c): f"&#{ord(c)};" for c in "\n\r$\\`"})
    return f'<pre style="white-space: pre-wrap; word-break: normal">{escaped}</pre>'


def _show_result(cell: NotebookNode, result: TestResult) -> None:
    failures = [verdict.message for verdict in result.visible_verdicts if not verdict.passed]
    if hidden := [verdict.message for verdict in result.hidden_verdicts if not verdict.passed]:
        cell.metadata[NOTE] = "\n".join(hidden)
        failures = ["The visible cases pass, but a hidden case does not."]
    passed = "" if failures else "Passed, hidden cases included."
    cell.outputs = _streams(result.visible.printed + passed, "\n".join(failures))


def _code(code: str, outcome: Outcome) -> NotebookNode:
    outputs = _streams(outcome.printed, outcome.error)
    return NotebookNode(_cell("code", code), outputs=outputs, execution_count=None)


def _cell(kind: str, source: str) -> NotebookNode:
    return NotebookNode(cell_type=kind, source=source, metadata=NotebookNode())


def _streams(out: str, err: str) -> list[NotebookNode]:
    return [
        NotebookNode(output_type="stream", name=name, text=text)
        for name, text in (("stdout", out), ("stderr", err))
        if text
    ]
