PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

# Pass more to Snakemake or pytest like this: make run ARGS="study --configfile mine.yaml"
run: .venv/requirements.installed
	$(BIN)/snakemake --cores all --rerun-incomplete $(ARGS)

test: .venv/requirements-dev.installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/requirements-dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

.venv/%.installed: envs/%.txt envs/requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --requirement $<
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
