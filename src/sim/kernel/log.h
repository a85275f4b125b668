// The events of a run, on their way to the grader. harness/events.py says what each field means.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/wire.h"

namespace sim {

struct Event {
  Nanos time = 0;
  std::string_view kind;
  int process = -1;
  std::int64_t number = 0;
  std::string name = {};
  std::int64_t size = 0;
  std::string data = {};
  bool waits = false;  // For the grader's word.
  std::string site = {};
};

class Log {
 public:
  void add(const Event& event);

  // For what is only shown, and is left out of the run's hash: prints, and places in the program.
  void add_aside(const Event& event);

  // Returns all that was added since the last call, as the msgpack array [now, events, asides].
  // The last two are byte strings that hold msgpack arrays, one after another.
  std::string take(Nanos now);

 private:
  std::string events_;
  std::string asides_;
};

}  // namespace sim
