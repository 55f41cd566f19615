"""Makes a new course folder from the pack's own notebooks and references."""

import shutil
from pathlib import Path

from course_admin.course.errors import CourseError

CONFIG = "nbgrader_config.py"


def template_folder() -> Path:
    """The copy inside an installed wheel, or else the checkout that this package is in."""
    package = Path(__file__).resolve().parents[1]
    return package / "template" if (package / "template").is_dir() else package.parent


def init_course(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CourseError(f"{folder} is not an empty folder. Name a new or an empty one.")
    source = template_folder()
    litter = shutil.ignore_patterns(".*", "__pycache__", "results")
    for name in ("notebooks", "data", "correct_npy"):
        shutil.copytree(source / name, folder / name, ignore=litter)
    shutil.copyfile(source / CONFIG, folder / CONFIG)
