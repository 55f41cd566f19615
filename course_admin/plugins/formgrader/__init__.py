"""Our Jupyter server for nbgrader's Formgrader."""
