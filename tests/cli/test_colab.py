"""The kits on a hosted service: Colab's package versions, and a notebook that is no file.

Colab has Python 3.13. Set COLAB_PYTHON to the path of one, or the tests' own Python is used.
"""

import os
import re
import shutil

import nbformat
import pytest

from course_admin.authoring.release import build_kit
from course_admin.course.folder import Course
from helpers import ASSIGNMENTS, CHECKOUT, ENVIRONMENT, run
from live_kernel import solved

# Colab warns that replacing the first three can crash it. Of the kits' packages it lacks only jdc.
JUPYTER = ["ipykernel==6.17.1", "jupyter_client==7.4.9", "ipython==7.34.0"]
COLAB = [*JUPYTER, "gymnasium", "joblib", "matplotlib", "nbclient", "numpy", "tqdm"]
BARE = {
    key: value for key, value in ENVIRONMENT.items() if key not in ("PYTHONPATH", "VIRTUAL_ENV")
}
RUN_ALL = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], 4)
nbclient.execute(notebook, allow_errors=True, timeout=None)
nbformat.write(notebook, sys.argv[1])
"""


def run_all(python, notebook, folder):
    """Run a notebook that is kept elsewhere in `folder`. Return its errors, and its last output."""
    nbformat.write(notebook, path := folder.with_suffix(".ipynb"))
    run(folder, python, "-c", RUN_ALL, path, env=BARE | {"PATH": str(python.parent)})
    cells = nbformat.read(path, as_version=4).cells
    errors = [out.evalue for cell in cells for out in cell.get("outputs", []) if "evalue" in out]
    return errors, "".join(out.get("text", "") for out in cells[-1].outputs)


@pytest.mark.install
def test_each_kit_runs_with_colabs_packages(tmp_path):
    run(tmp_path, os.environ.get("COLAB_PYTHON", "python"), "-m", "venv", "venv")
    python = tmp_path / "venv/bin/python"
    run(tmp_path, python, "-m", "pip", "install", "--quiet", *COLAB, env=BARE)
    for name in ASSIGNMENTS:
        assignment, folder = Course.open(CHECKOUT).assignment(name), tmp_path / name
        build_kit(assignment, tmp_path / "kits" / name)
        shutil.make_archive(folder / name, "zip", tmp_path / "kits", name)
        notebook = solved(assignment)
        if name == ASSIGNMENTS[0]:
            opening = nbformat.v4.new_notebook(cells=notebook.cells[:2])
            (advice,), _ = run_all(python, opening, folder)
            assert re.findall(r'"(.*?)"', advice) == ["jdc>=0.0.9"]
            run(folder, python, "-m", "pip", "install", "--quiet", "jdc>=0.0.9", env=BARE)
        points = f"{assignment.autograded_points:g} of {assignment.autograded_points:g} points"
        errors, report = run_all(python, notebook, folder)
        assert not errors and points in report and "File > Download" in report
        assert not list(folder.glob("*.ipynb"))
        downloaded = shutil.copy(folder.with_suffix(".ipynb"), folder)
        assert points in run(folder, python, "-m", "course_utils", downloaded, env=BARE)
    restarted = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import cases\nstudy")])
    assert "Runtime > Run before" in run_all(python, restarted, folder)[0][0]
    assert set(JUPYTER) <= set(run(tmp_path, python, "-m", "pip", "freeze", env=BARE).split())
