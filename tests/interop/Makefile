# Other people's clients and servers against the built binary. Needs Python 3.11+ and Node 20+.
# `test-oauth` also needs Chromium, and `test-conformance` needs Node 22+ or micromamba.

POSTERN ?= ../../target/debug/postern
VENV := ../../target/tools/interop
VENV_V03 := ../../target/tools/interop-v03
VENV_OPENAPI := ../../target/tools/interop-openapi
VENV_FRAMEWORKS := ../../target/tools/interop-frameworks
# The conformance suite does not start on an older Node.
NODE_22 := $(shell node -p 'parseInt(process.versions.node) >= 22 ? process.execPath : "../../target/tools/node22/bin/node"')
WITH_STACK := $(VENV)/bin/python with_stack.py $(POSTERN)
RUST_CLIENT := --locked --manifest-path rust/Cargo.toml --target-dir ../../target/tools/rust

.PHONY: test test-python test-python-v03 test-frameworks test-openapi test-js test-rust test-model lint
.PHONY: test-quick test-oauth test-conformance browser-tools

test: test-quick test-rust test-frameworks

test-quick: test-python test-python-v03 test-js test-oauth test-conformance test-openapi

test-python: $(VENV)/ready node_modules/.ready
	$(WITH_STACK) $(VENV)/bin/pytest

test-python-v03: $(VENV)/ready $(VENV_V03)/ready
	$(WITH_STACK) $(VENV_V03)/bin/pytest python/v03

test-frameworks: $(VENV)/ready $(VENV_FRAMEWORKS)/ready
	$(WITH_STACK) $(VENV_FRAMEWORKS)/bin/pytest python/frameworks

test-openapi: $(VENV)/ready $(VENV_OPENAPI)/ready
	$(WITH_STACK) $(VENV_OPENAPI)/bin/pytest python/openapi

# A stack for each file: Node gives each its own process, so they cannot share out the free dates.
test-js: $(VENV)/ready node_modules/.ready
	for file in js/*.test.js; do $(WITH_STACK) node --test --test-reporter=spec $$file || exit; done

# The second stack sends no `WWW-Authenticate`, as behind API Gateway.
test-oauth: $(VENV)/ready node_modules/.ready browser-tools
	for flags in "" --remap-headers; do STACK_FLAGS=$$flags PYTHON=$(abspath $(VENV))/bin/python \
		$(WITH_STACK) node --test --test-reporter=spec oauth/*.test.js || exit; done

test-conformance: $(VENV)/ready node_modules/.ready $(NODE_22)
	$(WITH_STACK) $(NODE_22) --test --test-reporter=spec conformance/*.test.js

test-rust: $(VENV)/ready
	$(WITH_STACK) cargo test $(RUST_CLIENT)

# Not part of `test`. MODEL is a GGUF file, and `llama-server` must be on the PATH.
test-model: $(VENV)/ready
	$(VENV)/bin/python with_model.py "$(MODEL)" $(POSTERN) $(VENV)/bin/pytest -rP model

lint: $(VENV)/ready node_modules/.ready
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	node_modules/.bin/biome ci --error-on-warnings
	cargo fmt --check --manifest-path rust/Cargo.toml
	cargo clippy $(RUST_CLIENT) --all-targets -- -D warnings

$(VENV)/ready: requirements.txt
$(VENV_V03)/ready: requirements-v03.txt
$(VENV_OPENAPI)/ready: requirements-openapi.txt
$(VENV_FRAMEWORKS)/ready: requirements-frameworks.txt
$(VENV)/ready $(VENV_V03)/ready $(VENV_OPENAPI)/ready $(VENV_FRAMEWORKS)/ready:
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	touch $@

node_modules/.ready: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@

browser-tools:
	$(MAKE) -C ../browser node_modules/.ready

../../target/tools/node22/bin/node:
	micromamba create --yes --quiet --prefix $(abspath $(@D)/..) --channel conda-forge nodejs=22
