"""Packs feedback as the LMS's bulk upload takes it."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from course_admin.course.receipts import CANVAS, MOODLE, Receipt
from course_admin.results.feedback import Feedback


def pack_feedback(
    target: Path, feedback: Mapping[str, Feedback], receipts: Mapping[str, Receipt]
) -> list[str]:
    """Write the zip. Return the students for whom the LMS would find no submission."""
    unplaced = []
    is_plain = not any(receipt.lms in (CANVAS, MOODLE) for receipt in receipts.values())
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for student, one in feedback.items():
            receipt = receipts[student]
            if receipt.lms == MOODLE:
                # Before 4.1, Moodle ignores a folder that does not end in `_`.
                folder = f"{receipt.name}_{receipt.id}_assignsubmission_file_"
                archive.writestr(f"{folder}/feedback.html", one.page())
            elif is_plain:
                archive.writestr(f"{student}/feedback.html", one.page())
            elif receipt.lms == CANVAS and receipt.file:
                archive.writestr(receipt.file, _for_canvas(receipt.file, one))
            else:
                unplaced.append(student)
    return unplaced


def _for_canvas(name: str, feedback: Feedback) -> str | bytes:
    """The student gets it under their own file's name, so it must be of that file's kind."""
    if not name.lower().endswith(".zip"):
        return feedback.notebook()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("feedback.ipynb", feedback.notebook())
    return buffer.getvalue()
