"""A course folder: its settings, its assignments, and making one."""
