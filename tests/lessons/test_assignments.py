"""What every assignment has to meet. A new folder under notebooks/ is tested here by itself."""

import re
import zipfile
from functools import cache
from pathlib import Path

import nbformat
import pytest

from course_admin.authoring.mistakes import known_mistakes, read_variants
from course_admin.authoring.synthetic import filled_in, hand_in
from course_admin.course.cells import points
from course_admin.course.folder import Course
from course_admin.grading.answers import belongs_to
from course_admin.grading.submission import read_cells
from helpers import ASSIGNMENTS, CHECKOUT, new_course, results, rlcourse

PACK = Course.open(CHECKOUT)
each_assignment = pytest.mark.parametrize("name", ASSIGNMENTS)


def mistakes(name):
    return known_mistakes(PACK.assignment(name))


def right_forms(name):
    return read_variants(
        PACK.assignment(name), Path(__file__).parent / "right_forms" / f"{name}.toml"
    )


def each(variants):
    cases = [pytest.param(n, v, id=f"{n}-{v.name}") for n in ASSIGNMENTS for v in variants(n)]
    return pytest.mark.parametrize(("name", "variant"), cases)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """For an assignment: a course in which each variant has been graded, results and summary."""

    @cache
    def grade(name):
        course = new_course(tmp_path_factory.mktemp(name) / "course", name)
        assignment = course.assignment(name)
        versions = {v.name: v.answers for v in mistakes(name) + right_forms(name)}
        for student, answers in (versions | {"right": assignment.solutions, "blank": {}}).items():
            hand_in(course, name, student, filled_in(assignment, answers))
        rlcourse(course.root, "release")
        summary = rlcourse(course.root, "grade")
        return course, results(course, name), summary

    return grade


def full_marks(name):
    return sum(test.points for test in PACK.assignment(name).tests)


def shown(course, name, student):
    notebook = nbformat.read(course.autograded_notebook(name, student), as_version=4)
    return "\n".join(out.text for cell in notebook.cells for out in cell.get("outputs", []))


@each_assignment
def test_it_is_worth_100_points_and_90_are_autograded(name):
    cells = PACK.assignment(name).released.cells
    assert sum(points(c) for c in cells if c.metadata.get("nbgrader", {}).get("grade")) == 100
    assert 90 <= full_marks(name) < 100


@each_assignment
def test_the_source_has_no_outputs(name):
    assert not any(cell.get("outputs") for cell in PACK.assignment(name).source.cells)


@each_assignment
def test_the_solution_gets_all_and_a_blank_gets_0(graded, name):
    course, graded_class, _ = graded(name)
    assert (graded_class["right"].autograded, graded_class["blank"].total) == (full_marks(name), 0)
    assert "is not written yet" in shown(course, name, "blank")
    assert "Traceback" not in shown(course, name, "blank")


@each(right_forms)
def test_a_right_form_gets_full_marks_and_no_hint(graded, name, variant):
    result = graded(name)[1][variant.name]
    assert (result.autograded, result.record.mistakes) == (full_marks(name), [])


@each(mistakes)
def test_a_mistake_loses_points_and_gets_its_own_hint_alone(graded, name, variant):
    course, graded_class, summary = graded(name)
    result, text = graded_class[variant.name], shown(course, name, variant.name)
    assert 0 < result.autograded < full_marks(name)
    assert re.search(r"^\w+, case \d", text, re.MULTILINE)  # a visible check's message
    hinted = [other.name for other in mistakes(name) if other.hint and other.hint in text]
    assert hinted == result.record.mistakes == ([variant.name] if variant.hint else [])
    if variant.hint:
        assert f"   1  {variant.name}\n" in summary
    else:
        assert re.search("is None|is not defined|Your code raised", text)


@each_assignment
def test_the_kit_holds_no_solution_hidden_test_or_hidden_reference(graded, name):
    course = graded(name)[0]
    assignment = course.assignment(name)
    with zipfile.ZipFile(course.folder("release") / f"{name}.zip") as kit:
        files = {entry: kit.read(entry) for entry in kit.namelist() if not entry.endswith("/")}
    assert not [entry for entry in files if "hidden" in entry or entry.endswith(".toml")]
    notebook = nbformat.reads(files.pop(f"{name}/{name}.ipynb").decode(), as_version=4)
    texts = [cell.source for cell in notebook.cells]
    texts += [data.decode() for entry, data in files.items() if not entry.endswith(".npy")]
    everything = "\n".join(texts)
    assert "SOLUTION" not in everything and "HIDDEN TESTS" not in everything
    for other in map(PACK.assignment, ASSIGNMENTS):
        for answer, solution in other.solutions.items():
            own = set(solution.splitlines()) - set(other.stubs[answer].source.splitlines())
            # A short line, such as `self.last_state = state`, is anybody's.
            assert not [
                line for line in own if len(line.strip()) > 56 and line.strip() in everything
            ]
    for test in assignment.tests:
        assert not [
            seed
            for seed in re.findall(r"\b[1-9]\d{3}[1-9]\d*\b", test.hidden)
            if seed in everything
        ]
        assert not [check for check in test.hidden_checks if f'check("{check}"' in everything]


@each_assignment
def test_it_is_not_taken_for_another_assignment(name):
    assignment = PACK.assignment(name)
    cells = read_cells(nbformat.writes(filled_in(assignment, assignment.solutions)).encode())
    assert [other for other in ASSIGNMENTS if belongs_to(PACK.assignment(other), cells)] == [name]


@each_assignment
def test_neither_package_names_it(name):
    sources = [*CHECKOUT.glob("course_utils/**/*.py"), *CHECKOUT.glob("course_admin/**/*.py")]
    assert not [path.name for path in sources if name in path.read_text(encoding="utf-8")]
