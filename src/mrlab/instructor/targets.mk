# The Makefile's targets for instructors and maintainers.
FUZZ_SECONDS ?= 10
INPUT ?= README.md docs/*.md
PYTEST = "$$(main/find-python pytest xdist rich psutil msgpack tomli)" -B -m pytest -q -n auto --maxprocesses 4

.PHONY: solution demo handout test test-slow test-spark fuzz audit bench lint format

solution: build/build.ninja ## As `make`, and the reference solution into build/solution
	@$(BUILD) all solution

demo: setup ## Run a job with a worker killed, and grade the reference (INPUT="FILE...")
	@main/mrlab demo -- $(INPUT)
	@./test-mr.sh --solution

handout: setup ## Write the students' repository, or update it, and check it (OUT=DIR RUBRIC=FILE)
	@main/mrlab handout $(if $(RUBRIC),--rubric "$(RUBRIC)") $(if $(OUT),--out "$(OUT)")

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

lint: ## Install the linters, and run them all
	@.ci/install-packages lab engine test lint
	@$(CONFIGURE) -DMRLAB_TESTS=ON
	@.ci/lint

format: ## Lay out the C++ and the Python
	@.ci/lint --format
