# The Makefile's targets that install and package.
PREFIX ?= /usr/local

.PHONY: install package

install: phoenix ## Install the one-machine runners, the apps and the library (PREFIX=DIR)
	@$(BUILD) mrsequential mrstream
	@cmake --install build --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

package: phoenix ## Make the same into a .deb, in build/
	@.ci/install-packages package
	@$(BUILD) package
