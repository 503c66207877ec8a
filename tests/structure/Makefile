# Checks how the folders of the crates and the console import each other, and lints the Python here and in ../releases.
# Needs Python 3.11+.

VENV := ../../target/tools/load/venv

.PHONY: lint

lint:
	$(MAKE) -C ../load $(VENV)/ready
	$(VENV)/bin/ruff check --config pyproject.toml . ../releases
	$(VENV)/bin/ruff format --check --config pyproject.toml . ../releases
	$(VENV)/bin/mypy
	$(VENV)/bin/python -m unittest --quiet
	$(VENV)/bin/python imports.py
