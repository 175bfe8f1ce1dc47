PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow lint constraints dictionary

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/gvatlas demo

test: install
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: install
	$(BIN)/python -m pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Pins the versions that are installed now.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

dictionary: install
	$(BIN)/python -m gvatlas.database.dictionary > docs/dictionary.md

# `make bench-hawkes` runs benchmarks/hawkes.py, and `make study-hawkes` studies/hawkes.py.
bench-%: install
	$(BIN)/python -m benchmarks.$*

study-%: install
	$(BIN)/python -m studies.$*
