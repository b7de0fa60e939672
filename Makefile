PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint three

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	touch $@

demo: install
	$(BIN)/skeinway plan examples/formation.yaml -o out/demo
	@echo "Open out/demo/report.html in a browser to watch the flight."

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check src tests benchmarks examples
	$(BIN)/ruff format --check src tests benchmarks examples
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds the report's copy of three.js. Only this needs Node.js.
THREE := src/skeinway/report/three
three:
	npm install --silent --no-save --prefix build/three three@0.188.0 esbuild@0.28.2
	cp build/three/node_modules/three/LICENSE $(THREE)/LICENSE
	cp $(THREE)/entry.js build/three/entry.js
	cd build/three && npx esbuild entry.js --bundle --minify --format=esm --outfile=../../$(THREE)/three.min.js
