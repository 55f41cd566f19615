"""The cases that the notebook's checks put your code through.

A case is a generator. At each step it yields what it did, in words, and the values to compare.
`notebook.update_estimate` is whatever your notebook calls `update_estimate` at that moment.
"""

from collections.abc import Iterable

from course_utils import Case, notebook
from course_utils import check as check


def updates() -> list[Case]:
    return [try_updates(2, [6], 0.25), try_updates(0, [1, -3, 0.5], 0.4)]


def try_updates(estimate: float, rewards: Iterable[float], step_size: float) -> Case:
    for reward in rewards:
        call = f"update_estimate({estimate:g}, {reward:g}, {step_size:g})"
        estimate = notebook.update_estimate(estimate, reward, step_size)
        yield call, {"the new estimate": estimate}
