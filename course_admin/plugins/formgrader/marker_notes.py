"""What only the marker sees."""

from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode

from course_admin.grading.graded_notebook import NOTE, _cell, literal_markdown


class ShowMarkerNotes(Preprocessor):
    """In Formgrader alone, show the mark schemes and which hidden case failed."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if "submission_id" in resources:  # Only Formgrader's page sets it.
            for index, cell in reversed(list(enumerate(nb.cells))):
                if note := cell.metadata.get(NOTE):
                    shown = _cell(
                        "markdown", f"**For the marker only**\n\n{literal_markdown(note)}"
                    )
                    nb.cells.insert(index + 1, NotebookNode(shown, id=f"note-{index}"))
        return nb, resources
