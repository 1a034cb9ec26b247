BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: book test lab refresh lint bench install

book: install
	$(BIN)/jupyter-book build . --all -W -n --keep-going

test: install
	$(BIN)/python -m pytest -n 2 --dist loadfile --nbval --nbval-current-env book tests stein_helpers

lab: install
	$(BIN)/jupyter lab --allow-root book

# For some notebooks only: make refresh NOTEBOOKS=book/01_stein_loss.ipynb
refresh: install
	$(BIN)/python -m tools.notebooks $(NOTEBOOKS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: install
	$(BIN)/python -m benchmarks

install: $(INSTALLED)

$(INSTALLED): requirements.txt
	python3 -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@
