"""The variant of docs/author.md, in which the groups are numbered from the right."""

import pytest

from course_admin.authoring.synthetic import filled_in, hand_in
from course_admin.course.folder import Course
from helpers import CHECKOUT, FIRST, copy_course, edit_source, replace_in, results, rlcourse

PUBLIC = "feature[(state - 1) // num_states_in_group] = 1"
VARIED = "feature[-1 - (state - 1) // num_states_in_group] = 1"
MESSAGE = "np.dot(self.all_state_features, self.weights)"
GROUP_SIZE = "self.num_states // self.num_groups"

# Each student's changes to the public solution, and the points that they should get.
CLASS = {
    "by_features": ([(PUBLIC, VARIED)], 92),
    "by_repeating": (
        [
            (PUBLIC, f"{PUBLIC}\n    feature = feature[::-1]"),
            (MESSAGE, f"np.repeat(self.weights[::-1], {GROUP_SIZE})"),
        ],
        92,
    ),
    "by_index": (
        [
            (
                PUBLIC,
                "feature[(num_states_in_group * num_groups - state) // num_states_in_group] = 1",
            ),
            ("weights.dot(next_feature)", f"weights[(self.num_states - state) // ({GROUP_SIZE})]"),
        ],
        92,
    ),
    "unreversed": ([(PUBLIC, VARIED), (MESSAGE, f"np.repeat(self.weights, {GROUP_SIZE})")], 72),
    "public": ([], 62),
}


@pytest.fixture(scope="module")
def graded(released, tmp_path_factory):
    course = copy_course(released, tmp_path_factory.mktemp("variant") / "course")
    edit_source(course, lambda notebook: replace_in(notebook, "get_state_feature", PUBLIC, VARIED))
    rlcourse(course.root, "references", FIRST, "--tests-only")
    rlcourse(course.root, "release", FIRST)
    for student, (changes, _) in CLASS.items():
        answers = dict(released.assignment(FIRST).solutions)
        for old, new in changes:
            (name,) = [name for name, answer in answers.items() if old in answer]
            answers[name] = answers[name].replace(old, new)
        notebook = filled_in(Course.open(course.root).assignment(FIRST), answers)
        hand_in(course, FIRST, student, notebook)
    rlcourse(course.root, "grade")
    return results(course)


def test_it_is_the_documented_one():
    assert VARIED in (CHECKOUT / "docs/author.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("student", CLASS)
def test_only_answers_to_the_variant_get_full_marks(graded, student):
    assert graded[student].autograded == CLASS[student][1]
