#include "simulation.h"

#include <algorithm>

#include "kit/error.h"

namespace checkpoints {
namespace {

using namespace std::chrono_literals;

constexpr auto timeout = 100s;
constexpr auto overdue = timeout + 5s;  // Rule 5.
constexpr std::array waits{0s, timeout - 1s, overdue + 1s};

std::string input_name(int map) { return std::string{'i', 'n', '-', static_cast<char>('a' + map)}; }

std::vector<std::string> input_names(int maps) {
  std::vector<std::string> names(maps);
  for (int map = 0; map < maps; ++map) names[map] = input_name(map);
  return names;
}

}  // namespace

Simulation::Simulation(int maps, int reducers, bool narrate)
    : maps_(maps),
      total_(maps + reducers),
      narrate_(narrate),
      scheduler_(input_names(maps), reducers, timeout),
      tasks_(total_) {
  attempts_.reserve(16);
  if (narrate_) {
    story_ = fmt::format("Maps: {}. Reduces: {}. Task timeout: {} s.\n", maps, reducers,
                         timeout.count());
  }
}

bool Simulation::play(const Step& step) {
  try {
    return (step.kind == Step::Kind::ask ? ask(step) : report(step.attempt)) && check_done();
  } catch (...) {
    problem_ = "The scheduler throws: " + kit::current_error();
    return false;
  }
}

bool Simulation::ask(const Step& step) {
  if (step.victim >= 0) holds_[step.victim] = -1;
  const int worker = static_cast<int>(std::find(holds_.begin(), holds_.end(), -1) - holds_.begin());
  const auto wait = waits[static_cast<int>(step.wait)];
  now_ += wait;
  if (narrate_) {
    tell(fmt::format("{}worker {} {}asks",
                     wait > 0s ? fmt::format("{} s pass, and ", wait.count()) : "", worker + 1,
                     step.victim >= 0 ? "dies, and its replacement " : ""));
  }

  const std::optional<mr::Task> task = scheduler_.assign(now_);
  just_refused_ = !task;
  if (narrate_) {
    const char* kind = task && task->kind == mr::Task::Kind::map ? "map" : "reduce";
    story_ += task ? fmt::format(", and gets {} {}", kind, task->id) : ", and gets nothing";
  }
  if (!task) return check_nothing();
  if (!check_task(*task)) return false;

  const int index = task->id + (task->kind == mr::Task::Kind::map ? 0 : maps_);
  holds_.at(worker) = tasks_[index].latest = attempts();
  tasks_[index].given_at = now_;
  attempts_.push_back({*task, index, worker});
  return true;
}

bool Simulation::report(int number) {
  Attempt& attempt = attempts_.at(number);
  TaskState& state = tasks_[attempt.index];
  if (narrate_) {
    tell(fmt::format(attempt.reports == 0
                         ? fmt::runtime("worker {} reports {}")
                         : fmt::runtime("the report by worker {} of {} arrives again"),
                     attempt.worker + 1, name_of(attempt.index)));
  }
  if (attempt.reports++ == 0) holds_[attempt.worker] = -1;
  state.possibly_done = true;
  if (state.latest == number && now_ < state.given_at + timeout) state.surely_done = true;
  just_refused_ = false;
  scheduler_.report(attempt.task);
  return true;
}

bool Simulation::check_task(const mr::Task& task) {
  const bool is_map = task.kind == mr::Task::Kind::map;
  if (task.id < 0 || task.id >= (is_map ? maps_ : total_ - maps_)) {
    return broke(1, "The job has no such task. Each kind is numbered from 0.");
  }
  if (task.maps != maps_ || task.reducers != total_ - maps_) {
    return broke(1, fmt::format("That task says there are {} maps and {} reducers.", task.maps,
                                task.reducers));
  }
  if (is_map && task.file != input_name(task.id)) {
    return broke(
        1, fmt::format("Its file is \"{}\", and not \"{}\".", task.file, input_name(task.id)));
  }
  if (const int map = first_not(&TaskState::possibly_done, 0, maps_); !is_map && map >= 0) {
    return broke(1, fmt::format("A reduce is given out, but nobody has reported map {}.", map));
  }
  const TaskState& state = tasks_[task.id + (is_map ? 0 : maps_)];
  if (state.surely_done) return broke(4, "That task was reported in time, and is given out again.");
  if (state.latest >= 0 && now_ < state.given_at + timeout) {
    return broke(
        5, fmt::format("That task was given out only {} s ago.", (now_ - state.given_at) / 1s));
  }
  return true;
}

bool Simulation::check_nothing() {
  const int end = first_not(&TaskState::surely_done, 0, maps_) >= 0 ? maps_ : total_;
  for (int index = 0; index < end; ++index) {
    const TaskState& state = tasks_[index];
    if (state.latest < 0) return broke(4, fmt::format("But {} is waiting.", name_of(index)));
    if (!state.possibly_done && now_ > state.given_at + overdue) {
      return broke(5, fmt::format("But {} has gone unreported for {} s.", name_of(index),
                                  (now_ - state.given_at) / 1s));
    }
  }
  return true;
}

bool Simulation::check_done() {
  if (!scheduler_.done()) {
    return first_not(&TaskState::surely_done, maps_, total_) >= 0 ||
           broke(6, "Every reduce has been reported, but done() is false.");
  }
  const int open = first_not(&TaskState::possibly_done, maps_, total_);
  return open < 0 ||
         broke(6, fmt::format("done() is true, but nobody has reported {}.", name_of(open)));
}

bool Simulation::can_finish() {
  try {
    for (int round = 0; round < 4 * total_ && !scheduler_.done(); ++round) {
      if (const auto task = scheduler_.assign(now_ += waits.back())) scheduler_.report(*task);
    }
    if (scheduler_.done()) return true;
  } catch (...) {
    problem_ = "If the job goes on from here, the scheduler throws: " + kit::current_error();
    return false;
  }
  const bool busy = std::count(holds_.begin(), holds_.end(), -1) < workers;
  return broke(5,
               fmt::format("{}the job can never finish, however long a new worker keeps asking and "
                           "reporting.",
                           busy ? "If every busy worker dies now, " : "From here, "));
}

void Simulation::next_steps(std::vector<Step>& steps) const {
  const bool all_busy = std::count(holds_.begin(), holds_.end(), -1) == 0;
  for (const auto wait : {Step::Wait::none, Step::Wait::almost_timeout, Step::Wait::past_timeout}) {
    if (wait == Step::Wait::none && just_refused_) continue;  // The very same question again.
    if (!all_busy) steps.push_back({.wait = wait});           // Idle workers are all alike.
    for (int victim = 0; all_busy && victim < workers; ++victim) {
      steps.push_back({.wait = wait, .victim = victim});
    }
  }
  for (int number = 0; number < attempts(); ++number) {
    const Attempt& attempt = attempts_[number];
    if (holds_[attempt.worker] == number || attempt.reports == 1) {
      steps.push_back({.kind = Step::Kind::report, .attempt = number});
    }
  }
}

bool Simulation::broke(int rule, const std::string& what) {
  problem_ = fmt::format("Rule {}: {}", rule, what);
  return false;
}

int Simulation::first_not(bool TaskState::* state, int begin, int end) const {
  for (int index = begin; index < end; ++index) {
    if (!(tasks_[index].*state)) return index;
  }
  return -1;
}

std::string Simulation::name_of(int index) const {
  return index < maps_ ? fmt::format("map {}", index) : fmt::format("reduce {}", index - maps_);
}

void Simulation::tell(const std::string& line) {
  story_ += fmt::format("{}{:3}. {}", steps_ > 0 ? "\n" : "", steps_ + 1, line);
  ++steps_;
}

}  // namespace checkpoints
