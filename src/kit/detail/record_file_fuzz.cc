// Any bytes as a record file: the partitions hold no more than the file does, and if it is
// accepted, then it is refused with one byte fewer or more.
#include "kit/record_file.h"
#include "kit/testing/fuzzing.h"

namespace {

using namespace kit::fuzzing;

bool is_whole(std::string_view bytes) {
  const std::string file = as_file(bytes);
  std::size_t total = 0;
  bool whole = false;
  for (std::size_t partition = 0; partition < 3; ++partition) {
    whole |= accepts([&] {
      kit::RecordReader reader(file, partition);
      while (const auto record = reader.next()) {
        total += 2 + std::string(record->key).size() + std::string(record->value).size();
        check(total <= bytes.size());
      }
      check(!reader.next());
    });
  }
  return whole;
}

void read_records(std::string_view bytes) {
  if (!is_whole(bytes)) return;
  check(!is_whole(bytes.substr(0, bytes.size() - 1)));
  check(!is_whole(std::string(bytes) + '\0'));
}

}  // namespace

FUZZ_TARGET(read_records)
