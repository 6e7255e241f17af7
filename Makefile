# Each target sets up .venv first if it has to.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest

.PHONY: run test lint proofs bench bench-all docs stress mutants wheel

run: $(VENV)/.has-test
	$(BIN)/fdro verify
	$(BIN)/fdro fit --dataset breast-cancer --solver bandit --epochs 10000 --alpha 0.01 --verify
	$(BIN)/python -m proofs_check

test: $(VENV)/.has-test
	$(PYTEST) -q -n auto --maxprocesses 4 --dist worksteal -p no:benchmark

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

proofs: $(VENV)/.has-test
	mkdir -p build
	$(BIN)/python -m proofs_check --second-solver --report build/proofs.html

# fast against reference, in about a minute
bench: $(VENV)/.has-test
	$(BIN)/python -m tests.benchmarks.step_cost

# make bench-all BENCH="--adult=path/to/a9a"
bench-all: $(VENV)/.has-test
	mkdir -p build
	$(PYTEST) -q tests/benchmarks --benchmark-quiet --picture=build/benchmarks.png $(BENCH)

# The site shows the report of the proofs as one of its pages.
docs: proofs $(VENV)/.has-docs
	$(BIN)/python docs/build_site.py

# make stress TESTS=tests/fast/search/test_twins_properties.py
stress: $(VENV)/.has-test
	HYPOTHESIS_PROFILE=long $(PYTEST) -q -n auto --dist worksteal -p no:benchmark $(TESTS)

# make mutants MUTANTS="fast/_trees/tree.py --sample 200"
mutants: $(VENV)/.has-test $(VENV)/.has-mutants
	$(BIN)/python -m tests.mutants $(MUTANTS)

wheel: $(VENV)/.has-test
	PYTHON=$(PYTHON) bash .ci/try-wheel

RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null

$(BIN)/python:
	@$(PYTHON) $(RECENT) || { echo "$(PYTHON) is not Python 3.11 or later: name one with PYTHON=" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	@$(BIN)/python $(RECENT) || { echo "$(VENV) was made by a Python older than 3.11: delete it" >&2; exit 1; }
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
