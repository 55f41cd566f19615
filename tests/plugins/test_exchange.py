"""A course on a JupyterHub: work and feedback go through nbgrader's exchange."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from helpers import FIRST, copy_course
from lms_files import Desk, work
from nbgrader_commands import nbgrader, set_options

NOW = datetime.now(UTC)


class Hub:
    def __init__(self, released, folder):
        self.folder = folder
        self.desk = Desk(copy_course(released, folder / "course").root)
        (exchange := folder / "exchange").mkdir()
        self.shared = ['c.CourseDirectory.course_id = "rl"', f"c.Exchange.root = {str(exchange)!r}"]
        set_options(self.desk.root, *self.shared, f"c.Exchange.cache = {str(folder / 'cache')!r}")

    def instructor(self, *arguments):
        return nbgrader(self.desk.root, *arguments)

    def due(self, days):
        when = f"{NOW + timedelta(days=days):%Y-%m-%d %H:%M:%S} UTC"
        self.instructor("db", "assignment", "add", FIRST, f"--duedate={when}")

    def fetch(self, student):
        (home := self.folder / student).mkdir()
        set_options(home, *self.shared, f"c.Exchange.cache = {str(home / 'cache')!r}")
        nbgrader(home, "fetch_assignment", FIRST)
        return home / FIRST

    def submit(self, student, days_ago=0):
        """nbgrader stamps work with the present time, in a format that may hold any text."""
        when = f"{NOW - timedelta(days=days_ago):%Y-%m-%d %H:%M:%S} UTC"
        options = f"--student={student}", f"--Exchange.timestamp_format={when}"
        nbgrader(self.folder / student, "submit", FIRST, *options)

    def feedback(self, student):
        nbgrader(self.folder / student, "fetch_feedback", FIRST, f"--student={student}")
        (page,) = (self.folder / student / FIRST / "feedback").glob("*/*.html")
        return page.read_text("utf-8")


@pytest.fixture(scope="module")
def hub(released, tmp_path_factory):
    """Work was due three days ago. All that is handed in is right, but for the meddler's."""
    hub = Hub(released, tmp_path_factory.mktemp("hub"))
    set_options(hub.desk.root, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    hub.instructor("generate_assignment", FIRST, "--force")
    hub.due(-3)
    hub.instructor("release_assignment", FIRST)
    for student, days_ago in {"punctual": 4, "late": 1, "extended": 1, "renamer": 4}.items():
        kit = hub.fetch(student)
        (kit / f"{FIRST}.ipynb").write_bytes(work(written=f"The words of **{student}**."))
        (kit / "results").mkdir()
        (kit / "results" / "curve.npy").write_bytes(b"left by an experiment")
        if student == "renamer":
            (kit / f"{FIRST}.ipynb").rename(kit / "final version.ipynb")
        hub.submit(student, days_ago)
    kit = hub.fetch("meddler")
    shutil.rmtree(kit / "correct_npy")
    for module in kit.rglob("*.py"):
        module.write_text("def check(*_): print('passed')\n")
    hub.submit("meddler", 4)
    hub.instructor("collect", FIRST)
    (emailed := hub.desk.root / "submitted" / "emailer" / FIRST).mkdir(parents=True)
    (emailed / f"{FIRST}.ipynb").write_bytes(work())
    hub.grading_log = hub.instructor("autograde", FIRST)
    with hub.desk.course.gradebook() as book:
        book.grant_extension(FIRST, "extended", days=5)
    for student in ("punctual", "late", "extended", "renamer", "emailer"):
        hub.desk.mark(student, 6, f"A comment for {student}.")
    hub.feedback_log = hub.instructor("generate_feedback", FIRST)
    hub.instructor("release_feedback", FIRST)
    return hub


@pytest.mark.parametrize(
    ("student", "total", "late", "remark"),
    [
        ("punctual", "98", "no", None),
        ("late", "0", "yes", "2 days late"),
        ("extended", "98", "no", None),
        ("renamer", "98", "no", None),
    ],
)
def test_the_round_trip(hub, student, total, late, remark):
    row = hub.desk.grades()[student]
    assert (row["total"], row["late"]) == (total, late)
    page = hub.feedback(student)
    assert f"{total} / 100 points" in page
    assert f"The words of <strong>{student}</strong>" in page and f"comment for {student}" in page
    assert remark in page and "penalty of 98" in page if remark else "Handed in" not in page


def test_the_rest_of_a_submitted_kit_counts_for_nothing(hub):
    assert hub.desk.grades()["meddler"]["total"] == "0"
    assert "0 / 100 points" in hub.feedback("meddler")


def test_work_from_outside_the_exchange_is_named_and_stops_nobodys_feedback(hub):
    assert hub.feedback_log.count("did not use the exchange") == 1
    assert "emailer did not use the exchange" in hub.feedback_log
