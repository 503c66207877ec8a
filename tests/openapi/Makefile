# Other people's OpenAPI documents against the built binary. Needs Python 3.11+ and Node 20+.

POSTERN ?= ../../target/debug/postern
VENV := ../../target/tools/interop
WITH_STACK := $(VENV)/bin/python ../interop/with_stack.py $(POSTERN)
# Hundreds of megabytes that only `bench` reads, so they are not in package.json.
GITHUB_VERSION := 24.0.0
GITHUB := ../../target/tools/github-openapi-$(GITHUB_VERSION)

.PHONY: test test-examples test-differential bench lint

test: test-examples test-differential

test-examples: $(VENV)/ready node_modules/.ready
	$(WITH_STACK) node --test --test-reporter=spec examples.test.js

# SEED picks the values, and COUNT is how many are drawn for each operation.
test-differential: $(VENV)/ready node_modules/.ready
	$(WITH_STACK) node --test --test-reporter=spec differential.test.js

bench: $(VENV)/ready $(GITHUB)/ready
	$(WITH_STACK) node bench.js $(GITHUB)/node_modules/@octokit/openapi/generated/api.github.com.json

lint: node_modules/.ready
	node_modules/.bin/biome ci --error-on-warnings

node_modules/.ready: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@

$(GITHUB)/ready:
	mkdir -p $(@D)
	npm install --prefix $(@D) --no-save --ignore-scripts --no-audit --no-fund @octokit/openapi@$(GITHUB_VERSION)
	touch $@

$(VENV)/ready: ../interop/requirements.txt
	$(MAKE) -C ../interop $@
