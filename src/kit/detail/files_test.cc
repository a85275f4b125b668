#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <vector>

#include "kit/atomic_file.h"
#include "kit/ihash.h"
#include "kit/input_file.h"
#include "kit/map_file.h"
#include "kit/record_file.h"
#include "kit/testing/support.h"

namespace kit::testing {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

TEST(Ihash, IsFnv1aWithoutTheTopBit) {
  EXPECT_EQ(ihash("a"), 1678518572);
  EXPECT_EQ(ihash(""), 0x011c9dc5);
  EXPECT_EQ(ihash("\xff"), 0x7a0b824e);
}

TEST(AtomicFile, ChangesTheTargetOnlyOnCommit) {
  const TempFolder folder;
  const std::string target = folder.write("mr-out-0", "old");
  const std::string large(300'000, 'x');
  AtomicFile file(target);
  file.write({"new ", large, "."});
  EXPECT_EQ(read_file(target), "old");
  file.commit();
  EXPECT_EQ(read_file(target), "new " + large + ".");
  EXPECT_EQ(folder.entries(), 1);
  EXPECT_THAT(error_of([&] { file.write("more"); }), HasSubstr("committed"));
}

TEST(AtomicFile, LeavesNothingWithoutACommit) {
  const TempFolder folder;
  AtomicFile(folder / "out").write("abandoned");
  EXPECT_EQ(folder.entries(), 0);
}

TEST(AtomicFile, TwoWritersOfOneTargetDoNotMix) {
  const TempFolder folder;
  AtomicFile first(folder / "out");
  AtomicFile second(folder / "out");
  first.write(std::string(100'000, 'a'));
  second.write(std::string(90'000, 'b'));
  first.commit();
  EXPECT_EQ(read_file(folder / "out"), std::string(100'000, 'a'));
  second.commit();
  EXPECT_EQ(read_file(folder / "out"), std::string(90'000, 'b'));
}

TEST(AtomicFile, CannotBeCommittedAfterAFailedWrite) {
  const TempFolder folder;
  AtomicFile file(folder / "out");
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{1000, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = error_of([&] { file.write(std::string(100'000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_THAT(error, HasSubstr("cannot write " + folder / "out"));
  EXPECT_THAT(error_of([&] { file.commit(); }), HasSubstr("a write failed"));
}

TEST(InputFile, SaysWhyAFileCannotBeRead) {
  const TempFolder folder;
  mkfifo((folder / "pipe").c_str(), 0600);
  EXPECT_THAT(error_of([&] { read_file(folder / "absent"); }), HasSubstr("No such file"));
  EXPECT_THAT(error_of([&] { read_file(folder.path()); }), HasSubstr("is a folder"));
  EXPECT_THAT(error_of([&] { read_file(folder / "pipe"); }), HasSubstr("pipe"));
  EXPECT_THAT(error_of([&] { read_file("/proc/self/status"); }), HasSubstr("device"));
}

TEST(InputFile, RangesThatTileAFileYieldEachRecordOnceAndWhole) {
  const TempFolder folder;
  std::mt19937 rng(1);
  for (int round = 0; round < 300; ++round) {
    const std::string alphabet = std::string(1 + rng() % 900, 'x') + " \n";
    const std::string text = random_bytes(rng, 3000, round % 2 == 0 ? "ab \n" : alphabet);
    const InputFile file(folder.write("in", text));
    const std::size_t step = 1 + rng() % 400;
    std::string joined;
    std::string buffer;
    for (std::size_t begin = 0; begin < text.size(); begin += step) {
      const auto piece = file.read_records(begin, begin + step, " \n", buffer);
      if (piece.bytes.empty()) continue;
      ASSERT_EQ(piece.offset, joined.size());
      joined += piece.bytes;
      ASSERT_TRUE(joined == text || joined.ends_with(' ') || joined.ends_with('\n'));
    }
    ASSERT_EQ(joined, text);
  }
}

TEST(MapFile, SplitsOnlyWhereTheAppAllowsAndPlacesItsErrors) {
  const TempFolder folder;
  App app{.map = [](std::string_view, std::string_view contents, Emit emit) {
    if (contents.find('!') != std::string_view::npos) throw BadInput(contents.find('!'), "no!");
    emit(contents, "");
  }};
  const auto pieces = [&](const std::string& text) {
    int count = 0;
    map_file(app, folder.write("in", text), [&](std::string_view, std::string_view) { ++count; });
    return count;
  };
  const std::string lines(1'000'000, '\n');
  EXPECT_EQ(pieces(""), 1);
  EXPECT_EQ(pieces(lines), 1);
  app.split_after = "\n";
  EXPECT_GT(pieces(lines), 1);
  EXPECT_EQ(error_of([&] { pieces(lines + "!"); }), folder / "in" + ": byte 1000000: no!");
}

void write_records(const std::string& path, const Pairs& pairs) {
  RecordWriter writer(path);
  for (const auto& [key, value] : pairs) writer.write(key, value);
  writer.commit();
}

Pairs read_records(const std::string& path, std::size_t partition = 0) {
  Pairs pairs;
  RecordReader reader(path, partition);
  while (const auto record = reader.next()) pairs.emplace_back(record->key, record->value);
  return pairs;
}

TEST(RecordFile, KeepsAnyBytes) {
  const TempFolder folder;
  std::mt19937 rng(2);
  for (int round = 0; round < 30; ++round) {
    Pairs pairs(rng() % 50);
    for (auto& [key, value] : pairs) {
      key = random_bytes(rng, rng() % 2 == 0 ? 2 : 300);
      value = random_bytes(rng, rng() % 20 == 0 ? 200'000 : 2);
    }
    write_records(folder / std::to_string(round), pairs);
    ASSERT_EQ(read_records(folder / std::to_string(round)), pairs);
  }
}

TEST(RecordFile, GivesEachPartitionItsOwnRecords) {
  const TempFolder folder;
  std::mt19937 rng(3);
  for (int round = 0; round < 20; ++round) {
    const std::string path = folder / std::to_string(round);
    std::vector<Pairs> expected(1 + rng() % 5);
    RecordWriter writer(path, expected.size());
    for (auto count = rng() % 40; count > 0; --count) {
      const std::size_t partition = std::min(rng() % expected.size(), rng() % expected.size());
      const std::string value(rng() % 8 == 0 ? rng() % 200'000 : 0, static_cast<char>(count));
      writer.write(expected[partition].emplace_back(random_bytes(rng, 3), value).first, value,
                   partition);
    }
    EXPECT_THAT(error_of([&] { writer.write("", "", expected.size()); }), HasSubstr("partition"));
    writer.commit();
    for (std::size_t partition = 0; partition < expected.size(); ++partition) {
      ASSERT_EQ(read_records(path, partition), expected[partition]);
    }
    EXPECT_THAT(error_of([&] { read_records(path, expected.size()); }), HasSubstr("partition"));
  }
}

TEST(RecordFile, NoticesEveryCutAndAnythingAppended) {
  const TempFolder folder;
  write_records(folder / "whole", {{"", ""}, {"key", std::string(200, '\0')}, {"", "x"}});
  const std::string whole = read_file(folder / "whole");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::string cut = folder.write("cut", whole.substr(0, size));
    ASSERT_THAT(error_of([&] { read_records(cut); }), HasSubstr("cut short")) << size;
  }
  EXPECT_THAT(error_of([&] { read_records(folder.write("twice", whole + whole)); }),
              HasSubstr("damaged"));
}

TEST(RecordFile, RefusesOtherFilesAndAbsurdLengths) {
  const TempFolder folder;
  EXPECT_THAT(error_of([&] { read_records(folder.write("text", "a 1\nb 2\n")); }),
              HasSubstr("not a record file"));
  const std::string huge = std::string(9, '\xff') + '\x01';
  EXPECT_THAT(
      error_of([&] { read_records(folder.write("huge", "MRR1\x01\x0d" + huge + "\x03xy")); }),
      HasSubstr("damaged"));
}

}  // namespace
}  // namespace kit::testing
