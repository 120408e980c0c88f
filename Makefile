PYTHON ?= python3
BIN := .venv/bin

BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: run test lint pytest check-js format bench

run: .venv/run
	$(BIN)/eigenscope $(ARGS)

test: lint pytest

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

pytest: .venv/dev
	@command -v chromium-headless-shell >/dev/null || command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| $(BIN)/playwright install chromium || true
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

# These two need Node.js.
check-js:
	$(BIOME) ci --error-on-warnings

format: .venv/dev
	$(BIN)/ruff format
	$(BIOME) check --write

bench: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(ARGS)

.venv/run: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-compile -e '.[dev]'
	touch $@ .venv/run
