PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test check benchmark docs

demo: $(VENV)/.with-core
	$(BIN)/sthelix demo

# The kernels run compiled. The tests of kernels also run them as plain Python.
test: $(VENV)/.with-test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

check: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/.with-benchmark
	$(BIN)/python -m benchmarks

docs: $(VENV)/.with-core
	$(BIN)/python -m docs.reference

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
