PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install tools test lint demo clean

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

tools: install
	$(BIN)/python -m lab.tools

test: tools
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: tools
	$(BIN)/python -m lab.demo

clean:
	rm -rf .venv .tools .demo dist
