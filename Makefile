# Needs only Python 3.11 or later. Everything is installed into .venv.
RECENT = -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python $(RECENT) 2>/dev/null && echo $$python && break; done)
BIN = .venv/bin

.PHONY: run test lint

run: .venv/.runtime
	$(BIN)/spamfilter serve --starter

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# pip is the last thing that venv makes, so a set-up that failed halfway is done again.
$(BIN)/pip:
	$(or $(PYTHON),$(error Python 3.11 or later is needed; name it with PYTHON=)) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[dev,telegram]'
	@touch $@ .venv/.runtime
