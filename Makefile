PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet $(PIP_FLAGS) --constraint constraints.txt --editable

.PHONY: demo test lint bench install

demo: .venv/.installed
	$(BIN)/rpg demo

test: .venv/.installed-dev
	@# One worker more than cores, since many tests wait for a server or for the disk.
	$(BIN)/python -m pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks

install: .venv/.installed

$(BIN)/python:
	@$(PYTHON) scripts/check_platform.py
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the test tools; the first time takes a few minutes."
	$(INSTALL) '.[dev]'
	@# Tests use only its writer. Its other requirements no longer build.
	$(BIN)/python -m pip install --quiet --no-deps forum-dl==0.3.0
	@touch $@ .venv/.installed
