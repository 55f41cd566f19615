"""The worlds that the agents learn in."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from course_utils.rl_glue import BaseEnvironment, Info


def read_settings(env_info: Info, defaults: Info) -> Info:
    """Lay `env_info` over the defaults. A misspelt setting is an error, never ignored."""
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


def finite_number(settings: Info, name: str) -> float:
    """The setting `name`, which must be a number, and neither inf nor nan."""
    value = settings[name]
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    return float(value)


class RandomWalkEnvironment(BaseEnvironment):
    """States in a row, between a terminal on the left and one on the right.

    Action 0 jumps left and action 1 right, by 1 to `max_jump` states, each as likely as the next.
    Settings: `num_states` (500), `start_state` (the middle), `left_terminal_state` (0),
    `right_terminal_state` (just past the last state), `max_jump` (100), `left_reward` (-1),
    `right_reward` (1) and `seed`. Only the terminals pay.
    """

    def env_init(self, env_info: Info) -> None:
        given = {"num_states": 500, "left_terminal_state": 0} | env_info
        self.num_states = size = whole_number(given, "num_states", 1)
        self.left_terminal_state = left = whole_number(given, "left_terminal_state", 0)
        self.right_terminal_state = right = left + size + 1
        rest = {"start_state": (left + right) // 2, "right_terminal_state": right}
        defaults = {"num_states": size, "left_terminal_state": left, "max_jump": 100, "seed": None}
        rewards = {"left_reward": -1, "right_reward": 1}
        settings = read_settings(env_info, defaults | rest | rewards)
        self.left_reward = finite_number(settings, "left_reward")
        self.right_reward = finite_number(settings, "right_reward")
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
                return self.left_reward, self.state, True
        elif action == 1:
            state = self.state + 1 + self.draws.pop()
            if state >= self.right_terminal_state:
                self.state = self.right_terminal_state
                return self.right_reward, self.state, True
        else:
            raise ValueError(f"the action must be 0 (left) or 1 (right), not {action!r}")
        self.state = state
        return 0.0, state, False


class CliffEnvironment(BaseEnvironment):
    """A grid whose bottom row holds the start on the left, the goal on the right, a cliff between.

    States count from 0 at the top left, row by row. Actions 0 to 3 move up, down, left and right;
    a move into the edge leaves the agent where it is, and costs as much as any other.
    Settings: `width` (10), `height` (4), `step_reward` (-1), `goal_reward` (0), `cliff_reward`
    (-100) and `cliff_ends_episode` (True; False sends the agent back to the start). Nothing here is
    random, so a `seed` changes nothing. Sutton and Barto's Example 6.6 is
    `{"width": 12, "goal_reward": -1, "cliff_ends_episode": False}`.
    """

    MOVES = {0: (-1, 0), 1: (1, 0), 2: (0, -1), 3: (0, 1)}  # action: (rows down, columns right)

    def env_init(self, env_info: Info) -> None:
        rewards = {"step_reward": -1, "goal_reward": 0, "cliff_reward": -100}
        defaults = {"width": 10, "height": 4, **rewards, "cliff_ends_episode": True, "seed": None}
        settings = read_settings(env_info, defaults)
        self.width = whole_number(settings, "width", 3)  # a start, a cliff and a goal
        self.height = whole_number(settings, "height", 2)  # and a way round
        self.step_reward, self.goal_reward, self.cliff_reward = (
            finite_number(settings, name) for name in rewards
        )
        ends = settings["cliff_ends_episode"]
        if not isinstance(ends, bool | np.bool_):
            raise ValueError(f"cliff_ends_episode must be True or False, not {ends!r}")
        self.cliff_ends_episode = bool(ends)
        self.num_states = self.width * self.height
        self.start_state = self.num_states - self.width
        self.goal_state = self.num_states - 1

    def env_start(self) -> int:
        self.state = self.start_state
        return self.state

    def env_step(self, action: Any) -> tuple[float, int, bool]:
        try:
            down, right = self.MOVES[action]
        except (KeyError, TypeError):
            raise ValueError(
                f"the action must be 0 (up), 1 (down), 2 (left) or 3 (right), not {action!r}"
            ) from None
        state, width = self.state, self.width
        if 0 <= state % width + right < width and 0 <= state + down * width < self.num_states:
            self.state = state = state + down * width + right
        if state <= self.start_state:
            return self.step_reward, state, False
        if state == self.goal_state:
            return self.goal_reward, state, True
        if self.cliff_ends_episode:
            return self.cliff_reward, state, True
        return self.cliff_reward, self.env_start(), False


class CasinoEnvironment(BaseEnvironment):
    """A door, and behind it games that pay at random: Sutton and Barto's Example 6.7.

    Episodes start at the door, state 0. There action 0 goes left into the casino, state 1, and
    action 1 goes right, which ends the episode. Neither pays anything. In the casino each action
    plays a game, which pays a normal draw and ends the episode. State 2 is the terminal.
    Settings: `num_games` (10), `mean_reward` (-0.1), `deviation` (1) and `seed`.
    """

    DOOR, CASINO, TERMINAL = range(3)

    def env_init(self, env_info: Info) -> None:
        defaults = {"num_games": 10, "mean_reward": -0.1, "deviation": 1, "seed": None}
        settings = read_settings(env_info, defaults)
        self.num_games = whole_number(settings, "num_games", 1)
        self.mean_reward = finite_number(settings, "mean_reward")
        self.deviation = finite_number(settings, "deviation")
        if self.deviation < 0:
            raise ValueError(f"deviation must be 0 or more, not {self.deviation}")
        self.rand_generator = np.random.RandomState(settings["seed"])

    def env_start(self) -> int:
        self.state = self.DOOR
        return self.state

    def env_step(self, action: Any) -> tuple[float, int, bool]:
        if self.state == self.DOOR:
            if action not in (0, 1):
                raise ValueError(f"the action must be 0 (left) or 1 (right), not {action!r}")
            self.state = self.CASINO if action == 0 else self.TERMINAL
            return 0.0, self.state, self.state == self.TERMINAL
        if action not in range(self.num_games):
            raise ValueError(
                f"the action must be a game, 0 to {self.num_games - 1}, not {action!r}"
            )
        self.state = self.TERMINAL
        return self.rand_generator.normal(self.mean_reward, self.deviation), self.state, True
