PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
CONDA := $(shell command -v micromamba || command -v conda)
HAS_PARSER := $(BIN)/python -c "import importlib.util as u; exit(not u.find_spec('en_core_web_sm'))"
# nbval runs a notebook's cells in order, so each file must stay on one worker.
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadscope

.PHONY: report test test-slow lab lint extras parser notebooks defaults constraints

report: .venv/installed
	$(BIN)/paws-eval run parameters/quickstart.yaml

test: .venv/installed
	$(PYTEST) --nbval -m "not slow"

test-slow: extras
	$(PYTEST) -m slow tests

lab: .venv/installed
	$(BIN)/jupyter lab

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

extras: .venv/dev .venv/extras

# The Entailer's model is not on PyPI. It comes from conda-forge, or from spaCy's makers.
parser: .venv/packages
	@$(HAS_PARSER) || { test -n "$(CONDA)" \
	  && $(CONDA) create --quiet --yes --prefix "$(CURDIR)/.venv/parser" --no-deps \
	     --override-channels --channel conda-forge spacy-model-en_core_web_sm >/dev/null \
	  && find .venv/parser -maxdepth 4 -name 'en_core_web_sm*' -prune \
	     -exec cp -R {} .venv/lib/python3*/site-packages/ \; ; rm -rf .venv/parser; }
	@$(HAS_PARSER) || $(BIN)/python -m spacy download en_core_web_sm 2>&1 | tail -n 1
	@$(HAS_PARSER)

# nbval compares with the stored outputs, so run this after changing what a notebook shows. It works
# in a scratch workspace, and the progress file keeps progress bars out of the outputs.
notebooks: extras defaults
	scratch=$$(mktemp -d) && PAWS_WORKSPACE=$$scratch PAWS_PROGRESS_FILE=$$scratch/progress \
	  $(BIN)/jupyter nbconvert --execute --inplace --to notebook \
	  --ExecutePreprocessor.record_timing=False notebooks/*.ipynb && rm -r $$scratch

# A study warns when a notebook's defaults differ from those recorded here.
defaults: .venv/installed
	$(BIN)/python -c "from paws_utils._runner.study import record_defaults; record_defaults()"

constraints: extras
	{ echo "# The tested versions. \`make constraints\` writes this file from .venv."; \
	  $(BIN)/python -m pip freeze --exclude-editable --exclude en_core_web_sm | sed 's/+cpu$$//'; \
	} > constraints.txt

.venv/packages: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Python 3.11 or newer is needed. Try: make PYTHON=python3.11')"
	@echo "Installing into .venv, which takes a few minutes the first time."
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) ".[test,entailer]"
	@touch $@

.venv/installed: .venv/packages
	@$(MAKE) --no-print-directory parser \
	  || echo "Going on without the parser: three indices will be missing until \`make parser\` succeeds."
	@touch $@

.venv/dev: .venv/installed
	$(INSTALL) ".[dev]"
	@touch $@

.venv/extras: .venv/dev
	$(INSTALL) ".[models,api,cluster]"
	@touch $@
