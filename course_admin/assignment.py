"""An assignment, as its source notebook describes it."""

import copy
import hashlib
import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions
from nbgrader.utils import is_grade, is_solution, is_task
from traitlets.config import Config

from course_admin.errors import CourseError
from course_admin.statements import binds, owner, statements
from course_utils.runner import has_tag

MARKER = re.compile(r"^\s*#+ *Answer: *([\w-]+)", re.MULTILINE | re.IGNORECASE)
CHECK_NAME = re.compile(r"""^[^#\n]*?\bcheck\(\s*["']([^"']+)["']""", re.MULTILINE)


def grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def points(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.points)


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
            self.released = self._release()
            self.tests = self._split_tests()
            self._validate()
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
        """The data and the visible references: each one's place in a kit, and its original."""
        paths = [self.references, *self.data_files, *sorted(self.references.glob("*.npy"))]
        if not self.references.is_dir():
            raise CourseError(f"{self.name} has no references. Run `rlcourse references`.")
        return {path.relative_to(self.root): path for path in paths}

    @cached_property
    def data_files(self) -> list[Path]:
        """The files in `data/` whose names the notebook spells out."""
        shown = [cell.source for cell in self.released.cells if cell.cell_type == "code"]
        code = "\n".join(shown + [test.hidden for test in self.tests])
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

    def _release(self) -> NotebookNode:
        """The notebook without solutions, hidden tests, instructor's cells or outputs."""
        notebook = copy.deepcopy(self.source)
        notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "instructor")]
        notebook.metadata.pop("widgets", None)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.update(outputs=[], execution_count=None)
            if is_solution(cell):
                cell.pop("attachments", None)
        for step in (ClearSolutions(config=self.config), ClearHiddenTests(config=self.config)):
            step.log.disabled, was = True, step.log.disabled  # It logs the cell, then raises too.
            try:
                notebook, _ = step.preprocess(notebook, {})
            finally:
                step.log.disabled = was
        for cell in notebook.cells:
            cell.source = cell.source.rstrip()
        return notebook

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

    def _validate(self) -> None:
        """Refuse what would leak a solution, or score the wrong thing."""
        cells = self.released.cells
        checks = [name for t in self.tests for name in t.visible_checks + t.hidden_checks]
        for kind, names in (("check", checks), ("cell id", filter(None, map(grade_id, cells)))):
            for name, count in Counter(names).items():
                if count > 1 or not re.fullmatch(r"[\w-]+", name):
                    raise ValueError(f"the {kind} {name!r} must be one word, and used once")
        for cell in self.source.cells:
            # nbgrader drops an END line that has no BEGIN, and releases what is above it.
            for region in ("SOLUTION", "HIDDEN TESTS"):
                if cell.source.count(f"BEGIN {region}") != cell.source.count(f"END {region}"):
                    raise ValueError(
                        f"a BEGIN {region} in cell {cell.get('id')} is missing or misspelt"
                    )
        for cell in cells:
            if is_task(cell):
                raise ValueError(f"make the task {grade_id(cell)} a manually graded answer")
            if re.search(r"(?im)^\W*(begin|end)\s+(solution|hidden\s+test)s?\W*$", cell.source):
                raise ValueError(f"a BEGIN or END line in cell {cell.get('id')} is misspelt")
        for name, cell in self.stubs.items():
            if cell.cell_type == "code" and name not in MARKER.findall(cell.source):
                raise ValueError(
                    f"answer {name} needs the line `# Answer: {name}` outside its solution markers"
                )
        for test in self.tests:
            if not test.hidden_checks:
                raise ValueError(f'test {test.id} needs a hidden `check("name", ...)`')
