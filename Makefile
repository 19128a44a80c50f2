PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt

# On Linux, PyPI's torch brings 3 GB of CUDA libraries, so a machine with no NVIDIA GPU gets the CPU build.
# `make study TORCH_INDEX=` leaves the choice to pip.
ifeq ($(shell uname -s)$(shell nvidia-smi --list-gpus 2>/dev/null | grep '^GPU'),Linux)
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
endif

# Notebook outputs are compared, so they are made from an empty cache and without progress bars.
FRESH := out=$$(mktemp -d) && trap 'rm -rf "$$out"' EXIT && CTR_OUT=$$out TQDM_DISABLE=1
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PYTEST := $(ONE_THREAD) $(BIN)/pytest --numprocesses 2 --dist loadfile

# The demo's tables, from the code that made the reference. If they move, the reference is stale too.
DEMO_TABLES := results/reference/demo

.PHONY: study test lint lab notebooks reference

study: .venv/with-study
	$(BIN)/ctr-study run demo

test: lint
	$(PYTEST)
	$(FRESH) CTR_DATA= $(PYTEST) --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg notebooks \
	  && $(BIN)/ctr-study verify $$out/results/demo --reference $(DEMO_TABLES) --strict

lint: .venv/with-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: .venv/with-lab
	$(BIN)/jupyter lab

# `make notebooks ONLY=03` refreshes one.
notebooks: .venv/with-study
	$(FRESH) CTR_DATA= $(ONE_THREAD) $(BIN)/python tests/refresh_notebooks.py notebooks/$(ONLY)*.ipynb

reference: .venv/with-study
	$(BIN)/ctr-study run paper --publish
	$(BIN)/ctr-study run grid --only 03 --publish
	$(FRESH) CTR_DATA= $(ONE_THREAD) $(BIN)/ctr-study run demo \
	  && rm -rf $(DEMO_TABLES) && mkdir $(DEMO_TABLES) \
	  && cp $$out/results/demo/*.csv $$out/results/demo/manifest.json $(DEMO_TABLES)

# Each target installs only the extra that it needs.
.venv/with-study: EXTRAS :=
.venv/with-lab: EXTRAS := [lab]
.venv/with-test: EXTRAS := [test]
.venv/with-%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),$(INSTALL) --no-deps --index-url $(TORCH_INDEX) torch)
	$(INSTALL) --editable '.$(EXTRAS)'
	touch $@
