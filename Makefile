# The front door. CMake does the building, in build/. `make help` lists the targets.
CONFIGURE = cmake -S . -B build -G Ninja --log-level=WARNING
BUILD = cmake --build build --target
MAKEFLAGS += --no-print-directory

.PHONY: all setup checkpoints unit-tests help clean
.NOTPARALLEL:

all: build/build.ninja ## Build src/mr into build/bin, and the apps into build/mrapps
	@$(BUILD) all

setup: ## Install the packages that the lab needs, if any is missing
	@.ci/install-packages lab debug && echo "The lab has all the packages that it needs."

checkpoints: ## Check src/mr, one step at a time (FROM=N to skip ahead, SUBMISSION=DIR for another folder)
	@main/mrlab checkpoints $(if $(SUBMISSION),--submission "$(SUBMISSION)") $(if $(FROM),--from $(FROM))

unit-tests: ## Run your own GoogleTest tests in src/mr (ONLY=PATTERN for some of them)
	@main/mrlab unit-tests $(if $(SUBMISSION),--submission "$(SUBMISSION)") $(if $(ONLY),--only "$(ONLY)")

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "make %-12s %s\n", $$1, $$2 }'

clean: ## Remove all that was built
	rm -rf build compile_commands.json

build/build.ninja:
	@sh main/check-path
	@.ci/install-packages --check lab
	@$(CONFIGURE)
	@ln -sf build/compile_commands.json .

# Each of these folders brings its own targets. A handout may have none of them.
-include src/phoenix/targets.mk src/mrlab/instructor/targets.mk src/packaging/targets.mk
