"""The file names under which the experiments on state aggregation save their results."""

from typing import Any

from course_utils.experiment import Result, Setting, mean_and_error


def result_name(kind: str, num_groups: int, step_size: float) -> str:
    """The name of a saved result, such as `RMSVE_TD_agent_agg_states_10_step_size_001`."""
    return f"{kind}_TD_agent_agg_states_{num_groups}_step_size_{step_size}".replace(".", "")


def named_results(setting: Setting, runs: Result) -> dict[str, Any]:
    """What is kept of one setting's runs, by file name."""
    mean, error = mean_and_error(runs["RMSVE"])
    kinds = {
        "RMSVE": mean,
        "SE": error,
        "FIRST": runs["RMSVE"][0],
        "V": runs["V"][-1],
        "SIZE": [len(runs["RMSVE"]), setting["num_episodes"]],
    }
    groups, step_size = setting["num_groups"], setting["step_size"]
    return {result_name(kind, groups, step_size): result for kind, result in kinds.items()}
