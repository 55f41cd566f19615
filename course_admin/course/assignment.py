"""An assignment, as its source notebook describes it."""

import hashlib
import re
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.preprocessors import ClearHiddenTests
from nbgrader.utils import is_grade, is_solution
from traitlets.config import Config

from course_admin.course.cells import grade_id, has_tag, points
from course_admin.course.errors import CourseError
from course_admin.course.own_files import own_files
from course_admin.course.statements import binds, owner, statements
from course_admin.course.stripping import released_notebook
from course_admin.course.validation import validate

TITLE = re.compile(r"^# Test: *(.+)", re.MULTILINE)
CHECK_NAME = re.compile(r"""^[^#\n]*?\bcheck\(\s*["']([^"']+)["']""", re.MULTILINE)


def _scoped(code: str) -> str:
    """Keep the code's names to itself. A student cannot see them, and may have used the same."""
    return f"def _hidden_cases():\n{textwrap.indent(code, '    ')}\n_hidden_cases()"


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


@dataclass(frozen=True)
class Test:
    """A scored test cell, split into the code that students see and the code that they do not."""

    id: str
    points: float
    visible: str
    hidden: str

    @property
    def title(self) -> str:
        """Plain words for what it tests: its `# Test: ...` comment, or else its id."""
        comment = TITLE.search(self.visible)
        return comment[1].strip() if comment else self.id.removeprefix("test_").replace("_", " ")

    @property
    def visible_checks(self) -> list[str]:
        return CHECK_NAME.findall(self.visible)

    @property
    def hidden_checks(self) -> list[str]:
        return CHECK_NAME.findall(self.hidden)


class Assignment:
    def __init__(self, path: Path, root: Path, config: Config) -> None:
        self.name, self.path, self.root, self.config = path.stem, path, root, config
        self.references = root / "correct_npy" / self.name
        try:
            self.source: NotebookNode = nbformat.read(path, as_version=4)
            self.released = released_notebook(self.source, config)
            self.tests = self._split_tests()
            validate(self)
        except (ValueError, RuntimeError, AttributeError, nbformat.ValidationError) as error:
            raise CourseError(f"{path}: {str(error).splitlines()[0]}") from None

    @property
    def autograded_points(self) -> float:
        return sum(test.points for test in self.tests)

    @property
    def total_points(self) -> float:
        return sum(points(cell) for cell in self.released.cells if is_grade(cell))

    @cached_property
    def solutions(self) -> dict[str, str]:
        """The instructor's version of each answer, written ones included, by id."""
        return {grade_id(cell): cell.source for cell in self.source.cells if is_solution(cell)}

    @cached_property
    def stubs(self) -> dict[str, NotebookNode]:
        """Each answer cell as students get it, by id."""
        return {grade_id(cell): cell for cell in self.released.cells if is_solution(cell)}

    def question(self, name: str) -> NotebookNode:
        """The cell that asks for an answer: the one above it."""
        cells = self.released.cells
        return cells[cells.index(self.stubs[name]) - 1]

    @cached_property
    def definition_cells(self) -> list[NotebookNode]:
        """The given code and the answers' stubs: what runs before the tests."""
        tests = {test.id for test in self.tests}
        return [
            cell
            for cell in self.released.cells
            if cell.cell_type == "code" and not has_tag(cell, "experiment")
            if grade_id(cell) not in tests
        ]

    @cached_property
    def answer_names(self) -> dict[str, set[str]]:
        """For each answer in code, the names that it has to define."""
        names, tested = {}, set().union(*map(_words, self._given_code()))
        for name, stub in self.stubs.items():
            if stub.cell_type == "code":
                # A solution's own helpers, imports and methods are no part of the task.
                found = binds(stub.source) or binds(self.solutions[name]) & tested
                imported = binds(*re.findall(r"(?m)^(?:from|import) .*", stub.source))
                names[name] = {n for n in found - imported if "." not in n or owner(n) not in found}
        return names

    @cached_property
    def given_names(self) -> set[str]:
        """The names that the instructor's code defines. No cell of a student's replaces them."""
        return binds(*self._given_code())

    @cached_property
    def answers_tested(self) -> dict[str, list[str]]:
        """For each test, the answers above it that its code leads to."""
        order = [grade_id(cell) for cell in self.released.cells]
        given = [s for code in self._given_code() for s in statements(code)]
        tested = {}
        for test in self.tests:
            above = [name for name in self.answer_names if order.index(name) < order.index(test.id)]
            pool = given + [s for name in above for s in statements(self.solutions[name])]
            reached = _words(test.visible + "\n" + test.hidden)
            while used := [s for s in pool if set(map(owner, s.binds)) & reached]:
                reached |= set().union(*(s.reads for s in used))
                pool = [s for s in pool if s not in used]
            tested[test.id] = [n for n in above if set(map(owner, self.answer_names[n])) & reached]
        return tested

    @cached_property
    def public_files(self) -> dict[Path, Path]:
        """Its data, visible references and own files: their places in a kit, and originals."""
        paths = [self.references, *self.data_files, *sorted(self.references.glob("*.npy"))]
        if not self.references.is_dir():
            raise CourseError(f"{self.name} has no references. Run `rlcourse references`.")
        return {path.relative_to(self.root): path for path in paths} | own_files(self.path.parent)

    @cached_property
    def data_files(self) -> list[Path]:
        """The files in `data/` whose names the notebook spells out."""
        shown = [cell.source for cell in self.released.cells if cell.cell_type == "code"]
        code = "\n".join(shown + [test.hidden for test in self.tests])
        code += "".join(p.read_text("utf-8") for p in self.path.parent.glob("*.py"))
        names = set(re.findall(r"""["']([\w-]+)["']""", code))
        return sorted(path for path in self.root.glob("data/*.npy") if path.stem in names)

    @cached_property
    def fingerprint(self) -> str:
        """Changes when anything changes that a grade depends on."""
        digest = hashlib.sha256()
        for cell in self.source.cells:
            graded = cell.metadata.get("nbgrader", {}).get("points"), cell.metadata.get("tags")
            if cell.cell_type == "code" or is_solution(cell):
                digest.update(repr((grade_id(cell), cell.source, graded)).encode())
        for path in [*self.data_files, *sorted(self.references.rglob("*.*"))]:
            digest.update(path.name.encode() + path.read_bytes())
        return digest.hexdigest()

    def _given_code(self) -> list[str]:
        given = [cell.source for cell in self.definition_cells if not is_solution(cell)]
        return given + [code for test in self.tests for code in (test.visible, test.hidden)]

    def _split_tests(self) -> list[Test]:
        marks = ClearHiddenTests(config=self.config)
        begin, end = map(re.escape, (marks.begin_test_delimeter, marks.end_test_delimeter))
        region = re.compile(rf"{begin}[^\n]*\n(.*?)^[^\n]*{end}", re.DOTALL | re.MULTILINE)
        whole = {grade_id(cell): cell.source for cell in self.source.cells}
        return [
            Test(
                grade_id(c),
                points(c),
                c.source,
                _scoped("".join(region.findall(whole[grade_id(c)]))),
            )
            for c in self.released.cells
            if is_grade(c) and not is_solution(c)
        ]
