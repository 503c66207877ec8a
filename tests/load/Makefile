# The bench, the soak, and the tests of limits and of the contract. They need Linux and Python 3.11+.

POSTERN ?= ../../target/release/postern
# It holds each function as NAME.zip, or else as the binary postern-NAME.
FUNCTIONS_DIR ?= ../../dist
# Cold starts of each case; warm exchanges after each; sessions in the smaller stack of the scale pass.
ROUNDS ?= 11
WARM ?= 30
SESSIONS ?= 500
EXCHANGES ?= 50000
SEED ?= 1
# `strip`, `drop` or `1` for both: breaks the commit, so that the soak must fail. `cap` breaks the standing approvals' cap,
# `grant` OAuth's grants, `deal` what is said in words and to peers, `index` the ledger's index, and `erase` an erasure.
BREAK ?=
# An earlier release's functions, in a folder like FUNCTIONS_DIR. The soak then starts with them, and upgrades.
OLD ?=
# Stories that the soak tells at a time. Each spends much of its time in waiting.
AT_ONCE ?= 4
# The memory of each process in `limits`, in MiB; and a pattern for its rows to run, or for `contract`'s operations.
CAP ?= 128
ONLY ?=
# Requests that `contract` draws for each operation, with each credential that it takes.
EXAMPLES ?= 40

VENV := ../../target/tools/load/venv
PEER := ../../target/tools/load/peer
SCHEMATHESIS := ../../target/tools/load/contract
PROGRAMS = --postern $(POSTERN) --functions $(FUNCTIONS_DIR)
SOAK = $(VENV)/bin/python -m soak $(PROGRAMS) --seed $(SEED) --keep ../../target/soak

.PHONY: bench soak soak-short limits contract lint

bench: $(VENV)/ready $(PEER)/agent.py
	@$(VENV)/bin/python -m bench $(PROGRAMS) --peer $(PEER) --rounds $(ROUNDS) --warm $(WARM) --sessions $(SESSIONS)

soak: $(VENV)/ready
	@$(SOAK) --exchanges $(EXCHANGES) --at-once $(AT_ONCE) $(if $(BREAK),--break $(BREAK)) $(if $(OLD),--old $(OLD))

# For CI, so by default on the debug binaries.
soak-short: POSTERN = ../../target/debug/postern
soak-short: FUNCTIONS_DIR = ../../target/debug
soak-short: $(VENV)/ready
	@$(SOAK) --exchanges 300
	@$(SOAK) --exchanges 40 --break 1 --must-fail
	@$(SOAK) --exchanges 1 --story refund --break cap --must-fail
	@$(SOAK) --exchanges 80 --story connect --break grant --must-fail
	@$(SOAK) --exchanges 3 --story talk --story send_out --break deal --must-fail
	@$(SOAK) --exchanges 1 --at-once 1 --story erase --break index --break erase --must-fail

# It needs no package, only util-linux's `prlimit`.
limits:
	@python3 -m limits $(PROGRAMS) --cap $(CAP) --only '$(ONLY)'

contract: $(SCHEMATHESIS)/ready
	@$(SCHEMATHESIS)/bin/python -m contract --postern $(POSTERN) --seed $(SEED) --examples $(EXAMPLES) --only '$(ONLY)'

lint: $(VENV)/ready
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

$(VENV)/ready: requirements.txt peer/requirements.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	touch $@

$(SCHEMATHESIS)/ready: requirements-contract.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	touch $@

$(PEER)/ready: $(VENV)/ready
	rm -rf $(@D)
	$(VENV)/bin/pip install --quiet --target $(@D) --requirement peer/requirements.txt
	touch $@

# Lambda's code folder is read-only, so what is not compiled here would be compiled at every cold start.
$(PEER)/agent.py: peer/agent.py $(PEER)/ready
	cp $< $@
	$(VENV)/bin/python -m compileall -q $(@D)
