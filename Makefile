PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

LIBRARIES ?= .venv-libraries

.PHONY: demo test test-slow test-browser test-libraries lint docs serve-docs results

# Train an agent, and compare it with the baselines and the shipped agents.
demo: $(VENV)/.train
	$(BIN)/golf train demo --deals 1-1000 --workers 2 \
		--against ppo --against afterstate --against afterstate-search

test: lint
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m slow

# The pages in real browsers. It needs Chromium, chromedriver, Firefox and geckodriver on the PATH.
test-browser: $(VENV)/.dev
	$(BIN)/pytest tests/browser

# JAX, TorchRL, Tianshou and Minari are heavy, so they have a virtual environment of their own.
test-libraries: $(LIBRARIES)/.installed
	$(LIBRARIES)/bin/pytest -n 2 tests/libraries

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site, in build/site. A broken link or an undocumented public name fails it.
docs: $(VENV)/.docs
	$(BIN)/python scripts/manual.py

# Browsers run the site's search only if it comes from a server.
serve-docs: docs
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory build/site $(PORT)

# Measure everything in docs/results.md again. BLACK_HOLE_SOLVE may name that solver's program.
results: $(LIBRARIES)/.installed
	$(LIBRARIES)/bin/python scripts/results.py $(SECTIONS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.train: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train]"
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[train,cluster,dev]"
	touch $@ $(VENV)/.train

$(VENV)/.docs: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[docs]"
	touch $@

$(LIBRARIES)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(LIBRARIES)
	$(LIBRARIES)/bin/pip install --quiet --no-compile --constraint constraints.txt \
		--editable ".[train,jax,minari,inspect,trl,libraries]"
	touch $@
