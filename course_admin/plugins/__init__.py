"""All that nbgrader and Formgrader call."""
