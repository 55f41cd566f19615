"""The machinery behind `check`. A student need not read it."""
