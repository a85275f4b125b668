#include "runtime/plugin.h"

#include "kit/testing/support.h"

namespace kit::testing {
namespace {

std::string refusal(const std::string& path) {
  return error_of([&] { load_app(path); });
}

TEST(Plugin, LoadsABareNameFromTheCurrentFolder) {
  std::filesystem::current_path(BUILD_DIR "/mrapps");
  EXPECT_NE(load_app("wc.so").combine, nullptr);
}

TEST(Plugin, FindsAReadyMadeAppByName) {
  EXPECT_EQ(&load_app("wc"), &load_app(BUILD_DIR "/mrapps/wc.so"));
  EXPECT_THAT(refusal("cw"), HasSubstr("cannot load cw"));
}

TEST(Plugin, SaysWhatIsWrongWithIt) {
  const TempFolder folder;
  EXPECT_THAT(refusal(folder / "absent.so"), HasSubstr("No such file"));
  EXPECT_THAT(refusal(folder.write("book.txt", "Call me...")), HasSubstr("book.txt as an app"));
  EXPECT_THAT(refusal(BUILD_DIR "/tests/no_export.so"), HasSubstr("must end with MR_APP"));
  EXPECT_THAT(refusal(BUILD_DIR "/tests/no_reduce.so"), HasSubstr("both .map and .reduce"));
  EXPECT_THAT(refusal(BUILD_DIR "/tests/old_version.so"), HasSubstr("interface 0"));
}

}  // namespace
}  // namespace kit::testing
