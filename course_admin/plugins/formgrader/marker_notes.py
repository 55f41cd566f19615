"""Makes the best of stock Formgrader, which someone may open in a JupyterLab of their own."""

import html
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode

from course_admin.grading.graded_notebook import NOTE, literal_markdown, markdown_cell

WARNING = (
    '<div class="alert alert-danger">This is nbgrader\'s stock Formgrader. It can show old scores, '
    "and it saves a mark even if the answer or someone else's mark has changed. Mark with "
    "<code>rlcourse formgrader</code>, or put <code>c.ServerApp.jpserver_extensions = "
    '{"course_admin.plugins.formgrader": True}</code> in '
    "<code>~/.jupyter/jupyter_server_config.py</code> and restart this server.</div>"
)
# nbgrader's template puts these into the page as they are.
NAMES = ("student", "first_name", "last_name", "notebook_path")


class ShowMarkerNotes(Preprocessor):
    """In Formgrader alone, show the mark schemes and which hidden case failed."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if "submission_id" not in resources:  # Only Formgrader's page sets it.
            return nb, resources
        resources.update({key: html.escape(resources[key] or "") for key in NAMES})
        cells = [markdown_cell(WARNING)]
        for cell in nb.cells:
            cells.append(cell)
            if note := cell.metadata.get(NOTE):
                cells.append(markdown_cell(f"**For the marker only**\n\n{literal_markdown(note)}"))
        nb.cells = [NotebookNode(cell, id=f"cell-{number}") for number, cell in enumerate(cells)]
        return nb, resources
