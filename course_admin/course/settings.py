"""The grader's settings: `c.Grading.<name> = value` in nbgrader_config.py."""

from traitlets import Bool, Float, Int
from traitlets.config import Configurable


class Grading(Configurable):
    """Limits on a student's code. Each default is many times what honest work needs."""

    cpu_seconds = Float(10, min=0.1, help="CPU time for one cell").tag(config=True)
    idle_seconds = Float(20, min=0.1, help="Time that one cell may sleep or wait").tag(config=True)
    memory_mb = Int(1024, min=1, help="Memory of all a submission's processes").tag(config=True)
    output_kb = Int(20, min=1, help="Output kept from one cell; the rest is cut").tag(config=True)
    file_mb = Int(50, min=1, help="Size of a file that a submission writes").tag(config=True)
    notebook_mb = Int(100, min=1, help="Size of a submitted notebook").tag(config=True)
    jobs = Int(-1, help="Submissions graded at once; -1 is one for each core").tag(config=True)
    allow_unconfined = Bool(
        False,
        help="Where Landlock is not to be had, run students' code with all of your own rights",
    ).tag(config=True)

    def limits(self) -> str:
        limits = self.cpu_seconds, self.idle_seconds, self.memory_mb, self.file_mb, self.notebook_mb
        return repr(limits)
