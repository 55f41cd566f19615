"""nbgrader's Formgrader, with the handlers and the script that this course needs.

`rlcourse formgrader` serves it. It is also a Jupyter server extension, for a JupyterHub.
"""


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": "course_admin.plugins.formgrader.extension"}]
