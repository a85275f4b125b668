#include "runtime/app_facts.h"

#include "kit/testing/support.h"
#include "runtime/plugin.h"

namespace kit::testing {
namespace {

// A wrong "yes" costs a link for each file near the job. A wrong "no" hides the app's side files.
TEST(AppFacts, OnlyAppsThatUseFilesMayOpenThem) {
  for (const std::string name : {"wc", "indexer", "grep", "nocrash"}) {
    EXPECT_FALSE(may_open_files(load_app(BUILD_DIR "/mrapps/" + name + ".so"))) << name;
  }
  for (const std::string name : {"jobcount", "mtiming"}) {
    EXPECT_TRUE(may_open_files(load_app(BUILD_DIR "/mrapps/" + name + ".so"))) << name;
  }
}

}  // namespace
}  // namespace kit::testing
