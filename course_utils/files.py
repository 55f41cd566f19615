"""Finds the course's data, in a student's kit and in an instructor's folder alike."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np

from course_utils.stumbles import Problem

# Set in the kernels that `runner.py` drives. In both modes `check` publishes and does not judge.
MODE = "COURSE_UTILS_MODE"
COLLECT, BUILD = "collect", "build"

# Some releases of Python 3.11 cannot parse in two threads at once, and `np.load` parses a header.
PARSING = threading.Lock()

_assignment = ""


def course_root(start: Path | None = None) -> Path:
    """The nearest folder at or above `start` (the working directory) that holds `correct_npy/`."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        if (folder / "correct_npy").is_dir():
            return folder
    raise Problem(
        "This notebook is not in its kit. Move it back beside `course_utils`, `data` and "
        "`correct_npy`, and open it from there."
    )


def open_assignment(name: str) -> None:
    """Say whose references `check` and `load_reference` read. A notebook's first cell calls it."""
    global _assignment
    if not (course_root() / "correct_npy" / name).is_dir():
        raise Problem(f"This folder is not the kit for {name}. Move the notebook into that kit.")
    _assignment = name


def reference_folder() -> Path:
    """Where this assignment's reference results are."""
    if not _assignment:
        raise Problem("Run the notebook's set-up cell first.")
    return course_root() / "correct_npy" / _assignment


def load_array(path: Path) -> np.ndarray:
    try:
        with PARSING:
            return np.load(path, max_header_size=1_000_000)
    except (OSError, ValueError, EOFError):
        raise Problem(
            f"{path.parent.name}/{path.name} is missing or damaged. Unzip the kit again and move "
            "your notebook into it. (Instructors: run `rlcourse references`.)"
        ) from None


def load_data(name: str) -> np.ndarray:
    """An exact result from `data/`."""
    return load_array(course_root() / "data" / f"{name}.npy")


def load_reference(name: str) -> np.ndarray:
    """One of this assignment's reference results."""
    return load_array(reference_folder() / f"{name}.npy")


def result_name(kind: str, num_groups: int, step_size: float) -> str:
    """The name of a saved result, such as `RMSVE_TD_agent_agg_states_10_step_size_001`."""
    return f"{kind}_TD_agent_agg_states_{num_groups}_step_size_{step_size}".replace(".", "")


def save_data(name: str, array: Any) -> None:
    """For instructor's cells: hand `rlcourse references` a file for `data/`."""
    _save(course_root() / "data" / f"{name}.npy", array)


def save_reference(name: str, array: Any) -> None:
    """For instructor's cells: hand `rlcourse references` a result that students get."""
    _save(reference_folder() / f"{name}.npy", array)


def _save(path: Path, array: Any) -> None:
    if os.environ.get(MODE) == BUILD:
        np.save(path, array, allow_pickle=False)
