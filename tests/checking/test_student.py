"""A student's side: the unzipped kit, its messages, and the command before handing in."""

import re
import shutil
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from course_admin.authoring.synthetic import filled_in
from helpers import ENVIRONMENT, FIRST, replace_in, run
from live_kernel import LiveKernel

NOTEBOOK = f"{FIRST}.ipynb"
NOT_UTF_8 = ENVIRONMENT | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def unzip_kit(course, folder):
    with zipfile.ZipFile(course.folder("release") / f"{FIRST}.zip") as kit:
        kit.extractall(folder / "my courses")
    return folder / "my courses" / FIRST


@pytest.fixture
def kit(released, tmp_path):
    return unzip_kit(released, tmp_path)


@pytest.fixture
def solved(released):
    return filled_in(released.assignment(FIRST), released.assignment(FIRST).solutions)


@pytest.fixture(scope="module")
def kernel(released, tmp_path_factory):
    with LiveKernel(unzip_kit(released, tmp_path_factory.mktemp("kit"))) as kernel:
        kernel.restart_in(kernel.folder)
        yield kernel


def play(kernel, notebook, name):
    """Run the given code, the answers and exercise 1's check. Return the named cell's outcome."""
    kernel.define(notebook)
    return kernel.play(notebook, "test_features", name)


def test_a_right_answer_passes(kernel, solved):
    outcome = play(kernel, solved, "test_agent_step")
    assert re.fullmatch(r"agent_step: passed, \d+ cases\n", outcome.printed) and not outcome.error
    assert "my courses" in kernel.run("import course_utils; print(course_utils.__file__)").printed


def test_a_known_mistake_gets_the_step_the_values_and_the_hint(kernel, solved):
    replace_in(solved, "td_agent", "self.discount_factor * weights", "weights")
    assert play(kernel, solved, "test_agent_step").error.splitlines() == [
        "Problem: agent_step, case 1: from state 50 to state 120, reward 10, "
        "step size 0.1, gamma 0.9",
        "  weights[0] should be -0.26, yours is -0.25 (the other 9 are right)",
        "  This is what an agent gets when it does not discount the next state's value.",
    ]


@pytest.mark.parametrize(
    ("answer", "old", "new", "test", "words"),
    [
        (
            "get_state_feature",
            "return feature",
            "raise NotImplementedError()",
            "features",
            "`get_state_feature` is not written yet",
        ),
        (
            "agent_message",
            "return np",
            "raise NotImplementedError() #",
            "agent_message",
            "`agent_message` is not written yet",
        ),
        ("get_state_feature", "return feature", "feature", "features", "Is a `return`"),
        (
            "get_state_feature",
            "return feature",
            "return feature[None]",
            "features",
            "should be a vector of length 3, yours is an array of shape (1, 3)",
        ),
        (
            "get_state_feature",
            "return feature",
            "return 'one'",
            "features",
            "should hold only numbers",
        ),
        (
            "get_state_feature",
            "(state - 1) //",
            "(state - 1) /",
            "features",
            "in get_state_feature:\n      feature[(state - 1) / ",
        ),
        (
            "td_agent",
            "self.step_size * delta",
            "step_size * delta",
            "agent_step",
            "`step_size` is not defined, in agent_step",
        ),
        ("agent_message", "return np", "np", "whole_agent", "Is a `return`"),
        (
            "best_in_the_end",
            "= 500",
            "= 50",
            "best_in_the_end",
            "must be one of 10, 100, 500, not 50",
        ),
    ],
)
def test_a_stumble_gets_a_sentence(kernel, solved, answer, old, new, test, words):
    replace_in(solved, answer, old, new)
    error = play(kernel, solved, f"test_{test}").error
    assert error.startswith("Problem: ") and words in error


def test_a_failed_check_puts_back_what_stood_in(kernel, solved):
    kernel.define(solved)
    outcome = kernel.run(
        "from course_utils import check, standing_in\n"
        "def case():\n"
        "    with standing_in(get_state_feature=print):\n"
        "        yield 'a step', {'the result': get_state_feature()}\n"
        "check('features', case())"
    )
    assert "is None" in outcome.error
    assert kernel.run("print(get_state_feature.__name__)").printed == "get_state_feature\n"


def test_a_wrong_agent_is_stopped_after_its_first_run(kernel, solved):
    replace_in(solved, "td_agent", "error = reward", "error = 2 * reward")
    outcome = play(kernel, solved, "agg-experiment")
    assert outcome.error.startswith("Problem: The first run with") and " 0/150" in outcome.printed
    assert not list(kernel.folder.glob("results/*"))


def before_handing_in(kit, notebook, ok):
    nbformat.write(notebook, kit / NOTEBOOK)
    return run(kit, "python", "-m", "course_utils", NOTEBOOK, ok=ok, env=NOT_UTF_8)


def test_the_command_lists_each_test_with_its_points(kit, solved):
    for each in solved.cells:
        each.metadata = {}
    solved.cells.append(new_code_cell(f"!python -m course_utils {NOTEBOOK}"))
    output = before_handing_in(kit, solved, ok=True)
    assert output.count("pass  ") == 10 and "pass   20 points  Exercise 2, agent_step" in output
    assert "92 of 92 points" in output and not (kit / "results").exists()


def test_the_command_catches_an_answer_that_needs_a_deleted_cell(kit, solved):
    replace_in(solved, "td_agent", "self.step_size * error", "α * error")
    output = before_handing_in(kit, solved, ok=False)
    assert (
        "FAIL   10 points  Exercise 2, agent_end" in output
        and "is not defined, in agent_end" in output
    )
    assert "67 of 92 points" in output


def test_the_command_survives_a_crash_and_names_what_is_missing(released, kit):
    blank = filled_in(released.assignment(FIRST), {"agent_message": "import os; os._exit(1)"})
    output = before_handing_in(kit, blank, ok=False)
    assert "begins `import os; os._exit(1)`: Stopped" in output and "0 of 92" in output
    assert "not answered the written question" in output
    assert "No such file" in run(kit, "python", "-m", "course_utils", "other.ipynb", ok=False)
    shutil.move(kit / NOTEBOOK, kit.parent)
    assert "not in its kit" in run(kit, "python", "-m", "course_utils", f"../{NOTEBOOK}", ok=False)
