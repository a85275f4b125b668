#include "phoenix/team.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <limits>
#include <mutex>
#include <stdexcept>

#include "kit/error.h"
#include "kit/progress.h"
#include "phoenix/task_queues.h"

namespace phoenix {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array<std::string_view, 4> phase_names{"split", "map", "reduce", "merge"};

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::vector<Topology::Processor> choose_processors(const Topology& machine, const Options& asked) {
  if (std::min({asked.threads, asked.map_threads, asked.reduce_threads, asked.merge_threads,
                asked.max_processors, asked.first_processor}) < 0) {
    throw std::invalid_argument("a number of threads or processors cannot be negative");
  }
  auto chosen = machine.processors();
  if (asked.first_processor >= std::ssize(chosen)) {
    throw std::invalid_argument(fmt::format("cannot skip {} processors: only {} may be used",
                                            asked.first_processor, chosen.size()));
  }
  chosen.erase(chosen.begin(), chosen.begin() + asked.first_processor);
  if (asked.max_processors > 0 && asked.max_processors < std::ssize(chosen)) {
    chosen.resize(asked.max_processors);
  }
  return chosen;
}

Options fill_defaults(Options options, const Topology& machine, int processors) {
  options.max_processors = std::min(processors, processor_quota().value_or(processors));
  if (options.threads == 0) options.threads = options.max_processors;
  for (int* threads : {&options.map_threads, &options.reduce_threads, &options.merge_threads}) {
    if (*threads == 0) *threads = options.threads;
  }
  // Room beside the input for the kernel's copy of it, and for the most used keys.
  if (options.chunk_bytes == 0) {
    options.chunk_bytes = std::clamp<std::size_t>(machine.cache_bytes() / 4, 64 << 10, 512 << 10);
  }
  return options;
}

// Keeps the exception of the lowest-numbered task that throws.
class FirstError {
 public:
  bool makes_pointless(std::size_t task) const { return task > task_; }
  void catch_from(std::size_t task) {
    const std::lock_guard lock(mutex_);
    if (task > task_) return;
    task_ = task;
    error_ = std::current_exception();
  }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> task_ = std::numeric_limits<std::size_t>::max();
  std::exception_ptr error_;
};

}  // namespace

Team::Team(const Options& options)
    : processors_(choose_processors(topology_, options)),
      options_(fill_defaults(options, topology_, static_cast<int>(processors_.size()))),
      pool_([this](std::size_t thread, pthread_t handle) { place_new(thread, handle); },
            std::max({options_.map_threads, options_.reduce_threads, options_.merge_threads}) <=
                options_.max_processors) {}

std::size_t Team::threads(Phase phase) const {
  const std::array counts{1, options_.map_threads, options_.reduce_threads, options_.merge_threads};
  return counts[static_cast<std::size_t>(phase)];
}

// The kernel may start a thread on its maker's processor, and take milliseconds to move it.
// So we move it ourselves, and then give it what freedom the options allow.
void Team::place_new(std::size_t thread, pthread_t handle) const {
  const bool taken = processors_[thread % processors_.size()].id == topology_.current_processor();
  topology_.bind(handle,
                 std::span(processors_).subspan(taken ? 0 : thread % processors_.size(), 1));
  bind(thread, handle);
}

void Team::bind(std::size_t thread, pthread_t handle) const {
  const std::span all(processors_);
  topology_.bind(handle, options_.pin ? all.subspan(thread % all.size(), 1) : all);
}

void Team::for_each(Phase phase, std::size_t tasks, const Work& work, const Address& address) {
  if (tasks == 0) return;
  const auto started = Clock::now();
  std::vector<int> nodes(std::min(threads(phase), tasks));
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    nodes[at] = processors_[at % processors_.size()].node;
  }
  // Only a pinned thread stays near its memory, and with one node all memory is near.
  const bool steer = address && options_.pin && nodes != std::vector(nodes.size(), nodes[0]);
  const Locator locate = [&](std::size_t task) { return topology_.node_of(address(task)); };
  TaskQueues queues(tasks, nodes, steer ? locate : nullptr);

  Stats::OfPhase& stats = stats_.phases[static_cast<std::size_t>(phase)];
  stats.threads.resize(threads(phase));
  FirstError error;
  std::atomic<std::size_t> done = 0;
  kit::Progress progress;
  const bool confined = options_.pin || processors_.size() < topology_.processors().size();

  pool_.run(nodes.size(), [&](std::size_t thread) {
    const auto joined = Clock::now();
    if (thread == 0 && confined) bind(0, pthread_self());
    Stats::Thread mine = stats.threads[thread];
    while (const auto taken = queues.take(thread)) {
      if (error.makes_pointless(taken->task)) continue;
      try {
        work(taken->task, thread);
      } catch (...) {
        error.catch_from(taken->task);
      }
      ++mine.tasks;
      if (taken->stolen) ++mine.stolen;
      if (!options_.progress) continue;
      ++done;
      if (thread == 0) progress.show(phase_names[static_cast<std::size_t>(phase)], done, tasks);
    }
    if (thread == 0 && confined) topology_.bind(pthread_self(), topology_.processors());
    mine.seconds += seconds_since(joined);
    stats.threads[thread] = mine;
  });
  stats.seconds += seconds_since(started);
  error.rethrow();
}

std::string Stats::to_string() const {
  std::string text;
  for (std::size_t phase = 0; phase < phases.size(); ++phase) {
    text += fmt::format("{:12}{:10.3f} ms\n", phase_names[phase], 1000 * phases[phase].seconds);
    for (std::size_t number = 0; const Thread& thread : phases[phase].threads) {
      text += fmt::format("  thread {:<3}{:10.3f} ms {:8} tasks {:6} stolen\n", number++,
                          1000 * thread.seconds, thread.tasks, thread.stolen);
    }
  }
  return text;
}

}  // namespace phoenix
