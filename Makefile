# Every target builds .venv when it is missing, and writes only to this folder and the cache.
PROFILE ?= starter
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
# PyTorch's build: cpu; auto, for the one that suits this machine's GPU; or pypi, for pip's usual one.
TORCH ?= cpu
PYTORCH := torch==2.16.0

export ONCOBENCH_CACHE ?= $(CURDIR)/.cache
export PIP_CACHE_DIR ?= $(ONCOBENCH_CACHE)/pip
export UV_CACHE_DIR ?= $(ONCOBENCH_CACHE)/uv
export MPLCONFIGDIR := $(ONCOBENCH_CACHE)/matplotlib
export IPYTHONDIR := $(ONCOBENCH_CACHE)/ipython
export JUPYTER_CONFIG_DIR := $(ONCOBENCH_CACHE)/jupyter/config
export JUPYTER_DATA_DIR := $(ONCOBENCH_CACHE)/jupyter/data
# Every kernel and worker would otherwise compile the library again.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
UV_INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# uv is several times as fast, but only pip reads a mirror from pip's configuration.
INSTALL = $(UV_INSTALL) $(1) || $(PIP_INSTALL) -c constraints.txt $(1)
# Passed by environment, so that a path with spaces or quotes stays one argument.
export PROFILE ONLY DATA

.PHONY: reproduce test lint lab bench workshop site
.PRECIOUS: .venv/extra-%

reproduce: .venv/installed $(if $(filter open,$(PROFILE)),.venv/extra-convert)
	$(BIN)/oncobench reproduce --profile "$$PROFILE" $(if $(ONLY),--only "$$ONLY") $(if $(DATA),--data "$$DATA")

test: .venv/extra-test .venv/extra-convert
	mkdir -p "$$ONCOBENCH_CACHE"
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest $(if $(SLOW),,-m "not slow") -rsfE -n auto --maxprocesses 4 --dist loadgroup \
		--basetemp "$$ONCOBENCH_CACHE/pytest"

lint: .venv/extra-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/extra-lab
	ONCOBENCH_DATA="$$([ -z "$$DATA" ] || (cd "$$DATA" && pwd))" PATH="$(CURDIR)/$(BIN):$$PATH" \
		$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks/00_start_here.ipynb $(LAB_OPTIONS)

bench: .venv/extra-bench
	ONCOBENCH_DATA="$$DATA" $(BIN)/python benchmarks/grid.py $(BENCH_OPTIONS)

site: .venv/installed
	$(BIN)/oncobench site outputs/open --out outputs/site

workshop: .venv/installed
	$(BIN)/python -m oncobench.workshop

# On Linux, pip's usual PyTorch brings gigabytes of CUDA, so uv first asks for the build in TORCH.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) scripts/check_platform.py
	$(BIN)/python scripts/check_platform.py 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(PIP_INSTALL) uv
	[ $(TORCH) != pypi ] && $(UV_INSTALL) --torch-backend $(TORCH) $(PYTORCH) || { \
		echo "Taking PyTorch's usual build, and not one from its own server. On Linux that is 3 GB." >&2; \
		$(call INSTALL,$(PYTORCH)); }
	$(call INSTALL,-e .)
	touch $@

.venv/extra-%: .venv/installed
	@$(BIN)/python scripts/check_platform.py $*
	$(call INSTALL,-e '.[$*]')
	touch $@
