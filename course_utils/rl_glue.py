"""RLGlue: the loop that passes states, actions and rewards between an agent and its world."""

from itertools import repeat
from typing import Any

Info = dict[str, Any]


class Truncated(Exception):
    """Raised by an environment that is asked for a step beyond its own step limit."""


class BaseAgent:
    """What RLGlue asks of an agent."""

    def agent_init(self, agent_info: Info) -> None:
        """Set up for a new run: forget all that was learned."""
        raise NotImplementedError

    def agent_start(self, state: Any) -> Any:
        """Begin an episode in `state`, and return the first action."""
        raise NotImplementedError

    def agent_step(self, reward: float, state: Any) -> Any:
        """Learn from the move that led to `state`, and return the next action."""
        raise NotImplementedError

    def agent_end(self, reward: float) -> None:
        """Learn from the move that ended the episode."""
        raise NotImplementedError

    def agent_message(self, message: Any) -> Any:
        """Answer a question from the experiment."""
        raise NotImplementedError

    def agent_cleanup(self) -> None:
        """Let go of whatever the run held."""


class BaseEnvironment:
    """What RLGlue asks of an environment."""

    def env_init(self, env_info: Info) -> None:
        """Set up for a new run."""
        raise NotImplementedError

    def env_start(self) -> Any:
        """Begin an episode, and return its first state."""
        raise NotImplementedError

    def env_step(self, action: Any) -> tuple[float, Any, bool]:
        """Carry out `action`, and return (reward, state, terminal).

        A step limit is not a terminal state. An environment that has one reports the last step like
        any other, and raises `Truncated` if it is asked for one more.
        """
        raise NotImplementedError

    def env_message(self, message: Any) -> Any:
        """Answer a question from the experiment."""

    def env_cleanup(self) -> None:
        """Let go of whatever the run held."""


class RLGlue:
    """Joins one agent to one environment.

    `total_reward` and `num_steps` belong to the current episode, and every action counts as a step.
    `num_episodes` counts the episodes that reached a terminal state.
    """

    def __init__(self, env_class: type[BaseEnvironment], agent_class: type[BaseAgent]) -> None:
        self.environment = env_class()
        self.agent = agent_class()
        self._reset_counts()

    def _reset_counts(self) -> None:
        self.total_reward = 0.0
        self.last_action: Any = None
        self.num_steps = 0
        self.num_episodes = 0

    def rl_init(self, agent_info: Info | None = None, env_info: Info | None = None) -> None:
        """Begin a run."""
        self.environment.env_init(env_info or {})
        self.agent.agent_init(agent_info or {})
        self._reset_counts()

    def rl_start(self) -> tuple[Any, Any]:
        """Begin an episode, and return (state, action)."""
        state = self.rl_env_start()
        self.last_action = self.agent.agent_start(state)
        return state, self.last_action

    def rl_step(self) -> tuple[float, Any, Any, bool]:
        """Take one step, and return (reward, state, action, terminal). The end has no action."""
        return self._advance(1)

    def rl_episode(self, max_steps: int = 0) -> bool:
        """Play an episode of at most `max_steps` steps (0: no limit). Did it reach its end?

        A step limit, this one or the environment's own, is not a termination: the last transition
        goes to `agent_step`.
        """
        if max_steps < 0:
            raise ValueError(f"max_steps must be 0 (no limit) or more, not {max_steps}")
        self.rl_start()
        try:
            return self._advance(max_steps)[3]
        except Truncated:
            return False

    def _advance(self, max_steps: int) -> tuple[float, Any, Any, bool]:
        # An experiment goes round this loop millions of times, so it works on local names.
        env_step, agent_step = self.environment.env_step, self.agent.agent_step
        action, total, steps = self.last_action, self.total_reward, self.num_steps
        try:
            for _ in repeat(None, max_steps) if max_steps else repeat(None):
                reward, state, terminal = env_step(action)
                total += reward
                steps += 1
                if terminal:
                    self.agent.agent_end(reward)
                    break
                action = agent_step(reward, state)
        finally:
            self.last_action, self.total_reward, self.num_steps = action, total, steps
        self.num_episodes += bool(terminal)
        return reward, state, None if terminal else action, terminal

    def rl_return(self) -> float:
        """The sum of this episode's rewards so far."""
        return self.total_reward

    def rl_num_steps(self) -> int:
        return self.num_steps

    def rl_num_episodes(self) -> int:
        return self.num_episodes

    def rl_cleanup(self) -> None:
        self.environment.env_cleanup()
        self.agent.agent_cleanup()

    def rl_agent_message(self, message: Any) -> Any:
        return self.agent.agent_message(message)

    def rl_env_message(self, message: Any) -> Any:
        return self.environment.env_message(message)

    # The rest drive one side by hand.

    def rl_agent_start(self, state: Any) -> Any:
        return self.agent.agent_start(state)

    def rl_agent_step(self, reward: float, state: Any) -> Any:
        return self.agent.agent_step(reward, state)

    def rl_agent_end(self, reward: float) -> None:
        self.agent.agent_end(reward)

    def rl_env_start(self) -> Any:
        self.total_reward, self.num_steps = 0.0, 0
        return self.environment.env_start()

    def rl_env_step(self, action: Any) -> tuple[float, Any, bool]:
        reward, state, terminal = self.environment.env_step(action)
        self.total_reward += reward
        self.num_steps += 1
        self.num_episodes += bool(terminal)
        return reward, state, terminal
