"""Shuts a process in with Linux's Landlock and seccomp. docs/security.md says what that covers."""

import ctypes
import errno
import socket
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import course_utils

NETWORK_ABI = 4  # Landlock's first version that covers TCP, in Linux 6.7
SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts"]
SYSTEM += ["/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"]
SYSTEM += ["/sys/fs/cgroup", "/etc/mime.types"]
# What Landlock leaves open: other programs' Unix sockets, and the modes and owners of files.
REFUSED_CALLS = ["socket", "connect", "io_uring_setup"]  # `socket`: all but the kernel's own kind
REFUSAL = errno.EOPNOTSUPP  # ZeroMQ aborts on most other answers.
IGNORED_CALLS = [
    "chmod",
    "fchmod",
    "fchmodat",
    "fchmodat2",
]  # These seem to work: copying uses them.
IGNORED_CALLS += ["chown", "fchown", "lchown", "fchownat"]


def why_unavailable() -> str:
    """What this machine lacks, or "" if students' code can be confined on it."""
    if sys.platform != "linux":
        return "it needs Linux"
    from py_landlock import Landlock, LandlockError

    try:
        ctypes.CDLL("libseccomp.so.2")
        return "" if Landlock().abi_version >= NETWORK_ABI else "it needs Linux 6.7 or later"
    except LandlockError:
        return "this Linux kernel has Landlock switched off"
    except OSError:
        return "it needs the system library libseccomp"


def readable_paths(private: Iterable[Path]) -> list[str]:
    """Python, its libraries and `course_utils`, less the `private` folders and any copy of ours.

    Landlock can only allow. So a folder with something private in it is replaced by its other
    entries, and a `.venv` inside a private folder is allowed by its own name.
    """
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    roots = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    roots += [*map(Path, SYSTEM), *package_folders(), Path(course_utils.__file__).parent]
    package = Path(__file__).parents[1]
    secret = {package, package.parent / "notebooks", Path.home(), *private}
    for prefix in (*prefixes, Path("/usr"), Path("/usr/local")):
        secret.update(prefix.glob("lib*/python*/*-packages/course_admin"))
    secret.update(folder / "course_admin" for folder in package_folders())
    hidden = {path.resolve() for path in secret if path.exists()}
    existing = {root.resolve() for root in roots if root.exists()}
    return sorted({str(path) for root in existing for path in _without(root, hidden)})


def package_folders() -> list[Path]:
    """Where installed packages are. Other entries of `sys.path` may be anything, a course too."""
    return [
        Path(entry) for entry in sys.path if entry.endswith("-packages") and Path(entry).is_dir()
    ]


def _without(path: Path, hidden: set[Path]) -> Iterator[Path]:
    if path in hidden:
        return
    if not any(path in secret.parents for secret in hidden):
        yield path
        return
    for entry in path.iterdir():
        if not entry.is_symlink():  # A link's target is allowed, or not, where it really is.
            yield from _without(entry, hidden)


def confine(scratch: Path, readable: list[str]) -> None:
    """Confine this process and all that it starts, for good. Call it before starting a thread."""
    from py_landlock import AccessFs, Landlock

    rules = Landlock(strict=False)
    for path in filter(Path.exists, map(Path, readable)):
        listing = AccessFs.READ_DIR if path.is_dir() else AccessFs(0)
        rules.add_path_rule(path, access=AccessFs.READ_FILE | AccessFs.EXECUTE | listing)
    # `import` lists the folders that it searches, also those allowed only entry by entry.
    rules.add_path_rule(*package_folders(), sysconfig.get_path("stdlib"), access=AccessFs.READ_DIR)
    rules.add_path_rule("/dev/null", access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    rules.allow_read_write(scratch).add_path_rule(scratch, access=AccessFs.MAKE_SOCK)
    rules.apply()
    _forbid_calls()


def _forbid_calls() -> None:
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    allow, skip, not_equal = 0x7FFF0000, 0x00050000, 1
    context = ctypes.c_void_p(seccomp.seccomp_init(allow))
    # libseccomp's `scmp_arg_cmp`: the argument's number and the operator, then two operands.
    not_unix = (ctypes.c_uint64 * 3)(0, socket.AF_UNIX, 0)
    ctypes.cast(not_unix, ctypes.POINTER(ctypes.c_uint32))[1] = not_equal
    results = []
    for name in REFUSED_CALLS + IGNORED_CALLS:
        if (call := seccomp.seccomp_syscall_resolve_name(name.encode())) != -1:
            action, count = skip | REFUSAL * (name in REFUSED_CALLS), int(name == "socket")
            results.append(seccomp.seccomp_rule_add_array(context, action, call, count, not_unix))
    if any(results) or seccomp.seccomp_load(context):
        raise OSError("seccomp refused the filter")
