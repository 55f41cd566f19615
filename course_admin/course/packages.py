"""The packages that are installed here."""

import sys
from pathlib import Path


def package_folders() -> list[Path]:
    """Where installed packages are. Other entries of `sys.path` may be anything, a course too."""
    return [
        Path(entry) for entry in sys.path if entry.endswith("-packages") and Path(entry).is_dir()
    ]
