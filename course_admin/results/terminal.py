"""Lists for the terminal."""

from collections.abc import Iterable


def listing(heading: str, lines: Iterable[str]) -> str:
    """A file's name is a student's text, and must not be able to steer the terminal."""
    shown = ("".join(c if c.isprintable() else "?" for c in line) for line in lines)
    return "\n  ".join([f"{heading}:", *shown])


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
