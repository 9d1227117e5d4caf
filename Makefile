PYTHON ?= python3
BIN := .venv/bin
UV := .tools/bin/uv

# Without cached bytecode, each of the service's processes would start slowly.
unexport PYTHONDONTWRITEBYTECODE

KILLS ?= 50
SOAK_SECONDS ?= 600

.PHONY: run test test-bounds bench drill check format pins clean

run: .venv/installed  ## Start the service on SQLite, with an example model the first time
	$(BIN)/sortal serve --example

test: .venv/installed  ## Run the tests; also on PostgreSQL if SORTAL_TEST_POSTGRES_URL is set
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(PYTEST_OPTIONS)

test-bounds: .venv/installed  ## The kernels' tests, compiled afresh with their bounds checked
	cache=$$(mktemp -d); trap 'rm -rf "$$cache"' EXIT; \
		NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$$cache" $(BIN)/pytest tests/models \
		tests/test_posterior_json.py

bench: .venv/installed  ## Speed beside the peers: about 35 minutes, or name some, as in PARTS=serving
	$(UV) pip install --quiet --python .venv --constraint requirements.txt --group peers
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .mlserver
	$(UV) pip install --quiet --python .mlserver --group mlserver \
		"$$($(UV) pip freeze --python .venv | grep '^scikit-learn==')"
	$(BIN)/sortal compile
	$(BIN)/python -m benchmarks $(PARTS)

drill: .venv/installed  ## Timings under faults, random kills and a soak: about 20 minutes
	$(BIN)/sortal compile
	$(BIN)/python -m drills --kills $(KILLS) --soak-seconds $(SOAK_SECONDS) $(DRILL_OPTIONS)

check: .venv/installed  ## Formatting, lint and types
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

format: .venv/installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

pins: $(UV)  ## Rewrite requirements.txt from the ranges in pyproject.toml
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.txt

clean:
	rm -rf .venv .tools .mlserver

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet "uv>=0.9"

.venv/installed: requirements.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --compile-bytecode --python .venv --requirement requirements.txt --editable .
	touch $@
