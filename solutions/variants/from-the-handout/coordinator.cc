// The coordinator process: it connects the Scheduler to the workers' calls.
#include <chrono>

#include "kit/job.h"
#include "kit/rpc.h"
#include "rpc.h"
#include "scheduler.h"

namespace mr {

// Answers the workers until the output is complete (rule 6). It does not wait for them to leave:
// their next call says `gone`.
void run_coordinator(const kit::CoordinatorOptions& options) {
  Scheduler scheduler(options.files, options.reducers, options.task_timeout);
  kit::RpcServer server(options.endpoint);

  server.handle<Ask>(
      [&](const Ask&) { return Offer{scheduler.assign(std::chrono::steady_clock::now())}; });
  server.handle<Finished>([&](const Finished& finished) {
    scheduler.report(finished.task);
    return kit::NoReply{};
  });

  while (!scheduler.done()) server.serve_one(std::chrono::seconds(1));
}

}  // namespace mr
