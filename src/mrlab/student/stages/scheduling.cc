// Checkpoints 3 to 6: a few stories for the Scheduler, and then every story up to some length.
#include <algorithm>

#include "brief_main.h"
#include "simulation.h"

namespace checkpoints {
namespace {

using Wait = Step::Wait;

// A story's steps fail the test as soon as one breaks a rule.
class Story {
 public:
  Story(int maps, int reducers) : simulation_(maps, reducers, /*narrate=*/true) {}

  // Returns the attempt that the worker was given, or -1.
  int ask(Wait wait = Wait::none) {
    std::vector<Step> steps;
    simulation_.next_steps(steps);
    const int before = simulation_.attempts();
    play({.wait = wait, .victim = steps.front().victim});  // With all busy, one has to die.
    return simulation_.attempts() > before ? before : -1;
  }

  void report(int attempt) {
    if (attempt >= 0) play({.kind = Step::Kind::report, .attempt = attempt});
  }

  void do_task(Wait wait = Wait::none) { report(ask(wait)); }

  void finish() {
    for (int step = 0; step < 20 && !simulation_.done(); ++step) do_task(Wait::past_timeout);
    if (!simulation_.can_finish()) fail();
  }

 private:
  void play(const Step& step) {
    if (!simulation_.play(step)) fail();
  }
  void fail() const { ADD_FAILURE() << simulation_.story() << "\n" << simulation_.problem(); }

  Simulation simulation_;
};

TEST(Stage3, one_worker_does_every_task) {
  Story job(3, 2);
  for (int task = 0; task < 5; ++task) job.do_task();
  job.ask();
}

TEST(Stage3, workers_get_different_tasks_and_wait_between_phases) {
  Story job(2, 2);
  for (int phase = 0; phase < 2; ++phase) {
    const int first = job.ask();
    const int second = job.ask();
    job.ask();
    job.report(second);
    job.ask();
    job.report(first);
  }
}

TEST(Stage4, a_task_is_repeated_after_the_timeout_and_not_before) {
  Story job(1, 1);
  for (int phase = 0; phase < 2; ++phase) {
    job.ask(Wait::past_timeout);
    job.ask(Wait::almost_timeout);
    job.do_task(Wait::almost_timeout);
  }
}

TEST(Stage4, each_attempt_gets_a_timeout_of_its_own) {
  Story job(1, 1);
  for (int attempt = 0; attempt < 6; ++attempt) {
    job.ask(Wait::past_timeout);
    job.ask(Wait::almost_timeout);
  }
  job.finish();
}

TEST(Stage4, a_finished_task_does_not_time_out) {
  Story job(2, 1);
  job.do_task();
  job.ask();
  job.ask(Wait::past_timeout);
  job.ask();
  job.finish();
}

TEST(Stage5, a_report_that_comes_twice_counts_once) {
  Story job(2, 2);
  for (int phase = 0; phase < 2; ++phase) {
    const int twice = job.ask();
    const int other = job.ask();
    job.report(twice);
    job.report(twice);
    job.ask();
    job.report(other);
  }
}

TEST(Stage5, two_attempts_at_one_task_count_once) {
  Story job(2, 1);
  const std::array first{job.ask(), job.ask()};
  job.do_task(Wait::past_timeout);
  job.report(first[0]);
  job.ask();
  job.report(first[1]);
  job.finish();
}

TEST(Stage5, a_map_report_in_the_reduce_phase_is_harmless) {
  Story job(1, 1);
  const int sleeper = job.ask();
  job.do_task(Wait::past_timeout);
  job.ask();
  job.report(sleeper);
  job.finish();
}

// Tries every schedule, the shorter ones first. A Scheduler need not be copyable, so each schedule
// is played from the start to a new one.
class Explorer {
 public:
  static constexpr int maps = 2;
  static constexpr int reducers = 2;
  static constexpr std::size_t most_steps = 8;

  // Returns the account of a shortest schedule that breaks a rule, or "".
  std::string explore() {
    std::vector<Schedule> level(1);
    for (std::size_t length = 0; length < most_steps; ++length) {
      std::vector<Schedule> longer;
      for (Schedule& schedule : level) {
        if (!extend(schedule, length + 1 < most_steps ? &longer : nullptr))
          return account(schedule);
      }
      level = std::move(longer);
    }
    return "";
  }

  long schedules() const { return schedules_; }

 private:
  static bool replay(Simulation& simulation, const Schedule& schedule) {
    return std::all_of(schedule.begin(), schedule.end(),
                       [&](auto& s) { return simulation.play(s); });
  }

  // Tries each step after `schedule`. If one breaks a rule, leaves it on the end and returns false.
  bool extend(Schedule& schedule, std::vector<Schedule>* longer) {
    Simulation so_far(maps, reducers, false);
    replay(so_far, schedule);
    std::vector<Step> steps;
    so_far.next_steps(steps);
    for (const Step& step : steps) {
      // This line tells running.py that we are not stuck in the scheduler.
      if (++schedules_ % 1024 == 0) std::cout << "\x1eprogress\n";
      schedule.push_back(step);
      Simulation simulation(maps, reducers, false);
      if (!replay(simulation, schedule) || !simulation.can_finish()) return false;
      if (longer != nullptr) longer->push_back(schedule);
      schedule.pop_back();
    }
    return true;
  }

  static std::string account(const Schedule& schedule) {
    Simulation simulation(maps, reducers, /*narrate=*/true);
    if (replay(simulation, schedule) && simulation.can_finish()) {
      return "A schedule broke a rule once, but not twice. Does the scheduler read the real clock?";
    }
    return simulation.story() + "\n" + simulation.problem();
  }

  long schedules_ = 0;
};

TEST(Stage6, every_schedule) {
  Explorer explorer;
  if (const std::string account = explorer.explore(); !account.empty()) {
    FAIL() << "This is a shortest schedule that breaks a rule. " << account;
  }
  std::cout << explorer.schedules() << " of up to " << Explorer::most_steps << " steps ... ";
}

}  // namespace
}  // namespace checkpoints

int main(int argc, char** argv) { return brief_main(argc, argv); }
