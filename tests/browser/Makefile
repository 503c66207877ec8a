# The console and the hosted page in headless Chromium. Needs Node 20+, and `chromium` on the PATH or in CHROMIUM.

POSTERN ?= ../../target/debug/postern
WEB := ../../functions/owner/web
BIOME := node_modules/.bin/biome

.PHONY: test lint format

# Each file starts a stack and a browser of its own.
test: node_modules/.ready
	POSTERN=$(abspath $(POSTERN)) node --test --test-concurrency=2 --test-reporter=spec *.test.js

lint: node_modules/.ready
	$(BIOME) ci --error-on-warnings --config-path=biome.jsonc . $(WEB)
	node_modules/.bin/tsc

format: node_modules/.ready
	$(BIOME) check --write --config-path=biome.jsonc . $(WEB)

node_modules/.ready: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@
