// Reports a few facts about the input files. It gives the answer that crash.so should.
#include "common/file_facts.h"
#include "common/reducers.h"
#include "kit/app.h"

MR_APP(.map = apps::emit_file_facts, .reduce = apps::join_sorted)
