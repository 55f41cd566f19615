PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-install test-wine lab lint benchmark

demo: .venv/installed
	"$(BIN)/rlcourse" demo

test: .venv/installed
	"$(BIN)/pytest" --nbval-lax --nbval-current-env -n 2 --dist loadfile -m "not install"

# Makes new environments, so it needs the package index.
test-install: .venv/installed
	"$(BIN)/pytest" -n 2 -m install tests/cli

# Each kit with Windows's Python. It needs wine and micromamba, and is not part of .ci/run.
test-wine: .venv/installed
	tools/wine.sh

lab: .venv/installed
	"$(BIN)/rlcourse" lab $(LAB_ARGS)

lint: .venv/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/lint-imports"
	"$(BIN)/mypy"

benchmark: .venv/installed
	"$(BIN)/python" -m benchmarks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --editable ".[test]"
	touch $@
