PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo demo-shell test acceptance test-matrix lint lint-python lint-ansible unit record mutants integration bench soak soak-mutants oracle generate guides clean

demo: $(VENV)/.demo  ## One morning on call, on a throwaway pool
	@python -m tests.testbed.demo

demo-shell: $(VENV)/.demo  ## A shell in which that pool is yours to try things on
	@python -m tests.testbed.demo --shell

test: lint  ## The linters and the tests
	pytest -n 4 --dist loadgroup -m 'not acceptance'

acceptance: $(VENV)/.dev  ## The long tests: the demo, the guides, the built packages, hosts with systemd, a short soak and oracle
	pytest -n 3 --dist loadgroup -m acceptance

test-matrix: $(VENV)/.dev  ## The tests with three versions of ansible-core and of the bindings
	python -m tests.matrix oldest
	python -m tests.matrix middle
	python -m tests.matrix newest

lint: $(VENV)/.dev
	@$(MAKE) --no-print-directory --jobs=2 --output-sync lint-python lint-ansible

lint-python:
	ruff check
	ruff format --check
	lint-imports --no-cache
	mypy

lint-ansible:
	ansible-lint --offline
	sh tools/sanity.sh

unit: $(VENV)/.dev  ## The tests that need no server, which must run 80% of the model and of the diagnosis
	pytest -n 2 --cov --cov-report= tests/unit tests/contract --ignore tests/contract/servers
	coverage report --format=total --fail-under=80 --include='*/_model/*'
	coverage report --format=total --fail-under=80 --include='*/_ops/diagnose/*'

record: $(VENV)/.dev  ## Record real daemons again for the fast tests: all pools and hosts, or the pools in ONLY
	python -m tests.recordings $(ONLY)
	$(if $(ONLY),,python -m tests.recordings.hosts)

mutants: $(VENV)/.dev  ## Plant dangerous faults, and see the fast tests fail
	python -m tests.mutants

soak-mutants: $(VENV)/.dev  ## Plant faults, and see the soak test fail
	python -m tests.soak --plant

integration: $(VENV)/.dev
	pytest -n 3 --dist loadgroup tests/integration tests/contract/servers

soak: $(VENV)/.dev  ## A day at a site with faults, for 20 seeds or those in SEEDS
	python -m tests.soak $(SEEDS)

oracle: $(VENV)/.dev  ## Let real daemons judge the verdicts on random jobs, for 5 seeds or those in SEEDS
	python -m tests.oracle $(SEEDS)

bench: $(VENV)/.dev  ## All benchmarks, or those named in ONLY
	python -m tests.benchmarks $(ONLY)

generate: $(VENV)/.dev  ## Write the modules, runbooks, surveys and reference that follow from the declarations
	python -m tools.generate

guides: $(VENV)/.dev  ## Run the commands of the README and the guides, and put their output into the pages
	python -m tests.testbed.guides

clean:
	rm -rf $(VENV) build dist .ansible .coverage .hypothesis .mypy_cache .pytest_cache .ruff_cache

$(VENV)/.demo $(VENV)/.dev: $(VENV)/.%: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable '.[$*]'
	@touch $@

$(VENV)/bin/pip:
	sh tools/make_venv.sh $(PYTHON) $(VENV)
