"""Builds the kits that students get. A kit holds what is listed here, and nothing else."""

import copy
import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbgrader.preprocessors import ComputeChecksums, LockCells

import course_utils
from course_admin.course.assignment import Assignment
from course_admin.course.cells import has_tag
from course_admin.course.folder import Course
from course_admin.grading import gradebook
from course_admin.grading.answers import Work
from course_admin.grading.marking import mark, require_full_marks
from course_admin.sandbox.pool import Sandbox, copy_files

KIT_FILES = Path(__file__).parent / "kit_files"


def release(
    course: Course, assignments: Sequence[Assignment], *, record: bool = True
) -> list[Path]:
    """Make the kits and their zips, and return the zips. Nothing changes until all are built."""
    with Sandbox(course, trusted=True) as pool:
        for assignment in assignments:
            require_full_marks(assignment, mark(pool, assignment, Work.of(assignment.solutions)))
    zips = []
    with tempfile.TemporaryDirectory(prefix=".release-", dir=course.root) as temporary:
        staging = Path(temporary)
        for assignment in assignments:
            build_kit(assignment, staging / assignment.name)
            shutil.make_archive(str(staging / assignment.name), "zip", staging, assignment.name)
        if record:
            with course.gradebook() as book:
                for assignment in assignments:
                    gradebook.save_cells(book, assignment)
                book.db.commit()
        for assignment in assignments:
            kit = course.folder("release", assignment.name)
            kit.parent.mkdir(parents=True, exist_ok=True)
            if kit.exists():
                shutil.move(kit, staging / f"{assignment.name}.old")
            shutil.move(staging / assignment.name, kit)
            zips.append(kit.with_name(f"{assignment.name}.zip"))
            shutil.move(staging / zips[-1].name, zips[-1])
    return zips


def build_kit(assignment: Assignment, folder: Path) -> None:
    name, package = assignment.name, Path(course_utils.__file__).parent
    hints = sorted(assignment.references.glob("mistakes/**/*.*"))
    copy_files(
        assignment.public_files
        | {path.relative_to(assignment.root): path for path in hints}
        | {path.relative_to(package.parent): path for path in package.rglob("*.py")},
        folder,
    )
    for file in ("README.md", "environment.yml", "requirements.txt"):
        (folder / file).write_text(_kit_text(file, name), encoding="utf-8")
    nbformat.write(student_notebook(assignment), folder / f"{name}.ipynb")
    (folder / "correct_npy" / name / "outline.json").write_text(json.dumps(_outline(assignment)))


def make_student_copy(assignment: Assignment, folder: Path) -> None:
    """Put a kit in `folder`, unless one is there: it may hold work."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
            build_kit(assignment, Path(temporary, "kit"))
            Path(temporary, "kit").rename(folder)


def student_notebook(assignment: Assignment) -> nbformat.NotebookNode:
    notebook = copy.deepcopy(assignment.released)
    finder = nbformat.v4.new_code_cell(_kit_text("first_cell.txt", assignment.name).strip())
    finder.update(id="find-the-kit", metadata={"jupyter": {"source_hidden": True}})
    first_code = next(i for i, cell in enumerate(notebook.cells) if cell.cell_type == "code")
    notebook.cells.insert(first_code, finder)
    for step in (LockCells(config=assignment.config), ComputeChecksums()):
        notebook, _ = step.preprocess(notebook, {})
    return notebook


def _kit_text(file: str, assignment: str) -> str:
    return (KIT_FILES / file).read_text(encoding="utf-8").replace("ASSIGNMENT", assignment)


def _outline(assignment: Assignment) -> dict[str, object]:
    """What `python -m course_utils` needs to know, whatever becomes of the notebook's metadata."""
    cells = assignment.released.cells
    return {
        "tests": [
            {
                "id": t.id,
                "points": t.points,
                "checks": t.visible_checks,
                "question": "answered(" in t.visible,
            }
            for t in assignment.tests
        ],
        "experiments": {c.get("id", c.source): c.source for c in cells if has_tag(c, "experiment")},
        "written": [c.source for c in assignment.stubs.values() if c.cell_type == "markdown"],
    }
