# The Makefile's target for the threaded engine.
.PHONY: phoenix

phoenix: ## Build the threaded engine's programs: build/bin/mrphoenix and phoenix-*
	@.ci/install-packages --check lab engine
	@$(CONFIGURE)
	@$(BUILD) phoenix
