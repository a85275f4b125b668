// The text examples work on bytes, and would find nonsense in UTF-16.
#pragma once

#include "kit/error.h"
#include "phoenix/splitters.h"

inline void refuse_utf16(const phoenix::FileChunk& chunk) {
  if (chunk.offset > 0) return;
  if (chunk.bytes.starts_with("\xff\xfe") || chunk.bytes.starts_with("\xfe\xff")) {
    kit::fail("{} is UTF-16: convert it with `iconv -f UTF-16 -t UTF-8`", chunk.name);
  }
}
