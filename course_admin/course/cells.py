"""What a cell of a source notebook says about itself."""

from nbformat import NotebookNode


def grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def points(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.points)


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.get("metadata", {}).get("tags", [])
