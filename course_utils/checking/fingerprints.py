"""What each known mistake does to a check's values, and which of them an answer shows.

A fingerprint is values alone. The code that made it stays with the instructor.
"""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from course_utils.checking.comparison import Values, close, file_version

FILE = "mistakes.json"
KEPT_ENTRIES = 4  # of one wrong value
DIGITS = 7


class Symptom(NamedTuple):
    """How one value is wrong: which entries (or what shape it has), and the first few of them."""

    where: str
    numbers: list[float]

    def is_like(self, other: "Symptom") -> bool:
        pairs = zip(self.numbers, other.numbers, strict=False)
        return self.where == other.where and all(
            math.isclose(a, b, rel_tol=2e-5, abs_tol=1e-5) for a, b in pairs
        )


# A value that never arrived, or that holds inf or nan. It is no evidence of any one mistake.
LOST = Symptom("lost", [])

# In place of a mistake's name: two mistakes that together look like a third. An answer that gives
# all the same values gets no hint.
PAIR = ""

Symptoms = dict[str, Symptom]  # by key, for the values that are not right


@dataclass(frozen=True)
class Fingerprint:
    """What one spelling of a mistake does to one check."""

    mistake: str  # or PAIR
    symptoms: Symptoms


@dataclass
class Catalogue:
    """All that an assignment knows about wrong answers."""

    hints: dict[str, str] = field(default_factory=dict)  # by mistake
    fingerprints: dict[str, list[Fingerprint]] = field(default_factory=dict)  # by check
    # By check and step: the solution's own working, such as its TD error, in words and numbers.
    working: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)

    def add(self, check: str, fingerprint: Fingerprint) -> None:
        """Keep it, unless it is known already or has no wrong number."""
        is_new = fingerprint not in self.fingerprints.get(check, [])
        if is_new and any(symptom != LOST for symptom in fingerprint.symptoms.values()):
            self.fingerprints.setdefault(check, []).append(fingerprint)

    def save(self, folder: Path) -> None:
        """Write one JSON list with a row on each line, so that a change gives a small diff."""
        rows: list[Any] = [["hint", mistake, hint] for mistake, hint in self.hints.items()]
        for check, fingerprints in self.fingerprints.items():
            rows += [["fingerprint", check, each.mistake, each.symptoms] for each in fingerprints]
        rows += [["working", check, steps] for check, steps in self.working.items()]
        lines = [json.dumps(row, separators=(",", ":")) for row in rows]
        (folder / FILE).write_text("[\n" + ",\n".join(lines) + "\n]\n", "utf-8", newline="\n")


def load_catalogue(folder: Path) -> Catalogue:
    """The catalogue in `folder`. A missing or damaged one costs the hints, and nothing else."""
    try:
        return _read_catalogue(folder / FILE, file_version(folder / FILE))
    except (OSError, ValueError, TypeError, AttributeError):
        return Catalogue()


@lru_cache(maxsize=16)
def _read_catalogue(path: Path, version: object) -> Catalogue:
    catalogue = Catalogue()
    for row in json.loads(path.read_bytes()):
        match row:
            case ["hint", mistake, hint]:
                catalogue.hints[mistake] = hint
            case ["fingerprint", check, mistake, stored] if mistake in (PAIR, *catalogue.hints):
                symptoms = {key: Symptom(*symptom) for key, symptom in stored.items()}
                catalogue.add(check, Fingerprint(mistake, symptoms))
            case ["working", check, steps]:
                catalogue.working[check] = steps
    return catalogue


def symptoms_of(values: Values, expected: Values) -> Symptoms:
    """How each wrong value is wrong, in the order of the check."""
    found = {key: _symptom(values.get(key), right) for key, right in expected.items()}
    return {key: symptom for key, symptom in found.items() if symptom}


def _symptom(actual: np.ndarray | None, expected: np.ndarray) -> Symptom | None:
    if actual is None or not np.isfinite(actual).all():
        return LOST
    if actual.shape != expected.shape:
        return Symptom(f"shape {actual.shape}", rounded(actual.flat[:KEPT_ENTRIES]))
    wrong = np.flatnonzero(~close(actual, expected))
    if not len(wrong):
        return None
    kept = wrong[:KEPT_ENTRIES]
    return Symptom(f"{len(wrong)}: {' '.join(map(str, kept))}", rounded(actual.flat[kept]))


def rounded(numbers: Iterable[float]) -> list[float]:
    """Without the last digits, which differ from one machine to the next."""
    return [float(f"{round(number, 12):.{DIGITS}g}") + 0.0 for number in map(float, numbers)]


def case_of(key: str) -> str:
    return key.partition(".")[0]


@dataclass
class Match:
    """How far an answer's values follow one fingerprint."""

    mistake: str
    explained: list[str] = field(default_factory=list)  # the keys of wrong values that it gives
    length: int = 0  # the values, right or wrong, that agree from a case's first wrong one on
    whole: bool = True  # every value of the check agrees


def matches(symptoms: Symptoms, keys: Iterable[str], known: list[Fingerprint]) -> Iterator[Match]:
    """Each fingerprint that explains the first wrong value of some case, and that none refutes."""
    cases = [list(case) for _, case in groupby(keys, case_of)]
    for fingerprint in known:
        match = _follow(fingerprint, symptoms, cases)
        if match and match.explained and (match.whole or fingerprint.mistake != PAIR):
            yield match


def _follow(fingerprint: Fingerprint, symptoms: Symptoms, cases: list[list[str]]) -> Match | None:
    """Walk each case for as long as the answer does what the mistake does."""
    match = Match(fingerprint.mistake)
    for case in cases:
        gone_wrong = False
        for key in case:
            yours, known = symptoms.get(key), fingerprint.symptoms.get(key)
            if known and not yours and not gone_wrong:
                return None  # The mistake would have shown here, and the answer is right.
            if yours and known and yours != LOST and yours.is_like(known):
                match.explained.append(key)
                gone_wrong = True
            elif yours or known:
                match.whole &= yours == known  # Both may be lost from here on.
                break
            match.length += gone_wrong
    return match
