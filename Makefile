# Each target sets up what it needs in $(VENV). ARGS goes to pytest, as in: make test ARGS="-k pruning"

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := $(BIN)/pip install --quiet
CYTHON := $(shell find fasttree -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi')
SOURCES := $(CYTHON) $(shell find fasttree -name '*.py' -o -name '*.html') setup.py pyproject.toml

# The newest Python on this machine, with a wheel of fasttree and the newest dependencies. Linux only.
NEWEST := $(abspath $(VENV))/newest

.PHONY: demo test newest-tests sklearn-tests sklearn-tests-here sklearn-tests-newest oldest-sklearn
.PHONY: lint bench wheel checked clean

demo: $(VENV)/with-demo $(VENV)/built
	$(BIN)/fasttree fit examples/penguins.csv --target species
	$(BIN)/python examples/penguins.py

test: $(VENV)/with-test $(VENV)/built
	$(BIN)/pytest --numprocesses=auto $(ARGS)

# Without PYTHONSAFEPATH, a test's child process would import the checkout and not the wheel.
newest-tests: $(NEWEST)/installed
	PYTHONSAFEPATH=1 $(NEWEST)/bin/pytest --numprocesses=auto $(or $(ARGS),$(addprefix --ignore=tests/,$(SLOW_TESTS)))

# These check our own kernels and sums, which a new Python or scikit-learn does not change.
SLOW_TESTS := grow optimal/test_enumeration.py inspection/test_ctrl_c.py \
	$(addprefix safety/test_,interruption.py memory.py signals.py) \
	$(addprefix on_dask/test_,cluster.py forests_on_dask.py rare_levels_on_dask.py same_tree.py)

# scikit-learn's own tests, read where they are installed, with our classes in place of its.
sklearn-tests: sklearn-tests-here sklearn-tests-newest

sklearn-tests-here: $(VENV)/with-test $(VENV)/built
	PYTHONPATH=tests/sklearn_tools $(BIN)/pytest -p substitution --pyargs $(SKLEARN_TESTS) $(ARGS)

sklearn-tests-newest: $(NEWEST)/installed
	PYTHONPATH=tests/sklearn_tools $(NEWEST)/bin/pytest -p substitution --pyargs $(SKLEARN_TESTS) $(ARGS)

SKLEARN_TESTS := $(addprefix sklearn.,$(addprefix tree.tests.test_,tree split monotonic_tree) ensemble.tests.test_forest)

# That release has a folder of its own, which comes before the environment's packages.
oldest-sklearn: $(VENV)/with-test $(VENV)/built $(VENV)/oldest-sklearn
	PYTHONPATH=$(VENV)/oldest-sklearn $(BIN)/pytest tests/sklearn_tools/test_to_sklearn.py $(ARGS)

lint: $(VENV)/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(BIN):$$PATH" cython-lint $(CYTHON)
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: $(VENV)/with-bench $(VENV)/built
	$(BIN)/pytest bench $(ARGS)

# Linux only. The wheel is built from the sdist, so a file that the sdist lacks fails here.
wheel: $(VENV)/with-wheel
	rm -rf dist wheelhouse
	$(BIN)/python -m build --quiet
	PATH="$(BIN):$$PATH" auditwheel repair --wheel-dir wheelhouse dist/*.whl

# Linux only. The checked package has a folder of its own, and the sanitizer must load before Python does.
checked: $(VENV)/with-test $(VENV)/with-compile
	FASTTREE_CHECKED=1 $(BIN)/python setup.py --quiet build --build-lib build/checked/package
	PYTHONPATH=build/checked/package PYTHONSAFEPATH=1 PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	$(BIN)/pytest --capture=sys --numprocesses=auto $(or $(ARGS),$(KERNEL_TESTS))

# Left out for their time: tests that mostly wait or work in Python, or reach only code that the others do.
KERNEL_TESTS := $(addprefix tests/,grow inspection optimal predict prune safety/test_tables.py explain/test_shap.py \
	estimators/test_forest_tuning.py storage/test_model_file.py) \
	--ignore=tests/grow/test_naive.py --ignore=tests/inspection/test_page.py \
	-k "not (costs_next_to_nothing or cost_nothing or ctrl_c or large_enough_to_narrow)"

include .ci/platforms/platforms.mk

clean:
	rm -rf $(VENV) build dist wheelhouse fasttree.egg-info
	find fasttree -name '*.so' -delete

$(VENV)/made:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) "pip>=26.2"
	touch $@

$(VENV)/with-%: pyproject.toml | $(VENV)/made
	$(INSTALL) --only-deps ".[$*]"
	touch $@

$(VENV)/oldest-sklearn: pyproject.toml | $(VENV)/made
	rm -rf $@
	$(INSTALL) --no-deps --target $@ "$$(grep -o -m1 'scikit-learn>=[0-9.]*' pyproject.toml | tr '>' =)"

$(NEWEST)/installed: $(SOURCES)
	rm -rf $(NEWEST)
	bash .ci/wheels --newest $(NEWEST)
	touch $@

$(VENV)/built: $(VENV)/with-compile setup.py $(CYTHON)
	$(INSTALL) --no-deps --no-build-isolation --editable .
	touch $@
