"""A student's first minutes, in real JupyterLab in real Chromium."""

import json

from playwright.sync_api import expect

from browser import jupyter_server, open_page
from course_admin.authoring.mistakes import known_mistakes
from course_admin.authoring.release import make_student_copy
from helpers import FIRST, cell


def test_unanswered_then_wrong_then_right(course, tmp_path):
    assignment = course.assignment(FIRST)
    mistake = known_mistakes(assignment)[0]
    # Draw every cell, also those off the screen, so that they can be found.
    settings = tmp_path / "home/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    arguments = ["lab", "--ip=127.0.0.1", "--LabApp.news_url=None"]
    with jupyter_server(arguments, course.root, tmp_path / "home") as address, open_page() as page:
        page.goto(address.replace("/lab?", f"/lab/tree/1-{FIRST}/{FIRST}.ipynb?"))
        expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("Idle", timeout=120_000)
        cells = page.locator(".jp-Notebook .jp-Cell")
        source = course.root / "lab" / f"1-{FIRST}" / f"{FIRST}.ipynb"
        ids = [each["id"] for each in json.loads(source.read_bytes())["cells"]]

        def run(name, typed=None):
            element = cells.nth(ids.index(cell(assignment.released, name).id))
            element.locator(".cm-content").click()
            if typed:
                page.keyboard.press("Control+a")
                page.keyboard.insert_text(typed)
            page.keyboard.press("Control+Enter")
            return expect(element.locator(".jp-OutputArea"))

        run("agg-setup")
        run("get_state_feature")
        run("test_features").to_contain_text("is not written yet", timeout=60_000)
        run("get_state_feature", mistake.answers["get_state_feature"])
        wrong = run("test_features")
        wrong.to_contain_text(mistake.hint, timeout=60_000)
        wrong.not_to_contain_text("Traceback")
        run("get_state_feature", assignment.solutions["get_state_feature"])
        run("test_features").to_contain_text("features: passed", timeout=60_000)


def test_a_students_copy_is_never_overwritten(released, tmp_path):
    make_student_copy(released.assignment(FIRST), tmp_path / FIRST)
    (tmp_path / FIRST / f"{FIRST}.ipynb").write_text("my work")
    make_student_copy(released.assignment(FIRST), tmp_path / FIRST)
    assert (tmp_path / FIRST / f"{FIRST}.ipynb").read_text() == "my work"
