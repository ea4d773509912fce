# make platforms: cross-compile for Linux Arm and for Windows, and run the builds under QEMU and Wine.
#
# Each platform has a folder in the environment. In it, root/ is that platform's Python, site/ holds fasttree and
# its dependencies, and the script `python` runs them.

PLATFORMS := arm windows
EMULATED := $(abspath $(VENV))/platforms
PLATFORM_TESTS := $(addprefix tests/,platforms/compare_models.py platforms/test_streams.py \
	explain/test_shap.py fitting/test_pickles.py \
	input/test_hashing.py inspection/test_dependence.py inspection/test_importances.py inspection/test_quantiles.py \
	safety/test_tables.py storage/test_files.py)

DEBIAN_arm := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
WHEELS_arm := aarch64-manylinux_2_28
CC_arm := aarch64-linux-gnu-gcc
FLAGS_arm := -I$(EMULATED)/arm/root/usr/include/python3.11 -idirafter $(EMULATED)/arm/root/usr/include
NAMES_arm := _PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.so

DEBIAN_windows := gcc-mingw-w64-x86-64-win32 wine wine64
WHEELS_windows := x86_64-pc-windows-msvc
CC_windows := x86_64-w64-mingw32-gcc
FLAGS_windows := -I$(EMULATED)/windows/root/include -DMS_WIN64
NAMES_windows := _PYTHON_HOST_PLATFORM=win-amd64 SETUPTOOLS_EXT_SUFFIX=.pyd
LINK_windows := --library-dirs $(EMULATED)/windows/root --libraries python311

# -O1 is quick to compile. The second flag lets gcc fuse multiply-adds as -O3 does, should setup.py ever allow it.
CROSS_CFLAGS := -O1 -fexpensive-optimizations

.PHONY: platforms platform-tools saved-models

platforms: $(addprefix tested-on-,$(PLATFORMS)) saved-models
	$(BIN)/pytest --quiet tests/platforms/compare_models.py

platform-tools: $(VENV)/with-platforms $(VENV)/with-test
	bash .ci/debian $(foreach platform,$(PLATFORMS),$(DEBIAN_$(platform)))

# NumPy is the machine's own release, since Cython writes its C for the headers of one.
.PRECIOUS: $(EMULATED)/%/made
$(EMULATED)/%/made: .ci/platforms/% pyproject.toml | platform-tools
	rm -rf $(@D) && mkdir -p $(@D)
	bash $< $(@D)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --python-version 3.11 --python-platform $(WHEELS_$*) \
		--target $(@D)/site --requirements pyproject.toml --extra demo hypothesis pyarrow pytest \
		"numpy==$$($(BIN)/python -c 'import numpy; print(numpy.__version__)')"
	touch $@

# This reuses the C that Cython wrote for the machine's own build. Bytecode is slow to compile in an emulator.
built-for-%: $(EMULATED)/%/made $(VENV)/built
	$(NAMES_$*) CC=$(CC_$*) LDSHARED="$(CC_$*) -shared -static-libgcc" FASTTREE_CFLAGS="$(CROSS_CFLAGS)" \
	CFLAGS="-DNDEBUG -fwrapv $(FLAGS_$*) -I$(EMULATED)/$*/site/numpy/_core/include" \
	$(BIN)/python setup.py --quiet build --build-lib $(EMULATED)/$*/site --build-temp $(EMULATED)/$*/objects \
		build_ext $(LINK_$*)
	-$(BIN)/python -m compileall -qq -x '/tests?/' $(EMULATED)/$*/site $(EMULATED)/$*/root

# Without PYTHONSAFEPATH, Python would import the checkout and not the cross-compiled package.
saved-on-%: built-for-%
	PYTHONSAFEPATH=1 $(EMULATED)/$*/python tests/platforms/save_models.py build/models/$*

saved-models: $(addprefix saved-on-,$(PLATFORMS)) $(VENV)/with-test $(VENV)/built
	$(BIN)/python tests/platforms/save_models.py build/models/linux

tested-on-%: saved-models
	PYTHONSAFEPATH=1 $(EMULATED)/$*/python -m pytest --quiet -p no:cacheprovider $(or $(ARGS),$(PLATFORM_TESTS))
