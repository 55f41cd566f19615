"""Holds the solution to independent figures and equivalences, and the text to its numbers."""

from functools import partial

import numpy as np
import pytest
from experiments import after_experiments, lead
from hypothesis import given
from hypothesis import strategies as st

from course_utils import Problem, RandomStream, RLGlue, mean_and_error, run_experiment, standing_in
from course_utils.environments import CliffEnvironment
from course_utils.grid_plots import count_paths
from course_utils.gymnasium_adapter import GymnasiumEnvironment

NAME = "one_step_td"
EXPERIMENTS = [
    "one-walk-experiment",
    "one-race",
    "one-paths",
    "one-step-sizes",
    "one-bias",
    "one-gamblers",
]
SARSA, Q_LEARNING, EXPECTED = CLIFF_AGENTS = "SarsaAgent", "QLearningAgent", "ExpectedSarsaAgent"

# Means and standard errors from a separate implementation.
WALK_ERRORS = {  # after 100 episodes, by step size; 1,000 runs, each within 0.002
    "TDZeroAgent": {0.05: 0.035, 0.1: 0.055, 0.15: 0.070},
    "MonteCarloAgent": {0.01: 0.097, 0.02: 0.082, 0.04: 0.108},
}
EARLY_RETURNS = {  # episodes 1 to 100, by step size; 200 runs
    SARSA: {0.1: (-139.1, 0.4), 0.5: (-71.1, 0.5), 0.9: (-68.5, 0.6)},
    Q_LEARNING: {0.1: (-151.0, 0.6), 0.5: (-81.7, 0.5), 0.9: (-75.2, 0.5)},
    EXPECTED: {0.1: (-136.1, 0.4), 0.5: (-57.0, 0.2), 0.9: (-46.8, 0.2)},
}
LATE_RETURNS = {SARSA: (-26.9, 0.4), Q_LEARNING: (-49.9, 0.5), EXPECTED: (-20.8, 0.1)}
SHARES_ENTERING = {  # episodes 11 to 30, and 251 to 300; 2,000 runs
    Q_LEARNING: [(0.927, 0.002), (0.124, 0.004)],
    "DoubleQAgent": [(0.304, 0.007), (0.071, 0.002)],
}

rates = st.floats(0.05, 1)
episodes = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 3), st.floats(-10, 10)), min_size=1, max_size=10
)


@pytest.fixture(scope="module")
def nb():
    with after_experiments(NAME, *EXPERIMENTS) as notebook:
        yield notebook


def runs_of(settings, results, agent, step_size=None):
    for setting, runs in zip(settings, results, strict=True):
        if (setting["agent_class"].__name__, setting.get("step_size")) == (agent, step_size):
            return runs
    raise KeyError((agent, step_size))


def mean_of(runs, first, last):
    """The mean over these episodes, counted from 1, and its standard error."""
    return mean_and_error(runs[:, first - 1 : last].mean(axis=1))


def walk_error(nb, agent, step_size, episode=100):
    estimates = runs_of(nb.walkers, nb.walk_runs, agent, step_size)["estimates"]
    return mean_and_error(nb.figures.rms_errors(estimates[:, episode], nb.TRUE_VALUES))


def swept(nb, agent, step_size, first, last):
    return mean_of(runs_of(nb.sweep, nb.sweep_runs, agent, step_size)["returns"], first, last)


def raced(nb, agent):
    return runs_of(nb.racers, nb.race, agent, 0.5)


def entered(nb, agent, first, last):
    return mean_of(runs_of(nb.gamblers, nb.casino_runs, agent)["entered"], first, last)


def last_values(case):
    *_, (_, values) = case
    return values


# Independent figures


def test_the_errors_on_the_walk_are_the_independent_ones(nb):
    for agent, errors in WALK_ERRORS.items():
        for step_size, error in errors.items():
            assert abs(lead(walk_error(nb, agent, step_size), (error, 0.002))) < 4


@pytest.mark.parametrize("agent", CLIFF_AGENTS)
def test_the_returns_on_the_cliff_are_the_independent_ones(nb, agent):
    for step_size, figure in EARLY_RETURNS[agent].items():
        assert abs(lead(swept(nb, agent, step_size, 1, 100), figure)) < 4
    assert abs(lead(mean_of(raced(nb, agent)["returns"], 401, 500), LATE_RETURNS[agent])) < 4


@pytest.mark.parametrize("agent", SHARES_ENTERING)
def test_the_shares_that_enter_the_casino_are_the_independent_ones(nb, agent):
    early, late = SHARES_ENTERING[agent]
    assert abs(lead(entered(nb, agent, 11, 30), early)) < 4
    assert abs(lead(entered(nb, agent, 251, 300), late)) < 4


@pytest.mark.parametrize("agent", CLIFF_AGENTS)
def test_the_agents_learn_gymnasiums_cliff_just_as_they_learn_ours(nb, agent):
    """Gymnasium numbers the actions clockwise, so the tables' columns are reordered."""
    start = np.random.RandomState(1).uniform(-1, 0, (48, 4))
    clockwise = [0, 3, 1, 2]
    agent_info = {"step_size": 0.5, "discount_factor": 1, "epsilon": 0}
    ours = RLGlue(CliffEnvironment, getattr(nb, agent))
    ours.rl_init(agent_info | {"initial_values": start}, nb.CLIFF)
    theirs = RLGlue(GymnasiumEnvironment, getattr(nb, agent))
    theirs.rl_init(
        agent_info | {"initial_values": start[:, clockwise]}, {"world": "CliffWalking-v1"}
    )
    for _ in range(100):
        assert ours.rl_episode(5000) and theirs.rl_episode(5000)
        assert ours.rl_return() == theirs.rl_return()
    assert np.array_equal(ours.agent.q[:, clockwise], theirs.agent.q)
    assert theirs.rl_return() == -13


@pytest.mark.parametrize(
    ("agent", "returns"),
    [(Q_LEARNING, [-13]), (EXPECTED, [-15]), ("DoubleQAgent", [-13, -15, -17])],
)
def test_with_the_notebooks_settings_they_find_a_way_along_gymnasiums_cliff(nb, agent, returns):
    glue = RLGlue(GymnasiumEnvironment, getattr(nb, agent))
    agent_info = {"step_size": 0.5, "discount_factor": 1, "epsilon": 0.1, "seed": 1}
    glue.rl_init(agent_info | {"initial_values": np.zeros((48, 4))}, {"world": "CliffWalking-v1"})
    for _ in range(300):
        glue.rl_episode(5000)
    glue.agent.epsilon = glue.agent.step_size = 0
    assert glue.rl_episode(100) and glue.rl_return() in returns


# Equivalences


@given(episodes, rates, rates)
def test_expected_sarsa_with_a_greedy_target_is_q_learning(nb, episode, step_size, gamma):
    tables = [np.random.RandomState(0).randn(3, 4)]
    settings = {"tables": tables, "step_size": step_size, "gamma": gamma, "epsilon": 0}
    expected, q_learning = (
        last_values(nb.cases.try_episodes(agent, episode, **settings))["q"]
        for agent in (EXPECTED, Q_LEARNING)
    )
    assert np.array_equal(expected, q_learning)


@given(rates, st.integers(0, 3))
def test_expected_sarsas_update_is_the_mean_of_sarsas(nb, epsilon, action):
    def updated(agent, next_action):
        episode = [(0, action, 1), (1, next_action, None)]
        return last_values(nb.cases.try_episodes(agent, episode, epsilon=epsilon))["q"]

    shares = nb.action_probabilities(np.array(nb.cases.WORKED_Q[1]), epsilon)
    mean = np.average([updated(SARSA, a) for a in range(4)], axis=0, weights=shares)
    assert updated(EXPECTED, 0) == pytest.approx(mean)


@given(st.integers(0, 2), st.integers(0, 2), st.booleans())
def test_with_equal_tables_double_q_learnings_update_is_q_learnings(nb, state, to, heads):
    episode, tables = [(state, 1, 3), (to, 0, None)], [nb.cases.WORKED_Q] * 2
    double = last_values(
        nb.cases.try_episodes("DoubleQAgent", episode, tables=tables, coins=[heads])
    )
    single = last_values(nb.cases.try_episodes(Q_LEARNING, episode))
    assert np.array_equal(double["q1" if heads else "q2"], single["q"])
    assert np.array_equal(double["q2" if heads else "q1"], nb.cases.WORKED_Q)


@pytest.mark.parametrize("values", [[5, 0, -3, 2], [1, 3, 3, 0], [0, 0, 0]])
def test_the_probabilities_are_those_of_the_given_policy(nb, values):
    values, stream = np.array(values, dtype=float), RandomStream(1)
    draws = np.bincount([nb.epsilon_greedy(values, 0.3, stream) for _ in range(10_000)])
    assert draws / 10_000 == pytest.approx(nb.action_probabilities(values, 0.3), abs=0.02)


# The text


def test_the_true_values_solve_the_bellman_equation(nb):
    beside = np.array([0, *nb.TRUE_VALUES, 1])
    assert pytest.approx((beside[:-2] + beside[2:]) / 2) == nb.TRUE_VALUES


def test_the_worked_examples(nb):
    cases = nb.cases
    walked = last_values(cases.try_walks([(3, 1, 0), (4, 1, 0), (5, 1, 1)]))["values"]
    assert walked[1:6] == pytest.approx([0.1, 0.3, 0.52, 0.66, 0.9])
    for agent, value in [(SARSA, 0.3), (Q_LEARNING, 3.5), (EXPECTED, 3.18)]:
        assert last_values(cases.moves(agent)[0])["q"][0, 1] == pytest.approx(value)
    assert last_values(cases.ends(SARSA)[0])["q"][1, 2] == pytest.approx(0.5)
    heads, tails = map(last_values, cases.moves("DoubleQAgent")[:2])
    assert (heads["q1"][0, 1], tails["q2"][0, 1]) == pytest.approx((1.9, 3.3))
    alone, tied = (last_values(case)["the result"] for case in cases.probabilities()[:2])
    assert alone == pytest.approx([0.85, 0.05, 0.05, 0.05])
    assert tied == pytest.approx([0.05, 0.45, 0.45, 0.05])


def test_td_ends_below_monte_carlo_and_its_step_size_trades_speed_for_accuracy(nb):
    td = partial(walk_error, nb, "TDZeroAgent")
    for theirs in WALK_ERRORS["MonteCarloAgent"]:
        for ours in WALK_ERRORS["TDZeroAgent"]:
            assert lead(walk_error(nb, "MonteCarloAgent", theirs), td(ours)) > 2
    assert lead(td(0.05, 15), td(0.1, 15)) > 4 and lead(td(0.1, 15), td(0.15, 15)) > 4
    assert lead(td(0.15), td(0.1)) > 3 and lead(td(0.1), td(0.05)) > 4


def test_q_learning_earns_least_and_alone_walks_along_the_edge(nb):
    late = {agent: mean_of(raced(nb, agent)["returns"], 401, 500) for agent in CLIFF_AGENTS}
    world = CliffEnvironment()
    world.env_init(nb.CLIFF)
    paths = {agent: count_paths(world, raced(nb, agent)["q"]) for agent in late}
    assert lead(late[SARSA], late[Q_LEARNING]) > 8 and lead(late[EXPECTED], late[Q_LEARNING]) > 8
    assert (paths[Q_LEARNING], paths[EXPECTED]) == ((20, 0, 0), (0, 20, 0))
    along_the_edge, longer, lost = paths[SARSA]
    assert along_the_edge == 0 and 0 < lost < 6 < longer
    falls = (raced(nb, Q_LEARNING)["returns"][:, 400:] < -100).mean()
    assert 0.1 < falls < 0.4


def test_the_best_looking_game_disappoints(nb):
    assert nb.play_twice(10_000) == pytest.approx((1.539 - 0.1, -0.1), abs=0.03)


def test_q_learning_is_lured_in_and_double_q_learning_loses_interest(nb):
    assert entered(nb, Q_LEARNING, 11, 30)[0] > 0.9
    assert lead(entered(nb, Q_LEARNING, 251, 300), entered(nb, "DoubleQAgent", 251, 300)) > 3
    assert abs(lead(entered(nb, "DoubleQAgent", 1, 5), (0.5, 0))) < 4
    assert entered(nb, "DoubleQAgent", 51, 100)[0] < 0.15


def test_sarsas_check_asks_for_the_names_that_later_exercises_need(nb):
    class Forgetful(nb.SarsaAgent):
        def agent_start(self, state):
            self.last_state, self.prev_action = state, self.choose_action(state)

    with standing_in(SarsaAgent=Forgetful), pytest.raises(Problem, match="by those names"):
        next(nb.cases.moves(SARSA)[-1])


def test_an_experiment_stops_on_an_agent_that_does_not_learn(nb):
    class Stubborn(nb.SarsaAgent):
        def agent_step(self, reward, state):
            return 0

    setting = {"agent_class": Stubborn, "step_size": 0.5, "num_episodes": 100}
    with pytest.raises(Problem, match="Your Stubborn is not learning"):
        run_experiment(nb.cliff_run, [setting], 20, check_first_run=nb.cases.stop_if_lost, jobs=1)


# The questions


def test_a_first_episode_changes_one_estimate(nb):
    episode = [(3, 0, 0), (2, 1, 0), (3, 1, 0), (4, 1, 0), (5, 1, 1)]
    values = last_values(nb.cases.try_walks(episode, values=[0.5] * 7, step_size=0.1, gamma=1))
    assert np.count_nonzero(values["values"] != 0.5) == nb.estimates_changed


@given(episodes)
def test_without_exploring_all_three_targets_agree(nb, episode):
    greedy = [(state, nb.cases.GREEDY, reward) for state, _, reward in episode]
    sarsa, *others = (
        last_values(nb.cases.try_episodes(agent, greedy, epsilon=0))["q"] for agent in CLIFF_AGENTS
    )
    assert all(np.array_equal(sarsa, other) for other in others) and nb.same_when_greedy == "c"


def test_an_agent_that_knows_enters_one_time_in_twenty(nb):
    door, stream = np.array([-0.1, 0] + [-np.inf] * 8), RandomStream(1)
    actions = [nb.epsilon_greedy(door, 0.1, stream) for _ in range(10_000)]
    assert set(actions) == {0, 1}
    assert actions.count(0) / 100 == pytest.approx(nb.percent_entering, abs=0.9)


def test_a_full_step_hurts_sarsa_and_not_expected_sarsa(nb):
    later = partial(swept, nb, first=101, last=200)
    assert lead(later(SARSA, 0.3), later(SARSA, 1)) > 4
    quoted = [later(agent, size)[0] for agent in (SARSA, EXPECTED) for size in (0.3, 1)]
    assert quoted == pytest.approx([-29, -67, -21, -21], abs=1.5)


def test_in_the_casino_a_full_step_keeps_only_the_last_payout(nb):
    episodes = [(1, 0, 2.5)], [(1, 0, -1.75)]
    assert last_values(nb.cases.try_episodes(EXPECTED, *episodes, step_size=1))["q"][1, 0] == -1.75
