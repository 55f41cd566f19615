"""A real Jupyter kernel, as a notebook gets in JupyterLab."""

from course_utils.checking.runner import Kernel

__all__ = ["Kernel"]
