// The processors, caches and memory nodes that this process may use, from hwloc.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

struct hwloc_topology;

namespace phoenix {

class Topology {
 public:
  struct Processor {
    unsigned id = 0;  // The operating system's number.
    int node = 0;     // Its memory node.
  };

  Topology();

  // Those in the affinity mask of the thread that made this. One of each core comes before any
  // core's second.
  const std::vector<Processor>& processors() const { return processors_; }

  // The size of one core's level 2 cache.
  std::size_t cache_bytes() const { return cache_bytes_; }

  // The memory node that holds this address, if that can be known.
  std::optional<int> node_of(const void* address) const;

  // The id of the processor that the caller is running on, for now.
  unsigned current_processor() const;

  // Confines a thread to these processors. Where the system forbids it, does nothing.
  void bind(pthread_t thread, std::span<const Processor> to) const;

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> hwloc_;
  std::vector<Processor> processors_;
  std::size_t cache_bytes_ = 1 << 20;
};

// The number of processors that the cgroup's quota allows, rounded up, if it has a quota.
// hwloc knows a cgroup's set of processors, but not this.
std::optional<int> processor_quota(const std::filesystem::path& root = "/");

}  // namespace phoenix
