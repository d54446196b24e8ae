PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo lab test lint install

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
	$(BIN)/logitlab build --check

install: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "logitlab needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@
