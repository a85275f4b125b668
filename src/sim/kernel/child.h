// The real processes behind the simulated ones.
#pragma once

#include <sys/types.h>

#include <string>

#include "kit/detail/descriptor.h"
#include "sim/wire.h"

namespace sim {

// The submission's program, stopped before any of its own code has run (shim/zygote.cc). It forks
// each process, which is much quicker than starting the program again, and gives every process the
// same memory to start from.
class Zygote {
 public:
  explicit Zygote(char** command);

  // Sends a `fork` or `reap` record, and returns the answer. Throws if the zygote has gone.
  std::int64_t ask(const Record& record, int to_child = -1, int from_child = -1);

  // Keeps the kernel and all new processes on one processor, until the next call. Only one of
  // them runs at a time, and a hand-over within one processor is several times as quick.
  void share_processor() const;

  // Returns the end of what any process has printed since the last call, and adds up its length.
  std::string take_printed(std::int64_t& total);
  std::int64_t unread() const;

 private:
  kit::Descriptor socket_;
  kit::Descriptor printed_;
  pid_t pid_ = -1;
};

class Child {
 public:
  Child(Zygote& zygote, const Record& fork);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { end(); }

  // Lets the process run with this mail, until it sends `posts` back. Returns false if it ends
  // first, or if it gets stuck or greedy: then `trouble` has the kind and the text of an event.
  bool run(Batch& mail, Batch& posts);
  std::pair<std::string_view, std::string_view> trouble;

  // Kills the process if it still runs. Returns its exit status, or minus the signal that ended it.
  int end();

  std::int64_t printed = 0;  // Bytes.

 private:
  bool looks_healthy();

  Zygote& zygote_;
  kit::Descriptor to_;
  kit::Descriptor from_;
  pid_t pid_ = -1;
  bool watched_;
  int looks_asleep_ = 0;
  int status_ = 0;
};

// Has a timer interrupt our reads, so that Child can look at a process that takes its time.
void start_watchdog();

}  // namespace sim
