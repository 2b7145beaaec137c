PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
PYTEST := $(BIN)/python -m pytest
BY_FILE := --numprocesses auto --dist loadfile
BUILT_FROM := pyproject.toml setup.py $(wildcard grammar/src/*.[ch] grammar/bindings/python/*.c native/*/*.[ch] native/src/*/*.[ch] native/src/*/*/*.[ch])

.PHONY: demo setup develop test test-slow test-fresh test-install test-arm test-windows lint docs bench grammar vsix screenshot clean

demo: setup
	@echo '# Declarations that have drifted from their descriptor:'
	@echo '$$ aug-lsp --check examples/drifted'
	@$(BIN)/aug-lsp --check examples/drifted; test $$? = 1
	@echo; echo '# A package whose five sides agree, and whose case passes against its C:'
	@echo '$$ aug-lsp test examples/ports'
	@$(BIN)/aug-lsp test examples/ports
	@echo; echo '# Yet that C has a fault:'
	@echo '$$ aug-lsp test --audit examples/ports'
	@$(BIN)/aug-lsp test --audit examples/ports; test $$? = 1

# An editable install compiles no bytecode, and some environments forbid writing it later.
setup: .venv/.installed
	@$(BIN)/python -m compileall -q server

.venv/.installed: $(BUILT_FROM)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) install --editable .
	@touch $@

.venv/.extra-%: .venv/.installed
	$(PIP) install --editable '.[$*]'
	@touch $@

# All the extras at once, since each installation compiles the C again.
develop:
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) install --editable '.[test,lint,editors]'
	@touch .venv/.installed .venv/.extra-test .venv/.extra-lint .venv/.extra-editors

test: .venv/.extra-test setup
	$(PYTEST) $(BY_FILE) --ignore tests/install -m 'not slow'

# The files that tests/conftest.py lists: real editors, LibTorch, sanitizers, and long searches. The editors need `make vsix`.
test-slow: .venv/.extra-test setup
	$(PYTEST) $(BY_FILE) --ignore tests/install -m slow

# Evaluation, the audit and tracing once more without `fork`, as on macOS. A fresh Python costs a dozen forks, so this
# takes the files that between them start every kind of job and end it in every way.
test-fresh: .venv/.extra-test setup
	AUG_LSP_START=fresh $(PYTEST) $(BY_FILE) tests/process/test_children.py \
		$(patsubst %,tests/interpreter/test_%.py,calling_c containment library_dependencies) \
		$(patsubst %,tests/audit/test_audit_%.py,command inputs programs threads) \
		tests/replay/test_trace_command.py

# Builds and installs the package several times, so it takes minutes and needs the package index.
test-install: .venv/.extra-test
	$(PYTEST) --numprocesses auto tests/install

# Under qemu and Wine, on x86-64 Debian. Each installs what it needs; see docs/platforms.md.
test-arm test-windows: setup
	.ci/$@

lint: .venv/.extra-test .venv/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the rule reference.
docs: setup
	$(BIN)/aug-lsp explain --all > docs/rules.md

# In an environment of its own, as a user has it: an editable install would slow the baseline's start-up.
# The topic `audit` needs valgrind on PATH.
bench:
	$(PYTHON) -m venv .tools/bench
	.tools/bench/bin/python -m pip --disable-pip-version-check --quiet install . numpy
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE .tools/bench/bin/python benchmarks/run.py $(TOPICS)

grammar:
	cd grammar && tree-sitter generate --js-runtime native && tree-sitter test

vsix:
	cd editors/vscode && npm ci && npm run package

# Retakes the README's picture. Needs the programs of .ci/install-tools on PATH.
screenshot: .venv/.extra-test .venv/.extra-editors vsix
	PYTHONPATH=tests $(BIN)/python tests/editors/screenshot.py

clean:
	rm -rf .venv .tools build dist
