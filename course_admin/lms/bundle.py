"""Picks, from all that one student handed in, the notebooks that may hold this assignment."""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError, NotGraded
from course_admin.course.folder import Course
from course_admin.grading.answers import belongs_to
from course_admin.grading.submission import MAX_NOTEBOOKS, is_notebook_name, read_cells
from course_admin.lms.archive import (
    MAX_FILES,
    MB,
    Allowance,
    Entry,
    Unusable,
    open_zip,
    zip_entries,
)
from course_admin.lms.layouts import Label, may_hold_work, stem

LITTER = "it is a hidden or system file, or a checkpoint"
BESIDE = "it is not a notebook, and lies beside one that was collected"
MAX_ZIP_MB = 500  # a student's own zip, which is opened in memory


@dataclass(frozen=True)
class Notebook:
    path: str  # in the download
    label: Label
    download: str  # the name of the downloaded file that is it, or holds it
    data: bytes
    assignment: str = ""  # whose answers it holds
    fault: str = ""  # why it cannot be read


@dataclass
class Bundle:
    notebooks: list[Notebook] = field(default_factory=list)
    left: list[tuple[str, str]] = field(default_factory=list)  # (path, cause)
    others: set[str] = field(default_factory=set)  # assignments whose notebooks were left


def digest(contents: Iterable[bytes]) -> str:
    """Tells one version of a submission from another, whatever its files are called."""
    parts = sorted(hashlib.sha256(data).digest() for data in contents)
    return hashlib.sha256(b"".join(parts)).hexdigest() if parts else ""


class Picker:
    def __init__(self, course: Course, assignment: Assignment, allowance: Allowance) -> None:
        self.course, self.assignment, self.allowance = course, assignment, allowance

    def pick(self, files: list[tuple[Entry, Label]], *, numbered: bool) -> Bundle:
        """`numbered` says that a resubmission of `file.ipynb` is called `file-1.ipynb`."""
        bundle, found = Bundle(), list[Notebook]()
        for entry, label in files:
            for inner in self._unpack(entry, bundle):
                try:
                    if len(found) == MAX_NOTEBOOKS:
                        raise Unusable(f"the student handed in over {MAX_NOTEBOOKS} notebooks")
                    own = label if inner is entry else replace(label, file=inner.parts[-1])
                    found.append(self._read(inner, own, entry.parts[-1]))
                except Unusable as cause:
                    bundle.left.append((inner.path, str(cause)))
        has_ours = any(notebook.assignment == self.assignment.name for notebook in found)
        newest: dict[str, int] = defaultdict(int)
        # From the newest down, and where there is a choice, the usual name first.
        for notebook in sorted(found, key=lambda n: (-n.label.order, len(n.label.file))):
            title = re.sub(r"-\d+$", "", stem(notebook.label.file))
            if notebook.assignment not in ("", self.assignment.name):
                bundle.others.add(notebook.assignment)
                why = f"it is the notebook of {notebook.assignment}"
            elif has_ours and not (notebook.assignment or notebook.fault):
                why = f"it holds none of the answers of {self.assignment.name}"
            elif numbered and notebook.label.order < newest[title]:
                why = "the student handed in a newer version of it"
            elif any(notebook.data == kept.data for kept in bundle.notebooks):
                why = "it is the same as a file that was collected"
            else:
                newest[title] = notebook.label.order
                bundle.notebooks.append(notebook)
                continue
            bundle.left.append((notebook.path, why))
        if not bundle.notebooks:
            alone = "it is not a notebook, and the student handed in none"
            bundle.left = [(path, alone if why == BESIDE else why) for path, why in bundle.left]
        return bundle

    def _unpack(self, entry: Entry, bundle: Bundle) -> Iterator[Entry]:
        """The entry if it is a notebook, or the notebooks in it if it is a zip."""
        if not entry.is_zip or entry.fault:
            yield from self._sift(entry, bundle)
            return
        try:
            if entry.size > MAX_ZIP_MB * MB:
                raise Unusable(f"it is a zip of over {MAX_ZIP_MB} MB")
            with open_zip(io.BytesIO(entry.read())) as archive:
                if not archive.filelist or len(archive.filelist) > MAX_FILES:
                    raise Unusable(f"it is a zip of no files, or of over {MAX_FILES:,}")
                inside = (replace(e, parts=entry.parts + e.parts) for e in zip_entries(archive))
                notebooks = [notebook for e in inside for notebook in self._sift(e, bundle)]
                if (size := sum(notebook.size for notebook in notebooks)) > MAX_ZIP_MB * MB:
                    raise Unusable(f"it is a zip that unpacks to over {MAX_ZIP_MB} MB")
                self.allowance.spend(size)
                yield from notebooks
        except Unusable as cause:
            bundle.left.append((entry.path, str(cause)))

    def _sift(self, entry: Entry, bundle: Bundle) -> Iterator[Entry]:
        limit = self.course.settings.notebook_mb
        if entry.fault or entry.is_litter or not may_hold_work(entry):
            bundle.left.append((entry.path, entry.fault or (LITTER if entry.is_litter else BESIDE)))
        elif not is_notebook_name(entry.parts[-1]):
            bundle.left.append((entry.path, "it is a zip inside the student's zip"))
        elif entry.size > limit * MB:
            bundle.left.append((entry.path, f"it is over {limit} MB (c.Grading.notebook_mb)"))
        else:
            yield entry

    def _read(self, entry: Entry, label: Label, download: str) -> Notebook:
        notebook = Notebook(entry.path, label, download, entry.read())
        try:
            cells = read_cells(notebook.data)
        except NotGraded as cause:
            return replace(notebook, fault=str(cause))
        for name in (self.assignment.name, *self.course.assignment_names()):
            with suppress(CourseError):  # Another assignment may be a draft that does not load.
                if belongs_to(self.course.assignment(name), cells):
                    return replace(notebook, assignment=name)
        return notebook
