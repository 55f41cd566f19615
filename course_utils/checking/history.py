"""What the cells that have run in this kernel tell about a method that is missing or unwritten."""

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Addition:
    """A cell that gives a method to a class from an earlier cell."""

    class_ran_since: bool


def last_addition(method: str) -> Addition | None:
    """The latest cell that says `Class.method = ...`, or defines it under `%%add_to Class`."""
    assigned = rf"^(\w+)\.{re.escape(method)} *=(?!=)"
    by_magic = rf"^get_ipython\(\)\.run_cell_magic\('add_to', '(\w+).*def {re.escape(method)}\b"
    cells = _cells()
    for index in reversed(range(len(cells))):
        if found := re.search(f"{assigned}|{by_magic}", cells[index], re.MULTILINE):
            later = "\n".join(cells[index + 1 :])
            return Addition(bool(re.search(rf"(?m)^class {found[1] or found[2]}\b", later)))
    return None


def was_written_before(full_name: str) -> bool:
    """Has a version of this function (or `Class.method`) run that was not a stub?"""
    for cell in _cells():
        if f"def {full_name.rpartition('.')[2]}" not in cell:
            continue
        try:
            functions = dict(_functions(ast.parse(cell).body))
        except (SyntaxError, ValueError):
            continue
        if full_name in functions and "NotImplementedError" not in ast.dump(functions[full_name]):
            return True
    return False


def _cells() -> list[str]:
    """As Python, oldest first."""
    return getattr(sys.modules["__main__"], "In", [])


def _functions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node.body, f"{prefix}{node.name}.")
