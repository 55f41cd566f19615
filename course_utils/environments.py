"""The worlds that the agents learn in."""

from numbers import Integral
from typing import Any

import numpy as np

from course_utils.rl_glue import BaseEnvironment, Info


def read_settings(env_info: Info, defaults: Info) -> Info:
    """Lay `env_info` over the defaults. A misspelt setting is an error, not silently the default."""
    for name in env_info:
        if name not in defaults:
            raise ValueError(f"unknown setting {name!r}: the settings are {', '.join(defaults)}")
    return defaults | env_info


def whole_number(settings: Info, name: str, at_least: int) -> int:
    """The setting `name`, which must be a whole number."""
    value = settings[name]
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < at_least:
        raise ValueError(f"{name} must be a whole number, {at_least} or more, not {value!r}")
    return int(value)


class RandomWalkEnvironment(BaseEnvironment):
    """States in a row, between a terminal that pays -1 on the left and one that pays +1.

    Action 0 jumps left and action 1 right, by 1 to `max_jump` states, each as likely as the next.
    Settings: `num_states` (500), `start_state` (the middle), `left_terminal_state` (0),
    `right_terminal_state` (just past the last state), `max_jump` (100) and `seed`.
    """

    def env_init(self, env_info: Info) -> None:
        given = {"num_states": 500, "left_terminal_state": 0} | env_info
        self.num_states = size = whole_number(given, "num_states", 1)
        self.left_terminal_state = left = whole_number(given, "left_terminal_state", 0)
        self.right_terminal_state = right = left + size + 1
        rest = {"start_state": (left + right) // 2, "right_terminal_state": right}
        defaults = {"num_states": size, "left_terminal_state": left, "max_jump": 100, "seed": None}
        settings = read_settings(env_info, defaults | rest)
        self.start_state = whole_number(settings, "start_state", left + 1)
        self.max_jump = whole_number(settings, "max_jump", 1)
        if settings["right_terminal_state"] != right:
            raise ValueError(f"with {size} states, right_terminal_state must be {right}")
        if self.start_state >= right:
            raise ValueError(f"start_state must lie between the terminals, {left} and {right}")
        self.rand_generator = np.random.RandomState(settings["seed"])
        self.draws: list[int] = []

    def env_start(self) -> int:
        self.state = self.start_state
        return self.state

    def env_step(self, action: Any) -> tuple[float, int, bool]:
        if not self.draws:  # The same numbers as one `choice` a step, drawn in bulk.
            self.draws = self.rand_generator.randint(self.max_jump, size=1024).tolist()[::-1]
        if action == 0:
            state = self.state - self.max_jump + self.draws.pop()
            if state <= self.left_terminal_state:
                self.state = self.left_terminal_state
                return -1.0, self.state, True
        elif action == 1:
            state = self.state + 1 + self.draws.pop()
            if state >= self.right_terminal_state:
                self.state = self.right_terminal_state
                return 1.0, self.state, True
        else:
            raise ValueError(f"the action must be 0 (left) or 1 (right), not {action!r}")
        self.state = state
        return 0.0, state, False
