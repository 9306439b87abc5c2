# Pass options with ARGS, as in `make run ARGS="--port 9000"` or `make test ARGS=tests/hooks`.
PYTHON ?= python3
BIN := .venv/bin
# Tests start many processes, and each would compile the source again if it could not be cached.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --dist worksteal
BENCHMARKS := sandbox lore notes turn cost referee rules fights card_scripts campaign copies abuse page
SKIPPED := --ignore '.*' --ignore data --ignore docs --ignore tests --ignore vendor

.PHONY: install run test test-slow test-postgres lint bench bench-load zod messages requirements

install: .venv/.everything

run: .venv/.server
	$(BIN)/python manage.py serve $(ARGS)

test: install
	$(PYTEST) -m 'not slow' $(ARGS)

# The pages in Chromium, the random games' further seeds, and the product in processes of its own.
test-slow: install
	$(PYTEST) -m slow $(ARGS)

# The tests that touch the database, apart from the browser's, on a PostgreSQL and a Redis that last as long as the run.
test-postgres: install
	LOREWEAVER_SERVICES=1 $(PYTEST) -m 'database and not sqlite_only' $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

bench: install
	set -e; for name in $(BENCHMARKS); do $(BIN)/python -m tests.benchmarks.$$name; done

bench-load: install
	$(BIN)/python -m tests.benchmarks.load $(ARGS)
	LOREWEAVER_SERVICES=1 $(BIN)/python -m tests.benchmarks.load $(ARGS)

# Rebuilds the vendored Zod bundle from its npm release. Needs Node.js 20.11 or newer.
zod:
	node hooks/sandbox/child/vendor/build-zod.mjs

# Updates the .po files from the source and compiles them. Needs GNU gettext.
messages: install
	mkdir -p loreweaver/locale
	$(BIN)/python manage.py makemessages --locale zh_Hans --no-location --no-obsolete $(SKIPPED)
	$(BIN)/python manage.py makemessages --locale zh_Hans --no-location --no-obsolete $(SKIPPED) --domain djangojs
	$(BIN)/python manage.py compilemessages $(SKIPPED)

# Pins what pyproject.toml asks for. Pins that still fit are kept, unless ARGS=--upgrade.
requirements: install
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate --quiet \
		--custom-compile-command "make requirements" --output-file requirements.txt $(ARGS)

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: set PYTHON to one.")'
	$(PYTHON) -m venv .venv

.venv/.server: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.txt --editable .
	touch $@

.venv/.everything: .venv/.server
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	touch $@
