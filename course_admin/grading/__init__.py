"""From a submitted file to scores in the gradebook."""
