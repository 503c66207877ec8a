# The bench and the soak. They need Linux and Python 3.11+.

POSTERN ?= ../../target/release/postern
# It holds each function as NAME.zip, or else as the binary postern-NAME.
FUNCTIONS_DIR ?= ../../dist
# Cold starts of each case; warm exchanges after each; sessions in the smaller stack of the scale pass.
ROUNDS ?= 11
WARM ?= 30
SESSIONS ?= 300

VENV := ../../target/tools/load/venv
PEER := ../../target/tools/load/peer
PROGRAMS = --postern $(POSTERN) --functions $(FUNCTIONS_DIR)

.PHONY: bench lint

bench: $(VENV)/ready $(PEER)/agent.py
	@$(VENV)/bin/python -m bench $(PROGRAMS) --peer $(PEER) --rounds $(ROUNDS) --warm $(WARM) --sessions $(SESSIONS)

lint: $(VENV)/ready
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

$(VENV)/ready: requirements.txt peer/requirements.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

$(PEER)/ready: $(VENV)/ready
	rm -rf $(@D)
	$(VENV)/bin/pip install --quiet --target $(@D) --requirement peer/requirements.txt
	touch $@

# Lambda's code folder is read-only, so what is not compiled here would be compiled at every cold start.
$(PEER)/agent.py: peer/agent.py $(PEER)/ready
	cp $< $@
	$(VENV)/bin/python -m compileall -q $(@D)
