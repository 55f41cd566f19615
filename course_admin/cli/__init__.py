"""The `rlcourse` commands. Each imports nbgrader itself, so that `--help` is instant."""
