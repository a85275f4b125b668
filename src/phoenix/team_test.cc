#include "phoenix/team.h"

#include <sched.h>

#include <latch>
#include <set>

#include "kit/testing/support.h"
#include "phoenix/task_queues.h"

namespace phoenix {
namespace {

using kit::testing::error_of;
using kit::testing::HasSubstr;
using ::testing::ElementsAre;

std::vector<int> allowed_processors() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> ids;
  for (int id = 0; id < CPU_SETSIZE; ++id) {
    if (CPU_ISSET(id, &set)) ids.push_back(id);
  }
  return ids;
}

// Returns what `look` sees on each of the team's threads. The latch makes each take one task.
template <class Look>
auto on_each_thread(Team& team, Look look) {
  std::vector<decltype(look())> seen(team.threads(Phase::map));
  std::latch all_here(std::ssize(seen));
  team.for_each(Phase::map, seen.size(), [&](std::size_t /*task*/, std::size_t thread) {
    all_here.arrive_and_wait();
    seen[thread] = look();
  });
  return seen;
}

TEST(TaskQueues, AThreadTakesItsOwnRunAndThenStealsFromTheBack) {
  const std::vector nodes{0, 0};
  TaskQueues queues(6, nodes);
  std::string order;
  while (const auto taken = queues.take(0))
    order += std::to_string(taken->task) + (taken->stolen ? "s " : " ");
  EXPECT_EQ(order, "0 1 2 5s 4s 3s ");
  EXPECT_FALSE(queues.take(1));
}

TEST(TaskQueues, LocatedTasksGoToTheirNodeAndAreStolenThereFirst) {
  const std::vector nodes{7, 9, 7};
  TaskQueues queues(6, nodes, [](std::size_t task) { return task % 3 == 0 ? 9 : 7; });
  std::vector<std::size_t> order;
  while (const auto taken = queues.take(0)) order.push_back(taken->task);
  EXPECT_THAT(order, ElementsAre(1, 2, 5, 4, 3, 0));
}

TEST(Team, TheCallerWorksAndTheOtherThreadsLast) {
  Team team({.threads = 4});
  const auto first = on_each_thread(team, gettid);
  EXPECT_EQ(first[0], gettid());
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 4);
  EXPECT_EQ(on_each_thread(team, gettid), first);
  EXPECT_EQ(team.stats()[Phase::map].threads.at(3).tasks, 2);
  EXPECT_THAT(team.stats().to_string(), HasSubstr("thread 3"));
}

TEST(Team, RunsEachTaskOnceInManyShortPhases) {
  for (const int threads : {2, 9}) {
    Team team({.threads = threads});
    for (std::size_t tasks = 0; tasks < 200; ++tasks) {
      std::vector<int> runs(tasks % 20);
      team.for_each(Phase::reduce, runs.size(),
                    [&](std::size_t task, std::size_t) { ++runs[task]; });
      ASSERT_EQ(runs, std::vector(runs.size(), 1));
    }
  }
}

TEST(Team, ThrowsWhatALoopWouldHave) {
  Team team({.threads = 5});
  const auto work = [](std::size_t task, std::size_t /*thread*/) {
    if (task >= 150) throw std::runtime_error(std::to_string(task));
  };
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(error_of([&] { team.for_each(Phase::map, 1000, work); }), "150");
  }
}

TEST(Team, PinsFromTheFirstProcessorAndThenFreesTheCaller) {
  const auto before = allowed_processors();
  const int last = static_cast<int>(before.size()) - 1;
  const auto id = static_cast<int>(Topology().processors().back().id);
  Team team({.threads = 2, .first_processor = last, .pin = true});
  EXPECT_THAT(on_each_thread(team, allowed_processors),
              ElementsAre(ElementsAre(id), ElementsAre(id)));
  EXPECT_EQ(allowed_processors(), before);

  Team unpinned({.threads = 2});
  EXPECT_THAT(on_each_thread(unpinned, allowed_processors), ElementsAre(before, before));
  EXPECT_THAT(error_of([&] { Team({.first_processor = last + 1}); }), HasSubstr("cannot skip"));
  EXPECT_THAT(error_of([] { Team({.threads = -1}); }), HasSubstr("negative"));
}

TEST(Team, RespectsTheAffinityMask) {
  std::thread([] {
    const Topology machine;
    machine.bind(pthread_self(), std::span(machine.processors()).last(1));
    EXPECT_EQ(Team({}).options().threads, 1);
  }).join();
}

TEST(Topology, FindsTheTightestQuotaOfEitherCgroupVersion) {
  const kit::testing::TempFolder root;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/a/b", "sys/fs/cgroup/cpu"}) {
    std::filesystem::create_directories(root / folder);
  }
  root.write("proc/self/cgroup", "0::/a/b\n");
  root.write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(processor_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
  EXPECT_EQ(processor_quota(root.path()), 3);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(processor_quota(root.path()), 1);
}

}  // namespace
}  // namespace phoenix
