// Your own unit tests, written with GoogleTest. `make unit-tests` runs them. They are not graded.
// Add tests here, or in any other file whose name ends in _test.cc.
#include <gtest/gtest.h>

#include <chrono>
#include <optional>

#include "kit/ihash.h"
#include "scheduler.h"

namespace {

using namespace std::chrono_literals;  // For 10s and 500ms.

// This one passes already. EXPECT_EQ prints both values if they differ, and the test goes on.
TEST(Example, CatGoesToTheSecondOfTwoReducers) { EXPECT_EQ(kit::ihash("cat") % 2, 1U); }

// This one passes after checkpoint 3. A test chooses the time itself, so it never has to sleep.
TEST(Example, TheFirstTaskMapsTheOnlyInput) {
  mr::Scheduler scheduler({"pets.txt"}, /*reducers=*/2, /*task_timeout=*/10s);
  const mr::TimePoint start;

  const std::optional<mr::Task> first = scheduler.assign(start + 1s);

  ASSERT_TRUE(first.has_value());  // ASSERT ends the test if it fails. EXPECT lets it go on.
  EXPECT_EQ(first.value().kind, mr::Task::Kind::map);
  EXPECT_EQ(first.value().file, "pets.txt");
}

}  // namespace
