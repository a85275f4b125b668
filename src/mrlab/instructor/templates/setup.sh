#!/bin/sh
# Gradescope runs this once, to make its image. All but the submission is built here.
set -eu
cd "$(dirname "$0")/kit"
chmod +x test-mr.sh main/mrlab main/find-python .ci/install-packages
.ci/install-packages lab
make build/build.ninja
ninja -C build -j2 grader_plain grader_asan grader_tsan
