# `run` and `test` need Rust and a C compiler. The others also need Python 3.11+ and Node 20+, and install their own
# tools under target/tools.

PORT ?= 7878
STACK ?= postern
ARCH ?= x86_64
FUNCTIONS := $(notdir $(wildcard functions/*))
RELEASE = postern-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(shell rustc -vV | sed -n 's/^host: //p')
TOOLS := $(CURDIR)/target/tools

.PHONY: build run test api lint interop browser test-infra test-terraform test-model test-openapi test-package
.PHONY: bench bench-openapi bench-routing bench-auction bench-verify soak soak-short limits contract fuzz
.PHONY: interop-quick build-tests lint-rust lint-others dist package deploy

# Always the whole workspace, so that every target shares one build of the dependencies.
build:
	cargo build --locked --workspace --bins

run:
	cargo run --locked --bin postern -- dev --config examples --port $(PORT) --try ada --try shop

build-tests: build
	cargo test --locked --workspace --no-run

# The end-to-end tests start the binaries, which `cargo test` alone does not build.
test: build
	cargo test --locked --workspace

# Rewrites docs/openapi.json and docs/agent.schema.json from the code.
api: build
	UPDATE_SNAPSHOTS=1 cargo test --locked --workspace --test e2e reference::the_published

lint: lint-rust lint-others

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings

lint-others:
	$(MAKE) -C tests/structure lint
	$(MAKE) -C infra lint deny
	$(MAKE) -C tests/interop lint
	$(MAKE) -C tests/openapi lint
	$(MAKE) -C tests/browser lint
	$(MAKE) -C tests/load lint

interop: build
	$(MAKE) -C tests/interop test

# The part of `interop` and `test-openapi` that fits in CI's half hour.
interop-quick: build
	$(MAKE) -C tests/interop test-quick
	$(MAKE) -C tests/openapi test-examples

# Needs Chromium: on the PATH, or named in CHROMIUM.
browser: build
	$(MAKE) -C tests/browser test

test-infra:
	$(MAKE) -C infra test

# Applies the Terraform module to moto. The AWS provider takes 1.3 GB.
test-terraform: build
	$(MAKE) -C infra test-terraform

# Against a real model. MODEL is a GGUF file, and `llama-server` must be on the PATH.
test-model: build
	$(MAKE) -C tests/interop test-model MODEL=$(abspath $(MODEL))

# Other people's OpenAPI documents: a corpus of odd ones, and GitHub's large one.
test-openapi: build
	$(MAKE) -C tests/openapi test

bench-openapi: dist
	$(MAKE) -C tests/openapi bench POSTERN=../../target/release/postern

# CASES is a file of labelled requests, as shared/domain/examples/routing.rs describes.
bench-routing:
	cargo run --locked --example routing -- $(CASES)

bench soak limits: package dist
	$(MAKE) -C tests/load $@

contract: dist
	$(MAKE) -C tests/load $@

# Ten minutes for each parser, or SECONDS.
fuzz:
	$(MAKE) -C tests/fuzz

soak-short: build
	$(MAKE) -C tests/load soak-short

bench-auction: build
	cargo test --locked --workspace --bench auction

bench-verify: dist
	POSTERN=$(CURDIR)/target/release/postern cargo test --locked --workspace --bench verify

# The command for this machine, with the templates. `make package` first adds the functions' zips.
dist:
	cargo build --locked --release --package postern
	rm -rf target/$(RELEASE) && mkdir -p target/$(RELEASE)/dist dist
	git ls-files -z LICENSE README.md CHANGELOG.md docs examples infra | xargs -0 tar -c | tar -x -C target/$(RELEASE)
	cp target/release/postern target/$(RELEASE)
	find dist -name '*.zip' -exec cp {} target/$(RELEASE)/dist \;
	tar -czf dist/$(RELEASE).tar.gz -C target $(RELEASE)

package: $(TOOLS)/package/ready
	PATH="$(TOOLS)/package/bin:$$PATH" cargo lambda build --locked --release --$(subst _,-,$(ARCH)) \
		--output-format zip --lambda-dir target/lambda $(FUNCTIONS:%=--package postern-%)
	mkdir -p dist
	for name in $(FUNCTIONS); do cp target/lambda/postern-$$name/bootstrap.zip dist/$$name.zip; done

# Runs the packaged binaries. If ARCH is not this machine's, name an emulator, as in
# EMULATOR="qemu-aarch64 -L /usr/aarch64-linux-gnu".
test-package: package build
	rm -rf target/unzipped
	for name in $(FUNCTIONS); do python3 -m zipfile --extract dist/$$name.zip target/unzipped/postern-$$name; done
	chmod +x target/unzipped/*/bootstrap
	POSTERN_TEST_LAMBDA_DIR=$(CURDIR)/target/unzipped POSTERN_TEST_EMULATOR="$(EMULATOR)" \
		cargo test --locked --workspace --test e2e lambda::

# Further template parameters go in PARAMETERS, as in PARAMETERS="DefaultAgent=ada".
deploy: package $(TOOLS)/deploy/ready
	SAM_CLI_TELEMETRY=0 $(TOOLS)/deploy/bin/sam deploy --template-file infra/template.yaml \
		--stack-name $(STACK) --resolve-s3 --capabilities CAPABILITY_IAM --no-fail-on-empty-changeset \
		--parameter-overrides Architecture=$(ARCH) $(PARAMETERS)

$(TOOLS)/%/ready: infra/%.requirements.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
