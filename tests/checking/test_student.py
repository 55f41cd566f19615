"""A student's side: the unzipped kit, its messages, and the command before handing in."""

import shutil
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from course_admin.authoring.jupyter_kernel import Kernel
from course_admin.authoring.synthetic import filled_in
from course_admin.course.cells import has_tag
from course_utils import files
from helpers import ENVIRONMENT, FIRST, cell, replace_in, run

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
    """A kernel in the kit, in which `check` judges as it does in JupyterLab."""
    with Kernel(unzip_kit(released, tmp_path_factory.mktemp("kit"))) as kernel:
        kernel.run(f"import os; del os.environ['{files.MODE}']")
        yield kernel


def play(kernel, notebook, *names):
    """Run the given code and the answers, then the named cells. Return the last one's outcome."""
    for each in notebook.cells:
        is_test = each.metadata.get("nbgrader", {}).get("grade")
        if each.cell_type == "code" and not is_test and not has_tag(each, "experiment"):
            kernel.run(each.source)
    return [kernel.run(cell(notebook, name).source) for name in names][-1]


def test_a_right_answer_passes(kernel, solved):
    outcome = play(kernel, solved, "test_agent_step")
    assert (outcome.printed, outcome.error) == ("agent_step: passed, 3 cases\n", "")
    assert "my courses" in kernel.run("import course_utils; print(course_utils.__file__)").printed


def test_a_known_mistake_gets_the_step_the_values_and_the_hint(kernel, solved):
    replace_in(solved, "td_agent", "self.discount_factor * weights", "weights")
    assert play(kernel, solved, "test_agent_step").error.splitlines() == [
        "Problem: agent_step, case 1: from state 50 to state 120, reward 10, "
        "step size 0.1, gamma 0.9",
        "  weights[0] should be -0.26, yours is -0.25 (the other 9 are right)",
        "  This is what an agent gets when it does not discount the next state's value.",
    ]


def test_a_mistake_that_only_begins_like_a_known_one_gets_no_hint(kernel, solved):
    replace_in(
        solved, "td_agent", "self.discount_factor * weights", "(1 if reward == 10 else 0) * weights"
    )
    error = play(kernel, solved, "test_agent_step").error
    assert error.endswith("weights[0] should be -0.26, yours is -0.25 (the other 9 are right)")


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


def test_a_failed_check_puts_back_what_it_lent(kernel, solved):
    replace_in(solved, "td_agent", "return action", "pass")
    assert "is None" in play(kernel, solved, "test_agent_step").error
    assert kernel.run("print(get_state_feature.__name__)").printed == "get_state_feature\n"


def test_rerunning_the_class_cell_is_explained(kernel, solved):
    error = play(kernel, solved, "td_agent", "test_agent_message").error
    assert "Running the class's cell again erased `agent_message`" in error


def test_a_wrong_agent_is_stopped_after_its_first_run(kernel, solved):
    replace_in(solved, "td_agent", "error = reward", "error = 2 * reward")
    outcome = play(kernel, solved, "agg-experiment")
    assert outcome.error.startswith("Problem: The first run with") and " 0/150" in outcome.printed
    assert not list(kernel.folder.glob("results/*"))


def test_the_first_cell_explains_a_missing_kit_and_unpacks_an_uploaded_one(
    released, solved, tmp_path
):
    first = cell(solved, "find-the-kit").source
    (tmp_path / NOTEBOOK).write_text("my work")
    with Kernel(tmp_path) as kernel:
        # A student does not have this project installed.
        kernel.run(
            "import sys, os\n"
            "sys.path[:] = [p for p in sys.path if not os.path.isdir(p + '/course_utils')]"
        )
        assert "This notebook is not in its kit" in kernel.run(first).error
        shutil.copy(released.folder("release") / f"{FIRST}.zip", tmp_path)
        assert not play(kernel, solved, "test_whole_agent").checks["whole_agent"].problem
    assert (tmp_path / NOTEBOOK).read_text() == "my work"


def before_handing_in(kit, notebook, ok):
    nbformat.write(notebook, kit / NOTEBOOK)
    return run(kit, "python", "-m", "course_utils", NOTEBOOK, ok=ok, env=NOT_UTF_8)


def test_the_command_lists_each_test_with_its_points(kit, solved):
    for each in solved.cells:
        each.metadata = {}
    solved.cells.append(new_code_cell(f"!python -m course_utils {NOTEBOOK}"))
    output = before_handing_in(kit, solved, ok=True)
    assert output.count("pass  ") == 10 and "pass   20 points  test_agent_step" in output
    assert "92 of 92 points" in output and not (kit / "results").exists()


def test_the_command_catches_an_answer_that_needs_leftover_state(kit, solved):
    replace_in(solved, "td_agent", "self.step_size * error", "α * error")
    solved.cells.append(new_code_cell("α = 0.1"))
    output = before_handing_in(kit, solved, ok=False)
    assert "FAIL   10 points  test_agent_end" in output and "is not defined, in agent_end" in output
    assert "67 of 92 points" in output


def test_the_command_survives_a_crash_and_names_what_is_missing(released, kit):
    blank = filled_in(released.assignment(FIRST), {"agent_message": "import os; os._exit(1)"})
    output = before_handing_in(kit, blank, ok=False)
    assert "Stopped at the cell that begins `import os" in output and "0 of 92" in output
    assert "not answered the written question" in output
    assert "No such file" in run(kit, "python", "-m", "course_utils", "other.ipynb", ok=False)
    shutil.move(kit / NOTEBOOK, kit.parent)
    assert "not in its kit" in run(kit, "python", "-m", "course_utils", f"../{NOTEBOOK}", ok=False)
