"""The one comparison of a check's values with its reference, for the student and the grader."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from course_utils.arrays import load_array

Values = dict[str, np.ndarray]
MAX_NUMBERS = 100_000  # in one value; the notebooks' largest has 50,000


@dataclass
class Observed:
    """What one check saw. A key such as "2.1 weights" means case 2, step 1, the value "weights"."""

    name: str
    values: Values = field(default_factory=dict)
    about: dict[str, str] = field(default_factory=dict)  # "2.1" -> what that step did
    problem: str = ""  # why it stopped early

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"values": {k: v.tolist() for k, v in self.values.items()}})

    @classmethod
    def from_json(cls, text: str) -> "Observed":
        data = json.loads(text)
        values = {key: np.array(value, dtype=float) for key, value in data["values"].items()}
        about = {step: str(words) for step, words in data["about"].items()}
        return cls(str(data["name"]), values, about, str(data["problem"]))


@dataclass(frozen=True)
class Verdict:
    """The result of one check. `message` is empty when it passed."""

    message: str = ""
    mistake: str = ""  # the known mistake that gives these very values

    @property
    def passed(self) -> bool:
        return not self.message


def save_values(path: Path, values: Values) -> None:
    """Write a reference: one NumPy record, with a field for each value."""
    path.parent.mkdir(parents=True, exist_ok=True)
    fields = [(key, float, value.shape) for key, value in values.items()]
    np.save(path, np.array(tuple(values.values()), dtype=fields))


def load_values(path: Path) -> Values:
    record = load_array(path)
    return {key: record[key] for key in record.dtype.names or ()}


def _close(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Loose enough for float32, in which a small entry has the rounding error of the large ones."""
    scale = np.abs(expected).max(initial=0, where=np.isfinite(expected))
    return np.isclose(actual, expected, rtol=1e-5, atol=2e-6 * scale + 1e-6, equal_nan=True)


def difference(label: str, actual: np.ndarray, expected: np.ndarray) -> str:
    """A sentence on the first entry that differs, or "" if none does. Nothing broadcasts."""
    if actual.shape != expected.shape:
        return f"{label} should be {_shape(expected)}, yours is {_shape(actual)}"
    close = _close(actual, expected)
    if close.all():
        return ""
    index = np.unravel_index(np.argmin(close), close.shape)
    where = f"[{', '.join(map(str, index))}]" if index else ""
    text = f"{label}{where} should be {expected[index]:.8g}, yours is {actual[index]:.8g}"
    wrong = close.size - int(close.sum())
    if wrong > 1:
        text += f" ({wrong} of the {close.size} differ)"
    elif close.size > 1:
        text += f" (the other {close.size - 1} {'are' if close.size > 2 else 'is'} right)"
    if wrong > 1 and close.shape == (close.size,) and close.size <= 6:
        text += f"\nIn full, it should be {expected.round(4)}, yours is {actual.round(4)}"
    if not np.isfinite(actual).all():
        text += "\nYour values hold inf or nan: an update overflowed, or divided by zero."
    return text


def same(actual: Values, expected: Values) -> bool:
    return actual.keys() == expected.keys() and not any(
        difference(key, actual[key], expected[key]) for key in expected
    )


def judge(observed: Observed, folder: Path) -> Verdict:
    """Compare with the reference in `folder`, and explain the first step that differs."""
    for key, expected in load_values(folder / f"{observed.name}.npy").items():
        step, label = key.split(" ", 1)
        if key not in observed.values:
            return _failure(observed, step, observed.problem or f"{label} never arrived")
        if wrong := difference(label, observed.values[key], expected):
            mistake, hint = _known_mistake(observed, folder)
            return _failure(observed, step, f"{wrong}\n{hint}", mistake)
    return _failure(observed, "", observed.problem) if observed.problem else Verdict()


def _known_mistake(observed: Observed, folder: Path) -> tuple[str, str]:
    """The name and hint of the mistake that gives all of these values, if one does."""
    for path in sorted(folder.glob(f"mistakes/*/{observed.name}.npy")):
        if same(observed.values, load_values(path)):
            hints = json.loads((folder / "mistakes" / "hints.json").read_bytes())
            return path.parent.name, hints[path.parent.name]
    return "", ""


def _failure(observed: Observed, step: str, detail: str, mistake: str = "") -> Verdict:
    title = observed.name + (f", case {step.partition('.')[0]}" if step else "")
    if step in observed.about:
        title += f": {observed.about[step]}"
    return Verdict("\n  ".join([title, *detail.splitlines()]), mistake)


def _shape(array: Any) -> str:
    if array.ndim == 0:
        return "a single number"
    if array.ndim == 1:
        return f"a vector of length {len(array)}"
    return f"an array of shape {array.shape}"
