"""Gradescope: `package` writes the autograder's zip, and `autograder` is what runs there."""
