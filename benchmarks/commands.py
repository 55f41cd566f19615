"""The commands that the other benchmarks leave out: on one assignment, and on all."""

from collections.abc import Iterator

from benchmarks.timing import FIRST, Row, command, new_course

LINES = [
    "rlcourse --help",
    "rlcourse init ../another",
    f"rlcourse release {FIRST}",
    "rlcourse release",
    f"nbgrader generate_assignment {FIRST} --force",
    f"rlcourse references {FIRST} --tests-only",
    "rlcourse references --check",
    f"rlcourse mutate {FIRST}",
    "rlcourse demo",
]


def rows() -> Iterator[Row]:
    with new_course() as course:
        for line in LINES:
            yield line, str(command(course.root, *line.split()))
