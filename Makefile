PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
KERNEL_TESTS = choosing results sampling scores search studies test_pitfalls.py test_rooms.py
LOWEST = $(VENV)-lowest
DEPENDENCY_TESTS = cli plots readers spaces studies writers test_docs.py

.PHONY: demo test test-bounds test-lowest lint

demo: $(VENV)/installed
	$(BIN)/manyways demo

test: $(VENV)/installed-test
	$(BIN)/python -m pytest

# The tests that feed kernels odd input, with every index checked.
test-bounds: $(VENV)/installed-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest $(KERNEL_TESTS:%=tests/%)

# The tests that lean on other libraries, with each at the lowest version that pyproject.toml allows.
test-lowest: $(LOWEST)/installed
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba $(LOWEST)/bin/python -m pytest $(DEPENDENCY_TESTS:%=tests/%)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

# Exact pins, so that a bound which cannot be installed fails here. A resolver would move up from it in silence.
$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	grep -oE '[[:alnum:]_.-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' >$(LOWEST)/pins.txt
	$(LOWEST)/bin/python -m pip install --quiet --no-compile --constraint $(LOWEST)/pins.txt --editable ".[test]"
	@touch $@
