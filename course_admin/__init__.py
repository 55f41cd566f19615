"""The instructor's side: nbgrader plugins and the `rlcourse` command. Students never get it."""

import sys

from course_admin.course.errors import CourseError

# What a course folder of format 1 names in its nbgrader_config.py, and where each one is now.
FORMAT_1_PLUGINS = {
    "course_admin.release": "course_admin.plugins.generate_assignment",
    "course_admin.autograde": "course_admin.plugins.autograde",
    "course_admin.feedback": "course_admin.plugins.generate_feedback",
    "course_admin.export": "course_admin.plugins.export",
    "course_admin.report": "course_admin.plugins.formgrader.marker_notes",
}


class _OldPluginFinder:
    """Plain nbgrader stops at such a path anyway, but would not say what to do."""

    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name in FORMAT_1_PLUGINS:
            raise CourseError(
                f"This course folder still names {name}. Run `rlcourse upgrade` in it."
            )


sys.meta_path.append(_OldPluginFinder)
