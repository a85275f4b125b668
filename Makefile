# The front door. CMake does the building, in build/. `make help` lists the targets.
CONFIGURE = cmake -S . -B build -G Ninja --log-level=WARNING
BUILD = cmake --build build --target
INPUT ?= README.md docs/*.md
MAKEFLAGS += --no-print-directory

.PHONY: all setup checkpoints solution phoenix demo test test-docs audit bench lint format help clean
.NOTPARALLEL:

all: build/build.ninja ## Build src/mr into build/bin, and the apps into build/mrapps
	@$(BUILD) all

setup: ## Install the packages that the lab needs, if any is missing
	@.ci/install-packages lab

checkpoints: ## Run the staged checks on src/mr (SUBMISSION=DIR for another folder, FROM=N to skip ahead)
	@main/mrlab checkpoints $(if $(SUBMISSION),--submission "$(SUBMISSION)") $(if $(FROM),--from $(FROM))

solution: build/build.ninja ## The same, and the reference solution into build/solution
	@$(BUILD) all solution

phoenix: ## Build the threaded engine's programs: build/bin/mrphoenix and phoenix-*
	@.ci/install-packages --check lab engine
	@$(CONFIGURE)
	@$(BUILD) phoenix

demo: setup ## Install what is missing, run a job with a worker killed, grade the reference (INPUT="FILE...")
	@main/mrlab demo -- $(INPUT)
	@./test-mr.sh --solution

test: ## Install what is missing, and run the kit's own tests
	@.ci/install-packages lab engine test
	@$(CONFIGURE) -DMRLAB_TESTS=ON
	@$(BUILD) all phoenix tests grader_plain
	@ctest --test-dir build --output-on-failure --parallel 4
	@"$$(main/find-python pytest rich psutil msgpack)" -B -m pytest -q -m "not slow"

test-docs: ## Test the timeline in a browser, and run the handout's commands in a student's copy
	@.ci/install-packages lab engine test docs
	@"$$(main/find-python pytest rich psutil msgpack selenium)" -B -m pytest -q -m slow

audit: ## Grade every mutant and every right solution on every test, and print the matrix
	@.ci/install-packages lab test
	@main/mrlab audit

bench: ## Time the engine, on 4 GB of inputs made in build/bench (PEERS=DIR BOOKS=DIR ONLY="NAME...")
	@.ci/install-packages lab engine bench
	@$(CONFIGURE)
	@$(BUILD) phoenix mrsequential
	@PYTHONPATH=src "$$(main/find-python numpy matplotlib psutil)" -B -m bench $(ONLY) \
		$(if $(PEERS),--peers "$(PEERS)") $(if $(BOOKS),--books "$(BOOKS)")

lint: ## Install the linters, and run them all
	@.ci/install-packages lab engine test lint
	@$(CONFIGURE) -DMRLAB_TESTS=ON
	@.ci/lint

format: ## Lay out the C++ and the Python
	@.ci/lint --format

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-12s %s\n", $$1, $$2 }'

clean: ## Remove all that was built
	rm -rf build compile_commands.json

build/build.ninja:
	@.ci/install-packages --check lab
	@$(CONFIGURE)
	@ln -sf build/compile_commands.json .
