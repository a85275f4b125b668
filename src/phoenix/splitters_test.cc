#include "phoenix/splitters.h"

#include "kit/testing/support.h"

namespace phoenix {
namespace {

using kit::testing::error_of;
using ::testing::HasSubstr;

TEST(Splitters, NoticeAFileThatIsReplacedByOneOfTheSameSize) {
  const kit::testing::TempFolder folder;
  TextFiles files({folder.write("in", "aa bb ")}, " ");
  std::string buffer;
  ASSERT_EQ(files.split(3), 2);
  EXPECT_EQ(files.chunk(0, buffer).bytes, "aa ");
  std::filesystem::rename(folder.write("other", "cc dd "), folder / "in");
  EXPECT_THAT(error_of([&] { files.chunk(1, buffer); }), HasSubstr("in changed"));
}

TEST(Splitters, NoticeRecordsThatAreWrittenAgain) {
  const kit::testing::TempFolder folder;
  const kit::InputFile file(folder.write("in", "aabb"));
  FileRecords records(file, 0, 2, 2);
  std::string buffer;
  ASSERT_EQ(records.split(2), 2);
  EXPECT_EQ(records.chunk(0, buffer), "aa");
  std::ofstream(folder / "in") << "ccddee";
  EXPECT_THAT(error_of([&] { records.chunk(1, buffer); }), HasSubstr("in changed"));
}

}  // namespace
}  // namespace phoenix
