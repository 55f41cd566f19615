"""Before handing in: run the saved notebook in a fresh kernel, and list its visible tests."""

import argparse
import json
import re
import sys
import time
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Any

from course_utils.checking.explanations import Problem
from course_utils.checking.runner import Kernel, Outcome, Stopped
from course_utils.checking.saved_notebook import Cell, read_cells
from course_utils.files import course_root

CELL_SECONDS = 60


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m course_utils", description=__doc__)
    parser.add_argument("notebook", type=Path, help="your saved notebook")
    path = parser.parse_args().notebook
    try:
        cells = read_cells(path.read_bytes())
        folder = _references(path, cells)
        outline = json.loads((folder / "outline.json").read_bytes())
        outcome = _run(cells, outline["experiments"], path.resolve().parent)
        passed = _report(outline["tests"], outcome, folder)
    except (Problem, OSError) as error:
        _say(f"{path}: {getattr(error, 'strerror', None) or error}")
        return 2
    if any(cell.source.strip() in outline["written"] for cell in cells):
        _say("You have not answered the written question yet.")
    elif outline["written"]:
        _say("Your instructor marks the written question.")
    return 0 if passed else 1


def _references(path: Path, cells: list[Cell]) -> Path:
    code = "\n".join(cell.source for cell in cells if cell.is_code)
    names = re.findall(r"""open_assignment\(["']([\w-]+)["']\)""", code) or [path.stem]
    folder = course_root(path.parent) / "correct_npy" / names[0]
    if not (folder / "outline.json").is_file():
        raise Problem(f"it is not in the kit for {names[0]}. Move it there, and try again.")
    return folder


def _run(cells: list[Cell], experiments: dict[str, str], folder: Path) -> Outcome:
    """Run the code cells from top to bottom, all but the experiments and figures."""
    whole = Outcome(error="It did not run. Was its cell changed, or did a cell above fail?")
    with Kernel(folder) as kernel:
        for cell in cells:
            if not cell.is_code or cell.id in experiments or cell.source in experiments.values():
                continue
            first_line = cell.source.strip().partition("\n")[0][:60]
            try:
                outcome = kernel.run(cell.source, partial(_watch, time.monotonic() + CELL_SECONDS))
            except Stopped as stopped:
                _say(f"Stopped at the cell that begins `{first_line}`: {stopped}.\n")
                break
            whole.checks |= outcome.checks
            if outcome.error not in ("", "NotImplementedError"):  # Its test will say that.
                _say(f"The cell that begins `{first_line}` raised {outcome.error}\n")
    return whole


def _watch(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise Stopped(f"it was still running after {CELL_SECONDS} s. Is there an endless loop?")


def _report(tests: list[dict[str, Any]], outcome: Outcome, folder: Path) -> bool:
    earned, failures = 0.0, 0
    for test in tests:
        verdicts = [outcome.verdict(name, folder) for name in test["checks"]]
        messages = [verdict.message for verdict in verdicts if not verdict.passed]
        note = " (answered; right or wrong is decided in grading)" * (
            test["question"] and not messages
        )
        _say(f"{'FAIL' if messages else 'pass'}  {test['points']:3g} points  {test['id']}{note}")
        for message in messages:
            _say(indent(message, " " * 6))
        earned += 0 if messages else test["points"]
        failures += bool(messages)
    total = sum(test["points"] for test in tests)
    _say(f"\nThe visible cases pass in tests worth {earned:g} of {total:g} points.")
    _say("To earn its points, a test has to pass the grader's hidden cases too.")
    return not failures


def _say(text: str) -> None:
    """Print, also on a terminal that lacks some of the characters."""
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "replace").decode(encoding))
