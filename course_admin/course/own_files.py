"""The files that an assignment keeps beside its notebook, and ships in its kit."""

from pathlib import Path


def own_files(folder: Path) -> dict[Path, Path]:
    """Each one's place in a kit, and its original."""
    return {path.relative_to(folder): path for path in sorted(folder.glob("*.py"))}
