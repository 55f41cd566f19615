"""What the notebooks build on. Start reading at `rl_glue.py`."""

from course_utils.checking.checks import (
    Case,
    answered,
    check,
    chosen,
    expect,
    expect_shape,
    notebook,
    standing_in,
)
from course_utils.checking.explanations import Problem
from course_utils.checking.last_cell import before_handing_in
from course_utils.checking.live_errors import explain_errors
from course_utils.experiment import mean_and_error, run_experiment
from course_utils.files import load_data, load_reference, open_assignment, save_data, save_reference
from course_utils.rl_glue import BaseAgent, BaseEnvironment, RLGlue
from course_utils.streams import RandomStream

__all__ = [
    "BaseAgent",
    "BaseEnvironment",
    "Case",
    "Problem",
    "RLGlue",
    "RandomStream",
    "answered",
    "before_handing_in",
    "check",
    "chosen",
    "expect",
    "expect_shape",
    "load_data",
    "load_reference",
    "mean_and_error",
    "notebook",
    "open_assignment",
    "run_experiment",
    "save_data",
    "save_reference",
    "standing_in",
]

explain_errors()
