"""Serves nbgrader's Formgrader for a course folder."""

import os
import secrets

from jupyter_server.serverapp import ServerApp

from course_admin.course import Course


def serve(course: Course, port: int | None, *, open_browser: bool) -> None:
    """Run until interrupted. These options outrank a Jupyter configuration that is more open."""
    os.chdir(course.root)  # Formgrader reads nbgrader_config.py from the working directory.
    course.gradebook().close()
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.allow_remote_access": False,
        "ServerApp.root_dir": course.root,
        "ServerApp.default_url": "/formgrader/gradebook",
        "ServerApp.open_browser": open_browser,
        "ServerApp.allow_root": True,  # Containers often have no other user.
        "IdentityProvider.token": secrets.token_hex(24),
    }
    if port:
        options |= {"ServerApp.port": port, "ServerApp.port_retries": 0}
    # In this process, so that the token is on no command line for others to read.
    ServerApp.launch_instance(argv=[f"--{name}={value}" for name, value in options.items()])
