# Needs Python 3.10 or later, make and a C compiler. Each target sets up .venv first.
PYTHON ?= python3
VENV ?= .venv

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
KERNELS := $(wildcard contour_localiser/*.pxd contour_localiser/*/_*_kernel.py)

.PHONY: demo test lint install clean

demo: install
	$(BIN)/contour-localiser demo

test: install
	$(BIN)/python -m pytest $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: $(VENV)/.installed

# A sourced ROS brings its own rclpy, which needs the system's Python packages. The rclpy wheels
# would break it, so they are only for machines without ROS.
$(BIN)/pip:
	$(PYTHON) -m venv $(if $(ROS_DISTRO),--system-site-packages) $(VENV)
	@touch $(VENV)/COLCON_IGNORE

$(VENV)/.installed: setup.py pyproject.toml $(KERNELS) | $(BIN)/pip
	@echo "Installing into $(VENV) and compiling the kernels; this takes a few minutes."
ifdef ROS_DISTRO
	@$(INSTALL) ".[dev]"
else
	@$(INSTALL) ".[dev,ros]" || { \
	    echo "Trying again without rclpy, whose wheels are for x86-64 Linux and Python 3.10 to 3.13."; \
	    $(INSTALL) ".[dev]"; }
endif
	@touch $@

clean:
	rm -rf build dist *.egg-info $(VENV)/.installed
	find contour_localiser -name '*.so' -delete
