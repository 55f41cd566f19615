"""How the gradebook holds a student's id and name."""

from nbgrader import api

UNJOINED = "moodle-"  # starts the id of a student known only by one assignment's participant number


# Formgrader writes a name into its page unescaped, so the gradebook holds look-alikes of these.
BRACKETS, LOOK_ALIKES = "<>", "﹤﹥"


def full_name(student: api.Student) -> str:
    name = " ".join(filter(None, (student.first_name, student.last_name)))
    return name.translate(str.maketrans(LOOK_ALIKES, BRACKETS))
