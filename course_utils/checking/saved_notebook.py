"""Reads a notebook as any editor may have saved it."""

import json
import re
from dataclasses import dataclass
from typing import Any

from course_utils.checking.explanations import Problem

# Lines that install packages or start the check before handing in. No runner should repeat them.
SET_UP = re.compile(
    r"^[%!] *((pip3?|conda|mamba|uv)\b|\S+ -m (pip|course_utils)\b).*", re.MULTILINE
)


@dataclass(frozen=True)
class Cell:
    """All that we take from a saved cell. Its outputs and its other metadata count for nothing."""

    is_code: bool
    source: str
    id: str = ""
    grade_id: str = ""


def read_cells(data: bytes) -> list[Cell]:
    if not data.strip():
        raise Problem("the file is empty")
    if data.startswith(b"%PDF"):
        raise Problem("the file is a PDF, not a notebook")
    try:
        return [_cell(cell) for cell in json.loads(data)["cells"]]
    except (ValueError, RecursionError):
        raise Problem("the file is cut short or is not a notebook (it is not valid JSON)") from None
    except (KeyError, TypeError, AttributeError):
        raise Problem("the file is not a Jupyter notebook of format 4") from None


def _cell(cell: dict[str, Any]) -> Cell:
    source = "".join(cell.get("source") or "").replace("\r\n", "\n")
    marks = (cell.get("metadata") or {}).get("nbgrader")
    return Cell(
        cell["cell_type"] == "code",
        SET_UP.sub("", source.encode(errors="replace").decode()),
        str(cell.get("id", "")),
        str(marks.get("grade_id", "")) if isinstance(marks, dict) else "",
    )
