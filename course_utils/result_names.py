"""The file names under which the experiments on state aggregation save their results."""


def result_name(kind: str, num_groups: int, step_size: float) -> str:
    """The name of a saved result, such as `RMSVE_TD_agent_agg_states_10_step_size_001`."""
    return f"{kind}_TD_agent_agg_states_{num_groups}_step_size_{step_size}".replace(".", "")
