"""Puts our handlers at Formgrader's addresses in a Jupyter server."""

from pathlib import Path

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from nbgrader.server_extensions.formgrader import apihandlers as stock_api
from nbgrader.server_extensions.formgrader import handlers as stock
from tornado.web import StaticFileHandler

from course_admin.course.folder import Course
from course_admin.plugins.formgrader import actions, pages

PART = "([^/]+)"
ROUTES = [
    ("(?:|/gradebook|/manage_assignments)/?", pages.Assignments, {}),
    (f"/(gradebook|manage_submissions)/{PART}(?:/[^/]*)?/?", pages.Submissions, {}),
    (f"/submissions/{PART}/?", pages.Marking, {}),
    (f"/submissions/{PART}/(next|prev)(|_incorrect|_unmarked)/?", pages.Navigation, {}),
    (f"/api/submitted_notebook/{PART}/mark/{PART}", actions.SaveMark, {}),
    (f"/api/submitted_notebook/{PART}/flag", actions.Flag, {}),
    (f"/api/submission/{PART}/{PART}/autograde", actions.Autograde, {}),
    (f"/api/assignment/{PART}/{PART}/generate_feedback", actions.GenerateFeedback, {}),
    ("/api/status", stock_api.StatusHandler, {}),
    ("/static/course/(.*)", StaticFileHandler, {"path": str(Path(__file__).with_name("static"))}),
    ("/static/(.*)", StaticFileHandler, {"path": stock.static_path}),
    ("/.*", pages.LeftOut, {}),
]


def add_formgrader(server: ServerApp, course: Course) -> None:
    course.gradebook().close()
    server.web_app.settings["course_root"] = course.root
    prefix = url_path_join(server.base_url, "formgrader")
    server.web_app.add_handlers(".*$", [(prefix + path, *rest) for path, *rest in ROUTES])


def _load_jupyter_server_extension(server: ServerApp) -> None:
    """In an instructor's own JupyterLab, serve the course that stock Formgrader would.

    Jupyter loads extensions in order of name, so these handlers come before nbgrader's.
    """
    nbgrader = NbGrader()
    nbgrader.load_config_file()
    add_formgrader(server, Course.open(Path(CourseDirectory(config=nbgrader.config).root)))
