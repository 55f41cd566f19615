"""The cases that the notebook's checks put your code through.

A case is a generator. At each step it yields what it did, in words, and the values to compare.
`notebook.mark_visit` is whatever your notebook calls `mark_visit` at that moment.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from course_utils import Case, notebook
from course_utils import check as check

SARSA, WATKINS, N_STEP = "SarsaLambdaAgent", "WatkinsAgent", "NStepSarsaAgent"
GREEDY = "the greedy action"
WORKED_Q = [[1, 2], [5, 3], [-5, 10]]
UNEVEN_Q = [[1.3, 2.9], [5.3, 3.7], [-4.1, 9.7]]
ZERO_Q = [[0, 0], [0, 0], [0, 0]]
WORKED_SETTINGS = {"step_size": 0.1, "discount_factor": 0.8}

# An episode lists (state, action, the reward that follows). If its last reward is None, it is
# stopped there, as by a step limit.
Visit = tuple[int, int | str, float | None]
Episode = Sequence[Visit]

WORKED_EPISODE = [(0, GREEDY, 1), (1, GREEDY, -1), (2, 0, 5)]
WORKED_STEPS = [(0, GREEDY, 1), (1, GREEDY, -1), (2, 0, None)]
REPEATS = [(0, 0, 2), (1, 1, -1), (0, 0, 3), (1, 0, 1), (2, GREEDY, -2), (0, 1, 4), (2, 1, None)]
BUMP = [(0, GREEDY, 1), (1, GREEDY, -40), (1, GREEDY, 2), (2, GREEDY, None)]
ALL_GREEDY = [(2, GREEDY, 3), (0, GREEDY, -2), (1, GREEDY, 1), (2, GREEDY, None)]
NO_REWARDS = [(2, GREEDY, 0), (0, GREEDY, 0), (1, GREEDY, 0), (2, GREEDY, None)]
GREEDY_LOOP = [(0, GREEDY, 2), (2, GREEDY, 9), (0, GREEDY, -1)]


# Exercise 1


def mark_visit() -> list[Case]:
    return [
        try_marks([[0, 0.16], [0.4, 0], [0, 0]], "accumulating", [(2, 0), (0, 1), (1, 1)]),
        try_marks([[0, 0.16], [0.4, 0], [0, 0]], "replacing", [(2, 0), (0, 1), (1, 1)]),
        try_marks([[1.5, 0.2, 0, 2.5]], "accumulating", [(0, 3)]),
        try_marks([[1.5, 0.2, 0, 2.5]], "replacing", [(0, 3)]),
    ]


def decay_traces() -> list[Case]:
    return [
        try_decay([[0, 1.16], [0.4, 0], [0, 1]], 0.8, 0.5),
        try_decay([[1.5, 0.002, 0, 2.5]], 0.9, 1),
        try_decay([[1.5, 0.002, 0, 2.5]], 1, 0),
    ]


def try_marks(traces: list[list[float]], kind: str, pairs: Iterable[tuple[int, int]]) -> Case:
    for state, action in pairs:
        result = notebook.mark_visit(np.array(traces, dtype=float), state, action, kind)
        yield f"mark_visit({traces}, {state}, {action}, {kind!r})", {"the result": result}


def try_decay(traces: list[list[float]], gamma: float, lam: float) -> Case:
    result = notebook.decay_traces(np.array(traces, dtype=float), gamma, lam)
    yield f"decay_traces({traces}, {gamma}, {lam})", {"the result": result}


# Exercises 2 to 4


def sarsa_steps() -> list[Case]:
    return [
        try_episodes(SARSA, WORKED_STEPS, trace_decay=0.5),
        try_episodes(SARSA, REPEATS, trace_decay=0.9, trace_kind="accumulating"),
        try_episodes(SARSA, REPEATS, trace_decay=0.9, trace_kind="replacing"),
        try_episodes(SARSA, BUMP, trace_decay=0, step_size=0.5, discount_factor=1),
        *one_thing_off(SARSA, trace_decay=0.6),
    ]


def sarsa_episodes() -> list[Case]:
    return [
        try_episodes(SARSA, WORKED_EPISODE, [(1, 1, 7)], trace_decay=0.5),
        try_episodes(SARSA, WORKED_STEPS, [(2, 1, 2), (0, 0, None)], trace_decay=0.5),
        try_episodes(SARSA, REPEATS[:3], trace_decay=1, trace_kind="accumulating"),
        try_episodes(SARSA, REPEATS[:3], trace_decay=1, trace_kind="replacing"),
    ]


def watkins_updates() -> list[Case]:
    return [
        try_episodes(WATKINS, WORKED_STEPS, trace_decay=0.5),
        try_episodes(WATKINS, GREEDY_LOOP, [(1, 1, 7)], trace_decay=0.9),
        try_episodes(WATKINS, [(0, GREEDY, 1), (1, GREEDY, None)], [(2, 1, 4)], trace_decay=1),
        try_episodes(WATKINS, [(1, GREEDY, -2), (2, GREEDY, 7)], trace_decay=0.7),
        try_episodes(WATKINS, BUMP, trace_decay=0, step_size=0.5, discount_factor=1),
        *one_thing_off(WATKINS, trace_decay=0.6),
    ]


def watkins_cuts() -> list[Case]:
    return [
        try_episodes(WATKINS, WORKED_EPISODE, trace_decay=0.5),
        try_choice((2, GREEDY, -1), 1),  # not greedy
        try_choice((2, GREEDY, -1), 0),  # drawn by exploring, but greedy
        try_choice((2, GREEDY, -1), 1, q=[[1, 2, 0], [5, 5, 5], [-5, 10, 0]]),  # a tie
        try_choice((1, GREEDY, -40), GREEDY),  # greedy until the update
        try_choice((1, GREEDY, -40), 1),  # not greedy until the update
        try_episodes(WATKINS, REPEATS, trace_decay=0.9),  # more steps follow the cuts
    ]


def n_step_steps() -> list[Case]:
    return [
        try_episodes(N_STEP, WORKED_STEPS, n=2),
        try_episodes(N_STEP, REPEATS, n=3, step_size=0.5, discount_factor=0.9),
        try_episodes(N_STEP, BUMP, n=1, step_size=0.5, discount_factor=1),
        *one_thing_off(N_STEP, n=2),
    ]


def n_step_episodes() -> list[Case]:
    return [
        try_episodes(N_STEP, WORKED_EPISODE, n=2),
        try_episodes(N_STEP, [(1, 1, 2), (2, 1, -3)], [(0, 0, 6)], n=4),  # shorter than n
        try_episodes(N_STEP, REPEATS[:3], n=3, step_size=0.5),  # one pair is pending twice
        try_episodes(N_STEP, WORKED_STEPS, [(2, 1, 2), (0, 0, 3), (1, 1, None)], n=2),
        try_episodes(N_STEP, [(2, 1, 2), (0, 0, 3)], n=1),
    ]


def one_thing_off(class_name: str, **settings: Any) -> list[Case]:
    """Each case switches some slips off, so that a hint can name the one that is left."""
    settings |= {"q": UNEVEN_Q, "step_size": 0.37}
    return [
        try_episodes(class_name, ALL_GREEDY, **settings | {"discount_factor": 1}),
        try_episodes(class_name, ALL_GREEDY, **settings | {"step_size": 1}),
        try_episodes(class_name, ALL_GREEDY, **settings | {"q": ZERO_Q}),
        try_episodes(class_name, NO_REWARDS, **settings),
    ]


class ScriptedPolicy:
    """Takes the action listed for the state. Any but GREEDY counts as drawn by exploring."""

    def __init__(self) -> None:
        self.actions: dict[int, int | str] = {}
        self.asked: list[int] = []

    def __call__(self, q: np.ndarray, state: int, *_: object) -> tuple[int | str, bool]:
        self.asked.append(state)
        action = self.actions.get(state, GREEDY)
        return (int(np.argmax(q[state])), False) if action == GREEDY else (action, True)

    def report(self) -> dict[str, int]:
        """What it has been asked since the last report."""
        asked, self.asked = self.asked, []
        values = {"the number of calls to choose_action": len(asked)}
        if asked:
            values["the state that the policy was asked about"] = asked[-1]
        return values


def try_episodes(class_name: str, *episodes: Episode, q: Any = WORKED_Q, **settings: Any) -> Case:
    """Put a new agent through the episodes, and yield what it did at each call."""
    settings = WORKED_SETTINGS | settings
    agent = getattr(notebook, class_name)()
    agent.agent_init({"num_states": len(q), "num_actions": len(q[0]), "epsilon": 0.1, **settings})
    agent.q[:] = q
    agent.policy = policy = ScriptedPolicy()
    listed = ", ".join(f"{name} {value}" for name, value in settings.items())
    if q is not WORKED_Q:
        listed += f", starting from q = {np.asarray(q).tolist()}"
    for number, episode in enumerate(episodes, 1):
        move, reward = "", None
        for step, (state, action, next_reward) in enumerate(episode):
            policy.actions[state] = action
            if step == 0:
                about = f"episode {number} starts in state {state}"
                taken = agent.agent_start(state)
            else:
                about = f"episode {number}, step {step}: {move}, to state {state}"
                taken = agent.agent_step(reward, state)
            choice = f"takes {GREEDY}" if action == GREEDY else f"explores and draws {action}"
            yield (
                f"{about}, where the policy {choice}\n  ({listed})",
                policy.report() | {"the returned action": taken, "q": agent.q},
            )
            move, reward = (
                f"from state {state} by action {taken}, reward {next_reward}",
                next_reward,
            )
        if reward is not None:
            agent.agent_end(reward)
            yield (
                f"episode {number} ends: {move}, to a terminal\n  ({listed})",
                policy.report() | {"q": agent.q},
            )


def try_choice(before: Visit, action: int | str, q: Any = WORKED_Q) -> Case:
    """One greedy move and the move `before` lead to state 1, where the policy picks `action`."""
    episode = [(0, GREEDY, 1), before, (1, action, 4), (2, GREEDY, None)]
    return try_episodes(WATKINS, episode, q=q, trace_decay=0.5)


# The agents at work


def cliff_runs() -> list[Case]:
    return [
        try_run(SARSA, 1, trace_decay=0.8),
        try_run(SARSA, 2, {"width": 3}, trace_decay=0.5, trace_kind="replacing"),
        try_run(WATKINS, 1, trace_decay=0.8),
        try_run(N_STEP, 1, n=4),
    ]


def try_run(class_name: str, seed: int, env_info: Any = None, **settings: Any) -> Case:
    settings = {"step_size": 0.3, "epsilon": 0.2, "discount_factor": 0.9, **settings}
    glue = notebook.new_run(getattr(notebook, class_name), env_info, seed=seed, **settings)
    glue.agent.q[:] = np.random.RandomState(seed).uniform(-5, 0, glue.agent.q.shape)
    returns = notebook.train(glue, num_episodes=15, max_steps=15)
    about = f"{class_name}, 15 short episodes on {env_info or 'the cliff'}\n  {settings}"
    yield about, {"q": glue.agent.q, "the returns": returns}


# The grader calls these with seeds of its own.


def random_traces(seed: int, *shape: int) -> list[list[float]]:
    return np.random.RandomState(seed).exponential(size=shape).tolist()


def random_q(seed: int, *shape: int) -> np.ndarray:
    return np.random.RandomState(seed).randn(*shape)


def random_steps(class_name: str, seed: int, shape: tuple[int, int], **settings: Any) -> Case:
    """Eight steps among a few states, half of them greedy, with no end."""
    rng, (num_states, num_actions) = np.random.RandomState(seed), shape
    q = rng.randn(*shape)
    actions = [GREEDY if rng.rand() < 0.5 else rng.randint(num_actions) for _ in range(9)]
    rewards = [*5 * rng.randn(8), None]
    states = rng.choice([0, num_states - 1, num_states - 1, num_states // 2], 9).tolist()
    rates = {"step_size": rng.uniform(0.2, 0.6), "discount_factor": rng.uniform(0.6, 0.95)}
    episode = list(zip(states, actions, rewards, strict=True))
    return try_episodes(class_name, episode, q=q, **rates, **settings)


def random_choice(seed: int, before: Visit, action: int | str, row: Sequence[float]) -> Case:
    """As `try_choice`. The values of state 1 differ from one another as those of `row` do."""
    rng = np.random.RandomState(seed)
    q = rng.randn(3, len(row))
    q[1] = rng.randn() + np.array(row)
    return try_choice(before, action, q)


def random_n_steps(seed: int, n: int, states: Sequence[int], **settings: Any) -> Case:
    rng = np.random.RandomState(seed)
    rewards = [*3 * rng.randn(len(states) - 1), None]
    episode = [(s, rng.randint(2), r) for s, r in zip(states, rewards, strict=True)]
    return try_episodes(N_STEP, episode, q=rng.randn(max(states) + 1, 2), n=n, **settings)


def all_at_once(*cases: Case) -> Case:
    """The same numbers in one vector, which is quicker to compare."""
    numbers = []
    for case in cases:
        for _, values in case:
            numbers += [np.array(value).ravel() for value in values.values()]
    yield "all the cases", {"the values": np.concatenate(numbers)}
