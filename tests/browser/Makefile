# The console and the hosted page in headless Chromium. Needs Node 20+, and Chromium on the PATH or in CHROMIUM.

POSTERN ?= ../../target/debug/postern
WEB := ../../functions/owner/web
REFERENCE := ../../docs/openapi.json
BIOME := node_modules/.bin/biome
# openapi-typescript needs TypeScript 5 as a library. Both versions have a `tsc`, so the checker is named by its path.
TSC := node_modules/typescript-7/bin/tsc

.PHONY: test lint format types

# Each file starts a stack and a browser of its own.
test: node_modules/.ready
	POSTERN=$(abspath $(POSTERN)) node --test --test-concurrency=2 --test-reporter=spec *.test.js

lint: node_modules/.ready types
	$(BIOME) ci --error-on-warnings --config-path=biome.jsonc . $(WEB)
	$(TSC)

# The API's types, for wire.d.ts. They are kept out of the web folder, because the owner function embeds all of it.
types: node_modules/.ready
	node_modules/.bin/openapi-typescript $(REFERENCE) --output generated/openapi.d.ts \
		--empty-objects-unknown --default-non-nullable=false

format: node_modules/.ready
	$(BIOME) check --write --config-path=biome.jsonc . $(WEB)

node_modules/.ready: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@
