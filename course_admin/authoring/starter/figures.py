"""The notebook's figures, each with its main numbers in words."""

from collections.abc import Mapping, Sequence

from course_utils.plot_script import curve, finish, panels


def show_estimates(estimates: Mapping[float, Sequence[float]]) -> None:
    (ax,) = panels()
    for style, (step_size, values) in enumerate(estimates.items()):
        curve(ax, range(len(values)), values, label=f"step size {step_size}", style=style)
        print(f"With a step size of {step_size}, the last estimate is {values[-1]:.2f}.")
    finish(ax, "Estimates of the mean reward", "Rewards seen", "Estimate")
