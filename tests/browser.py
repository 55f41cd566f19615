"""A real Chromium that reaches only this computer, and a Jupyter server for it to visit."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from playwright.sync_api import sync_playwright

from helpers import ENVIRONMENT, SCRIPTS

ARGUMENTS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--no-first-run", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def open_page():
    """A new tab. Without Chromium the test is skipped, but in CI it fails."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=ARGUMENTS)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


@contextmanager
def jupyter_server(arguments, folder, home):
    """Run `rlcourse ARGUMENTS` in `folder`, and yield the address that it prints, token and all.

    Jupyter keeps its own configuration and state under `home`.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = ENVIRONMENT | dict.fromkeys(places, str(home))
    command = [SCRIPTS / "rlcourse", *arguments, f"--port={port}", "--no-browser"]
    home.mkdir(exist_ok=True)
    with (log := home / "server.log").open("w") as file:
        server = psutil.Popen(command, cwd=folder, env=env, stdout=file, stderr=subprocess.STDOUT)
    try:
        deadline, address = time.monotonic() + 120, r"http://127\.0\.0\.1:\d+\S*token=\w+"
        while not (found := re.search(address, log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield found[0]
    finally:
        if server.poll() is None:
            for process in (*server.children(recursive=True), server):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()
