// One simulated run. It lets one process run at a time, and moves the clock when none can.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "sim/kernel/agenda.h"
#include "sim/kernel/child.h"
#include "sim/kernel/folder.h"
#include "sim/kernel/log.h"
#include "sim/kernel/network.h"

namespace sim {

// It judges nothing, and injects no fault by itself. It stops where the grader has asked it to, and
// does as it is told.
class Run {
 public:
  // `reset` is the record that began the run.
  Run(Zygote& zygote, const Record& reset);

  // Carries out one of the grader's commands.
  void obey(const Record& command);

  // Returns what has happened since the last call: see Log::take.
  std::string report();

 private:
  struct Step {
    std::int64_t thread;
    Op op;
    bool concerns_output;
    Nanos duration;
  };

  struct Process {
    int number = 0;
    std::unique_ptr<Child> child;  // None once it has ended.
    Batch mail = {};
    Nanos wake_at = never;
    Nanos spun = 0;
    std::int64_t steps = 0;
    std::map<std::int64_t, Step> waiting = {};  // By the step's number.
    std::set<std::int64_t> watched = {};
    std::optional<Op> output_changed_by = {};  // In its next turn.
    std::string site = {};
  };

  void start(std::string_view environment);
  void advance(Nanos until);
  void give_turn(Process& process, Nanos horizon);
  void take_post(Process& process, const Record& post);
  void reach(Process& process, const Record& step);
  void resume(Process& process, std::int64_t number, Verdict verdict);
  void mail(int process, const Record& record);
  void end(Process& process);
  void look_at_outputs(const Process& process, bool in_place);
  bool stops_at(auto what) const { return (stops_ >> static_cast<int>(what) & 1) != 0; }

  Zygote& zygote_;
  Dice seeds_;
  Mode mode_;
  Log log_;
  Agenda agenda_;
  Network network_;
  Folder folder_;
  std::vector<Process> processes_;
  std::int64_t stops_ = 0;
  bool slow_idlers_ = false;
  bool stopped_ = false;
  Batch posts_;
};

}  // namespace sim
