"""Loads an assignment's given code and solution from its source notebook."""

import sys
from contextlib import chdir
from functools import cache
from typing import Any

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from course_admin.course.cells import has_tag
from course_admin.course.new_course import template_folder


@cache
def load_solution(name: str) -> dict[str, Any]:
    """The notebook's variables after its given code and answers have run, in this process."""
    path = template_folder() / "notebooks" / name / f"{name}.ipynb"
    main = sys.modules["__main__"]
    InteractiveShell.clear_instance()
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    sys.modules.pop("jdc", None)  # It adds its magic to the shell of its first import.
    try:
        with chdir(path.parent):
            for cell in nbformat.read(path, as_version=4).cells:
                skipped = has_tag(cell, "experiment") or has_tag(cell, "instructor")
                is_test = cell.metadata.get("nbgrader", {}).get("grade")
                if cell.cell_type == "code" and not skipped and not is_test:
                    shell.run_cell(cell.source).raise_error()
    finally:
        sys.modules["__main__"] = main
        InteractiveShell.clear_instance()
    return shell.user_ns
