"""The cases that the notebook's checks put your code through.

A case is a generator. At each step it yields what it did, in words, and the values to compare.
`notebook.SarsaAgent` is whatever your notebook calls `SarsaAgent` at that moment.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from course_utils import Case, Problem, RLGlue, notebook
from course_utils import check as check
from course_utils.environments import CliffEnvironment, RandomWalkEnvironment
from course_utils.experiment import Result, Setting

# An episode lists its visits: (the state, the action chosen there, the reward that follows).
# If its last reward is None, the case stops there. If not, that reward ends the episode.
Episode = Sequence[tuple[int, Any, float | None]]
GREEDY = "the greedy action"
LEFT, RIGHT = 0, 1
HEADS, TAILS = True, False

WORKED_VALUES = [0, 0.1, 0.3, 0.5, 0.6, 0.8, 0]
WORKED_Q = [[1, 2, 0, -1], [5, 0, -3, 2], [-4, -2, -6, -3]]
WORKED_Q2 = [[0, 4, 1, -2], [1, -2, 0, 3], [-1, -7, -5, -2]]

# After the worked example come uneven numbers, so that two slips seldom give the same result.
# A case with gamma 1, step size 1, no rewards or no values hides one slip, and so shows another.
UNEVEN_VALUES = [0, 1.3, -2.9, 0.7, 4.1, -1.7, 0]
UNEVEN_TABLES = (
    [[1.3, 2.9, 0.7], [5.3, -1.9, 2.3], [-4.1, -1.7, -6.7]],
    [[0.3, 1.1, 3.7], [1.7, 3.1, -0.9], [-1.3, -7.1, -2.3]],
)
UNEVEN_RATES = {"step_size": 0.37, "gamma": 0.83}


# Exercise 1


def td_zero_steps() -> list[Case]:
    there_and_back = [(2, LEFT, 3.1), (1, RIGHT, -1.9), (2, RIGHT, 2.3), (3, LEFT, None)]
    staying_put = [(4, LEFT, 2.3), (4, RIGHT, -1.1), (5, LEFT, None)]
    unpaid = [(3, RIGHT, 0), (4, RIGHT, 0), (5, LEFT, None)]
    uneven = partial(try_walks, values=UNEVEN_VALUES, **UNEVEN_RATES)
    return [
        try_walks([(3, RIGHT, 0), (4, RIGHT, 0), (5, RIGHT, None)]),
        uneven(there_and_back),
        uneven(staying_put, gamma=1),
        uneven(there_and_back, step_size=1),
        uneven(there_and_back, values=[0] * 7),
        uneven(unpaid),
    ]


def td_zero_ends() -> list[Case]:
    """Episodes of a single move, so a slip in agent_step does not count here."""
    uneven = partial(try_walks, values=UNEVEN_VALUES, **UNEVEN_RATES)
    return [
        try_walks([(5, RIGHT, 1)]),
        uneven([(1, LEFT, -2.3)], [(4, RIGHT, 3.7)]),
        uneven([(2, RIGHT, 3.17)], gamma=1),
        uneven([(2, RIGHT, 3.17)], step_size=1),
        uneven([(2, RIGHT, 3.17)], values=[0] * 7),
    ]


def try_walks(
    *episodes: Episode, values: Any = WORKED_VALUES, step_size: float = 0.5, gamma: float = 0.9
) -> Case:
    agent = notebook.TDZeroAgent()
    agent.agent_init({"initial_values": values, "step_size": step_size, "discount_factor": gamma})
    settings = f"step size {step_size}, gamma {gamma}, from values = {values}"
    yield from _lead(agent, episodes, ["values"], settings)


# Exercises 2 to 5


def moves(agent_name: str) -> list[Case]:
    """Episodes that stop before their end, so they need no agent_end."""
    worked = [(0, GREEDY, 1), (1, 2, None)]
    wandering = [(2, 2, -1.3), (0, 0, 3.1), (2, GREEDY, 2.3), (1, 1, None)]
    bump = [(1, GREEDY, -41), (1, GREEDY, 2.3), (0, 2, None)]
    one_move = [(2, 0, 3.17), (1, 2, None)]
    uneven = partial(try_episodes, agent_name, tables=UNEVEN_TABLES, epsilon=0.3, **UNEVEN_RATES)
    cases = [
        try_episodes(agent_name, worked),
        uneven(wandering),
        uneven(bump, coins=[TAILS, HEADS]),
        uneven(one_move, gamma=1),
        uneven(one_move, step_size=1, coins=[TAILS]),
        uneven([(0, 2, 0), (1, 1, None)]),
        uneven(one_move, tables=np.zeros((2, 3, 3), dtype=int).tolist()),
        uneven([(0, GREEDY, 1.9), (2, GREEDY, None)], epsilon=0),
    ]
    if agent_name == "SarsaAgent":
        cases.append(try_remembering())
    if agent_name == "DoubleQAgent":
        cases.insert(1, try_episodes(agent_name, worked, coins=[TAILS]))
    return cases


def ends(agent_name: str) -> list[Case]:
    """Episodes of a single move, so a slip in agent_step does not count here."""
    uneven = partial(try_episodes, agent_name, tables=UNEVEN_TABLES, **UNEVEN_RATES)
    return [
        try_episodes(agent_name, [(1, 2, 4)]),
        uneven([(2, 0, -7.3)], [(0, GREEDY, 3.1)]),
        uneven([(1, 2, 9.17)], gamma=1, coins=[TAILS]),
        uneven([(1, 2, 9.17)], step_size=1),
    ]


def try_episodes(
    agent_name: str,
    *episodes: Episode,
    tables: Any = (WORKED_Q, WORKED_Q2),
    step_size: float = 0.5,
    gamma: float = 0.8,
    epsilon: float = 0.2,
    coins: Iterable[bool] = (HEADS, TAILS),
) -> Case:
    """Only Double Q-learning has a use for the second of the `tables`, and for the `coins`."""
    rates = {"step_size": step_size, "discount_factor": gamma, "epsilon": epsilon}
    agent, names = _new_agent(agent_name, tables, rates)
    settings = f"step size {step_size}, gamma {gamma}, epsilon {epsilon}, from "
    settings += " and ".join(f"{name} = {q}" for name, q in zip(names, tables, strict=False))
    yield from _lead(agent, episodes, names, settings, coins if len(names) == 2 else None)


def try_remembering() -> Case:
    rates = {"step_size": 0.5, "discount_factor": 0.8, "epsilon": 0}
    agent, _ = _new_agent("SarsaAgent", [WORKED_Q], rates)
    agent.agent_start(2)
    if not (hasattr(agent, "last_state") and hasattr(agent, "last_action")):
        raise Problem(
            "agent_start must set self.last_state and self.last_action, by those names. "
            "Exercises 3 to 5 inherit it, and look for the pair there."
        )
    remembered = {"self.last_state": agent.last_state, "self.last_action": agent.last_action}
    yield "agent_start(2), where the policy takes the greedy action", remembered


def probabilities() -> list[Case]:
    return [
        try_probabilities([5, 0, -3, 2], 0.2),
        try_probabilities([1, 3, 3, 0], 0.2),
        try_probabilities([-4, -2, -6], 0.37),
        try_probabilities([0, 0, 0, 0, 0], 0.13),
        try_probabilities([1.999999, 2], 0.43),
        try_probabilities([7, 1, 7, 7], 0),
        try_probabilities([1, 2, 3], 1),
    ]


def try_probabilities(values: Sequence[float], epsilon: float) -> Case:
    array = np.array(values, dtype=float)
    result = notebook.action_probabilities(array, epsilon)
    if not np.array_equal(array, values):
        raise Problem("action_probabilities has changed `values`, which is a row of the agent's q.")
    yield f"action_probabilities(np.array({values}), {epsilon})", {"the result": result}


# All five agents


def five_agents(seed: int = 1) -> list[Case]:
    names = ["SarsaAgent", "QLearningAgent", "ExpectedSarsaAgent", "DoubleQAgent"]
    return [try_walk_run(seed), *(try_cliff_run(name, seed) for name in names)]


def try_walk_run(seed: int) -> Case:
    values = np.random.RandomState(seed).rand(7)
    agent_info = {"initial_values": values, "step_size": 0.3, "discount_factor": 0.9, "seed": seed}
    glue = RLGlue(RandomWalkEnvironment, notebook.TDZeroAgent)
    glue.rl_init(agent_info, {"num_states": 5, "max_jump": 1, "seed": seed})
    for _ in range(6):
        glue.rl_episode(30)
    yield "TDZeroAgent, 6 episodes of the walk", {"values": glue.agent.values}


def try_cliff_run(agent_name: str, seed: int) -> Case:
    """The first values are random. Zeros lead to ties, which a rounding error can tip."""
    tables = np.random.RandomState(seed).uniform(-5, -2, (2, 6, 4))
    rates = {"step_size": 0.3, "discount_factor": 0.9, "epsilon": 0.3, "seed": seed}
    agent, names = _new_agent(agent_name, tables, rates)
    glue = RLGlue(CliffEnvironment, type(agent))
    glue.agent = agent
    glue.environment.env_init({"width": 3, "height": 2, "goal_reward": -1, "cliff_reward": -9})
    for _ in range(6):
        glue.rl_episode(8)
    about = f"{agent_name}, 6 short episodes on a small cliff, from random values"
    yield about, {name: getattr(agent, name) for name in names}


def stop_if_lost(setting: Setting, result: Result) -> None:
    """End an experiment whose agent does not learn. It would take many minutes to finish."""
    returns = result["returns"]
    if len(returns) >= 100 and np.median(returns[-50:]) < -2000:
        raise Problem(
            f"Your {setting['agent_class'].__name__} is not learning to reach the goal. Make its "
            "checks pass, then run this cell again."
        )


# The grader calls these with seeds of its own.


def random_walks(seed: int, num_states: int, ending: bool) -> Case:
    rng = np.random.RandomState(seed)
    episodes = _random_episodes(rng, num_states, [LEFT, RIGHT], ending)
    step_size, gamma = rng.uniform(0.2, 0.9, size=2)
    values = rng.randn(num_states).tolist()
    return _at_once(try_walks(*episodes, values=values, step_size=step_size, gamma=gamma))


def random_episodes(agent_name: str, seed: int, shape: tuple[int, int], ending: bool) -> Case:
    rng = np.random.RandomState(seed)
    episodes = _random_episodes(rng, shape[0], [GREEDY, GREEDY, *range(shape[1])], ending)
    tables = rng.randn(2, *shape).tolist()
    rates = dict(zip(["step_size", "gamma", "epsilon"], rng.uniform(0.2, 0.9, 3), strict=True))
    return _at_once(try_episodes(agent_name, *episodes, tables=tables, **rates))


def random_probabilities(seed: int) -> Case:
    rng = np.random.RandomState(seed)
    for ranks in ([0], [0, 1], [2, 0, 2], [0, 1, 1, 0, 1, 1, 0], rng.permutation(6)):
        yield from try_probabilities((np.array(ranks) + rng.randn() - 3).tolist(), rng.rand())


def _at_once(case: Case) -> Case:
    """The same numbers in one vector, which is quicker to compare."""
    numbers = [np.array(value).ravel() for _, step in case for value in step.values()]
    yield "random moves", {"the list of all that the agent did": np.concatenate(numbers)}


def _random_episodes(rng: Any, num_states: int, actions: list[Any], ending: bool) -> list[Episode]:
    """Three episodes that end after one move, or a longer one that does not end."""
    states = [0, num_states - 1, num_states - 1, *rng.randint(num_states, size=2).tolist()]
    visits = [(s, actions[rng.randint(len(actions))], 3 * rng.randn()) for s in states]
    return [[visit] for visit in visits[:3]] if ending else [[*visits, (0, actions[0], None)]]


# Leading an agent through episodes written out in advance


def _new_agent(agent_name: str, tables: Any, rates: dict[str, Any]) -> tuple[Any, list[str]]:
    """Your agent, and the names of its tables."""
    agent = getattr(notebook, agent_name)()
    agent.agent_init({"initial_values": tables[0], **rates})
    if agent_name != "DoubleQAgent":
        return agent, ["q"]
    agent.q2[:] = tables[1]
    return agent, ["q1", "q2"]


class _Script:
    """Takes the place of an agent's random draws, and counts them."""

    def __init__(self, agent: Any, tables: list[str], coins: Iterable[bool] | None) -> None:
        self.agent, self.tables = agent, tables
        self.coins = cycle(coins or [])
        self.has_coin = coins is not None
        agent.choose_action, agent.toss_coin = self.choose_action, self.toss_coin

    def prepare(self, action: Any, learns: bool) -> str:
        """Fix what the next call will draw, and say it in words."""
        self.action, self.coin = action, next(self.coins, None) if learns else None
        self.states_asked: list[int] = []
        self.tosses = 0
        choice = action if action == GREEDY else f"action {action}"
        words = "" if action is None else f", where the policy draws {choice}"
        if self.coin is not None:
            words += f"; the coin says {'heads' if self.coin else 'tails'}"
        return words

    def choose_action(self, state: int) -> int:
        self.states_asked.append(state)
        if self.action != GREEDY:
            return self.action or 0
        return int(np.argmax(sum(getattr(self.agent, name)[state] for name in self.tables)))

    def toss_coin(self) -> bool:
        self.tosses += 1
        return bool(self.coin)

    def seen(self, returned: Any = None) -> dict[str, Any]:
        """What the check looks at after a call."""
        seen: dict[str, Any] = {"the number of calls to choose_action": len(self.states_asked)}
        if self.has_coin:
            seen["the number of calls to toss_coin"] = self.tosses
        if self.action is not None:
            if self.tables != ["values"]:  # TD(0)'s policy takes no notice of the state.
                seen["the state that the policy was asked about"] = (self.states_asked or [-1])[0]
            seen["the returned action"] = returned
        return seen | {name: getattr(self.agent, name) for name in self.tables}


def _lead(
    agent: Any,
    episodes: Iterable[Episode],
    tables: list[str],
    settings: str,
    coins: Iterable[bool] | None = None,
) -> Case:
    """Call the agent's methods as RLGlue would, and yield what it did at each call."""
    script = _Script(agent, tables, coins)
    for episode in episodes:
        left, reward = "", None
        for state, action, next_reward in episode:
            draws = script.prepare(action, learns=reward is not None)
            if reward is None:
                about = f"agent_start({state}): an episode starts in state {state}"
                taken = agent.agent_start(state)
            else:
                about = f"agent_step({reward}, {state}): from {left} to state {state}"
                taken = agent.agent_step(reward, state)
            yield f"{about}{draws}\n  ({settings})", script.seen(taken)
            left, reward = f"state {state} by action {taken}", next_reward
        if reward is not None:
            draws = script.prepare(None, learns=True)
            agent.agent_end(reward)
            about = f"agent_end({reward}): from {left} to a terminal"
            yield f"{about}{draws}\n  ({settings})", script.seen()
