PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
# mypy and import-linter cannot follow an editable install, so they read a tree of links.
LINKED := build/linked

.PHONY: bench help demo test test-integration lint generate format clean

help: ## List the tasks
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 20

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED) ## Run a small multi-agent app through a sidecar, and print what it finds
	$(BIN)/seamline demo

test: $(INSTALLED) ## Run the tests that need only Python
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

test-integration: $(INSTALLED) ## Test against real backends, agent frameworks, a browser and a model (needs more: see docs/backends.md)
	$(BIN)/python -m tests.integration.components
	$(BIN)/pytest -q --maxfail=5 --numprocesses 2 --dist loadfile tests/integration

bench: $(INSTALLED) ## Measure speed and memory beside the Collector, rotel and Phoenix (five minutes)
	$(BIN)/python -m benchmarks

lint: $(INSTALLED) ## Run ruff, strict mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p $(LINKED)/seamline
	for part in $(wildcard seamline/*.py) $(filter-out seamline tests benchmarks,$(patsubst %/__init__.py,%,$(wildcard */__init__.py))); do \
		ln -sfn $(CURDIR)/$$part $(LINKED)/seamline/$$(basename $$part); done
	cd $(LINKED) && $(CURDIR)/$(BIN)/mypy --config-file $(CURDIR)/pyproject.toml
	cd $(LINKED) && $(CURDIR)/$(BIN)/lint-imports --config $(CURDIR)/pyproject.toml

generate: $(INSTALLED) ## Write the constants and the page of the conventions, and the pages of the rules
	$(BIN)/python -m seamline.semconv.generate
	$(BIN)/python -m seamline.rulebook.layout

format: $(INSTALLED) ## Format the code and apply ruff's safe fixes
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean: ## Remove the virtual environment and build output
	rm -rf $(VENV) build dist *.egg-info
