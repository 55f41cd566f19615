"""What a student is sent: the page, and the notebook for Canvas."""

import html
import json

import nbformat
import pytest

from helpers import FIRST, run
from lms_files import WRITTEN_ID, new_desk, work

MARKUP = "<script>alert(1)</script>"
HELPER = f"def shout():\n    print('{MARKUP}')"
FEATURES = """
def get_state_feature(num_states_in_group, num_groups, state):
    shout()
    return np.eye(num_groups)[(state - 1) // num_states_in_group]
"""


def flawed():
    """Fails test_agent_message in plain sight, and a question whose answer is hidden."""
    notebook = json.loads(work(written=MARKUP))
    cells = {c["metadata"].get("nbgrader", {}).get("grade_id"): c for c in notebook["cells"]}
    cells["get_state_feature"]["source"] = FEATURES
    cells["agent_message"]["source"] = (
        "%%add_to TDAgent\ndef agent_message(self, message):\n    return np.zeros(self.num_states)"
    )
    cells["best_in_the_end"]["source"] = "best_in_the_end = 10"
    notebook["cells"].insert(2, nbformat.v4.new_code_cell(HELPER))
    return json.dumps(notebook).encode()


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    desk = new_desk(released, tmp_path_factory.mktemp("feedback"))
    files = {"a_1_1_x.ipynb": flawed(), "b_2_2_x.ipynb": work(), "c_3_3_x.pdf": b"%PDF"}
    desk.collect(files)
    desk.run("grade")
    desk.mark("1", 3, f"See {MARKUP}")
    return desk.course


@pytest.fixture
def desk(graded, tmp_path):
    return new_desk(graded, tmp_path)


@pytest.mark.parametrize("form", ["page", "notebook"])
def test_feedback_says_what_failed_and_holds_nothing_hidden(desk, form):
    desk.run("feedback")
    raw = markup = desk.page("1").read_text("utf-8")
    if form == "notebook":
        notebook = nbformat.reads(desk.returned()["a_1_1_x.ipynb"].decode(), as_version=4)
        nbformat.validate(notebook)
        assert all(cell.metadata == {} for cell in notebook.cells)
        markup = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        raw = "\n".join(cell.source + str(cell.get("outputs")) for cell in notebook.cells)
    assert MARKUP not in markup
    text = html.unescape(raw)
    total = desk.grades()["1"]["total"]
    for shown in (f"{total} / 100", "0 / 5", "3 / 8", f"See {MARKUP}", HELPER, "should be"):
        assert shown in text
    assert "a hidden case does not" in text and "earlier lines are left out" in text

    course = desk.course
    assignment = course.assignment(FIRST)
    cells = json.loads(course.autograded_notebook(FIRST, "1").read_bytes())["cells"]
    notes = [cell["metadata"]["marker_note"] for cell in cells if "marker_note" in cell["metadata"]]
    assert len(notes) >= 2
    secrets = [*notes, *(test.hidden for test in assignment.tests)]
    public = "\n".join(cell.source for cell in assignment.released.cells)
    lines = {line.strip() for secret in secrets for line in secret.splitlines()}
    assert [line for line in lines if len(line) > 20 and line in text and line not in public] == []


def test_unfinished_work_has_a_page_with_no_total_and_is_not_sent(desk):
    output = desk.run("feedback")
    assert list(desk.returned()) == ["a_1_1_x.ipynb"]
    assert "1 left out as needs marking; 1 left out as not graded" in output
    waiting, unread = (desk.page(student).read_text("utf-8") for student in "23")
    assert "marking is not finished" in waiting and "not marked yet" in waiting
    assert "Not graded" in unread and "no notebooks" in unread
    assert "/ 100" not in waiting + unread


def test_work_marked_wholly_by_hand(desk):
    for cell in (WRITTEN_ID, *(test.id for test in desk.course.assignment(FIRST).tests)):
        desk.mark("3", 1, cell=cell)
    assert "send the page yourself:\n  3" in desk.run("feedback", "--student", 3)
    page = desk.page("3").read_text("utf-8")
    assert "11 / 100" in page and "Marked by hand" in page and "YOUR" not in page


def test_nbgrader_writes_the_same_page_and_never_keeps_a_stale_one(desk):
    desk.run("feedback")
    desk.mark("1", 4, "On second thought.")
    desk.mark("1", 2, cell="test_agent_message")
    run(desk.root, "nbgrader", "generate_feedback", FIRST)
    theirs = desk.page("1").read_text("utf-8")
    assert "On second thought." in theirs and "2 / 5, set by the marker" in theirs
    desk.run("feedback")
    assert desk.page("1").read_text("utf-8") == theirs
    assert list(desk.page("1").parent.iterdir()) == [desk.page("1")]
