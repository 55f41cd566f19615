"""What a student is sent: the page, and the notebook for Canvas."""

import base64
import html
import io
import json

import nbformat
import pytest
from PIL import Image

from browser import open_page
from helpers import FIRST, cell, edit_source
from lms_files import WRITTEN_ID, new_desk, work
from nbgrader_commands import nbgrader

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
        assert all(c.metadata == {} for c in notebook.cells)
        markup = "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
        raw = "\n".join(c.source + str(c.get("outputs")) for c in notebook.cells)
    assert MARKUP not in markup
    text = html.unescape(raw)
    total = desk.grades()["1"]["total"]
    for shown in (f"{total} / 100", "0 / 5", "3 / 8", f"See {MARKUP}", HELPER, "should be"):
        assert shown in text
    assert "Now suppose that episodes are cheap" in text and "why not always use one?" in text
    assert WRITTEN_ID not in text and "test_agent_message" not in text
    top = text[: text.index("Your answer" if form == "page" else "# Answer")]
    titles = {test.id: test.title for test in desk.course.assignment(FIRST).tests}
    assert top.index(f"{total} / 100") < top.index("Where points were lost")
    assert titles["test_agent_message"] in top and titles["test_agent_step"] not in top
    assert "You chose a wrong option." in text and "earlier lines are left out" in text

    course = desk.course
    assignment = course.assignment(FIRST)
    cells = json.loads(course.autograded_notebook(FIRST, "1").read_bytes())["cells"]
    notes = [c["metadata"]["marker_note"] for c in cells if "marker_note" in c["metadata"]]
    assert len(notes) >= 2
    secrets = [*notes, *(test.hidden for test in assignment.tests)]
    public = "\n".join(c.source for c in assignment.released.cells)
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
    for name in (WRITTEN_ID, *(test.id for test in desk.course.assignment(FIRST).tests)):
        desk.mark("3", 1, cell=name)
    assert "send the page yourself:\n  3" in desk.run("feedback", "--student", 3)
    page = desk.page("3").read_text("utf-8")
    assert "11 / 100" in page and "Marked by hand" in page and "YOUR" not in page


def test_nbgrader_writes_the_same_page_and_never_keeps_a_stale_one(desk):
    desk.run("feedback")
    desk.mark("1", 4, "On second thought.")
    desk.mark("1", 2, cell="test_agent_message")
    nbgrader(desk.root, "generate_feedback", FIRST)
    theirs = desk.page("1").read_text("utf-8")
    assert "On second thought." in theirs and "2 / 5, set by the marker" in theirs
    desk.run("feedback")
    assert desk.page("1").read_text("utf-8") == theirs
    assert list(desk.page("1").parent.iterdir()) == [desk.page("1")]


def regrade(desk, **sources):
    """Student 1 hands in the solution but for these cells. Return nbgrader's log and the page."""
    notebook = nbformat.reads(work().decode(), as_version=4)
    for name, source in sources.items():
        cell(notebook, name).update(source if isinstance(source, dict) else {"source": source})
    (path,) = desk.course.folder("submitted", FIRST, "1").glob("*.ipynb")
    path.write_text(json.dumps(notebook))
    log = nbgrader(desk.root, "autograde", FIRST, "--student=1")
    desk.run("feedback")
    return log, html.unescape(desk.page("1").read_text("utf-8"))


def test_held_work_follow_through_and_a_replaced_answer(desk):
    needs = "def get_state_feature(*given):\n    import no_such_module"
    log, page = regrade(desk, get_state_feature=needs)
    assert "Held, until you mark" in log and "no_such_module" in log
    assert f"1 mark and 1 comment for {WRITTEN_ID} set aside" in log
    top = page[: page.index("Your answer")]
    assert "a person will mark it" in top and "No module named 'no_such_module'" in top
    assert "Passed by follow-through" in top and "/ 100" not in page
    assert f"See {MARKUP}" not in page

    desk.mark("1", 12, cell="test_features")
    desk.run("feedback")
    assert "a person marked it" in desk.page("1").read_text("utf-8")


def test_a_hidden_failure_is_only_called_one(desk):
    """Only a hidden case has groups of 13."""
    code = "def get_state_feature(size, groups, state):\n    assert size != 13, state\n"
    page = regrade(desk, get_state_feature=code + "    return np.eye(groups)[(state - 1) // size]")[
        1
    ]
    assert "but a hidden case does not" in page and "AssertionError" not in page


def test_a_rich_answer_fits_a_phone_and_loads_nothing(desk):
    Image.new("RGB", (1500, 300), "teal").save(png := io.BytesIO(), "png")
    pasted = {"p.png": {"image/png": base64.b64encode(png.getvalue()).decode()}}
    wide = "+".join(rf"\frac{{{n}}}{{n}}" for n in range(60))
    table = "|" + "column|" * 20 + "\n|" + "-|" * 20
    blocks = [f"${wide}$", f"$${wide}$$", table, "x" * 300, "![](attachment:p.png)", MARKUP]
    blocks.append("![far](https://example.invalid/p.png)")
    regrade(desk, **{WRITTEN_ID: {"source": "\n\n".join(blocks), "attachments": pasted}})
    with open_page() as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.set_viewport_size({"width": 360, "height": 640})
        page.goto(desk.page("1").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator(".box img").evaluate("picture => picture.naturalWidth") == 1500
        assert page.locator(".box mfrac").count() == 120 and page.locator("script").count() == 0
    assert [url for url in asked if not url.startswith("data:")] == [desk.page("1").as_uri()]


def test_a_plot_that_is_marked_by_hand_is_in_both_forms(desk):
    code = f"# Answer: {WRITTEN_ID}\n### BEGIN SOLUTION\npass\n### END SOLUTION"
    as_code = {"cell_type": "code", "outputs": [], "execution_count": None}
    edit_source(desk.course, lambda source: cell(source, WRITTEN_ID).update(as_code, source=code))
    desk.run("release")
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"
    page = regrade(desk, **{WRITTEN_ID: as_code | {"source": plot}})[1]
    assert 'alt="figure 1"' in page
    desk.mark("1", 8, cell=WRITTEN_ID)
    desk.run("feedback")
    notebook = nbformat.reads(desk.returned()["a_1_1_x.ipynb"].decode(), as_version=4)
    (drawn,) = [c.outputs[-1] for c in notebook.cells if c.source == plot]
    assert drawn.data["image/png"] in page
