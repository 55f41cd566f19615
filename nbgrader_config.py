"""Plugs this course into nbgrader.

Add your own settings at the end. nbgrader only logs an error in this file, and carries on. So a
course folder's nbgrader_config.json names the plugins too, and they then stop the command.
"""

c = get_config()

# nbgrader pastes this folder's path into the gradebook's URL, where % and ? mean something else.
course_folder = __file__.removesuffix("nbgrader_config.py")
if "%" in course_folder or "?" in course_folder:
    course_folder = course_folder.replace("%", "%25").replace("?", "%3F")
    c.CourseDirectory.db_url = f"sqlite:///{course_folder}gradebook.db"

c.CourseDirectory.source_directory = "notebooks"
c.CourseDirectory.ignore = [
    ".ipynb_checkpoints",
    "*.pyc",
    "__pycache__",
    "feedback",
    "mistakes.toml",
    "results",
]

c.GenerateAssignment.exporter_class = "course_admin.plugins.generate_assignment.KitExporter"
c.Autograde.exporter_class = "course_admin.plugins.autograde.ClassGrader"
c.GenerateFeedback.exporter_class = "course_admin.plugins.generate_feedback.FeedbackExporter"
c.HTMLExporter.preprocessors = ["course_admin.plugins.formgrader.marker_notes.ShowMarkerNotes"]
c.ExportApp.plugin_class = "course_admin.plugins.export.GradesExport"

# Limits on a student's code are settings too, for example:
# c.Grading.cpu_seconds = 20
