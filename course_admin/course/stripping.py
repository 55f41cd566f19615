"""Takes out of a source notebook all that students must not get."""

import copy

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions
from nbgrader.utils import is_solution
from traitlets.config import Config

from course_admin.course.cells import has_tag


def released_notebook(source: NotebookNode, config: Config) -> NotebookNode:
    """The notebook without solutions, hidden tests, instructor's cells or outputs."""
    notebook = copy.deepcopy(source)
    notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "instructor")]
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
        if is_solution(cell):
            cell.pop("attachments", None)
    for step in (ClearSolutions(config=config), ClearHiddenTests(config=config)):
        step.log.disabled, was = True, step.log.disabled  # It logs the cell, then raises too.
        try:
            notebook, _ = step.preprocess(notebook, {})
        finally:
            step.log.disabled = was
    for cell in notebook.cells:
        cell.source = cell.source.rstrip()
    return notebook
