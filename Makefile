PYTHON ?= python3
BIN := .venv/bin
# Some of the tested versions have no wheels for Intel Macs, which get the newest that have.
INTEL_MAC := $(filter Darwin-x86_64,$(shell uname -s)-$(shell uname -m))
VERSIONS := $(if $(INTEL_MAC),--only-binary :all: --no-binary odfpy --no-binary paws-eval,--constraint constraints.txt)
PIP := $(BIN)/python -m pip install --quiet $(VERSIONS)
# uv is the faster, but only pip reads pip's settings, such as a private index.
INSTALL = $(BIN)/uv pip install --quiet --python $(BIN)/python $(VERSIONS) --editable ".[$(EXTRAS)]" \
  || $(PIP) --editable ".[$(EXTRAS)]"
CONDA := $(shell command -v micromamba || command -v conda)
HAS_PARSER := $(BIN)/python -c "import importlib.util as u; exit(not u.find_spec('en_core_web_sm'))"
# nbval runs a notebook's cells in order, so each file must stay on one worker.
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadscope
# uv compiles nothing ahead, so Python has to keep what it compiles as it goes.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: report test test-slow lab lint extras parser notebooks defaults reference constraints

report: .venv/installed
	$(BIN)/paws-eval run parameters/quickstart.yaml

test: .venv/installed
	$(PYTEST) --nbval -m "not slow"

test-slow: extras
	$(PYTEST) -m slow tests

lab: .venv/installed
	$(BIN)/paws-eval lab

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

# nbval compares with the stored outputs, so run this after changing what a notebook shows. Each runs
# in a scratch workspace, and the progress file keeps progress bars out of the outputs.
notebooks: extras defaults
	for notebook in notebooks/*.ipynb; do \
	  scratch=$$(mktemp -d) && PAWS_WORKSPACE=$$scratch PAWS_PROGRESS_FILE=$$scratch/progress \
	  $(BIN)/jupyter nbconvert --execute --inplace --to notebook \
	  --ExecutePreprocessor.record_timing=False $$notebook && rm -r $$scratch || exit 1; \
	done

# A study warns when a notebook's defaults differ from those recorded here.
defaults: .venv/installed
	$(BIN)/python -c "from paws_utils._runner.study import record_defaults; record_defaults()"

# docs/reference.md is made from the docstrings.
reference: .venv/installed
	$(BIN)/python tests/reference_page.py

constraints: extras
	{ echo "# The tested versions. \`make constraints\` writes this file from .venv."; \
	  $(BIN)/python -m pip freeze --exclude-editable --exclude en_core_web_sm | sed 's/+cpu$$//'; \
	} > constraints.txt

.venv/packages: EXTRAS = test,entailer
.venv/packages: pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit('Python 3.11 to 3.14 is needed: some packages have no wheels for a newer one yet. Try: make PYTHON=python3.13')"
	@echo "Installing into .venv, which takes about a minute the first time."
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) uv
	$(INSTALL)
	@touch $@

.venv/installed: .venv/packages
	@$(MAKE) --no-print-directory parser \
	  || echo "Going on without the parser: three indices will be missing until \`make parser\` succeeds."
	@touch $@

.venv/dev: EXTRAS = dev
.venv/dev: .venv/installed
	$(INSTALL)
	@touch $@

.venv/extras: EXTRAS = models,api,cluster
.venv/extras: .venv/dev
	@test -z "$(INTEL_MAC)" || { echo "torch 2.6 and newer have no build for Intel Macs. For the rest: $(BIN)/pip install -e '.[api,cluster]'"; exit 1; }
	@echo "Installing torch. On Linux it usually brings about 3 GB of CUDA libraries. With no GPU, you can"
	@echo "press Ctrl-C and first run: $(BIN)/uv pip install --torch-backend cpu -c constraints.txt torch"
	$(PIP) torch
	$(INSTALL)
	@touch $@
