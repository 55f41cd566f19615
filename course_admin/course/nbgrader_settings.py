"""nbgrader's own settings: each one is honoured, or refused by name.

This course replaces the work of nbgrader's converters, so their preprocessors and hooks never run.
A setting of theirs that is not listed here as honoured is refused, unless it has its default value.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jupyter_core.paths import jupyter_config_path
from nbconvert.exporters import NotebookExporter
from nbconvert.preprocessors import ClearMetadataPreprocessor, CSSHTMLHeaderPreprocessor
from nbconvert.writers import FilesWriter
from nbgrader import converters, plugins, preprocessors
from nbgrader.coursedir import CourseDirectory
from traitlets import Bool, Integer, TraitType
from traitlets.config import Config, Configurable
from traitlets.config.loader import DeferredConfig

from course_admin.course.errors import CourseError
from course_admin.course.new_course import CONFIG

if TYPE_CHECKING:
    from course_admin.course.folder import Course

CONVERTERS = {
    "release": "GenerateAssignment",
    "autograded": "Autograde",
    "feedback": "GenerateFeedback",
}

# Patterns of `Section.name`.
HONOURED = """
    CourseDirectory.course_id CourseDirectory.root CourseDirectory.db_url
    CourseDirectory.*_directory CourseDirectory.student_id CourseDirectory.student_id_exclude
    CourseDirectory.groupshared CourseDirectory.ignore CourseDirectory.include
    CourseDirectory.max_*_size
    GenerateAssignment.exporter_class Autograde.exporter_class GenerateFeedback.exporter_class
    *.permissions Autograde.create_student
    ClearSolutions.*_stub ClearSolutions.*_delimeter ClearHiddenTests.*_delimeter
    ClearMarkScheme.*_delimeter LockCells.lock_*
    AssignLatePenalties.plugin_class LateSubmissionPlugin.penalty_method
    Exporter.default_preprocessors
"""
# Each of these steers one run of an `nbgrader` command. `rlcourse` has options of its own.
HONOURED_BY_NBGRADER = """
    CourseDirectory.assignment_id CourseDirectory.notebook_id *.force
    GenerateAssignment.no_database GenerateAssignment.create_assignment
    ExportPlugin.to ExportPlugin.assignment ExportPlugin.student
"""
# What this course, or nbgrader itself, puts there for Formgrader's pages.
PAGE_SETTINGS = {"preprocessors", "extra_template_basedirs", "extra_template_paths"}

# What to do without a refused setting. The first pattern that matches counts.
ADVICE = {
    "Execute.enabled": "(--no-execute) saved outputs earn no points, so the work has to run",
    "ClearOutput.enabled": "(--no-execute) saved outputs earn no points",
    "*.enforce_metadata": "(--no-metadata) answers and tests are found by their metadata",
    "CheckCellMetadata.enabled": "(--no-metadata) answers and tests are found by their metadata",
    "ComputeChecksums.enabled": "(--no-metadata) answers and tests are found by their metadata",
    "*.timeout": "use c.Grading.cpu_seconds and c.Grading.idle_seconds",
    "LimitOutput.*": "use c.Grading.output_kb",
    "IncludeHeaderFooter.*": "put those cells in the source notebook",
    "*_hook": "run your own step before or after the command",
    "*preprocessors": "no list of preprocessors is run",
    "*.exclude_overwriting": "the grader always uses your copy of the kit's files",
    "*.directory_structure": "the folders are STEP/STUDENT/ASSIGNMENT",
}


def course_settings(root: Path, read: Callable[[Path], Config]) -> Config:
    """What nbgrader would read in `root`: the machine's settings, the user's, then the course's.

    `read` loads the file in a folder. A shared file that names another root is another course's.
    """
    config = Config()
    for folder in [*map(Path, reversed(jupyter_config_path())), root]:
        if not (folder / CONFIG).is_file():
            continue
        settings = read(folder)
        named = settings.CourseDirectory.get("root", root)
        if (root / str(named)).resolve() == root:
            config.merge(settings)
        elif folder == root:
            raise CourseError(f"{CONFIG}: c.CourseDirectory.root is {named}, not this folder")
    check_settings(config)
    return config


def check_settings(config: Config, *, by_nbgrader: bool = False) -> None:
    """Refuse every setting that would have no effect, under `nbgrader` or under `rlcourse`."""
    honoured = HONOURED.split() + (HONOURED_BY_NBGRADER.split() if by_nbgrader else [])
    if by_nbgrader and config.GenerateAssignment.get("no_database"):
        honoured.append("SaveCells.enabled")  # `--no-db` sets both.
    refused = []
    for section, key, value in _settings(config):
        name = f"{section}.{key}"
        if not _matches(name, honoured) and (owner := _replaced_classes().get(section)):
            trait = owner.class_traits(config=True).get(key)
            if trait is None:
                refused.append(f"c.{name}: nbgrader has no such setting")
            elif _value(value, trait) != owner().trait_defaults(key):
                refused.append(f"c.{name}: {_advice(name)}")
    _refuse(refused)


def check_feedback_settings(config: Config) -> None:
    """Refuse nbconvert's settings for a feedback page, which is not made by nbconvert."""
    refused = [
        f"c.{section}.{key}: feedback has a page of its own"
        for section, key, value in _settings(config)
        if section in ("HTMLExporter", "TemplateExporter") and key not in PAGE_SETTINGS
        if (key, value) != ("template_name", "feedback")
    ]
    _refuse(refused)


def asked_students(course: "Course", assignment: str) -> list[str]:
    """The students with a submission whom `student_id` and `student_id_exclude` select."""
    asked = course.coursedir.student_id
    excluded = {student.strip() for student in course.coursedir.student_id_exclude.split(",")}
    return [
        student
        for student in course.students(assignment)
        if (student == asked or fnmatchcase(student, asked)) and student not in excluded
    ]


def students_to_grade(course: "Course", assignment: str) -> list[str]:
    """`asked_students`, who must all be in the gradebook if `create_student` is off."""
    students = asked_students(course, assignment)
    if not _value(course.config.Autograde.get("create_student", True), Bool()):
        with course.gradebook() as book:
            unknown = sorted(set(students) - {known.id for known in book.students})
        if unknown:
            raise CourseError(
                f"c.Autograde.create_student is off, and the gradebook lacks {', '.join(unknown)}. "
                "Add them with `nbgrader db student add`."
            )
    return students


def apply_permissions(course: "Course", step: str, assignment: str) -> None:
    """Honour `permissions` and `groupshared` for what a step of `CONVERTERS` has written."""
    is_shared = course.coursedir.groupshared
    general = course.config.BaseConverter.get("permissions", 664 if is_shared else None)
    asked = course.config[CONVERTERS[step]].get("permissions", general)
    if asked is None:
        return
    try:
        mode = int(str(_value(asked, Integer())), 8)
    except ValueError:
        raise CourseError(f"permissions must be octal digits, as in 644, not {asked!r}") from None
    students = ["."] if step == "release" else course.students(assignment)
    tops = [course.folder(step, assignment, student) for student in students]
    folders = {course.folder(step), *(top.parent for top in tops if top.is_dir())}
    for top in tops:
        for folder, _, names in os.walk(top):
            folders.add(Path(folder))
            for name in names:
                _change_mode(Path(folder, name), mode)
    for shared in filter(Path.is_dir, folders if is_shared else ()):
        _change_mode(shared, shared.stat().st_mode | 0o2770)


def _change_mode(path: Path, mode: int) -> None:
    with suppress(PermissionError):  # It is a colleague's, and their run has set it.
        path.chmod(mode)


def _settings(config: Config, section: str = "") -> Iterator[tuple[str, str, Any]]:
    """Each setting and its section, also a nested one like `c.Autograde.Execute.timeout`."""
    for key, value in list(config.items()):
        if isinstance(value, Config):
            yield from _settings(value, key)
        else:
            yield section, key, value


@cache
def _replaced_classes() -> dict[str, type[Configurable]]:
    """By section: the class, of those whose work we replace, that would have read it."""
    replaced = [
        *(getattr(converters, name) for name in CONVERTERS.values()),
        *(getattr(preprocessors, name) for name in preprocessors.__all__),
        *(plugins.CsvExportPlugin, plugins.LateSubmissionPlugin, CourseDirectory),
        *(NotebookExporter, FilesWriter, ClearMetadataPreprocessor, CSSHTMLHeaderPreprocessor),
    ]
    return {section: owner for owner in reversed(replaced) for section in owner.section_names()}


def _value(value: Any, trait: TraitType[Any, Any]) -> Any:
    """A value from the command line is still text."""
    return value.get_value(trait) if isinstance(value, DeferredConfig) else value


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _advice(name: str) -> str:
    if _matches(name, HONOURED_BY_NBGRADER.split()):
        return "`rlcourse` does not read it, so give it on the command line of `nbgrader`"
    advice = (text for pattern, text in ADVICE.items() if fnmatchcase(name, pattern))
    return next(advice, "that step of nbgrader's is not run")


def _refuse(refused: list[str]) -> None:
    if refused:
        heading = (
            "This course cannot honour these settings of nbgrader's. Remove them, or give them "
            "their default values in the course's nbgrader_config.py:"
        )
        raise CourseError("\n  ".join([heading, *refused]))
