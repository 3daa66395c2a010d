PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint torch jax bench wheel-check pins

demo: .venv/installed
	$(BIN)/dcase demo --out demo

test: .venv/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Large, and needed only to read BEATs checkpoints and as a peer in the benchmarks.
torch: .venv/installed
	$(BIN)/python -c "import torch" 2>/dev/null || $(BIN)/pip install --quiet -c requirements.txt torch==2.13.0

# For the tests of Keras on JAX.
jax: .venv/installed
	$(BIN)/pip install --quiet -c requirements.txt jax==0.10.2

bench: torch
	$(BIN)/python -m benchmarks $(ONLY)

# As a user gets it: a wheel on the newest dependencies, run away from the checkout.
wheel-check: .venv/installed
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	$(BIN)/python -m build --outdir "$$scratch" . > /dev/null && \
	$(PYTHON) -m venv "$$scratch/venv" && cd "$$scratch" && \
	venv/bin/pip install --quiet *.whl && \
	export DCASE_CACHE="$$scratch/cache" DCASE_OFFLINE=1 && \
	venv/bin/dcase demo && for package in demo/*/submission.zip; do venv/bin/dcase validate $$package || exit; done

# Rewrites the pinned list from setup.cfg.
pins: .venv/installed
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev --extra official setup.cfg --output-file requirements.txt

.venv/installed: requirements.txt setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
