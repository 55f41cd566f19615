"""Finds a student's answers among the cells of their notebook, whatever an editor did to it."""

import builtins
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from course_admin.course.assignment import Assignment
from course_admin.course.cells import MARKER
from course_admin.course.errors import NotGraded
from course_admin.course.statements import Statement, binds, owner, reads, statements
from course_utils.checking.saved_notebook import Cell


@dataclass
class Work:
    """All that is taken from a student. An answer that they did not touch is in neither dict."""

    # By answer: the pieces of code that make it, or its one piece of text.
    answers: dict[str, list[str]] = field(default_factory=dict)
    # By answer: what their other cells define for it, to run first. Under "": to run after all.
    helpers: dict[str, list[str]] = field(default_factory=dict)
    # By written answer: the pictures pasted into it, as a cell's `attachments` holds them.
    attachments: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)

    def behind(self, assignment: Assignment, name: str) -> list[str]:
        """The student's text or code that a mark on the cell `name` is about."""
        return _answers_behind(assignment, name, self)

    @classmethod
    def of(cls, sources: Mapping[str, str]) -> "Work":
        return cls({name: [source] for name, source in sources.items()})


def belongs_to(assignment: Assignment, cells: list[Cell]) -> bool:
    """Is this a copy of the assignment, worked or not?"""
    names = assignment.answer_names
    wanted = set().union(*names.values())
    return any(
        _label(assignment, cell) in names or (cell.is_code and binds(cell.source) & wanted)
        for cell in cells
    )


def find_work(assignment: Assignment, cells: list[Cell]) -> Work:
    if not belongs_to(assignment, cells):
        raise NotGraded(f"it holds none of the answer cells of {assignment.name}")
    work = _Search(assignment, cells).work
    for name in assignment.stubs.keys() - assignment.answer_names.keys():
        if text := _written_answer(assignment, name, cells):
            work.answers[name] = [text]
    return work


def _label(assignment: Assignment, cell: Cell) -> str:
    """The answer that a cell is marked as: by metadata, else by cell id, else by its comment."""
    by_id = [name for name, stub in assignment.stubs.items() if stub.get("id") == cell.id]
    markers = MARKER.findall(cell.source) if cell.is_code else []
    return next((n for n in (cell.grade_id, *by_id, *markers) if n in assignment.stubs), "")


class _Search:
    """Sorts a notebook's code into answers, the helpers that they need, and the rest."""

    def __init__(self, assignment: Assignment, cells: list[Cell]) -> None:
        self.assignment, self.names = assignment, assignment.answer_names
        stubs = [statements(assignment.stubs[name].source) for name in self.names]
        labelled = [(_label(assignment, cell), cell) for cell in cells]
        # An untouched stub is no answer, even below a copy that was filled in.
        self.cells = [
            (label, cell.source)
            for label, cell in labelled
            if (cell.is_code or label in self.names) and statements(cell.source) not in stubs
        ]
        self.homes = {name: at for name in self.names if (at := self._home(name)) is not None}
        self.loose = [
            (at, statement)
            for at, (_, source) in enumerate(self.cells)
            if at not in self.homes.values()
            for statement in statements(source)
        ]
        self.work = Work()
        self.places: dict[str, int] = {}  # the cell in which each answer begins
        self.late: dict[str, list[tuple[int, str]]] = {}  # its pieces in cells below that
        for name in self.names:
            self._gather(name)
        self._add_helpers()

    def _home(self, name: str) -> int | None:
        """The last of the cells marked as this answer that defines it, or else the last of them."""
        marked = [
            at for at, (label, text) in enumerate(self.cells) if label == name and text.strip()
        ]
        defining = [at for at in marked if binds(self.cells[at][1]) & self.names[name]]
        return max(defining or marked, default=None)

    def _gather(self, name: str) -> None:
        """Its own cell, with what other cells add to it or define again: the last one counts."""
        home = self.homes.get(name, -1)
        source = self.cells[home][1] if home >= 0 else ""
        before: list[str] = []
        after: list[str] = []
        for at, statement in self.loose:
            if self._answer_of(statement) != name:
                continue
            if at > home:
                after.append(statement.code)
                self.places.setdefault(name, at)
                self.late.setdefault(name, []).append((at, statement.code))
            elif not {n for n in statement.binds if owner(n) == n} & binds(source):
                is_method = all("." in bound for bound in statement.binds)
                if not statement.binds <= binds(source):
                    (after if is_method else before).append(statement.code)
        if pieces := [*before, *filter(None, [source]), *after]:
            self.work.answers[name] = pieces
            self.places[name] = home if home >= 0 else self.places[name]
        elif binds(*(text for _, text in self.cells)) & self.names[name]:
            self.work.answers[name] = ["# This is answered in another answer's cell."]
        elif any(name in MARKER.findall(self.cells[at][1]) for at in self.homes.values()):
            stub = self.assignment.stubs[name].source.strip()
            if not any(stub in text for _, text in self.cells):
                raise NotGraded(f"its answers cannot be told apart: {name} shares a cell")

    def _answer_of(self, statement: Statement) -> str:
        """The answer that a statement defines, or whose class it adds to."""
        for bound in (statement.binds, set(map(owner, statement.binds))):
            for name, names in self.names.items():
                if names & bound:
                    return name
        return ""

    def _add_helpers(self) -> None:
        """Take from the other cells only what the answers need, so the rest can cost nothing."""
        given = self.assignment.given_names
        # A given class may gain a method. Nothing else that is given may change.
        fixed = given - {owner(name) for name in given if "." in name}
        spare = [
            (at, s)
            for at, s in self.loose
            if not (self._answer_of(s) or s.binds & given or set(map(owner, s.binds)) & fixed)
        ]
        code = [piece for pieces in self.work.answers.values() for piece in pieces]
        # What may be filled in later: a table by a loop, a global by a call.
        data = {n for _, s in spare if not s.is_definition for n in s.binds}
        setters = [s.binds for _, s in spare if not s.is_definition and s.code.startswith("def ")]
        known = given | binds(*code) | set(dir(builtins)) | {n for _, s in spare for n in s.binds}
        users = defaultdict(list)
        for index, (_, s) in enumerate(spare):
            for name in set(map(owner, s.binds)) | (set() if s.is_definition else s.reads & data):
                users[name].append(index)
        taken: set[int] = set()
        pending, seen = reads(*code), set()
        while pending:
            seen.add(name := pending.pop())
            for index in users[name if name in known else "*"]:
                taken.add(index)
                statement = spare[index][1]
                pending |= statement.reads - seen
                pending |= (statement.binds if statement.binds in setters else set()) - seen
        for index in sorted(taken):
            at, statement = spare[index]
            below = (name for name in self.names if self.places.get(name, -1) >= at)
            self.work.helpers.setdefault(next(below, ""), []).append(statement.code)
            # A late piece of an answer runs with that answer, so what was above it must too.
            for name, late in self.late.items():
                first = next((code for where, code in late if where >= at), None)
                if first and at > self.places[name]:
                    pieces = self.work.answers[name]
                    pieces.insert(pieces.index(first), statement.code)


def _written_answer(assignment: Assignment, name: str, cells: list[Cell]) -> str:
    """The student's text in or just below the question's cells. Failing that, all of their text."""
    ours = assignment.released.cells
    stub = assignment.stubs[name]
    question = ours[ours.index(stub) - 1]
    asked = question.source.strip()
    texts = {cell.source.strip() for cell in ours if cell is not stub}
    ids = {cell.get("id") for cell in ours if cell is not stub}
    near: list[str] = []
    elsewhere: list[str] = []
    below = False
    for cell in cells:
        text = cell.source.strip()
        if _label(assignment, cell) == name or text.startswith(asked):
            near.append(text.removeprefix(asked).strip())
            below = True
        elif cell.id in ids or text in texts:
            below = cell.id == question.get("id")
        elif not cell.is_code:
            (near if below else elsewhere).append(text)
    for parts in (near, elsewhere):
        if kept := [part for part in dict.fromkeys(parts) if part not in ("", stub.source.strip())]:
            return "\n\n".join(kept)
    return ""


def _answers_behind(assignment: Assignment, name: str, work: Work) -> list[str]:
    """The student's text or code that a mark on the cell `name` is about."""
    if name in assignment.stubs:
        return work.answers.get(name, [])
    code = [
        piece
        for answer in assignment.answers_tested[name]
        for piece in work.answers.get(answer, [])
    ]
    helpers = [piece for pieces in work.helpers.values() for piece in pieces]
    while used := [h for h in helpers if not binds(h) or set(map(owner, binds(h))) & reads(*code)]:
        code, helpers = code + used, [h for h in helpers if h not in used]
    return [piece.strip() for piece in code]
