"""Sets up a Jupyter server that opens on nbgrader's Formgrader."""

import os
import secrets

from jupyter_server.serverapp import ServerApp

from course_admin.course.folder import Course


def formgrader_server(course: Course, port: int | None, *, open_browser: bool) -> ServerApp:
    """A server to `start`. These options outrank a Jupyter configuration that is more open."""
    os.chdir(course.root)  # Formgrader reads nbgrader_config.py from the working directory.
    course.gradebook().close()
    options = {
        "IdentityProvider.token": secrets.token_hex(24),
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.allow_remote_access": False,
        "ServerApp.root_dir": course.root,
        "ServerApp.default_url": "/formgrader/gradebook",
        "ServerApp.open_browser": open_browser,
        "ServerApp.log_level": "WARN",
        "ServerApp.answer_yes": True,  # One Ctrl-C stops it.
        "ServerApp.allow_root": True,  # Containers often have no other user.
    }
    if port:
        options |= {"ServerApp.port": port, "ServerApp.port_retries": 0}
    # In this process, so that the token is on no command line for others to read.
    server = ServerApp.instance()
    server.initialize([f"--{name}={value}" for name, value in options.items()])
    # At each click nbgrader misses its exchange folder, for which the LMS stands in.
    server.log.addFilter(lambda record: "Unwritable directory" not in record.getMessage())
    return server


def address(server: ServerApp) -> str:
    """Jupyter's own messages hide a token that it did not make."""
    page = server.connection_url + server.default_url.removeprefix(server.base_url)
    return f"{page}?token={server.identity_provider.token}"
