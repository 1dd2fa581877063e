PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test test-slow lint bench bench-similarity browser

demo: $(READY)  ## Grade a simulated class in ./demo; DEMO=--all grades every assignment
	$(BIN)/autograder demo demo $(DEMO)

test: lint browser
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m "not slow"

test-slow: $(READY) browser .venv/hub/ready  ## Audits, installations, kills, JupyterHub and nginx
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m slow

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) .venv/otter/ready  ## Every figure of docs/performance.md; BENCH passes options
	$(BIN)/python benchmarks/run.py --otter $(CURDIR)/.venv/otter/bin/otter $(BENCH)

bench-similarity: $(READY) .venv/copydetect/ready  ## Every figure of docs/similarity.md
	$(BIN)/python benchmarks/similarity.py --copydetect .venv/copydetect/bin/python $(BENCH)

# Without Chromium the browser tests skip, or under .ci/run fail. Only root can install it unasked.
browser:
	@command -v chromium >/dev/null || { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null \
		&& apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
		|| echo "Install Chromium (apt install chromium) to run the browser tests too."

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

# JupyterHub's proxy comes from npm. Without npm, the tests that need a Hub skip.
.venv/hub/ready: $(READY)
	$(PYTHON) -m venv .venv/hub
	.venv/hub/bin/python -m pip install --quiet 'jupyterhub>=6'
	! command -v npm >/dev/null || npm install --silent --global --prefix .venv/hub configurable-http-proxy
	touch $@

.venv/otter/ready: $(READY)
	$(PYTHON) -m venv .venv/otter
	.venv/otter/bin/python -m pip install --quiet otter-grader ipykernel \
		$$($(BIN)/python -m pip freeze | grep -E '^(numpy|scikit-learn|matplotlib)==')
	touch $@

.venv/copydetect/ready: $(READY)
	$(PYTHON) -m venv .venv/copydetect
	.venv/copydetect/bin/python -m pip install --quiet copydetect==0.5.0
	touch $@
