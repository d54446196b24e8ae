PYTHON ?= python3
CONDA ?= micromamba
BIN := .venv/bin

.PHONY: demo lab test lint install colab outputs

demo: install
	$(BIN)/logitlab demo

lab: install
	$(BIN)/logitlab lab

test: install
	$(BIN)/pytest --nbval -n 2 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --allow-untyped-defs --no-check-untyped-defs --no-warn-return-any exercises
	for lesson in solutions/*; do $(BIN)/mypy --no-warn-return-any $$lesson/plots.py $$lesson/data || exit 1; done
	$(BIN)/logitlab build --check

# The solutions' stored outputs, which nbval compares.
outputs: install
	$(BIN)/python -m tests.renew_outputs $(ARGS)

# Colab's Python and NumPy, in which some tests run students' notebooks.
colab: .colab/bin/python

.colab/bin/python:
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/.colab --override-channels --channel conda-forge \
		python=3.13 numpy=2.1 scipy sympy matplotlib-base ipykernel seaborn-base tqdm

install: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "logitlab needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@
