"""Puts a download's work under `submitted/`. It is all read and checked before anything moves."""

import re
import shutil
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from nbgrader.api import Gradebook
from tqdm import tqdm

from course_admin.course.assignment import Assignment
from course_admin.course.errors import CourseError
from course_admin.course.folder import Course
from course_admin.course.receipts import CANVAS, MOODLE, PLAIN, Receipt, receipts
from course_admin.grading.submission import is_notebook_name
from course_admin.lms import layouts, roster
from course_admin.lms.archive import Allowance, Entry, open_download
from course_admin.lms.bundle import LITTER, Bundle, Picker, digest
from course_admin.lms.layouts import Label
from course_admin.lms.sheets import Sheet
from course_admin.results.people import UNJOINED

NO_OWNER = {
    CANVAS: "its name is not Canvas's name_userid_attachmentid_file",
    MOODLE: "its path has no Name_id_assignsubmission_file",
    PLAIN: "it is neither a notebook named after a student, nor in a student's folder",
}


@dataclass
class Arrival:
    """One student's part of the download."""

    receipt: Receipt
    files: list[tuple[Entry, Label]] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # of the notebooks that were picked
    faults: list[str] = field(default_factory=list)  # of those that cannot be read
    digest: str = ""


@dataclass
class Collected:
    """What a collection did."""

    lms: str
    outcomes: dict[str, str] = field(default_factory=dict)  # by student
    left: list[tuple[str, str]] = field(default_factory=list)  # (path, cause)
    warnings: list[str] = field(default_factory=list)


class Collector:
    def __init__(self, course: Course, assignment: Assignment, *, force: bool = False) -> None:
        self.course, self.assignment, self.force = course, assignment, force

    def collect(self, path: Path, lms: str | None, sheet: Sheet | None, max_mb: int) -> Collected:
        course, allowance = self.course, Allowance(max_mb)
        if course.root.is_relative_to(path.resolve()):
            raise CourseError(f"{path} holds the course itself. Name the download's zip or folder.")
        with (
            course.locked(),
            open_download(path, allowance) as entries,
            TemporaryDirectory(prefix=".collecting-", dir=course.root) as scratch,
            course.gradebook() as book,
        ):
            self.before = receipts(course, self.assignment.name)
            arrivals = self._identify(book, self._sort(path, entries, lms), sheet)
            self._stage(arrivals, Picker(course, self.assignment, allowance), Path(scratch))
            self._enrol(book, arrivals, sheet)
            for student, arrival in arrivals.items():
                outcome = self._place(student, arrival, Path(scratch, student))
                self.result.outcomes[student] = outcome
        return self.result

    def _sort(self, path: Path, entries: list[Entry], lms: str | None) -> list[Arrival]:
        """Give each file to the student whom its path names."""
        usable = [entry for entry in entries if not (entry.fault or entry.is_litter)]
        lms = lms or layouts.detect(usable)
        self.result = Collected(lms)
        left = self.result.left
        left += [(e.path, e.fault or LITTER) for e in entries if e.fault or e.is_litter]
        arrivals: dict[str, Arrival] = {}
        labels = layouts.label(usable, lms, self.assignment.name)
        for entry, label in zip(usable, labels, strict=True):
            if label:
                receipt = Receipt(lms, label.id, label.name)
                arrivals.setdefault(label.id, Arrival(receipt)).files.append((entry, label))
            else:
                left.append((entry.path, NO_OWNER[lms]))
        if not arrivals:
            file, cause = max(
                left, key=lambda f: is_notebook_name(f[0]), default=(path, "it is empty")
            )
            raise CourseError(f"{path} holds no student's work. {file}: {cause}.")
        return list(arrivals.values())

    def _identify(
        self, book: Gradebook, arrivals: list[Arrival], sheet: Sheet | None
    ) -> dict[str, Arrival]:
        """Find the id under which each student's work is kept."""
        lms, lasting = self.result.lms, {}
        if sheet:
            named = {roster.safe_name(a.receipt.id): a.receipt for a in arrivals}
            matches, ids = roster.match(sheet, named), roster.student_ids(sheet)
            lasting = {named[key].id: ids.get(row.id) for key, row in matches.rows.items()}
            for key, cause in matches.unmatched.items():
                self.result.warnings.append(f"{named[key].name} ({key}), in the sheet: {cause}.")
        self.earlier = {r.id: student for student, r in self.before.items() if r.lms == lms}
        # Some file systems do not tell `Ada` from `ada`, so none may.
        spellings = {id.lower(): id for id in (*(s.id for s in book.students), *self.before)}
        students: dict[str, Arrival] = {}
        for arrival in arrivals:
            id = arrival.receipt.id
            own = roster.safe_name(UNJOINED + id if lms == MOODLE else id)
            student = lasting.get(id) or self.earlier.get(id) or own
            student = spellings.setdefault(student.lower(), student)
            students.setdefault(student, Arrival(arrival.receipt)).files += arrival.files
        if unjoined := sum(student.startswith(UNJOINED) for student in students):
            self.result.warnings.append(
                f"{unjoined} are known only by Moodle's number, which changes with each "
                "assignment. Collect again with a --worksheet that shows emails, to join them."
            )
        return students

    def _stage(self, arrivals: dict[str, Arrival], picker: Picker, scratch: Path) -> None:
        """Write each student's notebooks to a scratch folder."""
        name, others = self.assignment.name, Counter[str]()
        for student, arrival in tqdm(arrivals.items(), name, unit="student", disable=None):
            bundle = picker.pick(arrival.files, numbered=self.result.lms == CANVAS)
            self.result.left += bundle.left
            (scratch / student).mkdir()
            for file, data in _file_names(bundle, name).items():
                (scratch / student / file).write_bytes(data)
            labels = [n.label for n in bundle.notebooks] or [label for _, label in arrival.files]
            newest = max(labels, key=lambda label: label.order)
            file = bundle.notebooks[0].download if bundle.notebooks else ""
            arrival.receipt = replace(
                arrival.receipt, late=newest.late, order=newest.order, file=file
            )
            arrival.paths = [notebook.path for notebook in bundle.notebooks]
            arrival.faults = [f"{n.path}: {n.fault}" for n in bundle.notebooks if n.fault]
            arrival.digest = digest(notebook.data for notebook in bundle.notebooks)
            ours = any(notebook.assignment == name for notebook in bundle.notebooks)
            others.update([name] if ours else bundle.others)
        for other, students in others.most_common(1):
            if other != name and (not others[name] or students > 2 * others[name] + 2):
                raise CourseError(
                    f"This download holds notebooks of {other}, not {name}, so nothing was "
                    f"collected. Run `rlcourse collect {other}` on it."
                )

    def _enrol(self, book: Gradebook, arrivals: dict[str, Arrival], sheet: Sheet | None) -> None:
        came = {student: arrival.receipt for student, arrival in arrivals.items()}
        roster.enrol(book, {student: (r.name, "") for student, r in came.items()}, rename=False)
        for student, arrival in arrivals.items():
            if (old := self.earlier.get(arrival.receipt.id, student)) != student:
                roster.join(self.course, book, self.assignment.name, old, student)
                self.before[student] = self.before.pop(old)
        if sheet:
            roster.enrol_sheet(book, sheet, roster.match(sheet, self.before | came))

    def _place(self, student: str, arrival: Arrival, staged: Path) -> str:
        """Let the arrival replace what is there, if it should. Say what happened."""
        folder = self.course.folder("submitted", self.assignment.name, student)
        new, old = arrival.receipt, self.before.get(student)
        files = (p for p in folder.rglob("*") if is_notebook_name(p.name) and p.is_file())
        present = digest(path.read_bytes() for path in files)
        if old and present and not arrival.digest:
            return "kept"
        known = old.seen if old else []
        step = (
            new.order - old.order if old and old.lms == new.lms and old.order and new.order else 0
        )
        if old and new.lms == PLAIN != old.lms:
            new = old  # A file sent by other means keeps the student's place in the LMS.
        new = replace(new, seen=list(dict.fromkeys(filter(None, (*known, arrival.digest)))))
        if old and present == arrival.digest:
            (old if step < 0 and not self.force else new).save(folder)
            return "unchanged" if present else "without a notebook"
        # Only Canvas numbers each upload. A Moodle zip's times may be those of the download.
        resubmitted = step > 0 and new.lms == CANVAS
        if present and not (self.force or resubmitted) and (step < 0 or arrival.digest in known):
            cause = "newer work of this student is here already (--force takes this file instead)"
            self.result.left += [(path, cause) for path in arrival.paths]
            return "kept"
        new.save(staged)
        if old:
            shelf = self.course.root / "replaced" / student / self.assignment.name
            shelf.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, next(p for n in count(1) if not (p := shelf / str(n)).exists()))
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged, folder)
        self.result.warnings += [f"Collected, but cannot be read: {f}" for f in arrival.faults]
        return "replaced" if present else "new" if arrival.digest else "without a notebook"


def _file_names(bundle: Bundle, assignment: str) -> dict[str, bytes]:
    """One notebook takes the assignment's name. Several keep theirs, for the grader to choose."""
    if len(bundle.notebooks) == 1:
        return {f"{assignment}.ipynb": bundle.notebooks[0].data}
    files: dict[str, bytes] = {}
    uses = Counter[str]()
    for notebook in bundle.notebooks:
        title = roster.safe_name(re.sub(r"[^\w-]+", " ", layouts.stem(notebook.label.file)))
        uses[title.lower()] += 1
        copy = f".{uses[title.lower()]}" if uses[title.lower()] > 1 else ""
        files[f"{title}{copy}.ipynb"] = notebook.data
    return files
