"""The Gymnasium adapter, against Gymnasium's own loop."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete

from course_utils import BaseAgent, RLGlue
from course_utils.gymnasium_adapter import GymnasiumEnvironment
from course_utils.rl_glue import Truncated


class RandomRecorder(BaseAgent):
    """Acts at random, and notes each call."""

    def agent_init(self, agent_info):
        self.calls, self.rng = [], np.random.RandomState(5)
        self.num_actions = agent_info["num_actions"]

    def agent_start(self, state):
        self.calls.append(("start", np.asarray(state).tolist()))
        return self.rng.randint(self.num_actions)

    def agent_step(self, reward, state):
        self.calls.append(("step", reward, np.asarray(state).tolist()))
        return self.rng.randint(self.num_actions)

    def agent_end(self, reward):
        self.calls.append(("end", reward))


class Corridor(gymnasium.Env):
    """The states 10 to 13 and the actions -1 to 1. State 13 is the terminal."""

    action_space, observation_space = Discrete(3, start=-1), Discrete(4, start=10)
    closed = False

    def reset(self, *, seed=None, options=None):
        self.state = 10
        return self.state, {}

    def step(self, action):
        self.state = max(self.state + action, 10)
        return np.int64(self.state), np.float32(action), np.bool_(self.state == 13), False, {}

    def close(self):
        self.closed = True


def new_glue(num_actions, **env_info):
    glue = RLGlue(GymnasiumEnvironment, RandomRecorder)
    glue.rl_init({"num_actions": num_actions}, env_info)
    return glue


def gymnasiums_own_loop(world, seed, num_episodes):
    """The calls that an agent should get, and each episode's (terminated, steps, return)."""
    agent, episodes = RandomRecorder(), []
    agent.agent_init({"num_actions": world.action_space.n})
    for episode in range(num_episodes):
        action = agent.agent_start(world.reset(seed=None if episode else seed)[0])
        rewards, terminated, truncated = [], False, False
        while not (terminated or truncated):
            state, reward, terminated, truncated, _ = world.step(action)
            rewards.append(reward)
            action = agent.agent_end(reward) if terminated else agent.agent_step(reward, state)
        episodes.append((terminated, len(rewards), sum(rewards)))
    return agent.calls, episodes


@pytest.mark.parametrize("seed", [0, 7])
@pytest.mark.parametrize(
    ("name", "options", "endings"),
    [
        ("CartPole-v1", {}, {True}),
        ("Blackjack-v1", {}, {True}),
        ("MountainCar-v0", {}, {False}),
        ("FrozenLake-v1", {"max_episode_steps": 6}, {True, False}),
    ],
)
def test_the_trajectory_is_that_of_gymnasiums_own_loop(name, options, endings, seed):
    world = gymnasium.make(name, **options)
    calls, episodes = gymnasiums_own_loop(world, seed, 12)
    glue = new_glue(world.action_space.n, world=name, seed=np.int64(seed), **options)
    assert [(glue.rl_episode(), glue.num_steps, glue.total_reward) for _ in episodes] == episodes
    assert glue.agent.calls == calls
    assert {terminated for terminated, *_ in episodes} == endings
    assert glue.num_episodes == sum(terminated for terminated, *_ in episodes)


@pytest.mark.parametrize(("max_steps", "steps"), [(3, 3), (5, 5), (9, 5)])
def test_the_nearer_of_two_step_limits_holds(max_steps, steps):
    glue = new_glue(3, world="MountainCar-v0", max_episode_steps=5)
    assert (glue.rl_episode(max_steps), glue.num_steps) == (False, steps)
    assert [call[0] for call in glue.agent.calls] == ["start"] + ["step"] * steps


def test_step_by_step_a_truncation_is_no_terminal_and_cannot_be_passed():
    glue = new_glue(3, world="MountainCar-v0", max_episode_steps=2)
    glue.rl_start()
    seen = [(glue.rl_step()[3], glue.environment.truncated) for _ in range(2)]
    assert seen == [(False, False), (False, True)]
    with pytest.raises(Truncated, match="start a new one"):
        glue.rl_step()
    assert glue.num_steps == 2


def test_spaces_count_from_0_and_a_terminal_on_the_last_step_is_a_terminal():
    corridor = Corridor()
    glue = new_glue(3, world=gymnasium.wrappers.TimeLimit(corridor, 4))
    world = glue.environment
    assert (world.num_states, world.num_actions, world.env_start()) == (4, 3, 0)
    steps = [world.env_step(action) for action in (0, 2, 2, 2)]
    assert steps == [(-1, 0, False), (1, 1, False), (1, 2, False), (1, 3, True)]
    assert not world.truncated
    glue.rl_cleanup()
    assert corridor.closed


@pytest.mark.parametrize("action", [3, -1, 0.5, None, "left"])
def test_any_other_action_is_refused(action):
    glue = new_glue(3, world="MountainCar-v0")
    glue.rl_start()
    with pytest.raises(ValueError, match="must be 0 to 2"):
        glue.rl_env_step(action)


@pytest.mark.parametrize(
    ("env_info", "words"),
    [
        ({}, "world must be"),
        ({"world": "Pendulum-v1"}, "must be Discrete"),
        ({"world": "MountainCar-v0", "max_steps": 5}, "max_steps"),
        ({"world": "MountainCart-v0"}, "Did you mean: `MountainCar`"),
        ({"world": Corridor(), "max_episode_steps": 5}, "cannot take max_episode_steps"),
    ],
)
def test_settings_that_make_no_sense_are_refused(env_info, words):
    with pytest.raises((ValueError, TypeError, gymnasium.error.Error), match=words):
        GymnasiumEnvironment().env_init(env_info)


def test_gymnasium_is_loaded_only_when_a_world_is_made():
    code = "import sys, course_utils.gymnasium_adapter; sys.exit('gymnasium' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
