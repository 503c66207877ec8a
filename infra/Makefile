# Checks of the two templates and of the Rust dependencies. Nothing here reaches AWS. The targets need Python 3.11+,
# and install their tools under target/tools. cargo-deny, OpenTofu and actionlint come through micromamba.

TOOLS := $(abspath ../target/tools)
CHECKS := $(TOOLS)/infra-checks
CHECKOV := $(TOOLS)/infra-checkov
MOTO := $(TOOLS)/infra-moto
UV := $(TOOLS)/uv/bin/uv
TOFU := $(TOOLS)/tofu/bin/tofu
CARGO_DENY := $(or $(shell command -v cargo-deny),$(TOOLS)/deny/bin/cargo-deny)
ACTIONLINT := $(or $(shell command -v actionlint),$(TOOLS)/actionlint/bin/actionlint)
CONDA_CREATE = micromamba create --yes --quiet --prefix $(abspath $(@D)/..) --channel conda-forge
POSTERN ?= ../target/debug/postern

export AWS_ACCESS_KEY_ID := test
export AWS_SECRET_ACCESS_KEY := test
export AWS_DEFAULT_REGION := us-east-1
export AWS_ENDPOINT_URL := http://127.0.0.1:9
export AWS_EC2_METADATA_DISABLED := true

.PHONY: lint lint-pipeline test deny advisories test-terraform

lint: $(CHECKS)/ready $(CHECKOV)/ready
	$(CHECKS)/bin/cfn-lint template.yaml
	CKV_SKIP_PACKAGE_UPDATE_CHECK=true $(CHECKOV)/bin/checkov --config-file checkov.yaml
	$(CHECKS)/bin/ruff check
	$(CHECKS)/bin/ruff format --check
	$(CHECKS)/bin/mypy

lint-pipeline: $(ACTIONLINT)
	PATH="$(dir $(ACTIONLINT)):$$PATH" actionlint ../examples/pipeline.yml

test: $(CHECKS)/ready
	$(CHECKS)/bin/pytest tests/test_parity.py tests/test_settings.py tests/test_transform.py

deny: $(CARGO_DENY)
	cd .. && $(CARGO_DENY) --locked check licenses bans sources

# Fetches RustSec's database.
advisories: $(CARGO_DENY)
	cd .. && $(CARGO_DENY) --locked check advisories

# Not for CI: the AWS provider takes 1.3 GB. POSTERN is the built command.
test-terraform: $(CHECKS)/ready $(MOTO)/ready $(TOFU)
	$(TOFU) fmt -check -diff -recursive terraform tests
	TOFU=$(TOFU) MOTO=$(MOTO)/bin/moto_server POSTERN=$(abspath $(POSTERN)) \
		AWS_PROVIDER=$$(find $(TOOLS)/tofu/plugins -type f -name 'terraform-provider-aws*') \
		$(CHECKS)/bin/pytest tests/test_moto.py

# An environment for each, since checkov has its own fork of the HCL parser. pip takes minutes over checkov.
$(TOOLS)/infra-%/ready: %.requirements.txt | $(UV)
	$(UV) venv --quiet --clear --python python3 $(@D)
	$(UV) pip install --quiet --python $(@D) --requirement $<
	touch $@

$(UV):
	python3 -m venv --clear $(TOOLS)/uv
	$(TOOLS)/uv/bin/pip install --quiet uv==0.13.15

$(TOOLS)/deny/bin/cargo-deny:
	$(CONDA_CREATE) cargo-deny=0.19

$(TOOLS)/actionlint/bin/actionlint:
	$(CONDA_CREATE) actionlint shellcheck

$(TOFU):
	$(CONDA_CREATE) opentofu=1.11 terraform-provider-aws=6.46
