# The front door. CMake does the building, in build/. `make help` lists the targets.
CONFIGURE = cmake -S . -B build -G Ninja --log-level=WARNING
BUILD = cmake --build build --target
INPUT ?= README.md docs/*.md
MAKEFLAGS += --no-print-directory

.PHONY: all solution demo test lint format help clean
.NOTPARALLEL:

all: build/build.ninja ## Build src/mr into build/bin, and the apps into build/mrapps
	@$(BUILD) all

solution: build/build.ninja ## The same, and the reference solution into build/solution
	@$(BUILD) all solution

demo: ## Install what is missing, run a job with a worker killed, grade the reference (INPUT="FILE...")
	@.ci/install-packages lab
	@main/mrlab demo -- $(INPUT)
	@./test-mr.sh --solution

test: ## Install what is missing, and run the kit's own tests
	@.ci/install-packages lab test
	@$(CONFIGURE) -DMRLAB_TESTS=ON
	@$(BUILD) all tests grader_plain
	@ctest --test-dir build --output-on-failure --parallel 4
	@"$$(main/find-python pytest rich psutil msgpack)" -B -m pytest -q

lint: ## Install the linters, and run them all
	@.ci/install-packages lab test lint
	@$(CONFIGURE) -DMRLAB_TESTS=ON
	@.ci/lint

format: ## Lay out the C++ and the Python
	@.ci/lint --format

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-10s %s\n", $$1, $$2 }'

clean: ## Remove all that was built
	rm -rf build compile_commands.json

build/build.ninja:
	@.ci/install-packages --check lab
	@$(CONFIGURE)
	@ln -sf build/compile_commands.json .
