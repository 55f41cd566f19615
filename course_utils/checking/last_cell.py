"""The notebook's last cell: the check before handing in, with no terminal."""

import subprocess
import sys

from course_utils import files


def before_handing_in() -> None:
    """Run the saved notebook from a fresh start, and list each test with its points."""
    if files.MODE not in files.os.environ:
        command = [sys.executable, "-m", "course_utils", f"{files.reference_folder().name}.ipynb"]
        print(subprocess.run(command, capture_output=True, text=True).stdout)
