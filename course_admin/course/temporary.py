"""Temporary folders that do not pile up: a killed run's are cleared by the next one."""

import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = ".rlcourse-"


@contextmanager
def temporary_folder(parent: Path) -> Iterator[Path]:
    """A new, private folder in `parent`. A lock beside it says that its owner is alive."""
    clear_abandoned(parent)
    folder = parent.resolve() / f"{PREFIX}{secrets.token_hex(6)}"
    lock = folder.with_suffix(".lock")
    with ExitStack() as afterwards:  # in the opposite order
        afterwards.callback(lock.unlink, missing_ok=True)
        afterwards.enter_context(FileLock(lock))
        afterwards.callback(_remove, folder)
        folder.mkdir(mode=stat.S_IRWXU)
        yield folder


def system_folder() -> Path:
    return Path(tempfile.gettempdir())


def clear_abandoned(parent: Path) -> None:
    names = {path.stem for path in parent.glob(f"{PREFIX}{'[0-9a-f]' * 12}*")}
    for name in names:
        lock = parent / f"{name}.lock"
        with suppress(OSError):  # It is in use, or another user's.
            with FileLock(lock, timeout=0):
                _remove(parent / name)
            lock.unlink(missing_ok=True)


def _remove(folder: Path) -> None:
    """Also remove what a student's code made unreadable."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.is_dir() and not folder.is_symlink():
        with suppress(OSError), tempfile.TemporaryDirectory(dir=folder.parent) as thorough:
            folder.rename(Path(thorough, "left"))
