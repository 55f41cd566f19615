"""The errors that are a user's to fix."""


class CourseError(Exception):
    """`rlcourse` prints the message, without a traceback, and exits non-zero."""


class NotGraded(Exception):
    """One submission cannot be graded. The message is the cause, and the class goes on."""
