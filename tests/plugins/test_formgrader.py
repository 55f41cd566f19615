"""Marking in Formgrader, in a real browser, from `rlcourse formgrader` to the export."""

from urllib.parse import urlsplit

import psutil

from browser import jupyter_server, open_page
from helpers import FIRST
from lms_files import WRITTEN_ID, moodle_rows, new_desk, work

ANSWER = (
    "</pre><script>window.ran = 'script'</script>\n\n<img src=x onerror=\"window.ran = 'image'\">"
    "\n\n[link](javascript:alert(1)) $a < b$"
)
NAME = "Student <img src=x onerror=window.ran='name'>"
COMMENT = "Clear, but say why <b>generalisation</b> helps."
STUDENT = "one@example.edu"


def test_a_mark_and_a_comment_reach_the_student_and_survive_a_regrade(released, tmp_path):
    desk = new_desk(released, tmp_path)
    sheet = desk.sheet(moodle_rows({1: (NAME, STUDENT, "")}))
    download = {f"{NAME}_1_assignsubmission_file/x.ipynb": work(written=ANSWER)}
    desk.collect(download, "--worksheet", sheet)
    desk.run("grade")
    scheme = desk.course.assignment(FIRST).solutions[WRITTEN_ID]
    (home := tmp_path / "jupyter").mkdir()
    (home / "jupyter_server_config.py").write_text(
        "c.IdentityProvider.token = c.ServerApp.token = ''\nc.ServerApp.ip = 'localhost'\n"
    )

    with open_page() as page, jupyter_server(["formgrader"], desk.root, home) as address:
        url = urlsplit(address)
        listening = [
            connection.laddr.ip
            for child in psutil.Process().children()
            for connection in child.net_connections()
            if connection.status == psutil.CONN_LISTEN and connection.laddr.port == url.port
        ]
        assert listening == ["127.0.0.1"]
        page.goto(url._replace(query="").geturl())
        assert urlsplit(page.url).path == "/login"

        page.goto(address)
        page.locator("td").get_by_role("link", name=FIRST).click()
        page.wait_for_url(f"**/gradebook/{FIRST}")
        page.locator("td").get_by_role("link", name=FIRST).click()
        page.get_by_role("link", name="Submission #1").click()
        score = page.locator(f"input#{WRITTEN_ID}.needs_manual_grade")
        score.wait_for()
        page.wait_for_load_state("networkidle")
        assert page.locator("pre", has_text="window.ran").text_content() == ANSWER
        assert scheme in page.locator("body").text_content()
        for box, text in ((score, "6.5"), (page.locator(f"#{WRITTEN_ID}-comment"), COMMENT)):
            with page.expect_response(lambda response: response.request.method == "PUT") as saved:
                box.fill(text)
                page.locator(".panel-title").click()
            assert saved.value.ok
        assert page.evaluate("window.ran") is None

        def check_results():
            desk.run("export", "--into", sheet)
            assert desk.uploaded()[0]["Grade"] == "19.7"
            assert desk.grades()[STUDENT]["name"] == NAME
            page.goto(desk.page(STUDENT).as_uri())
            text = page.locator("body").text_content()
            assert COMMENT in text and ANSWER in text and "98.5 / 100" in text
            assert page.evaluate("window.ran") is None

        page.goto(url._replace(path=f"/formgrader/manage_submissions/{FIRST}").geturl())
        with page.expect_response("**/generate_feedback") as generated:
            page.locator("td.generate-feedback a").click()
        assert generated.value.json()["success"]
        by_button = desk.page(STUDENT).read_text("utf-8")
        check_results()
        assert desk.page(STUDENT).read_text("utf-8") == by_button
        desk.run("grade", "--force")
        check_results()
    assert "Unwritable" not in (home / "server.log").read_text()
