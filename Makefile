PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# pip would compile every file, on one core. Most are the libraries' tests, and models that are never loaded.
COMPILE := $(BIN)/python -m compileall -qq -j0 -x '/tests?/|/testing/|transformers/models/' .venv/lib annomap annomap_assets || true
# Tests start many processes, which should share their bytecode, and keep the memory that they free.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
	GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432 \
	$(BIN)/pytest --numprocesses 2 --dist worksteal

.PHONY: run ui test pytest test-slow test-label-studio lint fix docs bench

run: .venv/installed  ## The whole pipeline on the synthetic demo
	$(BIN)/annomap run --dataset demo

ui: .venv/installed
	$(BIN)/annomap ui

test: .venv/installed-dev  ## With SLOW=1, the slow tests too
	$(MAKE) --jobs 2 lint pytest

pytest: .venv/installed-dev  ## Two processes, each on one thread
	$(PYTEST) $(if $(SLOW),,-m "not slow")

test-slow: .venv/installed-dev  ## A backfill in the browser, a cluster, and long sequences in the UI
	$(PYTEST) -m slow

test-label-studio: .venv/installed-dev  ## The loop against a real Label Studio, in an environment of its own
	$(PYTHON) -m venv .venv/label-studio
	.venv/label-studio/bin/python -m pip install --quiet label-studio
	LABEL_STUDIO_PROGRAM=$(CURDIR)/.venv/label-studio/bin/label-studio $(BIN)/pytest annomap_tests/label_studio/real_server.py

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

fix: .venv/installed-dev
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

docs: .venv/installed-dev  ## The pages that are generated from declarations
	$(BIN)/python -m annomap_tests.reference_docs

bench: .venv/installed-bench  ## Needs ANNOMAP_CORPORA; see docs/speed.md
	$(BIN)/python -m annomap_tests.benchmarks.training
	$(BIN)/python -m annomap_tests.benchmarks.whole_run cold
	$(BIN)/python -m annomap_tests.benchmarks.shapes
	$(BIN)/python -m annomap_tests.benchmarks.orchestration

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("annomap needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a minute or two."
	$(PIP) --editable .
	$(COMPILE)
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[$*]'
	$(COMPILE)
	touch $@ .venv/installed
