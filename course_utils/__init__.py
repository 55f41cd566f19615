"""What the notebooks build on. Start reading at `rl_glue.py`."""

from course_utils.checking.checks import (
    answered,
    check,
    chosen,
    expect,
    expect_shape,
    notebook,
    standing_in,
)
from course_utils.experiment import mean_and_error, run_experiment
from course_utils.files import load_data, load_reference, open_assignment, save_data, save_reference
from course_utils.rl_glue import BaseAgent, BaseEnvironment, RLGlue
from course_utils.streams import RandomStream

__all__ = [
    "BaseAgent",
    "BaseEnvironment",
    "RLGlue",
    "RandomStream",
    "answered",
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
