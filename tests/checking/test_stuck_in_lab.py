"""Restarts, the written answer and the last cell, in real JupyterLab in real Chromium."""

import nbformat
from playwright.sync_api import expect

from browser import jupyter_server, open_page
from course_admin.authoring.release import make_lab
from helpers import FIRST, cell
from live_kernel import solved

PATIENCE = {"timeout": 120_000}


class Lab:
    """The open notebook, worked with the mouse and the keyboard."""

    def __init__(self, page, notebook):
        self.page, self.notebook = page, notebook
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.page.locator(".jp-StatusBar-Widget")).to_contain_text("Idle", **PATIENCE)

    def cell(self, name):
        index = self.notebook.cells.index(cell(self.notebook, name))
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def run(self, name, says=None, typed=None):
        self.cell(name).locator(".cm-content").click()
        if typed:
            self.page.keyboard.press("Control+a")
            self.page.keyboard.insert_text(typed)
        self.page.keyboard.press("Control+Enter")
        if says:
            output = expect(self.cell(name).locator(".jp-OutputArea"))
            output.to_contain_text(says, **PATIENCE)
            output.not_to_contain_text("Traceback")

    def menu(self, title, command):
        self.page.locator(".lm-MenuBar-item", has_text=title).click()
        self.page.locator(f'.lm-Menu-item[data-command="{command}"]').click()

    def restart(self):
        self.menu("Kernel", "kernelmenu:restart")
        with self.page.expect_response(lambda response: "/restart" in response.url):
            self.page.locator(".jp-Dialog .jp-mod-accept").click()
        self.wait_until_idle()

    def save(self):
        with self.page.expect_response(
            lambda response: response.request.method == "PUT" and "/contents/" in response.url
        ):
            self.page.keyboard.press("Control+s")

    def rename(self, name):
        self.menu("File", "docmanager:rename")
        self.page.locator(".jp-Dialog input").fill(name)
        with self.page.expect_response(lambda response: "/sessions/" in response.url):
            self.page.locator(".jp-Dialog .jp-mod-accept").click()


def test_from_a_restart_to_handing_in(course, tmp_path):
    assignment = course.assignment(FIRST)
    notebook = solved(assignment)
    cell(notebook, "why_not_a_table").source = assignment.stubs["why_not_a_table"].source
    (kit,) = make_lab(course)
    nbformat.write(notebook, kit / f"{FIRST}.ipynb")
    settings = tmp_path / "home/lab/user-settings/@jupyterlab"
    for file, text in [
        ("notebook-extension/tracker", '{"windowingMode": "none"}'),  # Draw every cell.
        ("docmanager-extension/plugin", '{"autosave": false}'),
    ]:
        (settings / file).parent.mkdir(parents=True)
        (settings / f"{file}.jupyterlab-settings").write_text(text)
    arguments = ["lab", "--ip=127.0.0.1", "--LabApp.news_url=None"]
    with jupyter_server(arguments, course.root, tmp_path / "home") as address, open_page() as page:
        page.set_default_timeout(PATIENCE["timeout"])
        page.goto(address.replace("/lab?", f"/lab/tree/{kit.name}/{FIRST}.ipynb?"))
        lab = Lab(page, notebook)
        lab.run("agent_message", says="Run All Above Selected Cell")
        lab.run("agg-setup")
        lab.run("agent_message", says="`TDAgent` is not defined")

        lab.restart()
        lab.run("test_features", says="Run All Above Selected Cell")
        lab.menu("Run", "notebook:run-all-above")
        lab.run("test_features", says="features: passed")

        lab.run("best_in_the_end", typed="best_in_the_end = 12345")
        lab.run("before-handing-in", says=f"not saved in {FIRST}.ipynb")
        lab.rename("my work.ipynb")
        assert "click it and press Enter" in assignment.question("why_not_a_table").source
        lab.cell("why_not_a_table").locator(".jp-RenderedMarkdown").click()
        page.keyboard.press("Enter")
        expect(lab.cell("why_not_a_table").locator(".cm-content")).to_be_focused()
        page.keyboard.type("A table add")  # In command mode, these keys would delete cells.
        lab.save()

        lab.restart()
        lab.run("before-handing-in", says="The file to hand in is")
        report = lab.cell("before-handing-in").locator(".jp-OutputArea").inner_text()
    assert "Checking my work.ipynb" in report and "89 of 92" in report
    assert "Your instructor marks the written question" in report
