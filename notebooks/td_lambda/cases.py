"""The cases that the notebook's checks put your code through.

A case is a generator. At each step it yields what it did, in words, and the values to compare.
`notebook.lambda_returns` is whatever your notebook calls `lambda_returns` at that moment.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from course_utils import Case, Problem, expect, load_reference, notebook
from course_utils import check as check
from course_utils.experiment import Result, Setting
from course_utils.rl_glue import Info

TD_LAMBDA, TRUE_ONLINE = "TDLambdaAgent", "TrueOnlineAgent"
AGENT_NAMES = ["TD(λ)", "true online TD(λ)"]
TERMINAL = 0

# Features, with a row for each state. Row 0 is the terminal's.
TINY = np.array([[0, 0], [1, 0], [0.5, 0.5], [0, 1]])
UNEVEN = np.array([[0, 0, 0], [1, 0.5, 0], [-0.5, 1, 2], [0, 0.25, -1], [1, 1, 1]])

# A record is (states, rewards), with one more state than rewards.
Record = tuple[Sequence[int], Sequence[float]]
WORKED_RECORD = ([1, 2, 3, TERMINAL], [1, 0, 5])
WANDERING = ([2, 1, 2, 2, 4, 3, 1, TERMINAL], [1, -2, 0.5, 0, 3, -1, 2])
UNFINISHED = ([3, 4, 3, 1], [-1, 2, 0.5])
NO_REWARDS = ([3, 2, 4, 1], [0, 0, 0])
ONE_MOVE = ([4, TERMINAL], [-2])

# An entry of a study is (agent's name, lambda, step size).
Entry = tuple[str, float, float]


def one_hot(num_states: int) -> np.ndarray:
    return np.eye(num_states + 1, num_states, k=-1)


def setting(features: np.ndarray, weights: Any, step_size: float, gamma: float, lam: float) -> Info:
    """An agent_info with these first weights."""
    rates = {"step_size": step_size, "discount_factor": gamma, "trace_decay": lam}
    return {"features": features, "weights": weights, **rates}


WORKED_SETTING = setting(TINY, [1, 2], 0.5, 0.8, 0.75)
OVERLAPPING = setting(UNEVEN, [2, -1, 0.5], 0.1, 0.9, 0.6)


# The warm-up and exercise 1


def estimate_values() -> list[Case]:
    return [try_estimates(TINY, [1, 2]), try_estimates(UNEVEN, [2, -1, 0.5])]


def returns_finished() -> list[Case]:
    return [
        try_returns([1, 0, 5], [1.5, 2, 0], 0.8, 0.75),
        try_returns([2, -1, 3, 0.5, -4], [1, -2, 0.5, 3, 0], 0.9, 0.3),
        try_returns([2.3, -1.1, 3.7], [1.9, -2.9, 0], 0.7, 0),
        try_returns([2.31, -1.17, 3.729], [1.9, -2.9, 0], 1, 1),
        try_returns([-3], [0], 0.9, 0.6),
        try_returns([2.3, -1.1, 3.7], [1.9, -2.9, 0], 1, 0.3),
        try_returns([2.3, -1.1, 3.7], [0, 0, 0], 0.9, 0.6),
        try_returns([0, 0, 0, 0], [1.9, -2.9, 4.3, 0], 0.9, 0.6),
    ]


def returns_cut_short() -> list[Case]:
    return [
        try_returns([1, 0], [1.5, 2], 0.8, 0.75),
        try_returns([2, -1, 3, 0.5], [1, -2, 0.5, 3], 0.9, 1),
        try_returns([-3], [4], 0.5, 0.6),
    ]


def try_estimates(features: np.ndarray, weights: Any) -> Case:
    result = notebook.estimate_values(features.copy(), np.array(weights, dtype=float))
    yield f"features {features.tolist()}, weights {weights}", {"the result": result}


def try_returns(rewards: list[float], next_values: list[float], gamma: float, lam: float) -> Case:
    arrays = np.array(rewards, dtype=float), np.array(next_values, dtype=float)
    about = f"rewards {rewards}, next values {next_values}, gamma {gamma}, lambda {lam}"
    yield about, {"the result": notebook.lambda_returns(*arrays, gamma, lam)}


# Exercises 2 and 3


def one_episode(class_name: str) -> list[Case]:
    return [
        try_records(class_name, WORKED_SETTING, WORKED_RECORD),
        try_records(class_name, OVERLAPPING, WANDERING),
        try_records(class_name, setting(one_hot(4), [1, -2, 0.5, 3], 0.3, 0.7, 1), WANDERING),
        try_records(class_name, OVERLAPPING | {"trace_decay": 0}, UNFINISHED),
        try_records(class_name, setting(one_hot(4), [0, 0, 0, 0], 0.37, 0.9, 0.6), UNFINISHED),
        try_records(class_name, OVERLAPPING | {"discount_factor": 1}, UNFINISHED),
        try_records(class_name, OVERLAPPING | {"step_size": 1}, UNFINISHED),
        try_records(class_name, OVERLAPPING, NO_REWARDS),
    ]


def several_episodes(class_name: str) -> list[Case]:
    return [
        try_records(class_name, WORKED_SETTING, WORKED_RECORD, WORKED_RECORD),
        try_records(class_name, OVERLAPPING, UNFINISHED, ONE_MOVE, UNFINISHED),
    ]


def try_records(class_name: str, agent_info: Info, *records: Record) -> Case:
    agent, features = new_learner(class_name, agent_info), agent_info["features"].tolist()
    rates = "step size {step_size}, gamma {discount_factor}, lambda {trace_decay}"
    yield "before the first move", {"weights": agent.weights}
    for episode, (states, rewards) in enumerate(records, 1):
        for t, weights in enumerate(replay(agent, states, rewards)):
            left, arrived = states[t : t + 2]
            about = (
                f"episode {episode}, move {t + 1}, from state {left} to {arrived or 'a terminal'}, "
                f"reward {rewards[t]}\n  (x = {features[left]}, next_x = {features[arrived]}, "
                f"{rates.format(**agent_info)})"
            )
            yield about, {"weights": weights}


def new_learner(class_name: str, agent_info: Info) -> Any:
    agent = getattr(notebook, class_name)()
    agent.agent_init(agent_info)
    return agent


def replay(agent: Any, states: Sequence[int], rewards: Sequence[float]) -> Iterator[np.ndarray]:
    """Lead the agent through a record, and yield its weights after each move."""
    agent.agent_start(states[0])
    for state, reward in zip(states[1:], rewards, strict=True):
        if state == TERMINAL:
            agent.agent_end(reward)
        else:
            agent.agent_step(reward, state)
        yield np.copy(agent.weights)


# Both agents at work


def both_agents() -> list[Case]:
    return [
        try_learning(1, "short", "TENTS", 3, 0.1, 1, 0.8),
        try_learning(2, "long", "GROUPS", 8, 0.2, 0.9, 0.6),
    ]


def try_learning(
    seed: int, walk: str, features: str, episodes: int, step_size: float, gamma: float, lam: float
) -> Case:
    agent_info = setting(getattr(notebook, features), 0, step_size, gamma, lam)
    for class_name in (TD_LAMBDA, TRUE_ONLINE):
        agent_class = getattr(notebook, class_name)
        result = notebook.learning_curve(seed, agent_class, walk, episodes, **agent_info)
        yield f"{class_name}, {episodes} episodes of the {walk} walk, lambda {lam}", result


# The grader calls these with seeds of its own.


def random_estimates(seed: int, rows: int, columns: int) -> Case:
    rng = np.random.RandomState(seed)
    return try_estimates(rng.randn(rows, columns), rng.randn(columns))


def random_returns(seed: int, length: int, finished: bool, lam: float | None = None) -> Case:
    rng = np.random.RandomState(seed)
    rewards, next_values = rng.randn(2, length).tolist()
    if finished:
        next_values[-1] = 0.0
    gamma, drawn = rng.uniform(0.6, 0.95, size=2)
    return try_returns(rewards, next_values, gamma, drawn if lam is None else lam)


def random_records(
    class_name: str, seed: int, features: Any, endings: Sequence[bool], **fixed: float
) -> Case:
    """`features` is a matrix, or a number of random ones. An ending says if a record finishes."""
    rng = np.random.RandomState(seed)
    if np.isscalar(features):
        features = np.pad(rng.uniform(-1, 1, (6, features)), [(1, 0), (0, 0)])
    rates = rng.uniform([0.05, 0.6, 0.4], [0.3, 0.95, 0.95])
    agent_info = setting(features, rng.randn(features.shape[1]), *rates) | fixed
    records = []
    for finished in endings:
        states = rng.randint(1, len(features), size=8).tolist()
        records.append((states + [TERMINAL] * finished, rng.randn(7 + finished).tolist()))
    return try_records(class_name, agent_info, *records)


# The experiments, which carry no points


def compare_first_run(run: Setting, result: Result) -> None:
    """Stop the experiment if this run differs from ours. One that we have not made may go on."""
    entry = run["name"], run["lam"], run["step_size"]
    if entry in (ours := _stored(run["walk"])):
        about = "The first run of {} with λ = {} and step size {}".format(*entry)
        expect(about, "errors", result["errors"], ours[entry][0])


def stored_study(walk: str, study: Sequence[Entry]) -> dict[Entry, np.ndarray]:
    """Our results, in the form that the notebook's `run_study` gives yours."""
    ours = _stored(walk)
    for name, lam, step_size in study:
        if (name, lam, step_size) not in ours:
            raise Problem(
                f"We have no stored result for {name} with λ = {lam} and step size {step_size} "
                "under these PLANS. Set `USE_MY_AGENTS = True` in section 5, and run that cell."
            )
    return {entry: ours[entry] for entry in study}


def _stored(walk: str) -> dict[Entry, np.ndarray]:
    """Our learning curves by entry, or none if the notebook's plan for this walk is not ours."""
    plan, (our_plan, curves) = notebook.PLANS[walk], _load_study(walk)
    yours = [plan["num_episodes"], plan.get("every", 1), *np.ravel(plan["features"])]
    return curves if np.array_equal(yours, our_plan) else {}


@cache
def _load_study(walk: str) -> tuple[np.ndarray, dict[Entry, np.ndarray]]:
    rows, curves = load_reference(f"entries_{walk}"), load_reference(f"study_{walk}")
    entries = [(AGENT_NAMES[int(agent)], lam, step_size) for agent, lam, step_size in rows.tolist()]
    return load_reference(f"plan_{walk}"), dict(zip(entries, curves, strict=True))
