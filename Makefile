PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
KERNEL_TESTS = alternatives batch corridor_sampler fastest layers logit optimize pitfalls results sample scores search softmax turns

.PHONY: demo test test-bounds lint

demo: $(VENV)/installed
	$(BIN)/manyways demo

test: $(VENV)/installed-test
	$(BIN)/python -m pytest

# The tests that feed kernels odd input, with every index checked.
test-bounds: $(VENV)/installed-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest $(KERNEL_TESTS:%=tests/test_%.py)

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
