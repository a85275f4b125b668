# The front door. CMake does the building, in build/. `make help` lists the targets.
CONFIGURE = cmake -S . -B build -G Ninja --log-level=WARNING
BUILD = cmake --build build --target
MAKEFLAGS += --no-print-directory

.PHONY: all setup checkpoints phoenix help clean
.NOTPARALLEL:

all: build/build.ninja ## Build src/mr into build/bin, and the apps into build/mrapps
	@$(BUILD) all

setup: ## Install the packages that the lab needs, if any is missing
	@.ci/install-packages lab && echo "The lab has all the packages that it needs."

checkpoints: ## Run the staged checks on src/mr (SUBMISSION=DIR for another folder, FROM=N to skip ahead)
	@main/mrlab checkpoints $(if $(SUBMISSION),--submission "$(SUBMISSION)") $(if $(FROM),--from $(FROM))

phoenix: ## Build the threaded engine's programs: build/bin/mrphoenix and phoenix-*
	@.ci/install-packages --check lab engine
	@$(CONFIGURE)
	@$(BUILD) phoenix

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-12s %s\n", $$1, $$2 }'

clean: ## Remove all that was built
	rm -rf build compile_commands.json

build/build.ninja:
	@.ci/install-packages --check lab
	@$(CONFIGURE)
	@ln -sf build/compile_commands.json .

# The rest is for instructors and maintainers, and the handout leaves it out.
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 10
INPUT ?= README.md docs/*.md
PYTEST = "$$(main/find-python pytest rich psutil msgpack tomli)" -B -m pytest -q

.PHONY: solution demo handout test test-slow test-spark fuzz audit bench install package lint format

solution: build/build.ninja ## As `make`, and the reference solution into build/solution
	@$(BUILD) all solution

demo: setup ## Run a job with a worker killed, and grade the reference (INPUT="FILE...")
	@main/mrlab demo -- $(INPUT)
	@./test-mr.sh --solution

handout: setup ## Write the students' repository to build/handout, and check it (RUBRIC=FILE)
	@main/mrlab handout $(if $(RUBRIC),--rubric "$(RUBRIC)")

test: ## Install what is missing, and run the kit's own tests
	@.ci/install-packages lab engine test
	@$(CONFIGURE) -DMRLAB_TESTS=ON
	@$(BUILD) all phoenix tests grader_plain
	@ctest --test-dir build --output-on-failure --parallel 4
	@$(PYTEST) -m "not slow and not spark"

test-slow: ## The slower tests: the timeline in a browser, the handout's commands, the autograders
	@.ci/install-packages lab engine test docs package
	@$(PYTEST) -m slow

test-spark: build/build.ninja ## Install Spark from conda-forge, and run mrspark.py on two executors
	@.ci/install-packages lab test
	@.ci/conda-packages build/spark 'pyspark>=4' openjdk=21
	@$(BUILD) all
	@$(PYTEST) -m spark

fuzz: ## Run libFuzzer on each of our parsers (FUZZ_SECONDS=N)
	@.ci/install-packages lab engine test fuzz
	@cmake -S . -B build/fuzz -G Ninja --log-level=WARNING -DMRLAB_TESTS=ON -DCMAKE_CXX_COMPILER=clang++ \
		-DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link -DFUZZ_SECONDS=$(FUZZ_SECONDS)
	@cmake --build build/fuzz --target fuzz

audit: ## Grade every mutant and every right solution on every test, and print the matrix
	@.ci/install-packages lab test
	@main/mrlab audit

bench: ## Time everything, on inputs made in build/bench (PEERS=DIR BOOKS=DIR ONLY="NAME...")
	@.ci/install-packages lab engine bench
	@$(CONFIGURE)
	@$(BUILD) all phoenix solution
	@PYTHONPATH=src "$$(main/find-python numpy matplotlib psutil rich msgpack tomli)" -B -m bench $(ONLY) \
		$(if $(PEERS),--peers "$(PEERS)") $(if $(BOOKS),--books "$(BOOKS)")

install: phoenix ## Install the one-machine runners, the apps and the library (PREFIX=DIR)
	@$(BUILD) mrsequential mrstream
	@cmake --install build --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

package: phoenix ## Make the same into a .deb, in build/
	@.ci/install-packages package
	@$(BUILD) package

lint: ## Install the linters, and run them all
	@.ci/install-packages lab engine test lint
	@$(CONFIGURE) -DMRLAB_TESTS=ON
	@.ci/lint

format: ## Lay out the C++ and the Python
	@.ci/lint --format
