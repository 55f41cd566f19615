"""Lets RLGlue play any Gymnasium world that has discrete actions."""

from typing import Any

from course_utils.rl_glue import BaseEnvironment, Info, Truncated


class GymnasiumEnvironment(BaseEnvironment):
    """A Gymnasium world as an RLGlue environment.

    Settings: `world`, which is a name such as "MountainCar-v0" or a world that you have made, and
    `seed`. With a name, any other setting goes to `gymnasium.make`, as `max_episode_steps` does.

    The actions are 0 to `num_actions` - 1. If the observations are discrete, the states are 0 to
    `num_states` - 1. If not, they are the observations themselves, and `num_states` is None.
    An episode that Gymnasium truncates has met a step limit, and `truncated` is then True.
    """

    def env_init(self, env_info: Info) -> None:
        import gymnasium  # It is slow to load, and most kits do not install it.
        from gymnasium.spaces import Discrete

        options = dict(env_info)
        world, seed = options.pop("world", None), options.pop("seed", None)
        if isinstance(world, str):
            world = gymnasium.make(world, **options)
        elif not isinstance(world, gymnasium.Env):
            raise ValueError(f"world must be a Gymnasium world or its name, not {world!r}")
        elif options:
            raise ValueError(f"a world that is already made cannot take {', '.join(options)}")
        actions, states = world.action_space, world.observation_space
        if not isinstance(actions, Discrete):
            raise ValueError(f"the world's actions must be Discrete, not {actions}")
        self.world = world
        self.num_actions = int(actions.n)
        self.num_states = int(states.n) if isinstance(states, Discrete) else None
        self.truncated = False
        self._first_action = int(actions.start)
        self._first_state = int(states.start) if isinstance(states, Discrete) else None
        self._seed = None if seed is None else int(seed)  # Gymnasium refuses NumPy's integers.

    def env_start(self) -> Any:
        observation, _ = self.world.reset(seed=self._seed)
        self._seed = None  # Later episodes go on with the same stream, so each is a new one.
        self.truncated = False
        return self._state(observation)

    def env_step(self, action: Any) -> tuple[float, Any, bool]:
        if self.truncated:
            raise Truncated("this episode has met the world's step limit: start a new one")
        if action not in range(self.num_actions):
            raise ValueError(f"the action must be 0 to {self.num_actions - 1}, not {action!r}")
        step = self.world.step(self._first_action + int(action))
        observation, reward, terminated, truncated, _ = step
        self.truncated = bool(truncated and not terminated)
        return float(reward), self._state(observation), bool(terminated)

    def env_cleanup(self) -> None:
        self.world.close()

    def _state(self, observation: Any) -> Any:
        return observation if self._first_state is None else int(observation) - self._first_state
