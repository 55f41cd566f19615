"""The cliff world, and its pictures."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.patches import FancyArrow

from course_utils import grid_plots
from course_utils.environments import CliffEnvironment

UP, DOWN, LEFT, RIGHT = range(4)
BOOK = {"width": 12, "goal_reward": -1, "cliff_ends_episode": False}


def started(**env_info):
    world = CliffEnvironment()
    world.env_init(env_info)
    world.env_start()
    return world


@pytest.mark.parametrize(
    ("actions", "last_step"),
    [
        ([UP], (-1, 20, False)),
        ([DOWN], (-1, 30, False)),
        ([LEFT], (-1, 30, False)),
        ([RIGHT], (-100, 31, True)),
        ([UP] * 4, (-1, 0, False)),
        ([UP, LEFT], (-1, 20, False)),
        ([UP] + [RIGHT] * 10, (-1, 29, False)),
        ([UP] + [RIGHT] * 8 + [DOWN], (-100, 38, True)),
        ([UP] + [RIGHT] * 9 + [DOWN], (0, 39, True)),
    ],
)
def test_the_default_grid(actions, last_step):
    world = started()
    assert [world.env_step(action) for action in actions][-1] == last_step
    assert world.env_start() == 30


def test_the_books_cliff_sends_the_agent_back():
    world = started(**BOOK)
    steps = [world.env_step(action) for action in (UP, RIGHT, DOWN, UP)]
    assert steps[2:] == [(-100, 36, False), (-1, 24, False)]


@pytest.mark.parametrize(("env_info", "best"), [({}, -10), (BOOK, -13)])
def test_value_iteration_finds_the_known_best_return(env_info, best):
    world = started(**env_info)
    values = np.zeros(world.num_states)

    def backup(state, action):
        world.state = state
        reward, next_state, terminal = world.env_step(action)
        return reward + (0 if terminal else values[next_state])

    for _ in range(50):
        for state in range(world.start_state + 1):
            values[state] = max(backup(state, action) for action in range(4))
    assert values[world.start_state] == best


@given(
    st.integers(3, 6), st.integers(2, 4), st.booleans(), st.lists(st.integers(0, 3), min_size=20)
)
def test_any_grid_moves_as_coordinates_do(width, height, ends, actions):
    rewards = {"step_reward": -2, "goal_reward": 7.5, "cliff_reward": -30}
    world = started(width=width, height=height, cliff_ends_episode=ends, **rewards)
    start = row, column = height - 1, 0
    for action in np.array(actions):
        row = np.clip(row + (action == DOWN) - (action == UP), 0, height - 1)
        column = np.clip(column + (action == RIGHT) - (action == LEFT), 0, width - 1)
        reward, terminal = -2, False
        if (row, column) == (height - 1, width - 1):
            reward, terminal = 7.5, True
        elif row == height - 1 and column > 0:
            reward, terminal = -30, ends
            row, column = (row, column) if ends else start
        assert world.env_step(action) == (reward, row * width + column, terminal)
        if terminal:
            row, column = divmod(world.env_start(), width)


@pytest.mark.parametrize("action", [-1, 4, 0.5, None, "up", (0, False), [0], np.array([0, 1])])
def test_a_senseless_action_is_named_and_moves_nothing(action):
    world = started()
    with pytest.raises(ValueError, match=r"the action must be 0 \(up\).*, not "):
        world.env_step(action)
    assert world.env_step(UP) == (-1, 20, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("width", 2),
        ("width", 10.5),
        ("width", "10"),
        ("height", 1),
        ("height", None),
        ("step_reward", "-1"),
        ("goal_reward", float("nan")),
        ("cliff_reward", -np.inf),
        ("cliff_reward", True),
        ("cliff_ends_episode", "False"),
        ("widht", 10),
    ],
)
def test_a_senseless_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        started(**{name: value})


def test_a_huge_grid_costs_nothing():
    world = started(width=10**9, height=10**9, seed=1)
    assert world.env_step(UP) == (-1, 10**18 - 2 * 10**9, False)


@pytest.fixture
def small_grid():
    world = started(width=3, height=2)
    yield grid_plots.grids(world, ["a title"])[0], world
    plt.close("all")


def arrows(ax):
    """Each arrow's cell, as (column, row), and the way that it points."""
    found = []
    for patch in ax.patches:
        if isinstance(patch, FancyArrow):
            tip, tail = patch.get_xy()[0], patch.get_xy()[3:5].mean(axis=0)
            found.append((tuple(np.round(tail)), tuple(np.sign(np.round(tip - tail, 6)))))
    return found


def test_greedy_arrows_show_every_tie_and_skip_the_terminals(small_grid):
    ax, world = small_grid
    q = np.array([[0, 0, 0, 1], [2, 2, 0, 0], [np.nan] * 4, [0, 0, 1, 0], [0] * 4, [0] * 4])
    q.flags.writeable = False
    grid_plots.draw_greedy_actions(ax, world, q)
    assert ax.yaxis_inverted()
    assert arrows(ax) == [((0, 0), (1, 0)), ((1, 0), (0, -1)), ((1, 0), (0, 1)), ((0, 1), (-1, 0))]


def test_amounts_are_drawn_where_they_are_not_zero(small_grid):
    ax, world = small_grid
    table = np.zeros((6, 4))
    table[2, DOWN], table[3, UP] = 2.44, -0.5
    table.flags.writeable = False
    grid_plots.draw_amounts(ax, world, table)
    assert arrows(ax) == [((2, 0), (0, 1)), ((0, 1), (0, -1))]
    assert [text.get_text() for text in ax.texts[-2:]] == ["2.44", "-0.50"]
