PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# Notebook outputs are compared, so they are made from an empty cache and without progress bars.
FRESH := out=$$(mktemp -d) && trap 'rm -rf "$$out"' EXIT && CTR_OUT=$$out TQDM_DISABLE=1
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: study test lint lab notebooks

study: $(INSTALLED)
	$(BIN)/ctr-study run demo

test: lint
	$(PYTEST)
	$(FRESH) CTR_DATA= $(PYTEST) --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg notebooks

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: $(INSTALLED)
	$(BIN)/jupyter lab notebooks

# `make notebooks ONLY=03` refreshes one.
notebooks: $(INSTALLED)
	$(FRESH) CTR_DATA= OMP_NUM_THREADS=1 $(BIN)/python tests/refresh_notebooks.py notebooks/$(ONLY)*.ipynb

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,lab]'
	touch $@
