// Plays a schedule to a student's Scheduler, on a fake clock, and checks the rules at each step.
#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "mr/scheduler.h"

namespace checkpoints {

// The Scheduler sees the time only when it is asked, and cannot see a death at all. So letting time
// pass, and letting a worker die, only just before an ask leaves out no order that it could tell
// apart.
struct Step {
  enum class Kind { ask, report };
  enum class Wait { none, almost_timeout, past_timeout };

  Kind kind = Kind::ask;
  Wait wait = Wait::none;  // Before an ask.
  int victim = -1;         // The worker that dies and is replaced, before an ask.
  int attempt = 0;         // To report: attempts are numbered from 0 as they are given out.
};

using Schedule = std::vector<Step>;

class Simulation {
 public:
  static constexpr int workers = 3;

  // With `narrate`, it keeps a numbered account of the steps.
  Simulation(int maps, int reducers, bool narrate);

  // Each returns false, and sets problem(), if a rule is broken.
  bool play(const Step& step);
  bool can_finish();  // Even if every busy worker dies. This ends the simulation.

  // Every step that could come next.
  void next_steps(std::vector<Step>& steps) const;

  int attempts() const { return static_cast<int>(attempts_.size()); }
  bool done() const { return scheduler_.done(); }
  const std::string& problem() const { return problem_; }
  const std::string& story() const { return story_; }

 private:
  // A scheduler may ignore a report that is late, or it may believe it. So a task is surely done
  // only after a report in time, and possibly done after any.
  struct TaskState {
    int latest = -1;  // Its latest attempt.
    mr::TimePoint given_at;
    bool possibly_done = false;
    bool surely_done = false;
  };
  struct Attempt {
    mr::Task task;
    int index;  // Into tasks_.
    int worker;
    int reports = 0;
  };

  bool ask(const Step& step);
  bool report(int number);
  bool check_task(const mr::Task& task);
  bool check_nothing();
  bool check_done();
  bool broke(int rule, const std::string& what);
  int first_not(bool TaskState::* state, int begin, int end) const;
  std::string name_of(int index) const;
  void tell(const std::string& line);

  int maps_;
  int total_;
  bool narrate_;
  mr::Scheduler scheduler_;
  mr::TimePoint now_ = std::chrono::steady_clock::now();
  std::vector<TaskState> tasks_;  // The maps, then the reduces.
  std::vector<Attempt> attempts_;
  std::array<int, workers> holds_{-1, -1, -1};  // Each worker's attempt.
  bool just_refused_ = false;
  int steps_ = 0;
  std::string story_;
  std::string problem_;
};

}  // namespace checkpoints
