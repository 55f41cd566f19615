"""The cases that the notebook's checks put your code through.

A case is a generator. At each step it yields what it did, in words, and the values to compare.
`notebook.active_tiles` is whatever your notebook calls `active_tiles` at that moment.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from course_utils import Case, Problem, expect_shape, notebook
from course_utils import check as check
from course_utils.experiment import Result, Setting

# Exercise 1


def play_episode() -> list[Case]:
    return [
        try_play(3, terminated=True, truncated=False),
        try_play(4, terminated=False, truncated=True),
        try_play(2, terminated=True, truncated=True),
        try_play(1, terminated=True, truncated=False),
        try_play(1, terminated=False, truncated=True),
    ]


def try_play(length: int, terminated: bool, truncated: bool, seed: int = 7) -> Case:
    world, agent = _ScriptedWorld(length, terminated, truncated, seed), _Listener()
    result = notebook.play_episode(world, agent, seed)
    about = f"an episode whose step {length} gives terminated {terminated}, truncated {truncated}"
    yield (
        about,
        {
            "the number of calls to world.step": len(world.actions),
            "the number of calls to agent_end": agent.calls.count("end"),
            "the number of calls to agent_step": agent.calls.count("step"),
            "the number of calls to agent_start": agent.calls.count("start"),
            "the list of seeds that world.reset got": world.seeds,
            "the list of actions that the world got": world.actions,
            "the list of states that the agent got": agent.states,
            "the list of rewards that the agent got": agent.rewards,
            "the result": result,
        },
    )


class _ScriptedWorld:
    """Has Gymnasium's two methods, and ends an episode on a step fixed in advance."""

    def __init__(self, length: int, terminated: bool, truncated: bool, seed: int) -> None:
        self.length, self.ending = length, (terminated, truncated)
        self.rng = np.random.RandomState(seed)
        self.seeds: list[int] = []
        self.actions: list[int] = []

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, ...]:
        self.seeds += [] if seed is None else [seed]
        return self.rng.randn(2).round(3), {}

    def step(self, action: int) -> tuple[Any, ...]:
        self.actions.append(action)
        overrun = len(self.actions) - self.length
        if overrun > 1:
            raise Problem("Your loop goes on calling world.step after the episode has ended.")
        flags = (False, False) if overrun < 0 else (True, True) if overrun else self.ending
        return self.rng.randn(2).round(3), round(self.rng.randn(), 3), *flags, {}


class _Listener:
    """An agent that notes what it is told, and takes the actions 1, 2, 0, 1, ... in turn."""

    def __init__(self) -> None:
        self.calls: list[str] = []
        self.states: list[Any] = []
        self.rewards: list[float] = []

    def agent_start(self, state: Any) -> int:
        if isinstance(state, tuple):
            raise Problem("world.reset returns two things, and the agent needs only the state.")
        return self._act("start", state)

    def agent_step(self, reward: float, state: Any) -> int:
        if np.ndim(reward):
            raise Problem("agent_step takes the reward first, and then the state.")
        self.rewards.append(reward)
        return self._act("step", state)

    def agent_end(self, reward: float) -> None:
        self.rewards.append(reward)
        self.calls.append("end")

    def _act(self, call: str, state: Any) -> int:
        self.states.append(state)
        self.calls.append(call)
        if len(self.calls) > 100:
            raise Problem("Your loop goes on calling the agent, with no end in sight.")
        return len(self.calls) % 3


# Exercise 2

WORKED_SHIFTS = [[0, 0], [0.25, 0.75], [0.5, 0.5], [0.75, 0.25]]


def tiling_shifts() -> list[Case]:
    return [try_shifts(*size) for size in [(4, 2), (8, 2), (5, 1), (1, 3), (11, 4)]]


def try_shifts(num_tilings: int, num_dimensions: int) -> Case:
    result = notebook.tiling_shifts(num_tilings, num_dimensions)
    yield f"tiling_shifts({num_tilings}, {num_dimensions})", {"the result": result}


def active_tiles() -> list[Case]:
    return [
        try_points([[0.3, 0.7], [0.4, 0.7], [0.95, 0.05]], WORKED_SHIFTS, 2),
        try_points([[0, 0], [1, 1], [1, 0], [0.5, 0.5]], WORKED_SHIFTS, 8),  # on edges
        try_points([[0.52], [0.05], [0.93]], [[0], [0.3], [0.6]], 5),
        try_points([[0.78, 0.33]], [[0, 0]], 10),
        try_points([[0.9, 0.2, 0.55], [0.1, 0.8, 0.4]], [[0, 0, 0], [0.5, 0.2, 0.7]], 3),
    ]


def try_points(points: Any, shifts: Any, num_tiles: int) -> Case:
    for point in points:
        arguments = np.array(point, dtype=float), np.array(shifts, dtype=float)
        result = notebook.active_tiles(*arguments, num_tiles)
        if not (np.array_equal(arguments[0], point) and np.array_equal(arguments[1], shifts)):
            raise Problem("active_tiles has changed point or shifts. Work on a new array.")
        yield f"point {point}, shifts {shifts}, num_tiles {num_tiles}", {"the result": result}


# Exercises 3 and 4

# An episode lists its visits: (the active tiles, the action chosen there, the reward that follows).
# If its last reward is None, it is truncated there. If not, that reward ends the episode.
Episode = Sequence[tuple[Sequence[int], int, float | None]]
WORKED_WEIGHTS = [[1, 0, 2, 4], [0, 2, 1, 3]]
WORKED_EPISODE = [([0, 2], 0, 1), ([0, 3], 0, -1), ([1, 3], 1, 9)]
THREE_TILINGS = [[1, -2, 0.5, 3, -1, 2], [-3, 1, 2, 0.5, 4, -1], [2, 2.5, -1, 1, 0, -4]]
WANDERING = [
    ([0, 2, 4], 2, 1),
    ([0, 3, 4], 1, -2),
    ([0, 3, 4], 1, 0.5),
    ([1, 3, 5], 0, 3),
    ([0, 2, 5], 2, -1),
    ([0, 3, 5], 2, 2),
]


def one_episode(agent_name: str) -> list[Case]:
    three = {"weights": THREE_TILINGS, "step_size": 0.6}
    one_tiling = [([1], 0, 2), ([1], 0, -1), ([3], 1, 4), ([1], 0, 1)]
    varieties = [
        (WORKED_EPISODE, {}),
        (WANDERING, three | {"discount_factor": 0.9, "trace_decay": 0.7}),
        (WANDERING, three | {"discount_factor": 1, "trace_decay": 1}),
        (WANDERING[:3], three | {"discount_factor": 0.7, "trace_decay": 0}),
        (one_tiling, {"step_size": 0.3, "discount_factor": 1, "trace_decay": 0.6}),
    ]
    cases = [try_episodes(agent_name, episode, **settings) for episode, settings in varieties]
    if agent_name == "TileSarsaAgent":
        for episode, settings in varieties[:3]:
            cases.append(try_episodes(agent_name, episode, trace_kind="accumulating", **settings))
    return cases


def several_episodes(agent_name: str) -> list[Case]:
    truncated = [*WANDERING[:2], ([1, 2, 5], 0, None)]
    return [
        try_episodes(agent_name, WORKED_EPISODE, WORKED_EPISODE[:2]),
        try_episodes(agent_name, truncated, WANDERING[3:], weights=THREE_TILINGS, trace_decay=0.9),
    ]


def try_episodes(
    agent_name: str, *episodes: Episode, weights: Any = WORKED_WEIGHTS, **settings: Any
) -> Case:
    """Call the agent's two methods as TileAgent would, and yield its weights after each call."""
    settings = {"step_size": 0.5, "discount_factor": 0.8, "trace_decay": 0.5} | settings
    coder = SimpleNamespace(num_tilings=len(episodes[0][0][0]), num_features=len(weights[0]))
    agent = getattr(notebook, agent_name)()
    agent.agent_init({"coder": coder, "num_actions": len(weights), **settings})
    agent.weights[:] = weights
    if agent_name == "TileSarsaAgent":
        settings["trace_kind"] = agent.trace_kind
    listed = ", ".join(f"{name} {value}" for name, value in settings.items())
    for number, episode in enumerate(episodes, 1):
        agent.start_episode()
        yield f"episode {number} starts\n  ({listed})", {"weights": agent.weights}
        arrivals = [*episode[1:], ([], 0, None)]
        for move, (visit, arrival) in enumerate(zip(episode, arrivals, strict=True), 1):
            (tiles, action, reward), (next_tiles, next_action, _) = visit, arrival
            if reward is None:
                break
            agent.learn(np.array(tiles), action, reward, np.array(next_tiles, int), next_action)
            to = f"tiles {next_tiles} and action {next_action}" if next_tiles else "a terminal"
            about = f"from tiles {tiles} by action {action}, reward {reward}, to {to}"
            yield (
                f"episode {number}, move {move}: {about}\n  ({listed})",
                {"weights": agent.weights},
            )


# All of it at work


def in_gymnasium(seed: int = 1) -> list[Case]:
    car = "MountainCar-v0", (-1.2, -0.07), (0.6, 0.07)
    pole = "CartPole-v1", (-2.4, -3, -0.21, -3.5), (2.4, 3, 0.21, 3.5)
    return [
        try_world("TileSarsaAgent", *car, num_tiles=8, seed=seed),
        try_world("TrueOnlineSarsaAgent", *pole, num_tiles=2, seed=seed),
    ]


def try_world(agent_name: str, name: str, low: Any, high: Any, num_tiles: int, seed: int) -> Case:
    """The first weights are random. Zeros lead to ties, which a rounding error can tip."""
    import gymnasium  # It is slow to load, and the other checks do not need it.

    world = gymnasium.make(name, max_episode_steps=20, disable_env_checker=True)
    coder = notebook.TileCoder(low, high, 4, num_tiles)
    expect_shape("the result of tiling_shifts", coder.shifts, (4, len(low)))
    rates = {"step_size": 0.4, "discount_factor": 0.9, "trace_decay": 0.8}
    agent = getattr(notebook, agent_name)()
    agent.agent_init({"coder": coder, "num_actions": world.action_space.n, "seed": seed, **rates})
    agent.weights[:] = np.random.RandomState(seed).randn(*agent.weights.shape)
    lengths = [len(notebook.play_episode(world, agent, seed + k)) for k in range(3)]
    seen = {"weights": agent.weights, "the number of states in each episode": lengths}
    yield f"{agent_name}, 3 short episodes of {name}, from random weights", seen


def stop_if_lost(setting: Setting, result: Result) -> None:
    """End an experiment whose agent does not learn. It would take many minutes to finish."""
    if not result["blown_up"] and min(result["steps"][-40:]) == notebook.MAX_STEPS:
        raise Problem(
            f"Your {setting['agent_class'].__name__} is not learning to reach the flag. Make the "
            "checks above pass, then run this cell again."
        )


# The grader calls these with seeds of its own.


def random_plays(seed: int) -> list[Case]:
    return [try_play(6, True, False, seed), try_play(5, False, True, seed), try_play(3, True, True)]


def random_points(seed: int) -> Case:
    rng = np.random.RandomState(seed)
    for num_tilings, num_dimensions, num_tiles in [(8, 2, 8), (3, 1, 13), (5, 4, 3), (2, 3, 1)]:
        points = [*rng.rand(2, num_dimensions).tolist(), [1] * num_dimensions]
        yield from try_points(points, rng.rand(num_tilings, num_dimensions).tolist(), num_tiles)


def random_episodes(
    agent_name: str, seed: int, num_tilings: int, endings: Sequence[bool], **settings: Any
) -> Case:
    """An ending says whether an episode terminates. Each tiling has two tiles."""
    rng = np.random.RandomState(seed)
    episodes = []
    for terminates in endings:
        length = 9 // len(endings)
        tiles = 2 * np.arange(num_tilings) + rng.randint(2, size=(length, num_tilings))
        rewards = [*rng.randn(length - 1), rng.randn() if terminates else None]
        actions = rng.randint(2, size=length).tolist()
        episodes.append(list(zip(tiles.tolist(), actions, rewards, strict=True)))
    names = ["step_size", "discount_factor", "trace_decay"]
    rates = dict(zip(names, rng.uniform(0.4, 0.95, 3), strict=True)) | settings
    return try_episodes(agent_name, *episodes, weights=rng.randn(2, 2 * num_tilings), **rates)
