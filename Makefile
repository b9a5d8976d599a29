PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint results

# Train an agent, and compare it with the baselines and the shipped agents.
demo: $(VENV)/.train
	$(BIN)/golf train demo --deals 1-2000 --workers 2 \
		--against ppo --against afterstate --against afterstate-search

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Measure everything in docs/results.md again. BLACK_HOLE_SOLVE may name that solver's program.
results: $(VENV)/.train
	$(BIN)/python scripts/results.py $(SECTIONS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train]"
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train,cluster,dev]"
	touch $@ $(VENV)/.train
