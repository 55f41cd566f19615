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
from playwright.sync_api import expect, sync_playwright

from helpers import ENVIRONMENT, SCRIPTS

PATIENCE_MS = 60_000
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
        yield _new_page(browser)
        browser.close()


def other_tab(page):
    """A tab in the same browser, with cookies of its own."""
    return _new_page(page.context.browser)


def _new_page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    return page


@contextmanager
def jupyter_server(arguments, folder, home, *, port=None, program="rlcourse"):
    """Run `PROGRAM ARGUMENTS` in `folder`, and yield the address that it prints, token and all.

    Jupyter keeps its own configuration and state under `home`.
    """
    if not port:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = ENVIRONMENT | dict.fromkeys(places, str(home))
    command = [SCRIPTS / program, *arguments, f"--port={port}", "--no-browser"]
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
