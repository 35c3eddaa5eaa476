PYTHON ?= python3
BIN := .venv/bin
NOT_QUICK := training models/test_convert.py ui/web/browser worlds/test_alfworld.py worlds/test_alfworld_data.py worlds/test_alfworld_demos.py
# These start many processes, which is slow.
NOT_QUICK += evaluation/test_eval_command.py ui/web/test_effects.py ui/web/test_teaching.py

.PHONY: demo test quick lint bench

demo: .venv/installed
	$(BIN)/weebill ask "In which building is the group that maintains the Kestrel telescope?" --docs examples/handbook

test: .venv/installed-dev
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

# The tests that need no model, browser, compiler or PyTorch, in an environment of their own:
# make quick PYTHON=python3.14
quick: .venv-quick/installed
	.venv-quick/bin/pytest -q --numprocesses 2 --dist loadfile -m "not model" $(addprefix --ignore=tests/,$(NOT_QUICK))

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	PYTHONPATH=benchmarks $(BIN)/python -m peers $(BENCH)

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "weebill needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --group dev --editable ".[all]"
	touch $@

.venv-quick/installed: pyproject.toml
	$(PYTHON) -m venv .venv-quick
	.venv-quick/bin/pip install --quiet --upgrade pip
	WITH_EXTENSION=0 .venv-quick/bin/pip install --quiet --no-compile --group test --editable ".[mcp,otel,serve,web,wiki]"
	touch $@
