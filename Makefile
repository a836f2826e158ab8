PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

# Python compiles the modules that are used as it goes, which takes a fraction of the time that pip takes for all.
INSTALL = $(BIN)/python -m pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-windows test-arm lint bench docs clean

# Train on the Python library's own prose, or on yours: make demo CORPUS=file [WORDS="king paris"]
demo: $(VENV)/installed
	$(BIN)/python -m scripts.demo $(if $(CORPUS),-corpus "$(CORPUS)") $(WORDS)

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -n auto --maxprocesses 4

# A part of the tests under Wine, and under qemu-user. Both need Debian and micromamba.
test-windows test-arm: $(VENV)/installed-test
	PYTHON=$(BIN)/python scripts/test_on.sh $(@:test-%=%)

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32

# make bench CORPUS=file [MODES="cbow-neg skipgram-neg"] [PEERS="gensim c"] [REPEATS=3] [THREADS=2]
bench: $(VENV)/installed-bench
	$(BIN)/python -m scripts.bench.training "$(or $(CORPUS),$(error name a corpus: make bench CORPUS=file))" \
		$(if $(MODES),-modes $(MODES)) $(if $(PEERS),-peers $(PEERS)) \
		$(if $(REPEATS),-repeats $(REPEATS)) $(if $(THREADS),-threads $(THREADS))

docs: $(VENV)/installed
	$(BIN)/python -m scripts.reference

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
