PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
EARLIER := $(CURDIR)/.venv/earlier

.PHONY: demo test test-slow lint bench bench-release bench-site bench-similarity browser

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

bench: .venv/earlier/ready  ## The speed table of docs/performance.md; BENCH passes options
	$(BIN)/python benchmarks/run.py --earlier $(EARLIER)/bin/autograder $(BENCH)

bench-release: .venv/earlier/ready
	$(BIN)/python benchmarks/releasing.py --earlier $(EARLIER)/bin/autograder \
		--earlier-course $(EARLIER)/source $(BENCH)

bench-site: $(READY)
	$(BIN)/python benchmarks/site_load.py rush $(BENCH)
	$(BIN)/python benchmarks/site_load.py pages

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

# Version 0.1.0, with the same numerical libraries.
.venv/earlier/ready: $(READY)
	$(PYTHON) -m venv $(EARLIER)
	git archive --prefix source/ 22c11a7 | tar -x -C $(EARLIER)
	$(EARLIER)/bin/python -m pip install --quiet --editable '$(EARLIER)/source[dev]' \
		$$($(BIN)/python -m pip freeze | grep -E '^(numpy|scipy|scikit-learn|matplotlib)==')
	touch $@

# For `make bench BENCH="main --otter $PWD/.venv/otter/bin/otter"`.
.venv/otter/ready: $(READY)
	$(PYTHON) -m venv .venv/otter
	.venv/otter/bin/python -m pip install --quiet otter-grader ipykernel \
		$$($(BIN)/python -m pip freeze | grep -E '^(numpy|scikit-learn|matplotlib)==')
	touch $@

.venv/copydetect/ready: $(READY)
	$(PYTHON) -m venv .venv/copydetect
	.venv/copydetect/bin/python -m pip install --quiet copydetect==0.5.0
	touch $@
