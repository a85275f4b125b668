#!/bin/sh
# Grades src/mr, or another submission. See ./test-mr.sh --help and docs/grader.md.
exec "$(dirname "$0")/main/mrlab" test "$@"
