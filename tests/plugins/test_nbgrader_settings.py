"""Each of nbgrader's options and settings is honoured, or refused by name."""

import stat

import pytest
from nbgrader import converters, preprocessors
from traitlets.config import Config

from course_admin.course.errors import CourseError
from course_admin.course.nbgrader_settings import check_settings
from helpers import FIRST, copy_course, results, rlcourse, snapshot
from lms_files import work
from nbgrader_commands import nbgrader, set_options


@pytest.fixture(scope="module")
def with_work(released, tmp_path_factory):
    course = copy_course(released, tmp_path_factory.mktemp("settings") / "course")
    for student in ("student_01", "student_02"):
        (folder := course.folder("submitted", FIRST, student)).mkdir(parents=True)
        (folder / f"{FIRST}.ipynb").write_bytes(work())
    return course


@pytest.fixture
def course(with_work, tmp_path):
    return copy_course(with_work, tmp_path / "course")


def graded(course):
    return [student for student, result in results(course).items() if result.record]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (f"autograde {FIRST} --no-execute", "--no-execute"),
        (f"autograde {FIRST} --Execute.timeout=5", "c.Execute.timeout: use c.Grading"),
        (f"autograde {FIRST} --notebook=other", "other"),
        (f"autograde {FIRST} --Autograde.create_student=False", "student_01, student_02"),
        (f"generate_assignment {FIRST} --force --no-metadata", "--no-metadata"),
        ("export --BaseConverter.pre_convert_hook=os.getcwd", "pre_convert_hook"),
    ],
)
def test_an_option_is_refused_and_nothing_changes(course, command, named):
    before = snapshot(course.root)
    assert named in nbgrader(course.root, *command.split(), ok=False)
    assert snapshot(course.root) == before


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("c.ExecutePreprocessor.timeout = 600", "c.ExecutePreprocessor.timeout"),
        ("c.Autograde.Execute.timeout = 600", "c.Execute.timeout"),
        ("c.Autograde.sanitize_preprocessors.append('a.B')", "sanitize_preprocessors"),
        ("c.GenerateFeedback.post_convert_hook = print", "post_convert_hook"),
        ("c.IncludeHeaderFooter.header = 'header.ipynb'", "c.IncludeHeaderFooter.header"),
        ("c.ClearHiddenTests.enabled = False", "c.ClearHiddenTests.enabled"),
        ("c.CourseDirectory.student_exclude = 'a'", "no such setting"),
        ("c.CourseDirectory.directory_structure = '{nbgrader_step}/x'", "directory_structure"),
    ],
)
def test_a_setting_is_refused_by_both_commands(course, line, named):
    set_options(course.root, line)
    assert named in rlcourse(course.root, "grade", ok=False)
    assert named in nbgrader(course.root, "export", ok=False)


def test_of_all_the_preprocessors_and_converters_settings_only_these_pass():
    """A new nbgrader's new setting is refused until someone has looked at it."""
    passed = set()
    owners = [getattr(preprocessors, name) for name in preprocessors.__all__]
    for owner in (*owners, converters.Autograde, converters.GenerateAssignment):
        for key in owner.class_traits(config=True):
            try:
                check_settings(Config({owner.__name__: {key: object()}}))
                passed.add(key)
            except CourseError as error:
                assert f"c.{owner.__name__}.{key}:" in str(error)
    assert passed == {
        *("exporter_class", "permissions", "create_student", "plugin_class"),
        *("code_stub", "text_stub", "begin_solution_delimeter", "end_solution_delimeter"),
        *("begin_test_delimeter", "end_test_delimeter"),
        *("begin_mark_scheme_delimeter", "end_mark_scheme_delimeter"),
        *("lock_all_cells", "lock_grade_cells", "lock_readonly_cells", "lock_solution_cells"),
    }


def test_a_shared_setting_counts_unless_the_course_resets_it(course, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    set_options(tmp_path, "c.Execute.timeout = 600")
    assert "c.Execute.timeout" in rlcourse(course.root, "export", ok=False)
    set_options(course.root, "c.Execute.timeout = 30")
    rlcourse(course.root, "export")
    nbgrader(course.root, "export", "--LimitOutput.max_lines=1000")


def test_an_excluded_student_is_left_alone_and_colleagues_may_write(course):
    set_options(
        course.root,
        "c.CourseDirectory.student_id_exclude = 'nobody,student_02'",
        "c.CourseDirectory.groupshared = True",
        "c.GenerateFeedback.permissions = 660",
    )
    rlcourse(course.root, "grade")
    nbgrader(course.root, "autograde", FIRST)
    assert graded(course) == ["student_01"]
    assert "student_id_exclude:\n  student_02" in rlcourse(course.root, "feedback")
    notebook = course.autograded_notebook(FIRST, "student_01")
    page = course.folder("feedback", FIRST, "student_01") / f"{FIRST}.html"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (notebook, page)] == [0o664, 0o660]
    assert all(folder.stat().st_mode & 0o2070 == 0o2070 for folder in page.parents[:3])

    set_options(course.root, "c.HTMLExporter.template_name = 'mine'")
    assert "template_name" in rlcourse(course.root, "feedback", ok=False)
    assert "template_name" in nbgrader(course.root, "generate_feedback", FIRST, ok=False)


def test_no_db_writes_a_kit_and_no_gradebook(course):
    (course.root / "gradebook.db").unlink()
    set_options(course.root, "c.ClearSolutions.text_stub = 'WRITE HERE'")
    nbgrader(course.root, "generate_assignment", FIRST, "--force", "--no-db")
    assert "WRITE HERE" in (course.folder("release", FIRST) / f"{FIRST}.ipynb").read_text("utf-8")
    assert not (course.root / "gradebook.db").exists()
