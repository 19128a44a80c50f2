PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# Notebook outputs are compared, so they are made from an empty cache and without progress bars.
FRESH := out=$$(mktemp -d) && trap 'rm -rf "$$out"' EXIT && CTR_OUT=$$out TQDM_DISABLE=1
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PYTEST := $(ONE_THREAD) $(BIN)/pytest --numprocesses 2 --dist loadfile

# The demo's tables, from the code that made the reference. If they move, the reference is stale too.
DEMO_TABLES := results/reference/demo

.PHONY: study test lint lab notebooks reference

study: $(INSTALLED)
	$(BIN)/ctr-study run demo

test: lint
	$(PYTEST)
	$(FRESH) CTR_DATA= $(PYTEST) --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg notebooks \
	  && $(BIN)/ctr-study verify $$out/results/demo --reference $(DEMO_TABLES) --strict

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: $(INSTALLED)
	$(BIN)/jupyter lab

# `make notebooks ONLY=03` refreshes one.
notebooks: $(INSTALLED)
	$(FRESH) CTR_DATA= $(ONE_THREAD) $(BIN)/python tests/refresh_notebooks.py notebooks/$(ONLY)*.ipynb

reference: $(INSTALLED)
	$(BIN)/ctr-study run paper --publish
	$(BIN)/ctr-study run grid --only 03 --publish
	$(FRESH) CTR_DATA= $(ONE_THREAD) $(BIN)/ctr-study run demo \
	  && rm -rf $(DEMO_TABLES) && mkdir $(DEMO_TABLES) \
	  && cp $$out/results/demo/*.csv $$out/results/demo/manifest.json $(DEMO_TABLES)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,lab]'
	touch $@
