"""Turns an exception in a student's code into a sentence about that code."""

import re
import sys
import traceback

# NumPy's words for some common slips, and ours.
TIPS = {
    "valid indices": "An index must be a whole number, and `/` always gives a float.",
    "to dtype('int": "An array of integers cannot take this update. Create it with floats.",
    "could not be broadcast": "An array here has the wrong length. Look at where you made it.",
}


class Problem(Exception):
    """Something for the student to fix. Jupyter shows the message alone, with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def notebook_slip(error: BaseException) -> str | None:
    """A sentence for the errors that are about the notebook, not about the algorithm."""
    if isinstance(error, Problem):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    unwritten = type(error) is NotImplementedError  # `input()` raises a subclass
    name = frame.name if unwritten else getattr(error, "name", None)
    missing = isinstance(error, AttributeError) or (unwritten and frame.filename != "<string>")
    if missing and _was_added_with_jdc(name):
        return (
            f"Running the class's cell again erased `{name}`. "
            "Run the `%%add_to` cell that defines it again too."
        )
    if unwritten and frame.filename.endswith("rl_glue.py"):
        return f"Your class has no `{name}` yet. Run the cell that defines it."
    if unwritten:
        return (
            f"`{name}` is not written yet. Replace its `raise NotImplementedError()` with your "
            "code, run that cell, then run this one again."
        )
    if isinstance(error, NameError) and name:
        return (
            f"`{name}` is not defined{_place(error)}\n"
            "Check its spelling (is `self.` missing?), and that you have run the cells above."
        )
    return None


def describe(error: BaseException) -> str:
    """What went wrong and on which of the notebook's lines."""
    summary = traceback.format_exception_only(error)[-1].strip()[:500]
    tips = "".join(f"\n{tip}" for words, tip in TIPS.items() if words in summary)
    return notebook_slip(error) or f"Your code raised {summary}{_place(error)}{tips}"


def _place(error: BaseException) -> str:
    """The last line of the notebook that ran."""
    place = ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if (
            frame.f_globals.get("__name__") == "__main__"
            and "__tracebackhide__" not in frame.f_locals
        ):
            line = traceback.FrameSummary(frame.f_code.co_filename, number, "").line
            place = f", in {frame.f_code.co_name}" + (f":\n    {line}" if line else ".")
    return place


def _was_added_with_jdc(method: str | None) -> bool:
    history = getattr(sys.modules["__main__"], "In", [])
    pattern = rf"^get_ipython\(\)\.run_cell_magic\('add_to'.*def {method}\("
    return any(re.search(pattern, cell) for cell in history)
